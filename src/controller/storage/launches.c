/* launches.c - a round's launches gain what only the store has: record, script and environment. */
#include "controller/storage/storage.h"

/* The last that was read. Neighbouring jobs mostly have the same. */
struct held_payload {
    struct digest digest;
    struct arena memory;
    struct bytes content;
};

struct completion {
    struct store *store;
    struct round *round;
    struct arena job_memory;
    struct stored_job job;
    const Pb__JobRecord *divided; /* Its record, if it has offshoots. */
    struct held_payload script;
    struct held_payload environment;
    struct buffer launch;
};

static ProtobufCBinaryData payload_of(struct store *store, struct held_payload *held,
                                      struct digest digest)
{
    if (!digests_equal(&held->digest, &digest)) {
        arena_free(&held->memory);
        held->digest = digest;
        held->content = store_read_payload(store, digest, &held->memory);
    }
    return binary_of(held->content);
}

static void read_job(struct completion *completion, const struct outgoing *outgoing)
{
    struct arena *arena = &completion->job_memory;
    arena_free(arena);
    completion->job = store_read_record(completion->store, outgoing->launch_of, arena);
    const Pb__JobRecord *whole =
        outgoing->is_array ? MESSAGE_UNPACK(arena, job_record, completion->job.record) : NULL;
    completion->divided = whole && whole->n_offshoots ? whole : NULL;
}

/* Empty if it is damaged. */
static struct bytes record_for(const struct completion *completion, struct bytes bare_launch,
                               struct arena *arena)
{
    if (!completion->divided)
        return completion->job.record;
    const Pb__Launch *launch = MESSAGE_UNPACK(arena, launch, bare_launch);
    const Pb__JobRecord *own = record_of_element(arena, completion->divided, launch->position);
    return own ? message_pack(arena, &own->base) : (struct bytes){0};
}

static void complete(struct completion *completion, struct outgoing *outgoing)
{
    struct store *store = completion->store;
    const struct stored_job *job = &completion->job;
    struct bytes bare = outgoing->frame.body;
    if (job->id != outgoing->launch_of)
        read_job(completion, outgoing);
    struct arena arena = {0};
    Pb__LaunchParts parts = PB__LAUNCH_PARTS__INIT;
    parts.job = binary_of(record_for(completion, bare, &arena));
    parts.script = payload_of(store, &completion->script, job->script);
    parts.environment = payload_of(store, &completion->environment, job->environment);
    if (!parts.job.len)
        store_reject(store, "record", job->id);

    struct buffer *launch = &completion->launch;
    buffer_truncate(launch, 0);
    buffer_append(launch, bare.data, bare.size);
    pb__launch_parts__pack(&parts,
                           buffer_extend(launch, pb__launch_parts__get_packed_size(&parts)));
    Pb__LaunchLink link = PB__LAUNCH_LINK__INIT;
    link.launch = binary_of(buffer_bytes(launch));
    outgoing->frame.body = message_pack(&completion->round->arena, &link.base);
    arena_free(&arena);
}

static int compare_jobs(const void *a, const void *b)
{
    return COMPARE((*(struct outgoing *const *)a)->launch_of,
                   (*(struct outgoing *const *)b)->launch_of);
}

void launches_complete(struct store *store, struct round *round)
{
    struct completion completion = {store, round};
    struct outgoing **launches = NULL;
    size_t count = 0;
    VEC_EACH (outgoing, round->outgoing)
        if (outgoing->launch_of)
            ARENA_PUSH(&round->arena, launches, count, outgoing);
    sort_items(launches, count, sizeof(struct outgoing *), compare_jobs);
    EACH (launch, launches, count)
        complete(&completion, *launch);
    arena_free(&completion.job_memory);
    arena_free(&completion.script.memory);
    arena_free(&completion.environment.memory);
    buffer_free(&completion.launch);
}
