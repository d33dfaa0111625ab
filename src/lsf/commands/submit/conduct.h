/* conduct.h - the options of bsub and bmod that say what is done to a job on its hosts. */
#pragma once

#include "lsf/commands/submit/submit.h"

/* As in struct option_syntax. Each begins with a blank. */
#define CONDUCT_OPTIONS                                                                            \
    " B C: c: D: E: Ep: F: f: freq: hl IX is: k: L: mig: N Ne outdir: p: Q: S: T: u: ul v: wa: "   \
    "wt: XF Zs"
#define CONDUCT_RESETS /* For bmod. */                                                             \
    " Bn Cn cn Dn En Epn Fn fn freqn hln kn Ln mign Nn Nen outdirn pn Qn Sn Tn un uln vn wan wtn"
#define CONDUCT_UNSUPPORTED " s"
#define CONDUCT_USAGE                                                                              \
    "            [-c [hours:]minutes[/host]] [-v size] [-p processes] [-T threads] [-hl] [-ul]\n"  \
    "            [-C size] [-S size] [-D KB] [-F KB] [-wa signal -wt minutes] [-freq frequency]\n" \
    "            [-E command] [-Ep command] [-Q \"exit_code ...\"] [-L shell] [-outdir dir]\n"     \
    "            [-is file] [-Zs] [-f \"local > remote\"] [-B] [-N | -Ne] [-u address]\n"          \
    "            [-k \"dir [init=minutes] [minutes] [method=name]\"] [-mig minutes] [-XF | -IX]\n"

bool conduct_knows_option(const char *name); /* Resets too. */

/* Changes `draft->spec`, which for bmod is the job's present one. */
bool conduct_read_option(struct draft *draft, const struct option_use *use);

/* After the last option of `line`. */
bool conduct_conclude(struct draft *draft, const struct command_line *line);
