#include "controller/accounting/recall.h"

#include "wire/convert.h"
#include "wire/offshoots.h"

static void load(struct recall *recall, struct store *store, job_id id)
{
    struct arena *arena = &recall->arena;
    arena_free(arena);
    const Pb__JobRecord *job =
        MESSAGE_UNPACK(arena, job_record, store_read_record(store, id, arena).record);
    bool sound =
        job && job->owner && job->spec && job->spec->request &&
        indices_from_wire(arena, job->spec->indices, job->spec->n_indices, &recall->indices);
    recall->job = sound ? job : NULL;
    recall->member = NULL;
}

bool recall_job(struct recall *recall, struct store *store, job_id id, const Pb__Element *element)
{
    if (!recall->job || recall->job->id != id)
        load(recall, store, id);
    return recall->job &&
           (uint64_t)element->first + element->count <= indices_count(&recall->indices);
}

const Pb__JobRecord *recall_terms(struct recall *recall, uint32_t position)
{
    uint32_t end;
    uint32_t number = record_member_at(recall->job, position, &end);
    if (!recall->member || recall->member->offshoot != number)
        recall->member = record_of_member(&recall->arena, recall->job, number);
    return recall->member && recall->member->spec->request ? recall->member : recall->job;
}
