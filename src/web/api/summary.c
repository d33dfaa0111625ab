/* summary.c - a job as one object, however many elements it has. */
#include "lsf/runtime/words.h"
#include "web/api/api.h"
#include "wire/convert.h"

enum {
    HOSTS_NAMED = 8
};

static json_t *array_json(struct arena *arena, const Pb__JobSpec *spec)
{
    struct buffer text = {0};
    MESSAGE_EACH (each, spec, indices) {
        const Pb__IndexRange *range = *each;
        buffer_separate(&text, ",");
        buffer_put_number(&text, range->first);
        if (range->last > range->first)
            buffer_printf(&text, range->step > 1 ? "-%u:%u" : "-%u", range->last, range->step);
    }
    return text.size ? json_string(buffer_finish(&text, arena)) : json_null();
}

static void begin(struct summary *summary, const Pb__JobRecord *job, struct arena *arena)
{
    const Pb__JobSpec *spec = job->spec;
    *summary = (struct summary){job->id, .slots = lsf_task_range(spec->request).least,
                                .exit_code = NO_EXIT_CODE, .hosts = json_object()};
    struct indices indices = indices_of_job(arena, job);
    summary->unseen = indices_count(&indices);
    summary->job = json_pack(
        "{sI so so so so so sI}", "id", (json_int_t)job->id, "name",
        json_text(arena, lsf_job_name(arena, spec, 0)), "user", json_text(arena, job->owner->user),
        "queue", json_text(arena, job->queue), "project", json_text(arena, spec->project), "array",
        array_json(arena, spec), "submit_ms", (json_int_t)job->submit_ms);
}

static void add_element(struct summary *summary, const Pb__Element *element, struct arena *arena)
{
    struct host_slots hosts = lsf_host_slots(arena, element->holdings, element->n_holdings);
    summary->unseen -= element->count;
    if (element->state < JOB_STATES)
        summary->counts[element->state] += element->count;
    EACH (holding, hosts.items, hosts.count)
        json_object_set(summary->hosts, text_to_utf8(arena, (*holding)->host), json_null());
    summary->slots = hosts.total ? hosts.total : summary->slots;
    if (element->dispatch_ms && (!summary->start_ms || element->dispatch_ms < summary->start_ms))
        summary->start_ms = element->dispatch_ms;
    summary->end_ms = MAX(summary->end_ms, element->end_ms);
    if (summary->exit_code <= 0 && state_in(element->state, STATES_FINISHED))
        summary->exit_code = MAX(summary->exit_code, element->exit_code);
}

void summary_add(struct summary *summary, const Pb__JobView *view)
{
    struct arena arena = {0};
    if (!summary->id)
        begin(summary, view->job, &arena);
    MESSAGE_EACH (span, view, spans)
        add_element(summary, (*span)->element, &arena);
    arena_free(&arena);
}

/* An array is in the liveliest state that any of its elements has. */
static enum job_state leading_state(const struct summary *summary)
{
    static const enum job_state order[] = {STATE_RUNNING, STATE_SUSPENDED, STATE_PENDING,
                                           STATE_STOPPED, STATE_HELD,      STATE_FAILED};
    EACH (state, order, ARRAY_LEN(order))
        if (summary->counts[*state])
            return *state;
    return STATE_DONE;
}

static json_t *first_hosts(json_t *all)
{
    json_t *names = json_array();
    for (void *at = json_object_iter(all); at && json_array_size(names) < HOSTS_NAMED;
         at = json_object_iter_next(all, at))
        json_array_append_new(names, json_string(json_object_iter_key(at)));
    return names;
}

json_t *summary_finish(struct summary *summary)
{
    enum job_state leading = leading_state(summary);
    json_t *job = json_incref(summary->job);
    json_t *states = json_object();
    for (enum job_state state = 0; state < JOB_STATES; state++)
        if (summary->counts[state])
            json_object_set_new(states, state_word(state), json_integer(summary->counts[state]));
    json_object_update_new(
        job, json_pack("{ss so sI so sI so so so}", "state", state_word(leading), "states", states,
                       "slots", (json_int_t)summary->slots, "hosts", first_hosts(summary->hosts),
                       "host_count", (json_int_t)json_object_size(summary->hosts), "start_ms",
                       number_or_null(summary->start_ms), "end_ms",
                       number_or_null(state_in(leading, STATES_FINISHED) ? summary->end_ms : 0),
                       "exit_code", exit_code_json(summary->exit_code)));
    json_object_set_new(job, "partial", json_boolean(summary->unseen > 0));
    summary_clear(summary);
    return job;
}

void summary_clear(struct summary *summary)
{
    json_decref(summary->job);
    json_decref(summary->hosts);
    *summary = (struct summary){0};
}
