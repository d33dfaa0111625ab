/* docker.h - containers of a runtime whose client is as good as root.
 * The process that is to become the job first splits. Its child becomes the owner, opens the job's
 * streams and writes an entry: a script with the directory, the variables and the words, which only
 * the owner runs, inside the container. The parent takes the streams and becomes the container's
 * keeper, which runs the client. So of all that a user wrote, the client sees only the image's
 * name.
 *
 * A container is no descendant of ours. Its keeper asks Docker for its first process, and writes
 * that in a file of facts, which the entry waits for. So nothing of the job runs before it can be
 * measured and signalled, and neither of those then needs Docker.
 *
 * An attempt's entries lie in one folder of the spool, each under the name of its container, for as
 * long as Docker may have that. Each `folder` below is such a one. */
#pragma once

#include "node/container/container.h"
#include "node/job/family.h"

/* docker_split.c */

bool docker_is_used(const struct job_context *job);

/* Before the change of user. If the job uses Docker, this returns in a child. */
void docker_split(struct job_context *job);
_Noreturn void docker_hand_over(const struct job_context *job, const struct cargo *cargo);

/* docker_line.c */

/* The client's arguments, for the container of that entry. */
bool docker_run_line(const struct job_context *job, const char *entry, struct strings *line,
                     struct error *err);

int64_t docker_memory_limit(const struct job_context *job); /* In bytes, or 0. */

/* What the job's rules ask for and Docker cannot give, or "". */
const char *docker_shortfalls(const struct job_context *job);

/* docker_keeper.c */

/* Runs the client with that line, passes signals on to the container, removes it, and exits with
 * its code. */
_Noreturn void docker_keep(const struct job_context *job, const char *entry, struct strings line);

/* docker_facts.c */

struct docker_facts {
    struct process first; /* Its pid is 0 if this host does not show the container's processes. */
    char id[65];
    bool lacks_nice;
    bool ran_out_of_memory;
    bool is_over;
};

#define DOCKER_QUESTION "{{.State.Pid}},{{.Id}}"

/* From what `docker inspect` makes of that: notes the id, and returns the process, or 0. */
pid_t docker_take_answer(struct arena *arena, const char *answer, struct docker_facts *facts);

const char *docker_facts_file(struct arena *arena, const char *entry);
bool docker_write_facts(const char *entry, const struct docker_facts *facts);
bool docker_read_facts(const char *entry, struct docker_facts *facts); /* False if none yet. */

/* The paths of the entries that are there; and of those that have a file of facts. */
struct strings docker_entries(struct arena *arena, const char *folder);
struct strings docker_entries_with_facts(struct arena *arena, const char *folder);

/* Whether that process was started to run that entry. */
bool docker_runs_entry(pid_t process, const char *entry);

/* docker_client.c */

/* The program and the user, a line each, so that a dead supervisor's containers can be removed. */
#define DOCKER_CLIENT_FILE ".client"

enum {
    DOCKER_PATIENCE_MS = 20000
};

/* Makes the folder, and notes in it how to run the client. */
bool docker_prepare(const struct job_context *job, struct error *err);

/* Becomes the client. Says why it fails on standard error. */
_Noreturn void docker_execute(const char *folder, struct strings arguments);

/* The words of `command`, and then the names of those entries. */
struct strings docker_arguments(struct arena *arena, const char *command, struct strings entries);

/* What the client prints, or NULL if it fails or takes too long. `entries` is not empty. */
char *docker_ask(struct arena *arena, const char *command, struct strings entries,
                 int64_t patience_ms);

/* docker_removal.c. These work from any process, and do nothing if there is no such folder. */

/* Also removes those entries, if it succeeds. */
bool docker_remove(struct strings entries, int64_t patience_ms);

/* Kills the containers, and removes them and the folder. That stays if Docker does not confirm. */
bool docker_clear(const char *folder, int64_t patience_ms);

/* The same in a process that nobody waits for, after which the folder goes in any case. */
void docker_clear_for_good(const char *folder);

/* docker_watch.c. A supervisor's view of its containers. */

struct docker_container;

/* A zeroed one has seen none. The supervisor reads the flags, each of which stays set. */
struct docker_watch {
    VEC(struct docker_container *) containers;
    int64_t ended_cpu_ms;
    int64_t peak_memory_bytes;
    bool has_hidden; /* This host does not show the processes of one. */
    bool lacks_nice;
    bool ran_out_of_memory;
};

/* Takes in what the keepers have written. The rest act on the containers that this has found. */
void docker_watch_update(struct docker_watch *watch, const struct job_context *job);

/* Makes their processes the only members of `family`. */
void docker_watch_scan(struct docker_watch *watch, struct family *family);

/* Adds their use, as of the last scan, to that of the job's own cgroups. */
struct confined_usage docker_watch_sample(struct docker_watch *watch, struct confined_usage own);

/* For SIGSTOP, SIGCONT and SIGKILL. */
void docker_watch_signal(struct docker_watch *watch, int signal);

/* The entries of those that only Docker can reach. */
struct strings docker_watch_hidden(const struct docker_watch *watch, struct arena *arena);
