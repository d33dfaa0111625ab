/* listing.c - slices of a listing of jobs.
 * The ids are fixed first, and each slice then reads the next jobs in a transaction of its own. So
 * every element comes exactly once, and a slow reader pins nothing in the store. */
#include "base/units.h"
#include "controller/storage/storage.h"
#include "wire/convert.h"

enum {
    SLICE_STEPS = 512, /* Jobs and spans looked at. */
    SLICE_STEPS_WITH_REASONS =
        64, /* Each may be a trial on every host, on the scheduler's thread. */
    SLICE_BYTES = 4 * 1024 * 1024,
    LATEST_JOBS = 50000,
};

_Static_assert(SLICE_BYTES + 2 * PAYLOAD_MAX_BYTES + SPEC_MAX_BYTES < FRAME_MAX_BYTES,
               "a slice's last job must fit the frame");

struct slicing {
    struct store *store;
    const struct call *call;
    const Pb__List *list;
    struct listing *listing;
    struct arena *arena;
    size_t most_steps;
    size_t steps;
};

/* One job's spans, from `position` up to `end`. */
struct walk {
    struct slicing *slicing;
    const struct job_image *image;
    Pb__JobView *view;
    uint32_t position;
    uint32_t end;
    size_t next_stored;
    size_t next_hold;
};

static struct job_ids without_repeats(struct job_ids sorted)
{
    size_t kept = 0;
    EACH (id, sorted.items, sorted.count)
        if (!kept || *id != sorted.items[kept - 1])
            sorted.items[kept++] = *id;
    return (struct job_ids){sorted.items, kept};
}

/* All of history is too much to search for one page, so the caller comes back for what is older. */
static void find_newest(struct slicing *slicing, struct arena *lasting)
{
    struct listing *listing = slicing->listing;
    job_id before = slicing->list->before ? MIN(slicing->list->before, INT64_MAX) : INT64_MAX;
    struct job_ids ids = listing->ids;
    if (listing->has_ids) {
        job_ids_sort(ids);
        ids = without_repeats(ids);
    } else if (listing->search.since_ms) {
        ids = store_find_jobs(slicing->store, &listing->search, lasting);
    } else {
        ids = store_find_latest(slicing->store, &listing->search, before, LATEST_JOBS, lasting);
        listing->has_older = ids.count == LATEST_JOBS;
    }
    while (ids.count && ids.items[ids.count - 1] >= before)
        ids.count--;
    for (size_t low = 0; low < ids.count / 2; low++) {
        job_id lower = ids.items[low];
        ids.items[low] = ids.items[ids.count - 1 - low];
        ids.items[ids.count - 1 - low] = lower;
    }
    listing->ids = ids;
}

static void find_jobs(struct slicing *slicing, struct arena *lasting)
{
    struct listing *listing = slicing->listing;
    listing->begun = true;
    if (!slicing->list->n_targets && slicing->list->newest_first)
        find_newest(slicing, lasting);
    else if (!slicing->list->n_targets)
        listing->ids = store_find_jobs(slicing->store, &listing->search, lasting);
    MESSAGE_EACH (target, slicing->list, targets)
        ARENA_PUSH(lasting, listing->ids.items, listing->ids.count, (*target)->job);
}

/* Narrows the walk to the positions from the first selected element to the last. */
static void narrow(struct walk *walk, const struct indices *all, const Pb__Target *target)
{
    struct indices selection;
    if (!target->n_indices)
        return;
    uint32_t first = NO_POSITION;
    uint32_t last = NO_POSITION;
    if (indices_from_wire(walk->slicing->arena, target->indices, target->n_indices, &selection)) {
        uint32_t count = indices_count(&selection);
        for (uint32_t i = 0; i < count && first == NO_POSITION; i++)
            first = indices_position(all, indices_at(&selection, i));
        for (uint32_t i = count; first != NO_POSITION && last == NO_POSITION; i--)
            last = indices_position(all, indices_at(&selection, i - 1));
    }
    walk->end = first == NO_POSITION ? 0 : last + 1;
    walk->position = MAX(walk->position, MIN(first, walk->end));
}

/* The elements from the walk's position on that wait alike, up to `limit`. */
static Pb__Element *waiting_span(struct walk *walk, uint32_t limit)
{
    const Pb__Holds *holds = walk->image->holds;
    Pb__Element *element = MESSAGE_NEW(walk->slicing->arena, element);
    element->exit_code = NO_EXIT_CODE;
    for (; walk->next_hold < holds->n_spans; walk->next_hold++) {
        const Pb__HeldSpan *hold = holds->spans[walk->next_hold];
        if (hold->first + hold->count <= walk->position)
            continue;
        bool held = hold->first <= walk->position;
        element->state = held ? STATE_HELD : STATE_PENDING;
        element->stopped_by = held ? hold->role : ROLE_NOBODY;
        limit = MIN(limit, held ? hold->first + hold->count : hold->first);
        break;
    }
    element->first = walk->position;
    element->count = limit - walk->position;
    return element;
}

static Pb__Element *next_span(struct walk *walk)
{
    const struct job_image *image = walk->image;
    for (; walk->next_stored < image->element_count; walk->next_stored++) {
        Pb__Element *stored = image->elements[walk->next_stored];
        uint32_t end = MIN(stored->first + stored->count, walk->end);
        if (stored->first > walk->position)
            return waiting_span(walk, MIN(stored->first, walk->end));
        if (end > walk->position) {
            stored->first = walk->position;
            stored->count = end - walk->position;
            return stored;
        }
    }
    return waiting_span(walk, walk->end);
}

static void add_events(const struct walk *walk, int64_t first, int64_t end)
{
    struct slicing *slicing = walk->slicing;
    job_id id = walk->image->record->id;
    struct records rows = store_read_events(slicing->store, id, first, end, slicing->arena);
    EACH (row, rows.items, rows.count) {
        Pb__Event *event = MESSAGE_UNPACK(slicing->arena, event, *row);
        if (event)
            MESSAGE_PUSH(slicing->arena, walk->view, events, event);
        else
            store_reject(slicing->store, "history", id);
    }
}

/* Both may hold secrets. A slice ends once it passes SLICE_BYTES, so they always fit its frame. */
static void add_payloads(const struct walk *walk)
{
    const struct slicing *slicing = walk->slicing;
    const struct call *call = slicing->call;
    Pb__JobView *view = walk->view;
    view->reveals_payloads = slicing->listing->of_administrator ||
                             (view->job->owner->uid == call->caller->uid && !call->beyond_its_host);
    if (view->reveals_payloads && slicing->list->with_environment)
        view->environment =
            binary_of(store_read_payload(slicing->store, walk->image->environment, slicing->arena));
    if (view->reveals_payloads && slicing->list->with_script)
        view->script =
            binary_of(store_read_payload(slicing->store, walk->image->script, slicing->arena));
}

static void walk_spans(struct walk *walk)
{
    struct slicing *slicing = walk->slicing;
    uint32_t start = walk->position;
    for (; walk->position < walk->end && slicing->steps < slicing->most_steps; slicing->steps++) {
        Pb__Element *element = next_span(walk);
        walk->position += element->count;
        if (!state_in(element->state, slicing->list->states))
            continue;
        Pb__Span *span = MESSAGE_NEW(slicing->arena, span);
        span->element = element;
        MESSAGE_PUSH(slicing->arena, walk->view, spans, span);
    }
    if (!walk->view->n_spans)
        return;
    MESSAGE_PUSH(slicing->arena, slicing->listing->slice, jobs, walk->view);
    walk->view->wait_from_ms = walk->image->holds->eligible_ms;
    if (slicing->list->with_environment || slicing->list->with_script)
        add_payloads(walk);
    if (slicing->list->with_events) {
        add_events(walk, SEVERAL_ELEMENTS, 0);
        add_events(walk, start, walk->position);
    }
}

/* A view has one record, so it ends where the elements with other terms begin. */
static bool keep_to_member(struct walk *walk)
{
    Pb__JobRecord *job = walk->image->record;
    uint32_t end;
    uint32_t number = record_member_at(job, walk->position, &end);
    walk->end = MIN(walk->end, end);
    walk->view->job = job->n_offshoots ? record_of_member(walk->slicing->arena, job, number) : job;
    if (!walk->view->job)
        store_reject(walk->slicing->store, "record", job->id);
    return walk->view->job;
}

/* Returns whether the job is complete. If not, the listing's position says where to go on. */
static bool read_next_job(struct slicing *slicing)
{
    struct listing *listing = slicing->listing;
    struct job_image image;
    if (!image_read_job(slicing->store, listing->ids.items[listing->next], slicing->arena,
                        &image) ||
        (image.end_ms && image.end_ms < listing->search.since_ms)) {
        slicing->steps++;
        return true;
    }
    struct indices all = indices_of_job(slicing->arena, image.record);
    struct walk walk = {slicing, &image, MESSAGE_NEW(slicing->arena, job_view), listing->position,
                        indices_count(&all)};
    if (slicing->list->n_targets) {
        walk.view->target = (uint32_t)listing->next;
        narrow(&walk, &all, slicing->list->targets[listing->next]);
    }
    uint32_t end = walk.end;
    if (!keep_to_member(&walk))
        return true;
    /* Two more than there are steps left, so that the walk cannot run past what was read. */
    uint32_t limit =
        MIN((uint32_t)(slicing->most_steps - slicing->steps), walk.end - walk.position) + 2;
    image_read_elements(slicing->store, walk.position, limit, slicing->arena, &image);
    walk_spans(&walk);
    listing->position = walk.position;
    return walk.position >= end;
}

void storage_read_slice(struct store *store, struct call *call)
{
    struct listing *listing = &call->listing;
    struct slicing slicing = {store,
                              call,
                              call->message->list,
                              listing,
                              &listing->slice_memory,
                              call->message->list->with_reasons ? SLICE_STEPS_WITH_REASONS
                                                                : SLICE_STEPS};
    listing->slice = MESSAGE_NEW(slicing.arena, reply);
    store_begin(store, STORE_READ);
    if (!listing->begun)
        find_jobs(&slicing, &call->arena);
    store_expect_jobs(
        store, (struct job_ids){listing->ids.items + listing->next,
                                MIN(listing->ids.count - listing->next, slicing.most_steps)});
    while (listing->next < listing->ids.count && slicing.steps < slicing.most_steps &&
           slicing.arena->total_bytes < SLICE_BYTES) {
        if (!read_next_job(&slicing))
            continue;
        listing->next++;
        listing->position = 0;
    }
    listing->slice->more = listing->next < listing->ids.count;
    if (slicing.list->newest_first && listing->next && (listing->slice->more || listing->has_older))
        listing->slice->listed_to = listing->ids.items[listing->next - 1];
    struct error err;
    if (!store_end(store, &err)) {
        listing->slice = MESSAGE_NEW(slicing.arena, reply);
        listing->slice->refusal =
            refusal_to_wire(slicing.arena, (struct refusal){REFUSED_STORE, .detail = err.text});
    }
}
