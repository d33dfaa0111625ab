/* submit.h - making a job from the options of qsub, or changing one by those of qalter. */
#pragma once

#include "torque/commands/jobs.h"
#include "torque/syntax/depend.h"
#include "torque/syntax/pairs.h"

#define QSUB_LETTERS "a:A:b:c:C:d:D:e:fF:hi:Ij:J:k:K:l:L:m:M:nN:o:p:P:q:r:S:t:T:u:v:Vw:W:xXz"

struct pbs_draft {
    struct pbs_session *session;
    struct arena *arena;
    const char *directory; /* From which relative paths start. */
    Pb__JobSpec *spec;     /* It has its terms and its conduct. */
    bool alters;
    struct pairs resources;
    bool has_new_resources;
    const char *depend;          /* Or NULL. */
    struct strings depend_parts; /* Of the options being taken, which together replace it. */
    struct strings variable_lists;
    bool exports_all;
    bool is_quiet;
    bool runs_command;
    const char *proxy; /* The value of -P, or NULL. */
    struct strings warnings;
    struct error err;
};

/* options.c. An int is 0, or the exit code once it has said what is wrong. */

void draft_begin_terms(struct pbs_draft *draft);
int draft_take_options(struct pbs_draft *draft, const struct pbs_line *line);
int draft_finish_resources(struct pbs_draft *draft);
void draft_add_warning(struct pbs_draft *draft, const char *format, ...) PRINTF_LIKE(2);
void draft_print_warnings(const struct pbs_draft *draft);

/* extras.c: the value of -W. */

bool draft_take_extras(struct pbs_draft *draft, const char *value);

/* source.c */

/* From the operand, or standard input. */
int source_read(struct pbs_draft *draft, const char *path, struct bytes *script);
int source_take_directives(struct pbs_draft *draft, struct bytes script);

/* filter.c */

/* Replaces the script, which is empty for an interactive job that has none. */
int filter_apply(struct pbs_draft *draft, const char *program, struct bytes *script);

/* exports.c */

int exports_gather(struct pbs_draft *draft, struct bytes *environment);

/* links.c */

/* Gives the spec its own dependency, and checks the jobs that are to wait for it. */
int links_prepare(struct pbs_draft *draft, struct job_links *links);

/* Makes those jobs wait for it, now that it has an id. */
int links_complete(struct pbs_session *session, const struct job_links *links, job_id id,
                   const char *text);

/* attend.c */

int qsub_attend(struct pbs_session *session, job_id id, const char *text, const Pb__JobSpec *spec);
