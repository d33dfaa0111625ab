/* memory.h - allocation that cannot fail, and the smallest shared macros.
 * Running out of memory aborts. That is safe because every input is bounded before it is read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Points `item` at each of `count` elements in turn. `items` may be NULL when `count` is 0. */
#define EACH(item, items, count)                                                                   \
    for (__auto_type(item) = (items); (count) != 0 && (item) < (items) + (count); (item)++)

/* Checks for our own mistakes, in releases too. Bad input gets an error instead. */
#define INVARIANT(holds) ((holds) ? (void)0 : invariant_broken(#holds, __FILE__, __LINE__))

_Noreturn void invariant_broken(const char *claim, const char *file, int line);

/* The caller releases each result with free(). xcalloc() zeroes its result. */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));

/* Frees `*slot` and stores a copy of `text`, which may be NULL. */
void replace_string(char **slot, const char *text);

/* A view of bytes that someone else owns. */
struct bytes {
    const void *data;
    size_t size;
};

/* For comparison functions: the first of several orders that is not 0. */
static inline int first_difference(const int *orders, size_t count)
{
    EACH (order, orders, count)
        if (*order)
            return *order;
    return 0;
}
