/* submit.h - from bsub's words to a job. */
#pragma once

#include "client/script.h"
#include "lsf/commands/session.h"
#include "model/request.h"

extern const struct option_syntax bsub_syntax;

/* LSF's words for a refusal, which clients match, and what more there is to say. */
struct objection {
    const char *words;
    const char *detail; /* Or NULL. */
};

struct draft {
    struct session *session;
    struct arena *arena;
    Pb__JobSpec *spec;
    struct bytes script;
    struct strings variables; /* The values of -env. */
    bool waits;               /* -K */
    bool transcribes;         /* -tty */
    bool names_queue;
    bool is_remote; /* This process is not the submitter's, so none of its files may be read. */
    bool modifies;  /* `spec` is that of a job that exists. */
    struct strings settings; /* What the site's filters add to the environment: NAME=value. */
    struct strings warnings;
    struct objection objection;
};

/* Each of these that returns bool sets the draft's objection when it fails. */
#define OBJECT(draft, ...) ((draft)->objection = (struct objection){__VA_ARGS__}, false)

/* draft.c */

/* Said once the job is accepted, and only once however often it is added. */
void draft_warn(struct draft *draft, const char *warning);

/* "<value>: <words>" */
bool draft_object_to(struct draft *draft, const char *value, const char *words, const char *detail);

/* The job that a command line describes. With no command, `read_input` supplies a script. */
bool draft_make(struct draft *draft, const struct command_line *line, bool read_input);

/* For a remote draft, which has its script already, or else a command. No filter is run. */
bool draft_make_remote(struct draft *draft, const struct command_line *line, const char *directory);

/* spec.c */

/* Those that bsub and bmod share, as in struct option_syntax. */
#define SPEC_OPTIONS                                                                               \
    "q: J: n: nnodes: o: oo: e: eo: i: cwd: W: We: M: R: m: P: G: app: sla: sp: x w: r rn gpu: "   \
    "a: b: t: g: Jd: U: Lp: ti ptl: eptl:"
#define SPEC_RESETS                                                                                \
    " Jn nn on en in cwdn Wn Wen Mn Rn mn Pn Gn appn slan spn xn wn gpun bn tn gn Jdn Un Lpn tin " \
    "ptln eptln oon eon"
#define SPEC_UNSUPPORTED                                                                           \
    "alloc_flags ar clusters cn_cu core_isolation csm data datachk datagrp ext extsched hostfile " \
    "jobaff jsdl jsdl_strict jsm json ln_mem ln_slots network notify rcacct rnc smt stage "        \
    "step_cgroup yaml"

bool draft_apply_options(struct draft *draft, const struct command_line *line);

/* demand.c: the options that make up a request. */

struct demand {
    struct draft *draft;
    bool changed;
    bool has_texts;    /* -R has replaced what the job had. */
    int64_t min_tasks; /* Both 0 without -n. */
    int64_t max_tasks;
    int64_t nodes;
    struct members hosts;
    bool exclusive;
    struct gpu_request gpus;
};

struct demand demand_begin(struct draft *draft);
bool demand_knows_option(const char *name);
bool demand_read_option(struct demand *demand, const struct option_use *use);
bool demand_conclude(struct demand *demand); /* Sets the spec's request. */

/* filters.c */

/* Lets the site's esub programs change the options, the command and the environment, or refuse. */
bool filters_run(struct draft *draft, struct command_line *line);

/* Whether the site has any that every job must pass, or may have for all that can be seen. */
bool filters_are_required(struct session *session);

/* filter_files.c */

char *filter_parameters(const struct draft *draft, const struct command_line *line);
bool filter_take_changes(struct draft *draft, const char *text, struct command_line *line);
bool filter_take_variables(struct draft *draft, const char *text);

/* filter_parts.c: -k and -f, whose parts are variables of their own. */

#define FILTER_RESET "SUB_RESET"

/* Of a value of -k. The period is NULL if it has none. */
const char *checkpoint_directory_in(struct arena *arena, const char *value);
const char *checkpoint_period_in(struct arena *arena, const char *value);

/* `value` with those two replaced. A NULL period leaves it out. */
const char *checkpoint_with(struct arena *arena, const char *value, const char *directory,
                            const char *period);

/* `name` is OTHER_FILES_n for the nth -f, or OTHER_FILES to reset them all. False for any other.
 * The rest keep their numbers until transfers_settle(). */
bool transfers_change(struct arena *arena, const char *name, const char *value,
                      struct command_line *line);
void transfers_settle(struct arena *arena, struct command_line *line);

/* programs.c: scripts that run from where they lie, and so cannot be converted. */

/* The beginning of a regular file, with a NUL after it. Empty if it cannot be read. */
struct bytes program_head(struct arena *arena, const char *path);

/* "<path> has CRLF line ends...", or the like. NULL if its head is that of a clean file. */
const char *program_flaw(struct arena *arena, const char *path, const char *head);

/* Warns if a command line begins with such a script, as far as this host can tell. */
void program_check(struct draft *draft, const char *command);

/* kinds.c: options that name a host, or a host's type or model. */

/* `name` is a host's, or that of a model that some host has. */
bool kinds_find_factor(struct session *session, const char *name, double *factor,
                       struct error *err);

/* Warns of each type or model in a ptile that no host has. */
void kinds_check_tilings(struct draft *draft, const struct request *request);

/* quoting.c */

/* One line for /bin/sh, quoted as LSF would. */
char *join_command(struct arena *arena, struct strings words);

/* script.c */

bool script_has_directive(struct bytes script);
bool script_has_command(struct bytes script);
bool script_read_directives(struct draft *draft, struct command_line *line);

/* Its lines joined with semicolons, cut to the length that LSF shows. */
char *script_digest(struct arena *arena, struct bytes script);

/* variables.c */

/* The environment that the draft's -env options ask for: each NAME=value is ended by a NUL. */
bool draft_environment(struct draft *draft, struct bytes *environment);

/* This process's own, as `settings` change it. A NULL ends it. */
char **environment_with(struct arena *arena, struct strings settings);

/* batch.c: jobs that go to the controller in one call. */

struct batch {
    struct session *session;
    struct arena arena; /* Drafts for the batch are made here. */
    Pb__Submit submit;
    struct batch_item *items;
    size_t size; /* In bytes, roughly. */
    uint32_t whole_environment;
    bool any_refused;
    job_id last_job;
};

/* `line_number` is 0 outside a pack. */
bool batch_add(struct batch *batch, struct draft *draft, int line_number);

/* Submits what has been added, reports on each job, and empties the batch. False if the call as a
 * whole failed. */
bool batch_send(struct batch *batch);
void batch_open(struct batch *batch, struct session *session, bool skip_refused);
void complain_of_draft(const struct draft *draft, int line_number);

/* pack.c */

int submit_pack(struct session *session, const char *path);
