/* buffer.h - growable bytes, always followed by a NUL. A zeroed buffer is empty. */
#pragma once

#include "base/arena.h"

struct buffer {
    char *data;
    size_t size;
    size_t capacity;
};

/* Grows by `size` bytes, and returns them for the caller to fill. */
void *buffer_extend(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_puts(struct buffer *buffer, const char *text);
void buffer_putc(struct buffer *buffer, char byte);
void buffer_repeat(struct buffer *buffer, char byte, size_t count);
void buffer_put_number(struct buffer *buffer, int64_t number); /* Far quicker than "%ld". */
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/* Appends `separator` unless the buffer is empty. */
void buffer_separate(struct buffer *buffer, const char *separator);
void buffer_truncate(struct buffer *buffer, size_t size);
void buffer_free(struct buffer *buffer);

/* Never NULL. Valid until the buffer changes. */
const char *buffer_text(const struct buffer *buffer);

/* Likewise valid until then. */
static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){buffer->data, buffer->size};
}

/* Moves the content into `arena` and leaves the buffer empty. */
char *buffer_finish(struct buffer *buffer, struct arena *arena);
