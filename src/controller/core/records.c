/* records.c - the engine's changes, as records for the store. */
#include "controller/core/partners/partners.h"
#include "controller/core/watch/watch.h"

static void add_write(struct core *core, struct job_write write, const ProtobufCMessage *record)
{
    if (record)
        write.record = message_pack(&core->round->arena, record);
    VEC_PUSH(core->round->writes, write);
}

/* Bindings are in the order of their holdings, so the search for each goes on from the last. */
static void add_units(Pb__Holding **wire, const struct run *run)
{
    size_t next_binding = 0;
    EACH (pick, run->picks->items, run->picks->count) {
        size_t at = pick->variable ? 0 : next_binding;
        while (at < run->holding_count && (run->holdings[at].host != pick->host ||
                                           !text_equal(run->holdings[at].resource, pick->resource)))
            at++;
        INVARIANT(at < run->holding_count);
        wire[at]->units = pick->units;
        wire[at]->n_units = pick->count;
        wire[at]->variable = field_text(pick->variable);
        next_binding = pick->variable ? next_binding : at + 1;
    }
}

Pb__Holding **holdings_to_wire(struct arena *arena, const struct run *run)
{
    Pb__Holding **wire = arena_alloc(arena, run->holding_count, sizeof(Pb__Holding *));
    for (size_t i = 0; i < run->holding_count; i++) {
        const struct holding *holding = &run->holdings[i];
        wire[i] = MESSAGE_NEW(arena, holding);
        wire[i]->host = holding->host->name;
        wire[i]->resource = field_text(holding->resource);
        wire[i]->amount = holding->amount;
        EACH (pool, holding->host->device_pools,
              holding->amount ? 0 : holding->host->device_pool_count)
            if (text_equal((*pool)->resource->name, holding->resource))
                wire[i]->variable = field_text((*pool)->resource->variable);
    }
    if (run->picks)
        add_units(wire, run);
    return wire;
}

Pb__Request *merged_request_to_wire(struct arena *arena, const struct job *job)
{
    const struct application_profile *profile = job->party->profile;
    const struct queue_policy *queue = job_queue(job)->policy;
    bool merged = job_request(job)->gpus.wanted || job_request(job)->numa_policy ||
                  queue->request.group_count || queue->compound.group_count ||
                  (profile && (profile->request.group_count || profile->compound.group_count));
    return merged ? request_to_wire(arena, job_request(job)) : NULL;
}

Pb__Status *run_status(struct arena *arena, const struct run *run)
{
    struct bytes note = {run->note.data, run->note.size};
    return note.size ? MESSAGE_UNPACK(arena, status, note) : NULL;
}

static Pb__Tally *tally_to_wire(struct arena *arena, struct track_record tally)
{
    if (!tally.requeues && !tally.retries && !tally.has_run)
        return NULL;
    Pb__Tally *wire = MESSAGE_NEW(arena, tally);
    wire->requeues = tally.requeues;
    wire->retries = tally.retries;
    wire->has_run = tally.has_run;
    return wire;
}

void run_to_element(const struct run *run, Pb__Element *element, struct arena *arena)
{
    element->first = run->position;
    element->count = 1;
    element->state = run->state;
    element->attempt = run->attempt;
    if (state_in(run->state, STATES_STARTED))
        element->boot_id = field_text(run->boot_id);
    element->holdings = holdings_to_wire(arena, run);
    element->n_holdings = run->holding_count;
    element->dispatch_ms = run->dispatch_ms;
    element->start_ms = run->start_ms;
    element->end_ms = run->end_ms;
    element->paused_ms = run->paused_ms;
    element->state_since_ms = run->state_since_ms;
    element->stopped_by = run->stopped_by;
    element->preempted_by = element_name_to_wire(arena, run->preempted_by);
    element->ending = run->ending;
    element->counts_as_done = run->counts_as_done;
    element->exit_code = run->exit_code;
    element->preemptions = run->preemptions;
    element->preempted_ms = run->preempted_ms;
    element->evicted = run->evicted;
    element->requeues = run->requeues;
    element->backfilled = run->backfilled;
    element->deadline_ms = run->deadline_ms;
    element->overloaded = run->overloaded;
    element->tally = tally_to_wire(arena, run->tally);
    element->shielded = run->shielded;
    element->choice = run->choice;
    element->last_run_ms = run->last_run_ms;
    element->kill_delay_ms = run->kill_delay_ms;
    if (run->trip)
        trip_fill_element(run, element, arena);
}

static void write_run(struct core *core, const struct run *run, struct arena *arena)
{
    if (state_in(run->state, STATES_WAITING)) {
        add_write(core, (struct job_write){WRITE_NO_ELEMENT, run->job->id, run->position}, NULL);
        return;
    }
    Pb__Element element = PB__ELEMENT__INIT;
    run_to_element(run, &element, arena);
    Pb__ElementStatus status = PB__ELEMENT_STATUS__INIT;
    status.status = binary_of(buffer_bytes(&run->note));
    add_write(core,
              (struct job_write){
                  WRITE_ELEMENT, run->job->id, run->position,
                  .is_end = state_in(run->state, STATES_FINISHED),
                  .record = messages_join(&core->round->arena, &element.base, &status.base)},
              NULL);
}

Pb__Element cancellation_to_element(const struct cancellation *cancellation)
{
    Pb__Element element = PB__ELEMENT__INIT;
    element.first = cancellation->first;
    element.count = cancellation->count;
    element.state = cancellation->state;
    element.end_ms = cancellation->time_ms;
    element.ending = cancellation->ending;
    element.exit_code = NO_EXIT_CODE;
    return element;
}

static void write_cancellation(struct core *core, const struct cancellation *cancellation)
{
    Pb__Element element = cancellation_to_element(cancellation);
    add_write(core,
              (struct job_write){WRITE_ELEMENT, cancellation->job, cancellation->first,
                                 .is_end = state_in(cancellation->state, STATES_FINISHED)},
              &element.base);
}

static void add_standing(struct arena *arena, const struct standing *standing, Pb__Holds *holds)
{
    holds->eligible_ms = standing->eligible_ms;
    holds->added_priority = standing->added_priority;
    holds->system_priority = standing->system_priority;
    holds->place = standing->place;
    holds->word = standing->word;
    holds->bars = standing->bars;
    if (standing->course) {
        holds->only_hosts = (char **)standing->course->only.items;
        holds->n_only_hosts = standing->course->only.count;
        holds->avoided_hosts = (char **)standing->course->avoided.items;
        holds->n_avoided_hosts = standing->course->avoided.count;
    }
    VEC_EACH (setback, standing->setbacks) {
        Pb__Setback *item = MESSAGE_NEW(arena, setback);
        item->position = setback->position;
        item->preemptions = setback->preemptions;
        item->preempted_ms = setback->preempted_ms;
        item->tally = tally_to_wire(arena, setback->tally);
        item->held_for = setback->held_for;
        MESSAGE_PUSH(arena, holds, setbacks, item);
    }
}

static void write_holds(struct core *core, const struct job *job, struct arena *arena)
{
    Pb__Holds holds = PB__HOLDS__INIT;
    Pb__HeldSpan *span = NULL;
    uint32_t elements = job_whole_counts(job)[STATE_HELD] ? indices_count(&job->indices) : 0;
    for (uint32_t position = 0; position < elements; position++) {
        struct mark mark = job->marks[position];
        if (mark.state != STATE_HELD)
            continue;
        if (!span || span->first + span->count != position || span->role != mark.held_by) {
            span = MESSAGE_NEW(arena, held_span);
            span->first = position;
            span->role = mark.held_by;
            MESSAGE_PUSH(arena, &holds, spans, span);
        }
        span->count++;
    }
    if (job->standing)
        add_standing(arena, job->standing, &holds);
    for (const struct job *offshoot = job; (offshoot = job_next_member(offshoot));) {
        Pb__Holds own = PB__HOLDS__INIT;
        add_standing(arena, offshoot->standing, &own);
        MESSAGE_PUSH(arena, &holds, offshoots, binary_of(message_pack(arena, &own.base)));
    }
    add_write(core, (struct job_write){WRITE_HOLDS, job->id}, &holds.base);
}

static void write_job(struct core *core, struct job *job, struct arena *arena)
{
    if (job->holds_changed)
        write_holds(core, job, arena);
    if (!job->end_ms)
        return;
    add_write(core, (struct job_write){WRITE_JOB_END, job->id, job->end_ms}, NULL);
    engine_pin(job);
    VEC_PUSH(core->round->retired, job->id);
}

void records_write_event(struct core *core, const struct job_event *event, struct arena *arena)
{
    Pb__Event record = PB__EVENT__INIT;
    record.sequence = ++core->counters.last_event;
    record.kind = event->kind;
    record.first = event->first;
    record.count = event->count;
    record.time_ms = event->time_ms;
    record.state = event->state;
    record.other = element_name_to_wire(arena, event->other);
    record.actor = field_text(event->actor);
    record.comment = field_text(event->comment);
    record.signal = event->signal;
    int64_t position = event->count > 1 ? SEVERAL_ELEMENTS : (int64_t)event->first;
    add_write(core, (struct job_write){WRITE_EVENT, event->job, position}, &record.base);
    news_add_event(core, event);
}

Pb__Latch *latch_to_wire(struct arena *arena, const struct latch *latch)
{
    Pb__Latch *wire = MESSAGE_NEW(arena, latch);
    wire->set = latch->set;
    wire->comment = field_text(latch->comment);
    return wire;
}

static void write_host(struct core *core, const struct host *host, struct arena *arena)
{
    Pb__HostRecord record = PB__HOST_RECORD__INIT;
    record.closed = latch_to_wire(arena, &host->closed);
    const struct policy *policy = core->engine->policy;
    EACH (attribute, host->reported, host->reported_count) {
        size_t resource = policy_resource(policy, attribute->resource);
        if (resource == NO_RESOURCE || !policy->resources[resource].measured)
            MESSAGE_PUSH(arena, &record, attributes, *attributes_to_wire(arena, attribute, 1));
    }
    record.drain_ms = host->drain_ms;
    round_put_entity(core->round, ENTITY_HOST, host->name, &record.base);
}

static void write_queue(struct core *core, const struct queue *queue, struct arena *arena)
{
    Pb__QueueRecord record = PB__QUEUE_RECORD__INIT;
    record.closed = latch_to_wire(arena, &queue->closed);
    record.inactive = latch_to_wire(arena, &queue->inactive);
    round_put_entity(core->round, ENTITY_QUEUE, queue->name, &record.base);
}

/* A ledger changes only with the state of a run, so it never causes a commit of its own. */
static void write_ledger(struct core *core, struct ledger *ledger)
{
    Pb__LedgerRecord record = PB__LEDGER_RECORD__INIT;
    record.stamp_ms = ledger->stamp_ms;
    record.values = ledger->values;
    record.n_values = LEDGER_VALUES;
    while (record.n_values && ledger->values[record.n_values - 1] == 0)
        record.n_values--;
    round_put_entity(core->round, ENTITY_LEDGER, ledger->name, &record.base);
}

void records_write_changes(struct core *core)
{
    const struct changes *changes = &core->engine->changes;
    struct arena arena = {0};
    VEC_EACH (revival, changes->revivals)
        add_write(core,
                  (struct job_write){WRITE_REVIVAL, revival->job, revival->first, revival->count},
                  NULL);
    /* Runs come before cancellations: an element can be requeued and then killed in one round. */
    VEC_EACH (run, changes->runs)
        write_run(core, *run, &arena);
    VEC_EACH (cancellation, changes->cancellations)
        write_cancellation(core, cancellation);
    VEC_EACH (job, changes->jobs)
        write_job(core, *job, &arena);
    VEC_EACH (event, changes->events)
        records_write_event(core, event, &arena);
    VEC_EACH (host, changes->hosts)
        write_host(core, *host, &arena);
    VEC_EACH (queue, changes->queues)
        write_queue(core, *queue, &arena);
    VEC_EACH (ledger, changes->ledgers)
        write_ledger(core, *ledger);
    arena_free(&arena);
}
