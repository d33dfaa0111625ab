/* labels.h - the names of one kind that a log uses, each kept once and numbered. */
#pragma once

#include "base/intern.h"
#include "base/vec.h"

struct label {
    struct interned interned;
    const char *text; /* The log's own bytes. */
    size_t index;
};

/* A zeroed table is empty. */
struct labels {
    struct intern_table by_text;
    VEC(struct label *) all; /* By index. */
};

const struct label *labels_find(const struct labels *labels, const char *text); /* Or NULL. */
const struct label *labels_add(struct labels *labels, const char *text);        /* Or finds it. */
void labels_free(struct labels *labels);
