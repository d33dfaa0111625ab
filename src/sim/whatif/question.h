/* question.h - the command line of `sluice whatif`. */
#pragma once

#include "sim/additions.h"
#include "sim/options.h"
#include "sim/replay/replay.h"

struct question {
    struct options options; /* Its configuration and preset are the proposal's. */
    const char *current;    /* These three may be NULL. */
    const char *remembered; /* The folder that `sluice up` remembers. */
    const char *html;
    struct period period;
    struct purchase *purchases;
    size_t purchase_count;
    struct move *moves;
    size_t move_count;
};

/* The result points into `arena` and `argv`, which is reordered. */
bool question_parse(struct arena *arena, int argc, char **argv, struct question *question,
                    struct error *err);
