/* stage.h - a cluster of two hosts inside the cage, and commands that are typed at it. */
#pragma once

#include "rig.h"

/* Runs one command, which is the first of the words. */
typedef void stage_player(struct strings words);

struct stage {
    struct rig rig;
    struct torque_config *torque; /* If the input has a maui.cfg. */
    struct policy *policy;
    VEC(uint64_t) attempts[2]; /* That each host has been sent, and has not ended. */
    VEC(struct bytes) replies; /* To the latest call. */
    uint32_t uid;
    int calls; /* By the present command. */
};

/* stage.c */

/* Writes the files of the input as site_write() does, shuts the cage, and returns the lines of the
 * first file. `names` are of the others. */
struct strings stage_open(struct stage *stage, struct arena *arena, const char *names,
                          const char *input);
void stage_close(struct stage *stage);

/* For the lines "start", "end CODE" and "wait": the hosts say so of all their jobs, or time passes.
 * False for any other. */
bool stage_direct(struct stage *stage, const char *line);

/* shell.c */

/* A whole input. A line is for stage_direct(), or is "[sudo] [NAME=value...] COMMAND...", whose
 * standard input is the file "in". */
void shell_play(const char *names, struct bytes input, stage_player *player);

/* For getopt(), which it makes begin anew. */
char **shell_argv(struct arena *arena, struct strings words);
