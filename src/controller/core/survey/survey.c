/* survey.c - the call, and its parts that are about one job, the bookings and the accounts. */
#include "controller/core/survey/survey.h"

#include "base/units.h"

Pb__HostShare **shares_to_wire(struct arena *arena, struct host_shares shares, size_t *count)
{
    Pb__HostShare **wire = NULL;
    EACH (share, shares.items, shares.count) {
        Pb__HostShare *item = MESSAGE_NEW(arena, host_share);
        item->host = share->host->name;
        item->slots = share->slots;
        if (!share->slots && share->reason.code)
            item->reason =
                *reasons_to_wire(arena, (struct reasons){&share->reason, 1}, &(size_t){0});
        ARENA_PUSH(arena, wire, *count, item);
    }
    return wire;
}

static void count_hosts(const struct engine *engine, Pb__Outlook *outlook)
{
    VEC_EACH (each, engine->hosts) {
        const struct host *host = *each;
        const struct pool *slots = host->pools[RESOURCE_SLOTS];
        bool serves = host->connected && !host->closed.set && !host->ailment;
        int64_t counted = serves ? MAX(slots->capacity, slots->running) : slots->running;
        outlook->slots += counted;
        outlook->busy_slots += slots->running;
        outlook->hosts += counted > 0;
        outlook->busy_hosts += slots->running > 0;
    }
}

/* With a member, only those of that element. */
static void add_bookings(struct surveying *surveying, const struct job *member, uint32_t index)
{
    struct arena *arena = surveying->arena;
    struct booking_views views = survey_bookings(surveying->engine, member, arena);
    EACH (view, views.items, views.count) {
        if ((view->job && !surveying_may_see(surveying, view->job)) ||
            (member && view->element.index != index))
            continue;
        Pb__Booking *wire = MESSAGE_NEW(arena, booking);
        wire->name = field_text(view->name);
        wire->element = element_name_to_wire(arena, view->element);
        wire->state = view->state;
        wire->start_ms = view->start_ms;
        wire->end_ms = view->end_ms;
        wire->hosts = shares_to_wire(arena, view->hosts, &wire->n_hosts);
        MESSAGE_PUSH(arena, surveying->outlook, bookings, wire);
    }
}

/* Of a whole array, the element that is next to start stands for it, or else the first left. */
static uint32_t position_meant(const struct job *job, uint32_t index)
{
    uint32_t found = NO_POSITION;
    if (index)
        return job->indices.range_count ? indices_position(&job->indices, index) : NO_POSITION;
    for (uint32_t position = indices_count(&job->indices); position-- > 0;) {
        enum job_state state = job->marks[position].state;
        bool has_pending = found != NO_POSITION && job->marks[found].state == STATE_PENDING;
        if (state == STATE_PENDING || (!has_pending && state_in(state, STATES_UNFINISHED)))
            found = position;
    }
    return found;
}

static struct refusal add_element(struct surveying *surveying)
{
    const Pb__ElementName *name = surveying->wanted->element;
    struct arena *arena = surveying->arena;
    struct job *job;
    enum refusal_code absence = find_unfinished(surveying->core, name->job, &job);
    if (absence || !surveying_may_see(surveying, job))
        return (struct refusal){absence ? absence : REFUSED_NO_JOB};
    uint32_t position = position_meant(job, name->index);
    if (position == NO_POSITION || !state_in(job->marks[position].state, STATES_UNFINISHED))
        return (struct refusal){REFUSED_NO_JOB};
    struct job *member = job_member_at(job, position);
    struct prospect_view view = survey_prospect(surveying->engine, member);
    Pb__Prospect *wire = MESSAGE_NEW(arena, prospect);
    wire->start_ms = view.start_ms;
    wire->idle_slots = view.idle_slots;
    wire->processor_equivalent = view.processor_equivalent;
    wire->bypasses = job_queue(member)->head->backfills - member->backfills_before;
    if (surveying->wanted->with_verdicts && state_in(job->marks[position].state, STATES_WAITING))
        wire->verdicts = shares_to_wire(arena, survey_verdicts(surveying->engine, member, arena),
                                        &wire->n_verdicts);
    surveying->outlook->prospect = wire;
    entries_add_element(surveying, member, position);
    add_bookings(surveying, member, indices_at(&job->indices, position));
    return (struct refusal){REFUSED_NOTHING};
}

/* A limit's name begins with its key. */
static char *limits_of(const struct policy *policy, const struct credential *terms,
                       struct arena *arena)
{
    struct buffer text = {0};
    EACH (limit, policy->limits, policy->limit_count) {
        const struct scope *scope = limit->scopes;
        if (!limit->scope_count || scope->kind != terms->kind ||
            (scope->name ? !text_equal(scope->name, terms->name)
                         : strings_contain(scope->except, terms->name)))
            continue;
        bool in_bytes =
            limit->resource && text_equal(limit->resource, RESOURCE_NAME(RESOURCE_MEMORY));
        double unit = in_bytes ? MIB : 1;
        buffer_separate(&text, " ");
        buffer_printf(&text, "%.*s=", (int)strcspn(limit->name, " "), limit->name);
        if (limit->soft != limit->hard)
            buffer_printf(&text, "%.0f,", limit->soft / unit);
        buffer_printf(&text, "%.0f", limit->hard / unit);
    }
    return buffer_finish(&text, arena);
}

static Pb__Accounts *view_accounts(struct engine *engine, struct arena *arena)
{
    const struct usage_windows *windows = &engine->policy->usage_windows;
    struct account_views views = survey_accounts(engine, arena);
    Pb__Accounts *accounts = MESSAGE_NEW(arena, accounts);
    accounts->interval_ms = windows->interval_ms;
    accounts->decay = windows->decay;
    accounts->by_equivalents = windows->by_equivalents;
    accounts->by_cpu_time = windows->by_cpu_time;
    accounts->windows = arena_copy(arena, views.everyone.windows, sizeof views.everyone.windows);
    accounts->n_windows = views.records_use ? (size_t)MIN(windows->depth, LEDGER_VALUES) : 0;
    EACH (view, views.items, views.count) {
        Pb__AccountView *wire = MESSAGE_NEW(arena, account_view);
        wire->kind = view->terms.kind;
        wire->name = field_text(view->terms.name);
        wire->priority = view->terms.priority;
        wire->target_percent = view->terms.target_percent;
        wire->target_effect = view->terms.target_effect;
        wire->percent = view->percent;
        wire->limits = limits_of(engine->policy, &view->terms, arena);
        wire->windows = view->windows;
        wire->n_windows = accounts->n_windows;
        MESSAGE_PUSH(arena, accounts, items, wire);
    }
    return accounts;
}

static struct refusal survey(struct surveying *surveying)
{
    const Pb__Survey *wanted = surveying->wanted;
    if ((wanted->accounts || wanted->with_terms) && !surveying->outlook->caller_observes)
        return (struct refusal){REFUSED_PERMISSION};
    survey_begin(surveying->engine);
    surveying->outlook->now_ms = surveying->engine->now_ms;
    surveying->outlook->tick_ms = surveying->engine->tick_ms;
    count_hosts(surveying->engine, surveying->outlook);
    if (wanted->accounts)
        surveying->outlook->accounts = view_accounts(surveying->engine, surveying->arena);
    if (wanted->bookings)
        add_bookings(surveying, NULL, 0);
    if (wanted->element)
        return add_element(surveying);
    if (wanted->probe)
        return probe_answer(surveying);
    return wanted->jobs ? entries_add_page(surveying) : (struct refusal){REFUSED_NOTHING};
}

void handle_survey(struct core *core, struct call *call)
{
    Pb__Outlook outlook = PB__OUTLOOK__INIT;
    Pb__Reply reply = PB__REPLY__INIT;
    struct surveying surveying = {core,         core->engine,          call,
                                  &call->arena, call->message->survey, &outlook};
    struct strings observers = core->engine->policy->observers;
    outlook.caller_observes = caller_is_operator(core, call, &call->arena) ||
                              strings_contain(observers, "ALL") ||
                              strings_contain(observers, call->caller->user);
    surveying.sees_all = caller_sees_all_jobs(core, call, &call->arena);
    reply.outlook = &outlook;
    call_conclude(core, call, survey(&surveying), &reply);
    map_free(&surveying.cohorts);
}
