/* options.h - the command line of `sluice web`. */
#pragma once

#include "base/error.h"

struct web_options {
    const char *listen;
    const char *user; /* Or NULL. */
    bool skips_filters;
};

/* The result points into `argv`, which is reordered. */
bool web_options_parse(int argc, char **argv, struct web_options *options, struct error *err);
