/* milestones.c - the steps of a round's jobs that Torque's accounting log tells of. */
#include "controller/accounting/diary.h"
#include "store/ends.h"
#include "torque/accounting/record.h"

struct filing {
    struct store *store;
    struct arena arena;
    uint64_t number;
};

static void file(struct filing *filing, job_id job, Pb__Element *element, Pb__Milestone milestone)
{
    element->milestone = MESSAGE_NEW(&filing->arena, milestone);
    milestone.base = element->milestone->base;
    *element->milestone = milestone;
    store_add_end(filing->store, &(struct end){filing->number++, job,
                                               message_pack(&filing->arena, &element->base)});
}

/* Its element has no positions, which stands for the whole job. */
static void file_submission(struct filing *filing, const struct stored_job *job)
{
    const Pb__JobRecord *record = MESSAGE_UNPACK(&filing->arena, job_record, job->record);
    if (record)
        file(filing, job->id, MESSAGE_NEW(&filing->arena, element),
             (Pb__Milestone){
                 .type = RECORD_QUEUED, .time_ms = record->submit_ms, .subject = record->queue});
}

/* It has none in the store if it was requeued in the same round. */
static Pb__Element *stored_element(struct filing *filing, job_id job, uint32_t position)
{
    struct records rows = store_read_elements(filing->store, job, position, 1, &filing->arena);
    Pb__Element *element = rows.count ? MESSAGE_UNPACK(&filing->arena, element, *rows.items) : NULL;
    return element && element->first == position ? element : NULL;
}

static void file_event(struct filing *filing, const struct job_write *write)
{
    static const enum record_type types[EVENT_KINDS] = {
        [EVENT_SWITCHED] = RECORD_QUEUED,
        [EVENT_STARTED] = RECORD_STARTED,
        [EVENT_KILLED] = RECORD_DELETED,
        [EVENT_REQUEUED] = RECORD_RERUN,
    };
    const Pb__Event *event = MESSAGE_UNPACK(&filing->arena, event, write->record);
    enum record_type type = event && event->kind < EVENT_KINDS ? types[event->kind] : 0;
    if (!type || (type == RECORD_DELETED && !*event->actor))
        return;
    Pb__Element *element =
        type == RECORD_STARTED ? stored_element(filing, write->job, event->first) : NULL;
    element = element ? element : MESSAGE_NEW(&filing->arena, element);
    element->first = event->first;
    element->count = event->count;
    element->status = NULL;
    file(filing, write->job, element,
         (Pb__Milestone){.type = type,
                         .time_ms = event->time_ms,
                         .subject = type == RECORD_QUEUED ? event->comment : event->actor});
}

uint64_t milestones_file(struct store *store, const struct round *round, uint64_t number)
{
    struct filing filing = {store, .number = number};
    VEC_EACH (new_job, round->jobs) {
        file_submission(&filing, &new_job->job);
        arena_free(&filing.arena);
    }
    VEC_EACH (write, round->writes) {
        if (write->kind == WRITE_EVENT)
            file_event(&filing, write);
        arena_free(&filing.arena);
    }
    return filing.number;
}
