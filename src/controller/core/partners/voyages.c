/* voyages.c - what is stored and shown of a forwarded element. Its hosts, times and usage are the
 * partner's, and the rest is ours. */
#include "controller/core/partners/partners.h"
#include "wire/ties.h"

static void keep(struct buffer *note, const ProtobufCMessage *message, struct arena *arena)
{
    struct bytes packed = message ? message_pack(arena, message) : (struct bytes){0};
    buffer_truncate(note, 0);
    if (packed.size)
        buffer_append(note, packed.data, packed.size);
}

static void keep_particulars(struct run *run, const Pb__Element *element, struct arena *arena)
{
    Pb__Element kept = PB__ELEMENT__INIT;
    kept.holdings = element->holdings;
    kept.n_holdings = element->n_holdings;
    kept.dispatch_ms = element->dispatch_ms;
    kept.paused_ms = element->paused_ms;
    kept.state_since_ms = element->state_since_ms;
    keep(&run->trip->note, &kept.base, arena);
    keep(&run->note, element->status ? &element->status->base : NULL, arena);
}

int64_t element_slots(const Pb__Element *element)
{
    int64_t slots = 0;
    MESSAGE_EACH (holding, element, holdings)
        if (text_equal((*holding)->resource, RESOURCE_NAME(RESOURCE_SLOTS)))
            slots = MIN(slots + (*holding)->amount, REQUEST_MAX_TASKS);
    return slots;
}

/* Its hosts are known here as host@cluster, which none of ours can be called. */
void trip_keep_element(struct run *run, Pb__Element *theirs, struct arena *arena)
{
    const char *cluster = destination_cluster(run->trip->outlet->name);
    size_t count = 0;
    MESSAGE_EACH (each, theirs, holdings) {
        Pb__Holding *holding = *each;
        if (!host_name_is_valid(holding->host) || holding->amount < 0 ||
            holding->amount > AMOUNT_MAX)
            continue;
        holding->host = arena_printf(arena, "%s@%s", holding->host, cluster);
        holding->n_units = 0;
        theirs->holdings[count++] = holding;
    }
    theirs->n_holdings = count;
    keep_particulars(run, theirs, arena);
}

void trip_fill_element(const struct run *run, Pb__Element *element, struct arena *arena)
{
    const struct trip *trip = run->trip;
    const Pb__Element *kept = MESSAGE_UNPACK(arena, element, buffer_bytes(&trip->note));
    element->holdings = kept->holdings;
    element->n_holdings = kept->n_holdings;
    element->dispatch_ms = kept->dispatch_ms;
    element->paused_ms = kept->paused_ms;
    element->state_since_ms = MAX(kept->state_since_ms, run->start_ms);
    element->state = run_shown_state(run);
    element->trip = MESSAGE_NEW(arena, trip);
    element->trip->destination = trip->outlet->name;
    element->trip->job = trip->job;
    element->trip->state = trip->state;
    element->trip->recalled = trip->recalled;
    element->trip->forwarded_ms = run->dispatch_ms;
}

bool trip_restore(struct core *core, struct job *job, const Pb__Element *element, struct run stored,
                  struct arena *arena)
{
    const Pb__Trip *record = element->trip;
    if (!strchr(record->destination, '@') || !state_in(record->state, STATES_UNFINISHED) ||
        !job->party)
        return false;
    struct trip trip = {engine_outlet(core->engine, record->destination), record->job,
                        record->state, .recalled = record->recalled, .offered = true};
    stored.state = stored.stopped_by ? STATE_STOPPED : STATE_RUNNING;
    stored.dispatch_ms = record->forwarded_ms;
    stored.slots = element_slots(element);
    stored.boot_id = NULL;
    stored.may_have_tasks = false;
    keep_particulars(engine_restore_trip(core->engine, job, &stored, &trip), element, arena);
    return true;
}

static bool is_out_of_touch(const struct core *core, const struct partner *partner)
{
    return !partner ||
           (!partner->greeted && core->engine->now_ms >= partner->lost_ms + UNNOTICED_MS);
}

void trip_annotate(const struct core *core, const struct run *run, bool with_reasons,
                   Pb__Span *span, struct arena *arena)
{
    const struct trip *trip = run->trip;
    const char *destination = trip->outlet->name;
    bool cut_off = is_out_of_touch(core, partner_of_trip(core, run));
    span->out_of_touch = cut_off && state_in(span->element->state, STATES_STARTED);
    if (!with_reasons)
        return;
    struct reasons reasons = engine_why_paused(core->engine, run, arena);
    if (cut_off)
        ARENA_PUSH(
            arena, reasons.items, reasons.count,
            (struct reason){REASON_OUT_OF_TOUCH, 1, destination_cluster(destination),
                            "it may have run, so its result is awaited; bkill -r gives it up"});
    if (state_in(trip->state, STATES_WAITING))
        ARENA_PUSH(
            arena, reasons.items, reasons.count,
            (struct reason){REASON_FORWARDED, .host = destination,
                            .subject = trip->job ? arena_printf(arena, "%lu", trip->job) : NULL});
    if (trip->excuse && !cut_off && run->state != STATE_STOPPED)
        ARENA_PUSH(arena, reasons.items, reasons.count,
                   (struct reason){REASON_WAITING_THERE, .host = destination,
                                   .subject = arena_string(arena, trip->excuse)});
    span->reasons = reasons_to_wire(arena, reasons, &span->n_reasons);
}

struct refusal trip_refusal(const struct run *run, struct arena *arena)
{
    const struct trip *trip = run->trip;
    const char *whereabouts =
        trip->job ? arena_printf(arena, "It is job %lu in %s.", trip->job, trip->outlet->name)
                  : arena_printf(arena, "It is on its way to %s.", trip->outlet->name);
    return (struct refusal){REFUSED_FORWARDED,
                            .detail =
                                arena_printf(arena, "%s %s", whereabouts,
                                             state_in(trip->state, STATES_WAITING)
                                                 ? "bstop brings it back."
                                                 : "brequeue -H brings it back, to start afresh.")};
}
