/* commit.c - a round, written to the store. */
#include "controller/storage/storage.h"

static struct digest digest_of(struct store *store, struct payload *payload)
{
    if (payload && digest_is_empty(&payload->digest))
        payload->digest = store_add_payload(store, payload->content);
    return payload ? payload->digest : (struct digest){0};
}

static void write_part(struct store *store, job_id job, Pb__Element element, uint32_t first,
                       uint32_t end, struct arena *arena)
{
    element.first = first;
    element.count = end - first;
    if (first < end)
        store_write_element(store, job, first, message_pack(arena, &element.base));
}

/* One record may stand for many elements that were killed together, of which only some come back.
 */
static void revive(struct store *store, job_id job, uint32_t first, uint32_t end)
{
    struct arena arena = {0};
    struct records rows = store_read_elements(store, job, first, end - first, &arena);
    EACH (row, rows.items, rows.count) {
        const Pb__Element *element = MESSAGE_UNPACK(&arena, element, *row);
        if (!element || element->first >= end || element->first + element->count <= first)
            continue;
        store_delete_element(store, job, element->first);
        write_part(store, job, *element, element->first, first, &arena);
        write_part(store, job, *element, end, element->first + element->count, &arena);
    }
    arena_free(&arena);
}

static void apply(struct store *store, const struct job_write *write)
{
    switch (write->kind) {
    case WRITE_HOLDS:
        store_write_holds(store, write->job, write->record);
        break;
    case WRITE_JOB_END:
        store_finish_job(store, write->job, write->number);
        break;
    case WRITE_ELEMENT:
        store_write_element(store, write->job, (uint32_t)write->number, write->record);
        break;
    case WRITE_NO_ELEMENT:
        store_delete_element(store, write->job, (uint32_t)write->number);
        break;
    case WRITE_REVIVAL:
        revive(store, write->job, (uint32_t)write->number, (uint32_t)write->number + write->count);
        break;
    case WRITE_EVENT:
        store_add_event(store, write->job, write->number, write->record);
        break;
    }
}

static bool is_of_whole_job(const struct job_write *write)
{
    return write->kind == WRITE_HOLDS || write->kind == WRITE_JOB_END;
}

/* Only the order of what befalls one job's elements matters. */
static int compare_writes(const void *a, const void *b)
{
    const struct job_write *first = *(const struct job_write *const *)a;
    const struct job_write *second = *(const struct job_write *const *)b;
    if (is_of_whole_job(first) != is_of_whole_job(second))
        return COMPARE(is_of_whole_job(first), is_of_whole_job(second));
    return first->job != second->job ? COMPARE(first->job, second->job) : COMPARE(first, second);
}

static bool form_a_step(const struct job_write *element, const struct job_write *event)
{
    return element->kind == WRITE_ELEMENT && event->kind == WRITE_EVENT &&
           element->job == event->job && element->number == event->number;
}

/* By job, so that neighbours in the store are written one after the other. */
static void apply_all(struct store *store, struct round *round)
{
    size_t count = round->writes.count;
    const struct job_write **writes = arena_alloc(&round->arena, count, sizeof(struct job_write *));
    for (size_t i = 0; i < count; i++)
        writes[i] = &round->writes.items[i];
    sort_items(writes, count, sizeof(struct job_write *), compare_writes);
    for (size_t i = 0; i < count; i++) {
        const struct job_write *write = writes[i];
        if (i + 1 < count && form_a_step(write, writes[i + 1]))
            store_write_step(store, write->job, (uint32_t)write->number, write->record,
                             writes[++i]->record);
        else
            apply(store, write);
    }
}

static void write_entity(struct store *store, const struct entity *entity)
{
    if (entity->record.data)
        store_write_entity(store, entity);
    else
        store_delete_entity(store, entity->kind, entity->name);
}

static void write_all(struct store *store, struct round *round)
{
    store_write_counters(store, &round->counters);
    VEC_EACH (new_job, round->jobs) {
        new_job->job.script = digest_of(store, new_job->script);
        new_job->job.environment = digest_of(store, new_job->environment);
        store_add_job(store, &new_job->job);
    }
    VEC_EACH (job, round->revisions)
        store_replace_job(store, job);
    apply_all(store, round);
    VEC_EACH (entity, round->entities)
        write_entity(store, entity);
    VEC_EACH (audit, round->audits)
        store_add_audit(store, audit->time_ms, audit->record);
    VEC_EACH (receipt, round->receipts)
        store_add_receipt(store, receipt);
    if (round->drop_receipts_before_ms)
        store_drop_receipts(store, round->drop_receipts_before_ms);
}

static void prune(struct store *store, struct pruning *pruning, struct arena *arena)
{
    job_ids_sort((struct job_ids){pruning->doomed.items, pruning->doomed.count});
    EACH (id, pruning->doomed.items, pruning->doomed.count)
        store_drop_job(store, *id);
    pruning->sweeps = pruning->sweeps && store_sweep_payloads(store);
    if (pruning->search.limit)
        pruning->found = store_find_expired(store, pruning->search, arena);
}

bool storage_commit(struct store *store, struct round *round, struct error *err)
{
    store_begin(store, round_writes(round) ? STORE_WRITE : STORE_READ);
    if (round_writes(round))
        write_all(store, round);
    prune(store, &round->pruning, &round->arena);
    launches_complete(store, round);
    VEC_EACH (call, round->inquiries)
        inquiry_answer(store, *call);
    return store_end(store, err);
}
