/* history.c - records come job by job, each job's by index, and each element's latest run first.
 * A job's use is charged only as the job is entered, which is what makes an import safe to repeat.
 */
#include "controller/backup/history.h"

#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/units.h"
#include "controller/backup/owners.h"
#include "controller/core/internal.h"
#include "controller/storage/storage.h"
#include "engine/order/past.h"
#include "lsf/runtime/words.h"

#include <stdio.h>
#include <unistd.h>

/* The job whose records are coming. */
struct entry {
    struct arena arena;
    Pb__JobRecord *job; /* NULL before the first. */
    bool is_new;
    struct indices indices;
    uint32_t elements; /* This and the rest are for a new one. */
    uint32_t last_index;
    int64_t end_ms;
};

struct history {
    struct store *store;
    struct core *core; /* Holds only the ledgers. */
    struct counters counters;
    struct owners owners;
    struct entry entry;
    struct tally tally;
};

/* Torque makes an array's members one by one, and so may give each its own time of submission. */
static int64_t submitted_ms(const Pb__JobRecord *job)
{
    return job->spec->pbs && job->spec->n_indices ? 0 : job->submit_ms;
}

/* LSF's ids wrap round, and then the latest job of an id gets it. */
void history_keys(const struct finish *finish, int64_t keys[SORT_KEYS])
{
    keys[0] = (int64_t)finish->job->id;
    keys[1] = -submitted_ms(finish->job);
    keys[2] = finish->index ? finish->index : INT64_MAX;
    keys[3] = -finish->element->end_ms;
}

struct history *history_begin(struct store *store, const struct policy *policy)
{
    struct history *history = xcalloc(1, sizeof *history);
    struct arena arena = {0};
    history->store = store;
    history->core = core_create(policy, geteuid(), "", clock_wall_ms());
    history->counters = store_read_counters(store);
    struct entities entities = store_read_entities(store, &arena);
    EACH (entity, entities.items, entities.count)
        if ((entity->kind == ENTITY_LEDGER || entity->kind == ENTITY_AMENDMENT) &&
            !core_restore_entity(history->core, entity))
            store_reject(store, "fair share", 0);
    core_restore_policy(history->core);
    arena_free(&arena);
    return history;
}

static void close_entry(struct history *history)
{
    struct entry *entry = &history->entry;
    Pb__JobRecord *job = entry->job;
    if (job && entry->is_new) {
        job->spec->indices = indices_to_wire(&entry->arena, &entry->indices, &job->spec->n_indices);
        store_add_job(history->store,
                      &(struct stored_job){job->id, job->owner->user, job->queue,
                                           text_or(job->spec->name, NULL),
                                           .record = message_pack(&entry->arena, &job->base)});
        store_finish_job(history->store, job->id, entry->end_ms);
        history->counters.last_job = MAX(history->counters.last_job, job->id);
        history->tally.jobs++;
    }
    arena_free(&entry->arena);
    *entry = (struct entry){0};
}

static void open_entry(struct history *history, const Pb__JobRecord *job)
{
    struct entry *entry = &history->entry;
    struct arena *arena = &entry->arena;
    struct job_image image;
    if (job->id <= history->counters.last_job &&
        image_read_job(history->store, job->id, arena, &image)) {
        entry->job = (Pb__JobRecord *)image.record;
        entry->indices = indices_of_job(arena, entry->job);
        return;
    }
    entry->is_new = true;
    entry->job = message_copy(arena, &job->base);
    INVARIANT(entry->job);
    entry->job->owner = owners_find(&history->owners, job->owner->user);
    /* With no script or environment it must never run again, and no job that lacks a directory of
     * submission is requeued. LSF writes one below the user's home without the home. */
    Pb__JobSpec *spec = entry->job->spec;
    spec->directory = file_resolve(arena, entry->job->owner->home, spec->submit_directory);
    spec->submit_directory = field_text(NULL);
}

static void add_index(struct entry *entry, uint32_t index)
{
    struct indices *set = &entry->indices;
    struct index_range *last = set->range_count ? &set->ranges[set->range_count - 1] : NULL;
    if (last && last->first == last->last)
        last->step = index - last->last;
    if (last && index - last->last == last->step)
        last->last = index;
    else
        indices_add(&entry->arena, set, (struct index_range){index, index, 1});
}

static void add_element(struct history *history, const struct finish *finish)
{
    struct entry *entry = &history->entry;
    struct arena arena = {0};
    uint32_t position = finish->element->first = entry->elements++;
    if (finish->index)
        add_index(entry, finish->index);
    entry->last_index = finish->index;
    entry->end_ms = MAX(entry->end_ms, finish->element->end_ms);
    store_write_element(history->store, entry->job->id, position,
                        message_pack(&arena, &finish->element->base));
    const Pb__JobView *view = finish_view(&arena, finish);
    MESSAGE_EACH (event, view, events) {
        (*event)->first = position;
        (*event)->sequence = ++history->counters.last_event;
        store_add_event(history->store, entry->job->id, position,
                        message_pack(&arena, &(*event)->base));
    }
    arena_free(&arena);
}

static bool charge(struct history *history, const struct finish *finish)
{
    const Pb__Element *element = finish->element;
    struct past_use use = {
        .charge = charge_of(history->entry.job->owner, finish->job->spec),
        .queue = finish->job->queue,
        .start_ms = element->start_ms,
        .end_ms = element->end_ms,
        .run_ms = element->status->run_ms,
        .cpu_ms = element->status->usage->cpu_ms,
        .slots =
            lsf_amount_held(element->holdings, element->n_holdings, RESOURCE_NAME(RESOURCE_SLOTS)),
    };
    return use.start_ms && engine_charge_past(history->core->engine, &use);
}

static bool has_index(const struct indices *set, uint32_t index)
{
    return set->range_count ? indices_position(set, index) != NO_POSITION : !index;
}

/* Why the record can have no place under its id, or NULL. */
static const char *objection(const struct entry *entry, const struct finish *finish)
{
    if (submitted_ms(entry->job) / SECOND_MS != submitted_ms(finish->job) / SECOND_MS ||
        !text_equal(entry->job->owner->user, finish->job->owner->user))
        return entry->is_new ? "a later job had the same id" : "another job has that id";
    if (!finish->index && entry->indices.range_count)
        return "it is of an array, and names no element";
    if (!entry->is_new && !has_index(&entry->indices, finish->index))
        return "its array was imported without it";
    return entry->elements == INDICES_MAX_COUNT ? "its array is too large" : NULL;
}

static void leave_out(struct history *history, const struct finish *finish, const char *why)
{
    struct arena arena = {0};
    if (history->tally.left_out++ < MAX_WARNINGS)
        fprintf(stderr, "sluice: warning: job %s of %s is left out: %s\n",
                lsf_element_id(&arena, finish->job->id, finish->index),
                units_format_time(&arena, "%F %T", finish->job->submit_ms), why);
    arena_free(&arena);
}

void history_add(struct history *history, const struct finish *finish)
{
    struct entry *entry = &history->entry;
    if (!entry->job || entry->job->id != finish->job->id) {
        close_entry(history);
        open_entry(history, finish->job);
    }
    const char *why = objection(entry, finish);
    if (why) {
        leave_out(history, finish, why);
    } else if (!entry->is_new) {
        history->tally.known++;
    } else {
        /* The earlier runs of an element that was requeued count only as use. */
        if (!entry->elements || finish->index != entry->last_index)
            add_element(history, finish);
        history->tally.entered++;
        history->tally.charged += charge(history, finish);
    }
}

struct tally history_end(struct history *history)
{
    close_entry(history);
    store_write_counters(history->store, &history->counters);
    records_write_changes(history->core);
    engine_clear_changes(history->core->engine);
    VEC_EACH (entity, history->core->round->entities)
        if (entity->kind == ENTITY_LEDGER)
            store_write_entity(history->store, entity);
    struct tally tally = history->tally;
    core_destroy(history->core);
    owners_free(&history->owners);
    free(history);
    return tally;
}
