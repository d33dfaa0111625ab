/* job.c - all that is known of one job, or of one element. */
#include "lsf/commands/why/why.h"
#include "web/api/api.h"

enum {
    MOST_RUNS = 1000
};

/* Neighbours in an array that are in one state, with one exit code. */
struct like_elements {
    uint32_t first;
    uint32_t last;
    uint32_t count;
    enum job_state state;
    int exit_code;
};

struct study {
    struct summary summary;
    struct why why;
    json_t *terms; /* NULL before the first row. */
    json_t *runs;
    struct like_elements run;
    int64_t cpu_ms;
    int64_t max_memory_bytes;
};

static json_t *history_json(const struct row *row)
{
    Pb__Event submission = PB__EVENT__INIT;
    submission.time_ms = row->job->submit_ms;
    submission.state = row->spec->held ? STATE_HELD : STATE_PENDING;
    submission.actor = row->job->owner->user;
    json_t *history = json_pack("[o]", event_json(row->arena, &submission, true));
    struct row_events events = row_events(row);
    uint32_t state = submission.state;
    EACH (each, events.items, events.count) {
        Pb__Event event = **each;
        /* One such as a modification is stored with no state, and leaves the last in force. */
        state = event.state < JOB_STATES ? event.state : state;
        event.state = state;
        json_array_append_new(history, event_json(row->arena, &event, false));
    }
    return history;
}

static json_t *terms_json(const struct row *row)
{
    struct arena *arena = row->arena;
    const Pb__JobSpec *spec = row->spec;
    const char *directory =
        text_or(row->status->directory, text_or(spec->directory, spec->submit_directory));
    return json_pack(
        "{so so so so so? so so so}", "command", json_text(arena, spec->command), "directory",
        json_text(arena, directory), "submit_host", json_text(arena, row->job->submit_host),
        "requirements",
        json_texts(arena, (struct strings){spec->request_texts, spec->n_request_texts}),
        "dependency", spec->dependency ? json_text(arena, spec->dependency->text) : NULL,
        "run_limit_ms", number_or_null(row->job->run_limit_ms), "memory_limit_bytes",
        number_or_null(row->job->memory_limit_bytes), "history", history_json(row));
}

static void close_run(struct study *study)
{
    const struct like_elements *run = &study->run;
    if (run->count && json_array_size(study->runs) < MOST_RUNS)
        json_array_append_new(study->runs,
                              json_pack("{sI sI sI ss so}", "first", (json_int_t)run->first, "last",
                                        (json_int_t)run->last, "count", (json_int_t)run->count,
                                        "state", state_word(run->state), "exit_code",
                                        exit_code_json(run->exit_code)));
}

static void add_to_runs(struct study *study, const struct row *row)
{
    struct like_elements *run = &study->run;
    int exit_code = state_in(row->state, STATES_FINISHED) ? row->element->exit_code : NO_EXIT_CODE;
    if (!run->count || run->state != row->state || run->exit_code != exit_code) {
        close_run(study);
        *run = (struct like_elements){row->index, .state = row->state, .exit_code = exit_code};
    }
    run->last = row->index;
    run->count++;
}

static void take_row(const struct row *row, void *context)
{
    struct study *study = context;
    if (!study->terms)
        study->terms = terms_json(row);
    if (row->index)
        add_to_runs(study, row);
    study->cpu_ms += row->usage->cpu_ms;
    study->max_memory_bytes = MAX(study->max_memory_bytes, row->usage->max_memory_bytes);
    why_add_row(&study->why, row);
}

static void take_slice(const Pb__Reply *reply, void *context)
{
    struct study *study = context;
    MESSAGE_EACH (view, reply, jobs) {
        summary_add(&study->summary, *view);
        rows_visit(*view, take_row, study);
    }
}

static void start_again(void *context)
{
    struct study *study = context;
    summary_clear(&study->summary);
    why_clear(&study->why);
    json_decref(study->terms);
    json_array_clear(study->runs);
    *study = (struct study){.runs = study->runs};
}

static json_t *conclude(struct study *study)
{
    json_t *job = summary_finish(&study->summary);
    close_run(study);
    json_object_update(job, study->terms);
    json_object_update_new(job, json_pack("{sI sI sO so}", "cpu_ms", (json_int_t)study->cpu_ms,
                                          "max_memory_bytes", (json_int_t)study->max_memory_bytes,
                                          "elements", study->runs, "why", why_answer(&study->why)));
    return job;
}

void serve_job(struct visit *visit)
{
    Pb__Target *target = visit_target(visit);
    if (!target)
        return;
    struct study study = {.runs = json_array()};
    Pb__List list = PB__LIST__INIT;
    list.targets = &target;
    list.n_targets = 1;
    list.all_users = true;
    why_ask(&list);
    bool listed = visit_list(visit, &list, &(struct receiver){take_slice, start_again, &study});
    if (listed && study.terms)
        visit_answer(visit, HTTP_OK, conclude(&study));
    else if (listed)
        visit_fail(visit, HTTP_NOTFOUND, "There is no job %s.", visit->subject);
    start_again(&study);
    json_decref(study.runs);
}
