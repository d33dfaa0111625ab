#include "lsf/commands/control/choice.h"

#include "lsf/runtime/words.h"

static void add_index(struct arena *arena, struct indices *set, uint32_t index)
{
    struct index_range *top = set->range_count ? &set->ranges[set->range_count - 1] : NULL;
    if (top && top->first == top->last && index > top->last)
        top->step = index - top->last;
    if (top && index == top->last + top->step)
        top->last = index;
    else
        indices_add(arena, set, (struct index_range){index, index, 1});
}

static void visit(struct query *query, const struct row *row)
{
    struct choice *choice = CONTAINER_OF(query, struct choice, query);
    struct arena *arena = &query->session->arena;
    struct query_target *last = choice->job_count ? &choice->jobs[choice->job_count - 1] : NULL;
    const char *operand = query->target_count ? query->targets[row->view->target].text : NULL;
    if (!last || last->job != row->job->id || (operand && operand != last->text)) {
        const char *text = operand ? operand : lsf_element_id(arena, row->job->id, 0);
        ARENA_PUSH(arena, choice->jobs, choice->job_count,
                   (struct query_target){text, row->job->id});
        last = &choice->jobs[choice->job_count - 1];
    }
    if (row->index)
        add_index(arena, &last->indices, row->index);
}

static void restart(struct query *query)
{
    struct choice *choice = CONTAINER_OF(query, struct choice, query);
    choice->jobs = NULL;
    choice->job_count = 0;
}

static bool narrow_by_state(Pb__List *list, const char *word)
{
    static const struct {
        const char *word;
        unsigned states;
    } kinds[] = {
        {"run", STATE_BIT(STATE_RUNNING)}, {"pend", STATES_WAITING}, {"susp", STATES_PAUSED}};
    EACH (kind, kinds, ARRAY_LEN(kinds)) {
        if (text_equal_nocase(kind->word, word)) {
            list->states &= kind->states;
            return true;
        }
    }
    complain("%s: -stat takes run, pend or susp.", word);
    return false;
}

bool choice_make(struct choice *choice, struct session *session, unsigned states, bool may_guess)
{
    struct query *query = &choice->query;
    const char *state = option_value(&session->line, "stat");
    *choice = (struct choice){0};
    if (!query_prepare(query, session))
        return false;
    bool filtered = query_has_filter(query) || state;
    if (!filtered && !query->all_matching && (query->target_count || !may_guess)) {
        choice->jobs = query->targets;
        choice->job_count = query->target_count;
        if (!choice->job_count)
            complain("Job ID or one of '-m', '-q', '-u' and '-J' must be specified.");
        return choice->job_count > 0;
    }
    choice->searched = true;
    query->list.states = states;
    query->list.scope = states & STATES_FINISHED ? PB__SCOPE__RECENT : PB__SCOPE__UNFINISHED;
    query->visit = visit;
    query->restart = restart;
    if ((state && !narrow_by_state(&query->list, state)) || !query_run(query))
        return false;
    if (!choice->job_count && !query->target_count) {
        complain("No matching job found");
        return false;
    }
    if (!query->all_matching && !query->target_count && !*query->list.name && !state) {
        choice->jobs += choice->job_count - 1;
        choice->job_count = 1;
    }
    return true;
}

int choice_conclude(const struct choice *choice)
{
    return choice->searched ? query_report_missing(&choice->query) : 0;
}

const Pb__Reply *call_about(struct session *session, const char *job, Pb__Call *call)
{
    struct error err;
    const Pb__Reply *reply = client_call(&session->client, call, &session->arena, &err);
    const Pb__Refusal *refusal = reply ? reply->refusal : NULL;
    if (!reply)
        complain("%s", err.text);
    else if (refusal)
        complain("Job <%s>: %s%s%s", job, refusal_text(&session->arena, refusal),
                 *refusal->detail ? "\n" : "", refusal->detail);
    return refusal ? NULL : reply;
}
