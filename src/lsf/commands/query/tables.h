/* tables.h - the tables of bjobs whose columns are fixed. */
#pragma once

#include "lsf/commands/query/fields.h"

struct job_table {
    const char *option; /* That chooses it. */
    const char *header;
    void (*put)(struct buffer *out, const struct row *row, const struct job_style *style);
    bool brief; /* A brief listing has all that it shows. */
};

/* Never NULL. */
const struct job_table *job_table_chosen(const struct command_line *line);

/* One row of `bjobs -A`. */
struct array_counts {
    const char *label; /* All that stands before the counts. */
    int64_t elements[JOB_STATES];
};

extern const char array_header[];
const char *array_label(struct arena *arena, const struct row *row, bool wide);
void array_put(struct buffer *out, const struct array_counts *counts);

/* For `bjobs -sum`. */
struct slot_counts {
    int64_t slots[JOB_STATES];
    int64_t unknown;
    int64_t forwarded; /* And pending there. */
};

void slots_count(struct slot_counts *counts, const struct row *row);
void slots_print(const struct slot_counts *counts, bool heading);
