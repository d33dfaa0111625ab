/* pairs.h - named values, in order of name: a job's resources, or an object's attributes. */
#pragma once

#include "base/text.h"
#include "wire/codec.h"

struct pairs {
    Pb__Pair **items;
    size_t count;
};

/* Of a message that may be NULL. */
#define PAIRS_OF(message, field)                                                                   \
    ((message) ? (struct pairs){(message)->field, (message)->n_##field} : (struct pairs){0})

const char *pairs_get(struct pairs pairs, const char *name); /* Or NULL. They need no order. */

/* A copy in which the name has that value, or none if that is NULL. It keeps the pointers. */
struct pairs pairs_with(struct arena *arena, struct pairs pairs, const char *name,
                        const char *value);
