/* files.h - whole-file reads and writes. Failures leave errno set. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"

#include <sys/types.h>

/* Appends to `content` until the end of the file. More than `limit` bytes fail with EFBIG. */
bool file_read_fd(int fd, size_t limit, struct buffer *content);
bool file_read(const char *path, size_t limit, struct buffer *content);

bool file_write_fd(int fd, const void *data, size_t size);

/* Readers see the old content or the new, never a part. The mode ignores the umask. */
bool file_replace(const char *path, const char *text, mode_t mode, struct error *err);

/* The same, but a file that has that content already is left alone, which works on a full disk. */
bool file_update(const char *path, const char *text, mode_t mode, struct error *err);

/* Like `mkdir -p`. Only the last directory gets `mode`. */
bool file_make_directories(const char *path, mode_t mode, struct error *err);

bool file_sync_directory(const char *path); /* Puts the names in it on disk. */
bool file_is_directory(const char *path);
bool file_is_same(const char *a, const char *b); /* Not if either is missing. */

/* The names in a folder that do not begin with a dot, sorted. None if it cannot be read. */
struct strings file_list(struct arena *arena, const char *folder);

/* `path`, started from `directory` unless it is absolute. */
char *file_resolve(struct arena *arena, const char *directory, const char *path);
char *file_parent(struct arena *arena, const char *path);

/* Where the running program lies. Its sibling programs lie there too. */
char *file_program_directory(struct arena *arena);

/* It follows $PWD where that is right, so a path through a link stays as the user knows it. NULL,
 * with errno set, if there is none. */
char *file_working_directory(struct arena *arena);
