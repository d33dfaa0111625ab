#include "controller/core/round.h"

#include "controller/core/call.h"

bool round_writes(const struct round *round)
{
    return round->must_write || round->jobs.count || round->revisions.count ||
           round->writes.count || round->receipts.count || round->entities.count ||
           round->audits.count || round->drop_receipts_before_ms || round->pruning.sweeps;
}

bool round_is_empty(const struct round *round)
{
    return !round_writes(round) && !round->outgoing.count && !round->severed.count &&
           !round->inquiries.count && !round->pruning.search.limit;
}

struct outgoing *round_send(struct round *round, uint64_t link, enum frame_kind kind,
                            uint32_t stream, const ProtobufCMessage *message)
{
    struct frame frame = {kind, stream, message_pack(&round->arena, message)};
    VEC_PUSH(round->outgoing, (struct outgoing){link, frame});
    return &round->outgoing.items[round->outgoing.count - 1];
}

void round_put_entity(struct round *round, enum entity_kind kind, const char *name,
                      const ProtobufCMessage *record)
{
    struct entity entity = {kind, arena_string(&round->arena, name)};
    if (record)
        entity.record = message_pack(&round->arena, record);
    VEC_PUSH(round->entities, entity);
}

void round_destroy(struct round *round)
{
    if (!round)
        return;
    VEC_EACH (call, round->inquiries)
        call_take_back(*call);
    VEC_FREE(round->jobs);
    VEC_FREE(round->revisions);
    VEC_FREE(round->writes);
    VEC_FREE(round->receipts);
    VEC_FREE(round->entities);
    VEC_FREE(round->audits);
    VEC_FREE(round->outgoing);
    VEC_FREE(round->severed);
    VEC_FREE(round->scripts);
    VEC_FREE(round->inquiries);
    VEC_FREE(round->retired);
    arena_free(&round->arena);
    free(round);
}
