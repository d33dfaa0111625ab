/* internal.h - what the parts of advice share. */
#pragma once

#include "engine/advice/advice.h"
#include "engine/decide/decide.h"

/* A term of the job that can be lowered. One that can only be dropped goes from 1 to 0. */
struct knob {
    struct change change; /* Its value is the present one. */
    int64_t least;
    int64_t step;
};

struct knobs {
    struct knob *items;
    size_t count;
};

/* knobs.c */

struct knobs knobs_of(const struct engine *engine, const struct plea *plea, struct arena *arena);

/* Makes the changes to a copy of what the job asked for. */
struct request *request_changed(const struct plea *plea, const struct change *changes, size_t count,
                                struct arena *arena);

/* cures.c */

void advice_add_cures(struct advice *advice, struct engine *engine, struct plea *plea,
                      struct arena *arena);
