/* options.h - the command line of `sluice simulate`, most of which `sluice whatif` shares. */
#pragma once

#include "sim/machine.h"
#include "sim/timetable.h"

struct options {
    struct strings traces;
    const struct preset *preset; /* For simulate, NULL only with `config`. */
    const char *config;          /* Or NULL. */
    struct machine_wishes machine;
    bool json;
    bool all_users;
};

/* Takes one result of getopt, by the letters in options.c. `word` is the one that it read last. */
bool options_apply(int option, const char *word, struct options *options, struct error *err);

/* The result points into `argv`, which is reordered. */
bool options_of_simulate(int argc, char **argv, struct options *options, struct error *err);
