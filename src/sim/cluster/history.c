/* history.c - a cluster's own jobs as a trace. */
#include "base/os/clock.h"
#include "lsf/runtime/words.h"
#include "sim/cluster/cluster.h"
#include "sim/cluster/dependencies.h"
#include "sim/traces/format.h"

struct listing {
    struct reading reading;
    struct period period;
    struct progress *progress;
    struct error *err;
    int64_t now_ms;
    struct dependencies dependencies;
    size_t unfinished;
    bool failed;

    /* Of the view that is being read. */
    struct interned *record;
    VEC(const Pb__Event *) releases;
};

/* `sluice import` knows no more of a job than the log did. */
static bool was_imported(const Pb__JobRecord *job)
{
    return !*job->spec->submit_directory;
}

static Pb__PbsTerms *terms_for_admission(struct arena *arena, const Pb__PbsTerms *terms)
{
    Pb__PbsTerms *kept = MESSAGE_NEW(arena, pbs_terms);
    kept->resources = terms->resources;
    kept->n_resources = terms->n_resources;
    kept->translated = terms->translated;
    kept->fault_tolerant = terms->fault_tolerant;
    return kept;
}

/* Without what tells one job from the next, so that many share a record. */
static Pb__JobSpec *spec_for_admission(struct arena *arena, const Pb__JobRecord *job)
{
    Pb__JobSpec *spec = arena_copy(arena, job->spec, sizeof *spec);
    spec->name = spec->command = spec->description = spec->input = field_text(NULL);
    spec->directory = spec->submit_directory = field_text(NULL);
    spec->n_arguments = spec->n_request_texts = 0;
    spec->output = spec->errors = NULL;
    spec->dependency = NULL;
    spec->begin_ms = spec->deadline_ms = 0;
    spec->pbs = spec->pbs ? terms_for_admission(arena, spec->pbs) : NULL;
    if (job->class_attached)
        spec->service_class = field_text(NULL);
    return spec;
}

static struct interned *keep_record(struct trace *trace, const struct row *row)
{
    const Pb__JobRecord *job = row->job;
    Pb__JobRecord kept = PB__JOB_RECORD__INIT;
    kept.spec = spec_for_admission(row->arena, job);
    kept.owner = job->owner;
    kept.submit_host = job->submit_host;
    /* A job that was changed may have left the queues that it first named. */
    if (job->revision || job->offshoot)
        kept.queue = job->queue;
    return intern_take(&trace->records, message_pack(row->arena, &kept.base),
                       sizeof(struct interned));
}

static bool is_release(const Pb__Event *event)
{
    return event->kind == EVENT_RELEASED || event->kind == EVENT_BARRED ||
           event->kind == EVENT_REQUEUE_ASKED || event->kind == EVENT_REQUEUED;
}

/* Only the last attempt is known, so the job begins with that one's turn. But an attempt that was
 * lost to preemption counts as waiting, as it does in a replay. */
static int64_t ready_ms(const struct listing *listing, const struct row *row, int64_t start_ms)
{
    int64_t time_ms = MIN(row->spec->begin_ms, start_ms);
    VEC_EACH (each, listing->releases) {
        const Pb__Event *event = *each;
        if (event->first <= row->position && row->position - event->first < event->count &&
            event->time_ms <= start_ms &&
            !(event->kind == EVENT_REQUEUED && row->element->preemptions))
            time_ms = MAX(time_ms, event->time_ms);
    }
    return MAX(time_ms, row->job->submit_ms);
}

/* A job holds its room from its dispatch. */
static struct trace_job job_of(const struct listing *listing, const struct row *row)
{
    const Pb__Element *element = row->element;
    int64_t start_ms = element->dispatch_ms ? element->dispatch_ms : element->start_ms;
    int64_t run_ms = row_run_ms(row, listing->now_ms) + MAX(element->start_ms - start_ms, 0);
    return (struct trace_job){
        .submit_ms = row->job->submit_ms,
        .held_ms = ready_ms(listing, row, start_ms) - row->job->submit_ms,
        .start_ms = start_ms,
        .end_ms = state_in(row->state, STATES_FINISHED) ? element->end_ms : listing->now_ms,
        .run_ms = MAX(run_ms, 1),
        .cpu_ms = row->status->usage ? row->usage->cpu_ms : -1,
        .slots = MAX(
            lsf_amount_held(element->holdings, element->n_holdings, RESOURCE_NAME(RESOURCE_SLOTS)),
            1),
    };
}

static void add_logged_terms(const struct row *row, struct trace_job *job)
{
    lsf_read_requirement(row->arena, row->spec, job);
    job->run_ms = MAX(job->run_ms, SECOND_MS);
    job->limit_ms = row->job->run_limit_ms;
    job->has_defaults = true;
    if (row->spec->pbs) {
        job->memory_bytes = row->spec->memory_limit_bytes / job->slots;
        job->memory_scope = SCOPE_PER_TASK;
    }
}

static void add_own_terms(struct listing *listing, const struct row *row, struct trace_job *job)
{
    if (!listing->record)
        listing->record = keep_record(listing->reading.trace, row);
    job->record = listing->record;
    job->array = row->index ? row->job->id : 0;
    job->is_plainer = row->spec->leader;
}

/* As its owner knows it. */
static const char *id_of(const struct row *row)
{
    if (row->spec->pbs && row->index)
        return arena_printf(row->arena, "%lu[%u]", row->job->id,
                            row->index - row->spec->pbs->index_shift);
    return lsf_element_id(row->arena, row->job->id, row->index);
}

static const char *clipped(struct arena *arena, const char *name)
{
    return arena_copy(arena, name, strnlen(name, TRACE_MAX_NAME_BYTES));
}

static bool add_job(struct listing *listing, const struct row *row)
{
    const Pb__Identity *owner = row->job->owner;
    size_t index = listing->reading.trace->jobs.count;
    if (index == TRACE_MAX_JOBS)
        return FAIL(listing->err, "a replay may have %d jobs; use --since", TRACE_MAX_JOBS);
    struct trace_job job = job_of(listing, row);
    if (was_imported(row->job))
        add_logged_terms(row, &job);
    else
        add_own_terms(listing, row, &job);
    listing->unfinished += !state_in(row->state, STATES_FINISHED);
    dependencies_note_job(&listing->dependencies, row, index);
    struct job_names names = {id_of(row), clipped(row->arena, owner->user),
                              clipped(row->arena, row->job->queue),
                              owner->n_groups ? clipped(row->arena, owner->groups[0]) : NULL,
                              clipped(row->arena, row->spec->project)};
    return reading_add_job(&listing->reading, job, names, listing->err);
}

static void take_row(const struct row *row, void *context)
{
    struct listing *listing = context;
    dependencies_note_fate(&listing->dependencies, row);
    if (listing->failed || !period_holds(listing->period, row->job->submit_ms))
        return;
    if (row->element->start_ms)
        listing->failed = !add_job(listing, row);
    else
        reading_drop(&listing->reading,
                     state_in(row->state, STATES_FINISHED) ? DROP_NEVER_RAN : DROP_STILL_WAITING);
}

static void take_reply(const Pb__Reply *reply, void *context)
{
    struct listing *listing = context;
    listing->failed = listing->failed || !cluster_accepted(reply, listing->err);
    MESSAGE_EACH (view, reply, jobs) {
        listing->record = NULL;
        listing->releases.count = 0;
        MESSAGE_EACH (event, *view, events)
            if (is_release(*event))
                VEC_PUSH(listing->releases, *event);
        rows_visit(*view, take_row, listing);
    }
    progress_reading(listing->progress, listing->reading.trace->jobs.count);
}

static void begin_again(void *context)
{
    struct listing *listing = context;
    dependencies_free(&listing->dependencies);
    trace_free(listing->reading.trace);
    *listing->reading.trace = (struct trace){0};
    listing->dependencies = (struct dependencies){0};
    listing->unfinished = 0;
    listing->failed = false;
}

bool cluster_read_history(struct cluster *cluster, struct period period, struct trace *trace,
                          size_t *unfinished, struct progress *progress, struct error *err)
{
    struct listing listing = {{trace}, period, progress, err, clock_wall_ms()};
    Pb__List list = PB__LIST__INIT;
    list.scope = PB__SCOPE__ALL_HISTORY;
    list.states = STATES_ALL;
    list.all_users = list.with_events = true;
    list.since_ms = period.from_ms;
    Pb__Call call = PB__CALL__INIT;
    call.kind_case = PB__CALL__KIND_LIST;
    call.list = &list;
    bool read = client_stream(&cluster->session.client, &call,
                              &(struct receiver){take_reply, begin_again, &listing}, err) &&
                !listing.failed;
    progress_clear(progress);
    if (read)
        dependencies_apply(&listing.dependencies, trace);
    dependencies_free(&listing.dependencies);
    VEC_FREE(listing.releases);
    trace_put_in_order(trace);
    trace->format = "history";
    *unfinished = listing.unfinished;
    return read;
}
