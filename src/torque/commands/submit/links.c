/* links.c - a job's dependencies, and those that it gives to jobs which are waiting for it. */
#include "model/condition.h"
#include "model/reason.h"
#include "torque/commands/submit/submit.h"
#include "wire/convert.h"

#include <unistd.h>

enum {
    MOST_TRIES = 100 /* Many jobs may be joining the same one at once. */
};

/* A job that was deleted while it waited has ended without beginning, and has no exit code. */
static void add_test(struct arena *arena, struct condition *condition, struct clause test,
                     job_id job)
{
    bool is_first = !condition->clause_count;
    bool needs_start = test.op == CLAUSE_STATE && (test.states & STATES_STARTED);
    test.jobs = arena_copy(arena, &job, sizeof job);
    test.job_count = 1;
    struct clause failed = test;
    failed.states = STATE_BIT(STATE_FAILED);
    struct clause exited = failed;
    exited.op = CLAUSE_EXIT_CODE;
    const struct clause clauses[] = {test, failed, {CLAUSE_NOT}, exited, {CLAUSE_OR}, {CLAUSE_AND}};
    EACH (clause, clauses, needs_start ? ARRAY_LEN(clauses) : 1)
        ARENA_PUSH(arena, condition->clauses, condition->clause_count, *clause);
    if (!is_first)
        ARENA_PUSH(arena, condition->clauses, condition->clause_count, (struct clause){CLAUSE_AND});
}

static int find_other(struct pbs_session *session, const struct job_link *link,
                      struct pbs_job *other)
{
    struct pbs_job_id id = link->other;
    const char *operand = id.has_index ? arena_printf(&session->arena, "%lu[%u]", id.job, id.index)
                                       : arena_printf(&session->arena, "%lu", id.job);
    int code = pbs_recall_job(session, operand, NULL, other);
    return code == PBS_UNKNOWN_JOB
               ? pbs_fail(session, PBS_BAD_DEPENDENCY, "there is no job", operand)
               : code;
}

static int find_awaiting(struct pbs_session *session, const struct job_link *link,
                         struct pbs_job *other)
{
    int code = find_other(session, link, other);
    if (code)
        return code;
    if (!(other->states & STATES_WAITING) || !other->records[0]->spec->awaited_links ||
        link->other.has_index)
        return pbs_fail(session, PBS_BAD_DEPENDENCY, "no on: or synccount: is left open by job",
                        other->text);
    if (other->records[0]->owner->uid != geteuid())
        return pbs_fail(session, PBS_BAD_DEPENDENCY, "another user owns job", other->text);
    return 0;
}

static int add_own_test(struct pbs_session *session, const struct job_link *link,
                        struct condition *condition)
{
    struct clause test = {link->members ? CLAUSE_COUNT : CLAUSE_STATE, link->kind->states,
                          TERM_AT_LEAST, link->members};
    struct pbs_job other;
    int code = link->other.has_index ? find_other(session, link, &other) : 0;
    if (link->other.has_index && !code)
        test.index = other.selection.ranges->first;
    add_test(&session->arena, condition, test, link->other.job);
    return code;
}

int links_prepare(struct pbs_draft *draft, struct job_links *links)
{
    struct condition condition = {0};
    *links = (struct job_links){0};
    if (!draft->depend || !depend_parse(draft->arena, draft->depend, links, &draft->err))
        return 0;
    EACH (link, links->items, links->count) {
        int code =
            link->kind->joins ? find_awaiting(draft->session, link, &(struct pbs_job){0}) : 0;
        if (!code && !link->kind->after)
            code = add_own_test(draft->session, link, &condition);
        if (code)
            return code;
    }
    Pb__JobSpec *spec = draft->spec;
    spec->dependency =
        condition.clause_count ? condition_to_wire(draft->arena, &condition, draft->depend) : NULL;
    spec->awaited_links = (uint32_t)links->awaited;
    spec->dies_orphaned = true;
    spec->pbs->depend = field_text(draft->depend);
    return 0;
}

static void extend(struct arena *arena, Pb__JobSpec *spec, const struct job_link *link, job_id id,
                   const char *text)
{
    struct condition present = {0};
    struct condition extended = {0};
    if (spec->dependency)
        condition_from_wire(arena, spec->dependency, &present);
    EACH (clause, present.clauses, present.clause_count) {
        clause->name = NULL;
        ARENA_PUSH(arena, extended.clauses, extended.clause_count, *clause);
    }
    add_test(arena, &extended, (struct clause){CLAUSE_STATE, link->kind->states, TERM_AT_LEAST},
             id);
    spec->pbs->depend = arena_printf(arena, "%s,%s:%s", spec->pbs->depend, link->kind->after, text);
    spec->dependency = condition_to_wire(arena, &extended, spec->pbs->depend);
}

static int join(struct pbs_session *session, const struct job_link *link, job_id id,
                const char *text)
{
    struct arena *arena = &session->arena;
    for (int tries = 1;; tries++) {
        struct pbs_job other;
        int code = find_awaiting(session, link, &other);
        if (code)
            return code;
        Pb__Call *call = pbs_modify_call(
            arena, &other, arena_printf(arena, "%s from job %s", link->kind->name, text));
        MESSAGE_EACH (draft, call->modify, drafts) {
            (*draft)->spec->awaited_links -= (*draft)->spec->awaited_links > 0;
            (*draft)->new_dependency = link->kind->after && (*draft)->spec->pbs;
            if ((*draft)->new_dependency)
                extend(arena, (*draft)->spec, link, id, text);
        }
        const Pb__Reply *reply = pbs_call(session, call);
        if (!reply || !reply->refusal)
            return reply ? 0 : EXIT_NO_SERVER;
        if (reply->refusal->code != REFUSED_CHANGED || tries == MOST_TRIES)
            return pbs_refuse(session, reply->refusal, other.text);
    }
}

int links_complete(struct pbs_session *session, const struct job_links *links, job_id id,
                   const char *text)
{
    int code = 0;
    EACH (link, links->items, links->count)
        code = code || !link->kind->joins ? code : join(session, link, id, text);
    return code;
}
