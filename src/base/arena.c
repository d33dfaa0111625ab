#include "base/arena.h"

#include "base/format.h"

enum {
    SMALLEST_BLOCK = 256,
    LARGEST_SHARED_BLOCK = 256 * 1024,
    ALIGNMENT = 8,
};

/* A sanitizer sees an overrun only at the end of a block, so under a fuzzer none is shared. */
#ifdef __has_feature
#if __has_feature(coverage_sanitizer)
#define SHARES_BLOCKS false
#endif
#endif
#ifndef SHARES_BLOCKS
#define SHARES_BLOCKS true
#endif

struct arena_block {
    struct arena_block *older;
    size_t size;
    size_t used;
    char data[];
};

static struct arena_block *add_block(struct arena *arena, size_t needed)
{
    size_t usual = MIN(MAX(arena->total_bytes, SMALLEST_BLOCK), LARGEST_SHARED_BLOCK);
    size_t size = SHARES_BLOCKS ? MAX(needed, usual) : needed;
    struct arena_block *block = xcalloc(1, sizeof *block + size);
    block->size = size;
    block->older = arena->newest;
    arena->newest = block;
    arena->total_bytes += size;
    return block;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    INVARIANT(!size || count < SIZE_MAX / 2 / size);
    size_t needed = SHARES_BLOCKS ? roundup(count * size, ALIGNMENT) : count * size;
    struct arena_block *block = arena->newest;
    if (!block || block->size - block->used < needed)
        block = add_block(arena, needed);
    block->used += needed;
    return block->data + block->used - needed;
}

void arena_free(struct arena *arena)
{
    struct arena_block *block = arena->newest;
    *arena = (struct arena){0};
    while (block) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, size + 1, 1);
    return size ? memcpy(copy, data, size) : copy;
}

struct bytes arena_bytes(struct arena *arena, struct bytes bytes)
{
    return (struct bytes){arena_copy(arena, bytes.data, bytes.size), bytes.size};
}

char *arena_string(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    char usual[FORMAT_USUAL_BYTES];
    struct bytes text = format_text(usual, format, arguments);
    char *copy = arena_copy(arena, text.data, text.size);
    format_release(text, usual);
    return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_room(struct arena *arena, void *items, size_t count, size_t size)
{
    if (items && !powerof2(count))
        return items;
    void *larger = arena_alloc(arena, MAX(2 * count, 1), size);
    return items ? memcpy(larger, items, count * size) : larger;
}
