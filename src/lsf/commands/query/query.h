/* query.h - choosing jobs by LSF's filters and operands, and walking them one element at a time. */
#pragma once

#include "lsf/commands/query/rows.h"
#include "lsf/commands/session.h"
#include "model/indices.h"

/* The options that query_prepare() reads. */
#define FILTER_OPTIONS " u: q: m: J: P: G: app: sla: g: Lp: Jd: U: "
#define FILTER_USAGE                                                                               \
    "[-u user | -u all] [-q queue] [-m host] [-J name] [-P project]\n"                             \
    "             [-G user_group] [-app profile] [-sla class] [-g job_group]\n"                    \
    "             [-Lp licence_project] [-Jd description] [-U reservation]"

struct query_target {
    const char *text;
    job_id job;
    struct indices indices;
    bool found;
};

struct query {
    struct session *session;
    Pb__List list;
    struct query_target *targets;
    size_t target_count;
    bool all_matching;           /* The operand 0 was given. */
    struct indices name_indices; /* From -J "name[1-3]". */

    /* NULL, or a further filter. An operand whose rows all fail it is not found. */
    bool (*admits)(const struct query *query, const struct row *row);
    void (*visit)(struct query *query, const struct row *row);
    void (*restart)(struct query *query); /* The rows so far will come again. */
    size_t row_count;
    bool refused;
};

/* Reads the session's filters and operands. The caller then sets the list's states and scope, and
 * the two callbacks. Prints why it fails. */
bool query_prepare(struct query *query, struct session *session);

/* Only the targets, for a command whose options are no filters. Prints why it fails. */
bool query_read_ids(struct query *query, struct session *session, struct strings ids);

/* For one job, or one element, whatever the command line says. */
void query_prepare_for(struct query *query, struct session *session, job_id job, uint32_t index);

/* Visits the rows in order of id, or of operand. Prints why it fails. */
bool query_run(struct query *query);

/* Visits the rows of one job, which answer the target that the view names. */
void query_visit(struct query *query, const Pb__JobView *view);

/* Names the operands that matched no job, and returns the exit code. */
int query_report_missing(const struct query *query);

bool query_has_filter(const struct query *query);
Pb__Target *query_target_to_wire(struct arena *arena, const struct query_target *target);
