/* script.h - one run of a provider's script, in a folder that keeps what came of it. */
#pragma once

#include "base/error.h"
#include "base/units.h"
#include "wire/codec.h"

#define SCRIPT_INPUT "input.json"
#define SCRIPT_OUTPUT "output" /* It exists from just before the script starts. */
#define SCRIPT_ERRORS "errors"
#define SCRIPT_VERDICT                                                                             \
    "verdict" /* How it failed; empty if it did not. It exists once it has ended. */

#define SCRIPT_MOST_OUTPUT_BYTES (8 * MIB)

struct script {
    struct arena *arena;
    const Pb__ScriptCall *call;
    const char *home;
    const char *program;
    const char *folder;
    const char *data_folder;
};

/* False if it could not even be started, or its verdict not be kept. */
bool script_run(const struct script *script, struct error *err);
