/* docker.h - containers of a runtime whose client is as good as root.
 * The process that is to become the job first splits. Its child becomes the owner, opens the job's
 * streams and writes an entry: a script with the directory, the variables and the words, which only
 * the owner runs, inside the container. The parent takes the streams and becomes the client. So of
 * all that a user wrote, the client sees only the name of the image.
 * An attempt's entries lie in one folder of the spool, each under the name of its container. */
#pragma once

#include "node/container/container.h"

/* docker_split.c */

bool docker_is_used(const struct job_context *job);

/* Before the change of user. If the job uses Docker, this returns in a child. */
void docker_split(struct job_context *job);
_Noreturn void docker_hand_over(const struct job_context *job, const struct cargo *cargo);

/* docker_line.c */

/* The client's arguments, for the container of that entry. */
bool docker_run_line(const struct job_context *job, const char *entry, struct strings *line,
                     struct error *err);

/* What the job's rules ask for and Docker cannot give, or "". */
const char *docker_shortfalls(const struct job_context *job);

/* docker_client.c. Each `folder` is an attempt's. */

/* Makes the folder, and notes in it how to run the client. */
bool docker_prepare(const struct job_context *job, struct error *err);

/* Becomes the client. Says why it fails on standard error. */
_Noreturn void docker_execute(const char *folder, struct strings arguments);

/* These two do nothing if there is no such folder, and wait for the client for a limited time. */
void docker_signal(const char *folder, int signal);
void docker_clear(
    const char *folder); /* Removes the containers and the folder, from any process. */
