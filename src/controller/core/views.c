/* views.c - listings of jobs.
 * Jobs are read from the store on other threads, so a listing shows only what is committed and
 * costs the scheduler little. Here each slice is filtered, and gains what only the engine knows. */
#include "engine/views.h"
#include "base/units.h"
#include "controller/core/describe.h"
#include "controller/core/partners/partners.h"
#include "engine/cloud/cloud.h"
#include "wire/filters.h"

struct viewing {
    struct core *core;
    struct call *call;
    const Pb__List *list;
    struct arena *arena;
    bool administrator;
    bool sees_all;
    struct strings users; /* The names in three of the list's filters. */
    struct strings queues;
    struct strings hosts;
    struct strings words; /* Of its search. */

    /* The last job in line that was explained. A run of like jobs costs one explanation. */
    const struct job *explained;
    Pb__Span *explanation;
};

/* Each costs a comparison for every job. */
enum {
    FILTER_MAX_NAMES = 256
};

static struct refusal check_filters(const struct engine *engine, const Pb__List *list,
                                    struct arena *arena)
{
    struct strings queues = text_split(arena, list->queue, BLANKS);
    struct strings hosts = text_split(arena, list->host, BLANKS);
    if (MAX(MAX(queues.count, hosts.count), filter_users(arena, list->user).count) >
            FILTER_MAX_NAMES ||
        strlen(list->search) > FILTER_MAX_NAMES)
        return (struct refusal){REFUSED_MALFORMED, .detail = "A filter has too many names."};
    EACH (queue, queues.items, queues.count)
        if (!engine_find_queue(engine, *queue))
            return (struct refusal){REFUSED_NO_QUEUE, *queue};
    EACH (host, hosts.items, hosts.count)
        if (!names_hosts(engine, *host) && !strchr(*host, '@'))
            return (struct refusal){REFUSED_NO_HOST, *host};
    return (struct refusal){REFUSED_NOTHING};
}

/* Started jobs may be few among a great many, and only the engine can tell them without reading
 * all. */
static void choose_started(const struct engine *engine, struct call *call)
{
    struct job_ids *ids = &call->listing.ids;
    EACH (slot, engine->runs.slots, engine->runs.capacity) {
        const struct run *run = slot->value;
        if (run && run == run->job->runs)
            ARENA_PUSH(&call->arena, ids->items, ids->count, run->job->id);
    }
    call->listing.has_ids = true;
}

void handle_list(struct core *core, struct call *call)
{
    const struct engine *engine = core->engine;
    Pb__List *list = call->message->list;
    if (names_cluster(engine, list->host))
        list->host = field_text(NULL);
    struct refusal refusal = check_filters(engine, list, &call->arena);
    if (refusal.code) {
        call_refuse(core, call, refusal);
        return;
    }
    call->listing.of_administrator = caller_is_administrator(core, call, &call->arena);
    struct job_search *search = &call->listing.search;
    search->since_ms = NEVER_MS;
    if (list->scope != PB__SCOPE__UNFINISHED)
        search->since_ms =
            list->scope == PB__SCOPE__RECENT ? engine->now_ms - engine->policy->recent_ms : 0;
    search->since_ms = MAX(search->since_ms, list->since_ms);
    search->queue = strpbrk(list->queue, BLANKS) ? NULL : text_or(list->queue, NULL);
    if (!list->all_users && !strpbrk(list->user, BLANKS) &&
        !groups_find(&engine->policy->user_groups, list->user))
        search->user = text_or(list->user, call->caller->user);
    if (list->newest_first && list->all_users && !list->n_targets &&
        !(list->states & ~STATES_STARTED))
        choose_started(engine, call);
    call_lend_to_shell(core, call);
}

void listing_credit(struct core *core, struct call *call)
{
    bool stalled = !call->credit++;
    if (stalled && !call->lent)
        call_lend_to_shell(core, call);
}

static bool owner_is_wanted(const struct viewing *viewing, const Pb__Identity *owner)
{
    if (!*viewing->list->user || strings_contain(viewing->users, owner->user))
        return true;
    EACH (name, viewing->users.items, viewing->users.count)
        if (groups_find(&viewing->core->engine->policy->user_groups, *name) &&
            strings_contain(identity_subject(viewing->core, owner, viewing->arena).groups, *name))
            return true;
    return false;
}

static bool job_is_wanted(const struct viewing *viewing, const Pb__JobRecord *job)
{
    return (viewing->sees_all || job->owner->uid == viewing->call->caller->uid) &&
           owner_is_wanted(viewing, job->owner) &&
           (!*viewing->list->queue || strings_contain(viewing->queues, job->queue)) &&
           filters_pass_spec(viewing->list, job->spec) && filters_pass_search(viewing->words, job);
}

static bool runs_on(const struct engine *engine, const Pb__Element *element, struct strings names)
{
    MESSAGE_EACH (holding, element, holdings) {
        const struct host *host = engine_find_host(engine, (*holding)->host);
        EACH (name, names.items, names.count)
            if (host ? subject_matches(&host->subject, *name) : text_equal((*holding)->host, *name))
                return true;
    }
    return false;
}

/* Such a job has reasons that no other shares. */
static bool stands_out(const struct job *job)
{
    return job->reservation || job->standing || job_queue(job)->blocked_by.job == job->id ||
           job_queue(job)->policy->sending.delay_ms;
}

static bool wait_alike(const struct job *a, const struct job *b)
{
    return a->party == b->party && a->shape == b->shape && a->priority == b->priority &&
           a->run_limit_ms == b->run_limit_ms && a->estimate_ms == b->estimate_ms;
}

static void explain_waiting(struct viewing *viewing, struct job *job, Pb__Span *span)
{
    const struct engine *engine = viewing->core->engine;
    uint32_t position = span->element->first;
    bool in_line = job->bucket && job->marks[position].state == STATE_PENDING && !stands_out(job);
    if (in_line && viewing->explained && wait_alike(viewing->explained, job) &&
        engine_job_awaits_host(engine, viewing->explained) == engine_job_awaits_host(engine, job)) {
        span->reasons = viewing->explanation->reasons;
        span->n_reasons = viewing->explanation->n_reasons;
        return;
    }
    struct reasons reasons =
        engine_why_waiting(viewing->core->engine, job, position, viewing->arena);
    span->reasons = reasons_to_wire(viewing->arena, reasons, &span->n_reasons);
    if (in_line) {
        viewing->explained = job;
        viewing->explanation = span;
    }
}

static void annotate(struct viewing *viewing, struct job *job, Pb__Span *span)
{
    Pb__Element *element = span->element;
    const struct run *run = engine_find_run(viewing->core->engine, element->attempt);
    if (run && run->note.size && (!viewing->list->brief || viewing->list->with_usage))
        element->status = run_status(viewing->arena, run);
    if (run && run->trip) {
        trip_annotate(viewing->core, run, viewing->list->with_reasons, span, viewing->arena);
        return;
    }
    struct reason outage = {REASON_NONE};
    if (run)
        outage = outage_explain(viewing->core, run, viewing->arena);
    span->out_of_touch = outage.code != REASON_NONE;
    if (!viewing->list->with_reasons)
        return;
    if (outage.code)
        span->reasons =
            reasons_to_wire(viewing->arena, (struct reasons){&outage, 1}, &span->n_reasons);
    else if (run)
        span->reasons = reasons_to_wire(
            viewing->arena, engine_why_paused(viewing->core->engine, run, viewing->arena),
            &span->n_reasons);
    else if (state_in(element->state, STATES_WAITING))
        explain_waiting(viewing, job, span);
}

static void add_prospects(struct viewing *viewing, struct job *job, Pb__JobView *view)
{
    struct reasons prospects = engine_prospects(viewing->core->engine, job, viewing->arena);
    view->prospects = reasons_to_wire(viewing->arena, prospects, &view->n_prospects);
    EACH (prospect, prospects.items, prospects.count)
        if (prospect->code == REASON_EARLIEST_START)
            view->expected_start_ms = prospect->time_ms;
}

/* An array may come in many views, and advice costs too much to work out for each. */
static void add_advice(struct viewing *viewing, struct job *job, Pb__JobView *view)
{
    MESSAGE_EACH (span, view, spans) {
        if ((*span)->element->state != STATE_PENDING || (*span)->element->trip ||
            viewing->call->is_advised)
            continue;
        viewing->call->is_advised = true;
        add_prospects(viewing, job, view);
        view->advice = counsel_on_element(viewing->core, viewing->call, view->job, job,
                                          (*span)->element->first, viewing->arena);
    }
}

static void view_unfinished(struct viewing *viewing, struct job *job, Pb__JobView *view)
{
    const struct engine *engine = viewing->core->engine;
    if (viewing->list->with_places) {
        struct place_view place = engine_view_place(engine, job, viewing->arena);
        view->place = place.keys;
        view->n_place = place.count;
    }
    view->obstacle = engine_view_obstacle(engine, job);
    view->bars = job->standing ? job->standing->bars : 0;
    if (viewing->list->brief)
        return;
    if (viewing->list->with_thresholds)
        view->thresholds =
            thresholds_to_wire(viewing->arena, engine->policy, job_queue(job)->policy->thresholds,
                               &view->n_thresholds);
    view->share_path = field_text(engine_view_share_path(job));
    view->job->request = merged_request_to_wire(viewing->arena, job);
    if (job->reservation && !job->reservation->dormant)
        view->expected_start_ms = job->reservation->start_ms;
    if (job->standing) {
        view->added_priority = job->standing->added_priority;
        view->system_priority = job->standing->system_priority;
    }
    /* Prospects cost too much to work out for a whole listing. */
    if (viewing->list->with_prospects && viewing->list->n_targets == 1 &&
        job->counts[STATE_PENDING])
        (viewing->list->with_advice ? add_advice : add_prospects)(viewing, job, view);
}

/* The words after qsub may hold the values of variables. */
static void conceal(Pb__JobSpec *spec)
{
    if (spec->has_script) {
        spec->command = field_text("(script)");
        spec->n_arguments = 0;
    }
    if (spec->pbs)
        spec->pbs->submit_args = field_text(NULL);
}

/* Returns whether anything of the view is left to show. */
static bool complete_view(struct viewing *viewing, Pb__JobView *view)
{
    struct engine *engine = viewing->core->engine;
    Pb__JobRecord *record = view->job;
    /* Before the name is matched, or a pattern could be used to read the script. */
    if ((record->owner->uid != viewing->call->caller->uid || viewing->call->beyond_its_host) &&
        !viewing->administrator)
        conceal(record->spec);
    if (!job_is_wanted(viewing, record))
        return false;
    struct job *job = engine_find_job(engine, record->id);
    if (job)
        job = job_member_at(job, view->spans[0]->element->first);
    if (job && job->party)
        view_unfinished(viewing, job, view);
    size_t kept = 0;
    MESSAGE_EACH (span, view, spans) {
        if (*viewing->list->host && !runs_on(engine, (*span)->element, viewing->hosts))
            continue;
        if (job)
            annotate(viewing, job, *span);
        view->spans[kept++] = *span;
    }
    view->n_spans = kept;
    if (viewing->list->brief)
        view_abridge(viewing->arena, view, viewing->list->with_usage);
    return kept > 0;
}

static struct bytes complete_slice(struct core *core, struct call *call, Pb__Reply *slice,
                                   struct arena *arena)
{
    const Pb__List *list = call->message->list;
    struct viewing viewing = {core,
                              call,
                              list,
                              arena,
                              caller_is_administrator(core, call, arena),
                              caller_sees_all_jobs(core, call, arena),
                              filter_users(arena, list->user),
                              text_split(arena, list->queue, BLANKS),
                              text_split(arena, list->host, BLANKS),
                              text_split(arena, list->search, BLANKS)};
    size_t kept = 0;
    MESSAGE_EACH (view, slice, jobs)
        map_prefetch(&core->engine->jobs, (*view)->job->id);
    MESSAGE_EACH (view, slice, jobs)
        if (complete_view(&viewing, *view))
            slice->jobs[kept++] = *view;
    slice->n_jobs = kept;
    struct bytes packed = message_pack(arena, &slice->base);
    if (packed.size <= FRAME_MAX_BYTES)
        return packed;
    *slice = (Pb__Reply)PB__REPLY__INIT;
    slice->refusal =
        refusal_to_wire(arena, (struct refusal){REFUSED_MALFORMED,
                                                .detail = "A job's history is too long to send."});
    return message_pack(arena, &slice->base);
}

bool core_take_slice(struct core *core, struct call *call, struct slice *slice)
{
    if (!call_take_back(call))
        return false;
    *slice = (struct slice){call, call->listing.slice_memory, call->listing.slice};
    call->listing.slice_memory = (struct arena){0};
    if (slice->reply->more && --call->credit > 0)
        call_lend_to_shell(core, call);
    return true;
}

struct outgoing core_complete_slice(struct core *core, struct slice *slice)
{
    struct call *call = slice->call;
    struct outgoing reply = {
        call->link->id,
        {FRAME_REPLY, call->stream, complete_slice(core, call, slice->reply, &slice->memory)}};
    if (!slice->reply->more)
        call_end(core, call);
    return reply;
}
