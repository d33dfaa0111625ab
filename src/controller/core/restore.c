/* restore.c - stored records, back into the engine. */
#include "controller/core/amend/amend.h"
#include "controller/core/cloud/cloud.h"
#include "controller/core/containers.h"
#include "controller/core/partners/partners.h"
#include "controller/core/watch/watch.h"

#include <math.h>

struct charge charge_of(const Pb__Identity *owner, const Pb__JobSpec *spec)
{
    return (struct charge){
        .user = owner->user,
        .system_groups = {owner->groups, owner->n_groups},
        .user_group = spec->user_group,
        .project = spec->project,
        .application = spec->application,
        .service_class = spec->service_class,
        .job_group = spec->job_group,
        .reservation = spec->reservation,
        .interactive = spec->console != PB__JOB_SPEC__CONSOLE__BATCH,
    };
}

bool record_to_terms(struct core *core, const Pb__JobRecord *record, struct job_terms *terms,
                     struct arena *arena)
{
    const Pb__JobSpec *spec = record->spec;
    struct request *request = ARENA_NEW(arena, struct request);
    *terms = (struct job_terms){
        .id = record->id,
        .owner = record->owner->uid,
        .charge = charge_of(record->owner, spec),
        .queue = engine_queue(core->engine, record->queue),
        .request = request,
        .running_limit = spec->running_limit,
        .submit_ms = record->submit_ms,
        .run_limit_ms = record->run_limit_ms,
        .estimate_ms = spec->estimate_ms,
        .priority = spec->priority,
        .leader = spec->leader,
        .rerunnable = record->rerunnable,
        .timing = {spec->begin_ms, spec->deadline_ms, spec->dies_orphaned, spec->awaited_links},
        .revision = record->revision,
    };
    terms->charge.guest = record->origin != NULL;
    if (!request_from_wire(arena, spec->request, request))
        return false;
    request->keepsake = containers_keepsake(core, terms->queue, record);
    return indices_from_wire(arena, spec->indices, spec->n_indices, &terms->indices);
}

struct job *record_to_job(struct core *core, const Pb__JobRecord *record, struct arena *arena)
{
    struct job_terms terms;
    return record_to_terms(core, record, &terms, arena) ? engine_add_job(core->engine, &terms)
                                                        : NULL;
}

static struct track_record tally_of(const Pb__Tally *wire)
{
    return wire ? (struct track_record){wire->requeues, wire->retries, wire->has_run}
                : (struct track_record){0};
}

static bool lies_within(const struct job *job, uint32_t first, uint32_t count)
{
    return count && (uint64_t)first + count <= indices_count(&job->indices);
}

static struct run run_of(const Pb__Element *element)
{
    return (struct run){
        .attempt = element->attempt,
        .position = element->first,
        .state = element->state,
        .boot_id = element->boot_id,
        .dispatch_ms = element->dispatch_ms,
        .start_ms = element->start_ms,
        .paused_ms = element->paused_ms,
        .state_since_ms = element->state_since_ms,
        .stopped_by = element->stopped_by,
        .preempted_by = element_name_from_wire(element->preempted_by),
        .ending = element->ending,
        .counts_as_done = element->counts_as_done,
        .preemptions = element->preemptions,
        .preempted_ms = element->preempted_ms,
        .evicted = element->evicted,
        .requeues = element->requeues,
        .backfilled = element->backfilled,
        .deadline_ms = element->deadline_ms,
        .overloaded = element->overloaded,
        .tally = tally_of(element->tally),
        .shielded = element->shielded,
        .choice = (uint8_t)element->choice,
        .last_run_ms = element->last_run_ms,
        .kill_delay_ms = element->kill_delay_ms,
        .may_have_tasks = true,
    };
}

static void restore_run(struct core *core, struct job *job, const Pb__Element *element,
                        struct arena *arena)
{
    struct run stored = run_of(element);
    struct stored_holding *holdings = NULL;
    size_t count = 0;
    MESSAGE_EACH (item, element, holdings)
        ARENA_PUSH(arena, holdings, count,
                   (struct stored_holding){(*item)->host, (*item)->resource, (*item)->amount,
                                           (*item)->units, (*item)->n_units, (*item)->variable});
    struct run *run = engine_restore_run(core->engine, job_member_at(job, element->first), &stored,
                                         holdings, count);
    if (element->status) {
        struct bytes status = message_pack(arena, &element->status->base);
        buffer_append(&run->note, status.data, status.size);
    }
}

static bool has_sound_units(const Pb__Element *element)
{
    MESSAGE_EACH (holding, element, holdings)
        MESSAGE_EACH (unit, *holding, units)
            if (*unit > UNIT_INDEX_MAX)
                return false;
    return true;
}

static bool restore_element(struct core *core, struct job *job, const Pb__Element *element,
                            struct arena *arena)
{
    if (!lies_within(job, element->first, element->count) || !has_sound_units(element))
        return false;
    if (element->trip && state_in(element->state, STATES_UNFINISHED))
        return trip_restore(core, job_member_at(job, element->first), element, run_of(element),
                            arena);
    if (state_in(element->state, STATES_STARTED) && element->n_holdings) {
        restore_run(core, job, element, arena);
        return true;
    }
    struct mark mark = {.state = element->state,
                        .has_exit_code = element->exit_code != NO_EXIT_CODE,
                        .failed_afterwards = element->status && element->status->aftermath ==
                                                                    PB__STATUS__AFTERMATH__FAILED,
                        .exit_code = (uint8_t)element->exit_code};
    if (!state_in(element->state, STATES_FINISHED))
        return false;
    engine_restore_marks(core->engine, job, element->first, element->count, mark);
    return true;
}

static bool restore_standing(struct core *core, struct job *job, const Pb__Holds *holds)
{
    struct standing standing = {.eligible_ms = holds->eligible_ms,
                                .added_priority = holds->added_priority,
                                .system_priority = holds->system_priority,
                                .place = holds->place,
                                .word = holds->word,
                                .bars = holds->bars};
    struct course course = {{(const char **)holds->only_hosts, holds->n_only_hosts},
                            {(const char **)holds->avoided_hosts, holds->n_avoided_hosts}};
    standing.course = course.only.count || course.avoided.count ? &course : NULL;
    bool sound = isfinite(standing.added_priority) && isfinite(standing.system_priority);
    MESSAGE_EACH (item, holds, setbacks) {
        sound = sound && lies_within(job, (*item)->position, 1);
        VEC_PUSH(
            standing.setbacks,
            (struct setback){(*item)->position, (*item)->preemptions, (*item)->preempted_ms,
                             tally_of((*item)->tally),
                             (*item)->held_for < REASON_CODES ? (*item)->held_for : REASON_NONE});
    }
    /* Most jobs have none, and then it should cost no memory. */
    if (sound && (standing.setbacks.count || standing.eligible_ms || standing.added_priority != 0 ||
                  standing.system_priority != 0 || standing.place || standing.word ||
                  standing.bars || standing.course))
        engine_restore_standing(core->engine, job, &standing);
    VEC_FREE(standing.setbacks);
    return sound;
}

static bool restore_elements(struct core *core, struct job *job, const struct job_image *image,
                             struct arena *arena)
{
    MESSAGE_EACH (span, image->holds, spans) {
        if (!lies_within(job, (*span)->first, (*span)->count))
            return false;
        engine_restore_marks(core->engine, job, (*span)->first, (*span)->count,
                             (struct mark){.state = STATE_HELD, .held_by = (*span)->role});
    }
    EACH (element, image->elements, image->element_count)
        if (!restore_element(core, job, *element, arena))
            return false;
    return true;
}

static bool restore_offshoot(struct core *core, struct job *job, const struct job_image *image,
                             uint32_t number, struct arena *arena)
{
    const Pb__JobRecord *record = record_of_member(arena, image->record, number);
    const Pb__Holds *holds =
        MESSAGE_UNPACK(arena, holds, bytes_of(image->holds->offshoots[number - 1]));
    struct job_terms terms;
    return record && holds && holds->place && record_to_terms(core, record, &terms, arena) &&
           restore_standing(core, engine_add_offshoot(core->engine, job, &terms), holds);
}

static bool restore_offshoots(struct core *core, struct job *job, const struct job_image *image,
                              struct arena *arena)
{
    size_t offshoots = image->record->n_offshoots;
    struct stretch *stretches = NULL;
    size_t count = 0;
    bool sound = offshoots == image->holds->n_offshoots && offshoots <= FAMILY_MAX_STRETCHES;
    for (uint32_t number = 1; sound && number <= offshoots; number++)
        sound = restore_offshoot(core, job, image, number, arena);
    MESSAGE_EACH (each, image->record, stretches) {
        struct stretch stretch = {(*each)->first, (*each)->count, (*each)->offshoot};
        sound &= lies_within(job, stretch.first, stretch.count) && stretch.member <= offshoots;
        ARENA_PUSH(arena, stretches, count, stretch);
    }
    if (sound && offshoots)
        engine_divide(core->engine, job, stretches, count);
    return sound;
}

struct job *core_restore_job(struct core *core, const struct job_image *image)
{
    struct arena arena = {0};
    struct job *job = record_to_job(core, image->record, &arena);
    bool whole = job && restore_standing(core, job, image->holds) &&
                 restore_offshoots(core, job, image, &arena) &&
                 restore_elements(core, job, image, &arena);
    if (job)
        engine_restore_done(core->engine, job, image->end_ms);
    if (job && !whole && image->end_ms)
        engine_unpin(core->engine, job);
    arena_free(&arena);
    return whole ? job : NULL;
}

bool core_restore_dependency(struct core *core, struct job *job, const Pb__Condition *dependency)
{
    struct arena arena = {0};
    struct condition condition;
    bool valid = condition_from_wire(&arena, dependency, &condition);
    if (valid)
        engine_depend(core->engine, job, &condition);
    arena_free(&arena);
    return valid;
}

static bool restore_host(struct engine *engine, const struct entity *entity, struct arena *arena)
{
    const Pb__HostRecord *record = MESSAGE_UNPACK(arena, host_record, entity->record);
    if (!record || !record->closed)
        return false;
    struct host *host = engine_host(engine, entity->name);
    engine_describe_host(engine, host,
                         attributes_from_wire(arena, record->attributes, record->n_attributes),
                         record->n_attributes);
    engine_close_host(engine, host, record->closed->set, record->closed->comment);
    engine_drain_host(engine, host, record->drain_ms);
    return true;
}

static bool restore_queue(struct engine *engine, const struct entity *entity, struct arena *arena)
{
    const Pb__QueueRecord *record = MESSAGE_UNPACK(arena, queue_record, entity->record);
    if (!record || !record->closed || !record->inactive)
        return false;
    struct queue *queue = engine_queue(engine, entity->name);
    engine_latch_queue(engine, queue, &queue->closed, record->closed->set, record->closed->comment);
    engine_latch_queue(engine, queue, &queue->inactive, record->inactive->set,
                       record->inactive->comment);
    return true;
}

static bool restore_ledger(struct engine *engine, const struct entity *entity, struct arena *arena)
{
    const Pb__LedgerRecord *record = MESSAGE_UNPACK(arena, ledger_record, entity->record);
    if (!record || record->n_values > LEDGER_VALUES)
        return false;
    MESSAGE_EACH (value, record, values)
        if (!isfinite(*value))
            return false;
    engine_restore_ledger(engine, entity->name, record->stamp_ms, record->values, record->n_values);
    return true;
}

static bool restore_into_engine(struct core *core, const struct entity *entity)
{
    static bool (*const restorers[])(struct engine *, const struct entity *, struct arena *) = {
        [ENTITY_HOST] = restore_host,
        [ENTITY_QUEUE] = restore_queue,
        [ENTITY_LEDGER] = restore_ledger,
    };
    struct arena arena = {0};
    bool restored = restorers[entity->kind](core->engine, entity, &arena);
    engine_clear_changes(core->engine);
    arena_free(&arena);
    return restored;
}

bool core_restore_entity(struct core *core, const struct entity *entity)
{
    static bool (*const restorers[])(struct core *, const struct entity *) = {
        [ENTITY_HOST] = restore_into_engine,
        [ENTITY_QUEUE] = restore_into_engine,
        [ENTITY_LEDGER] = restore_into_engine,
        [ENTITY_CLUSTER_KEY] = NULL, /* The shell reads it. */
        [ENTITY_MEMBER] = enrolment_restore,
        [ENTITY_INVITATION] = invitation_restore,
        [ENTITY_AMENDMENT] = amendment_restore,
        [ENTITY_TOKEN] = token_restore,
        [ENTITY_USE] = timeline_restore,
        [ENTITY_PARTNER] = partner_restore,
        [ENTITY_VISIT] = visit_restore,
        [ENTITY_CLOUD] = lending_restore,
    };
    return (size_t)entity->kind < ARRAY_LEN(restorers) &&
           (!restorers[entity->kind] || restorers[entity->kind](core, entity));
}

void core_restore_counters(struct core *core, struct counters counters)
{
    core->counters = counters;
    core->counters.epoch++;
    core->engine->last_attempt = counters.last_attempt;
}
