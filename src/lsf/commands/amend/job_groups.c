/* job_groups.c - bgadd, bgmod, bgdel and bjgroup. */
#include "lsf/commands/amend/amend.h"
#include "lsf/commands/commands.h"
#include "lsf/commands/query/query.h"
#include "lsf/runtime/words.h"
#include "model/members.h"

#include <stdio.h>
#include <uthash.h>

static char *path_of(struct arena *arena, const char *operand)
{
    return arena_copy(arena, operand, strlen(operand) - (text_ends(operand, "/") && operand[1]));
}

static void ignore_row(struct query *query, const struct row *row)
{
}

static void ignore_restart(struct query *query)
{
}

/* The controller has forgotten finished jobs, and bjgroup still shows their groups. */
static bool was_used(struct session *session, char *path)
{
    struct query query = {session, PB__LIST__INIT, .visit = ignore_row, .restart = ignore_restart};
    query.list.all_users = true;
    query.list.states = STATES_FINISHED;
    query.list.scope = PB__SCOPE__RECENT;
    query.list.job_group = path;
    query.list.brief = true;
    return path_is_valid(path) && query_run(&query) && query.row_count;
}

static int change(struct session *session, const struct lsf_command *command,
                  Pb__Amend__Action action)
{
    static const char *const endings[] = {"was added", "is modified", "is deleted"};
    const struct command_line *line = &session->line;
    const char *limit = option_value(line, "L");
    Pb__JobGroup group = PB__JOB_GROUP__INIT;
    Pb__Amendment amendment = PB__AMENDMENT__INIT;
    amendment.kind_case = PB__AMENDMENT__KIND_JOB_GROUP;
    amendment.job_group = &group;
    group.limited = limit != NULL;
    if (!line->operands.count || (action == PB__AMEND__ACTION__CHANGE && line->use_count != 1))
        return complain("Usage: %s %s", command->name, command->usage);
    if (limit && !text_to_integer(limit, 0, INT32_MAX, &group.limit))
        return complain("%s: Bad argument for option -L. It takes a number of jobs.", limit);
    int code = 0;
    EACH (operand, line->operands.items, line->operands.count) {
        amendment.name = path_of(&session->arena, *operand);
        Pb__Amend order = PB__AMEND__INIT;
        order.action = action;
        order.amendment = &amendment;
        order.was_used = action != PB__AMEND__ACTION__ADD && was_used(session, amendment.name);
        if (amend_order(session, &order))
            printf("Job group <%s> %s.\n", amendment.name, endings[action]);
        else
            code = LSF_FAILURE;
    }
    return code;
}

static int run_bgadd(struct session *session)
{
    return change(session, &bgadd_command, PB__AMEND__ACTION__ADD);
}

static int run_bgmod(struct session *session)
{
    return change(session, &bgmod_command, PB__AMEND__ACTION__CHANGE);
}

static int run_bgdel(struct session *session)
{
    return change(session, &bgdel_command, PB__AMEND__ACTION__REMOVE);
}

struct group {
    const char *path;
    const char *owner;
    const Pb__JobGroup *terms; /* NULL if only jobs, or groups below it, have named it. */
    int64_t counts[JOB_STATES];
    int64_t started_jobs; /* In it and below it, as its limit counts them. */
    struct group *parent;
    UT_hash_handle hh;
};

struct census {
    struct query query;
    struct group *groups;
    bool counts_slots;
};

/* Makes it, and those above it, if they are new. */
static struct group *group_named(struct census *census, const char *path, const char *owner)
{
    struct arena *arena = &census->query.session->arena;
    struct group *group = NULL;
    for (size_t length = 0; path[length];) {
        struct group *parent = group;
        length += 1 + strcspn(path + length + 1, "/");
        HASH_FIND(hh, census->groups, path, length, group);
        if (group)
            continue;
        group = ARENA_NEW(arena, struct group);
        *group = (struct group){arena_copy(arena, path, length), arena_string(arena, owner),
                                .parent = parent};
        HASH_ADD_KEYPTR(hh, census->groups, group->path, length, group);
    }
    return group;
}

static void count_row(struct query *query, const struct row *row)
{
    struct census *census = CONTAINER_OF(query, struct census, query);
    struct group *group = group_named(census, row->spec->job_group, row->job->owner->user);
    int64_t held = row_hosts(row).total;
    int64_t slots = held ? held : lsf_task_range(row->spec->request).least;
    if (group)
        group->counts[row->state] += census->counts_slots ? slots : 1;
    for (; group; group = group->parent)
        group->started_jobs += state_in(row->state, STATES_STARTED);
}

static void forget_counts(struct query *query)
{
    struct census *census = CONTAINER_OF(query, struct census, query);
    for (struct group *group = census->groups; group; group = group->hh.next) {
        memset(group->counts, 0, sizeof group->counts);
        group->started_jobs = 0;
    }
}

static bool take_census(struct census *census, struct session *session)
{
    const Pb__Reply *reply = amend_list(session);
    if (!reply)
        return false;
    census->query =
        (struct query){session, PB__LIST__INIT, .visit = count_row, .restart = forget_counts};
    census->query.list.all_users = true;
    census->query.list.states = STATES_ALL;
    census->query.list.scope = PB__SCOPE__RECENT;
    MESSAGE_EACH (each, reply, amendments) {
        bool is_group = (*each)->kind_case == PB__AMENDMENT__KIND_JOB_GROUP;
        struct group *group =
            group_named(census, is_group ? (*each)->name : "", (*each)->owner_name);
        if (group) {
            group->terms = (*each)->job_group;
            group->owner = (*each)->owner_name;
        }
    }
    return query_run(&census->query);
}

static int compare_groups(const struct group *a, const struct group *b)
{
    return strcmp(a->path, b->path);
}

static void print_group(struct arena *arena, const struct group *group)
{
    const int64_t *counts = group->counts;
    int64_t all = 0;
    EACH (count, counts, JOB_STATES)
        all += *count;
    const char *limit = group->terms && group->terms->limited
                            ? arena_printf(arena, "%ld", group->terms->limit)
                            : "-";
    printf("%-18s %-7ld %-7ld %-6ld %-6ld %-6ld %-7ld %-5s %7s  %s\n", group->path, all,
           counts[STATE_PENDING] + counts[STATE_HELD], counts[STATE_RUNNING],
           counts[STATE_SUSPENDED], counts[STATE_STOPPED],
           counts[STATE_DONE] + counts[STATE_FAILED], "()",
           arena_printf(arena, "%ld/%s", group->started_jobs, limit), group->owner);
}

static int run_bjgroup(struct session *session)
{
    const struct command_line *line = &session->line;
    struct census census = {.counts_slots = option_given(line, "N")};
    if (line->operands.count > 1)
        return complain("Usage: bjgroup %s", bjgroup_command.usage);
    const char *top =
        line->operands.count ? path_of(&session->arena, line->operands.items[0]) : "/";
    bool taken = take_census(&census, session);
    size_t shown = 0;
    HASH_SORT(census.groups, compare_groups);
    for (const struct group *group = census.groups; taken && group; group = group->hh.next) {
        if (!text_equal(top, "/") &&
            !(option_given(line, "s") ? path_is_within : text_equal)(group->path, top))
            continue;
        if (!shown++)
            printf("GROUP_NAME         %-7s PEND    RUN    SSUSP  USUSP  FINISH  SLA    JLIMIT  "
                   "OWNER\n",
                   census.counts_slots ? "NSLOTS" : "NJOBS");
        print_group(&session->arena, group);
    }
    HASH_CLEAR(hh, census.groups);
    if (taken && !shown)
        complain("No job group found");
    return taken && (shown || text_equal(top, "/")) ? 0 : LSF_FAILURE;
}

const struct lsf_command bgadd_command = {"bgadd", OPTIONS("L:", "sla"), "[-L limit] /group ...",
                                          run_bgadd};
const struct lsf_command bgmod_command = {"bgmod", OPTIONS("L: Ln", "sla slan u"),
                                          "-L limit | -Ln  /group ...", run_bgmod};
const struct lsf_command bgdel_command = {"bgdel", OPTIONS("", "c d u"), "/group ...", run_bgdel};
const struct lsf_command bjgroup_command = {"bjgroup", OPTIONS("N s"), "[-N] [-s] [/group]",
                                            run_bjgroup};
