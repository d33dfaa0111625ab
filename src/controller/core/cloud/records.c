/* records.c - keeping providers, requests and machines, in memory and in the store. */
#include "controller/core/cloud/internal.h"

#define LONGEST_WAIT_MS (10 * MINUTE_MS)

enum {
    MOST_DOUBLINGS = 16
};

struct lending *lending_of(struct core *core)
{
    if (!core->lending)
        core->lending = xcalloc(1, sizeof *core->lending);
    return core->lending;
}

static bool provider_is_whole(const Pb__Provider *provider)
{
    MESSAGE_EACH (template, provider, templates)
        if (!(*template)->setbacks)
            return false;
    return provider->n_polls >= SCRIPTS;
}

/* NULL if the record makes no sense. */
static record_list *list_for(struct lending *lending, const Pb__CloudRecord *body)
{
    switch (body ? body->kind_case : PB__CLOUD_RECORD__KIND__NOT_SET) {
    case PB__CLOUD_RECORD__KIND_PROVIDER:
        return provider_is_whole(body->provider) ? &lending->providers : NULL;
    case PB__CLOUD_RECORD__KIND_REQUEST:
        return body->request->origin && body->request->setbacks ? &lending->requests : NULL;
    case PB__CLOUD_RECORD__KIND_MACHINE:
        return body->machine->origin && body->machine->setbacks &&
                       (unsigned)body->machine->state <= PB__MACHINE__STATE__RETURNED
                   ? &lending->machines
                   : NULL;
    default:
        return NULL;
    }
}

static void record_destroy(struct record *record)
{
    arena_free(&record->memory);
    free(record);
}

static struct record *record_unpack(struct core *core, struct bytes packed)
{
    struct record *record = xcalloc(1, sizeof *record);
    record->body = MESSAGE_UNPACK(&record->memory, cloud_record, packed);
    record->busy_ms = core->engine->now_ms;
    record_list *list = list_for(lending_of(core), record->body);
    if (!list) {
        record_destroy(record);
        return NULL;
    }
    VEC_PUSH(*list, record);
    return record;
}

/* A provider is stored before whatever names it, and deleted after. */
bool lending_restore(struct core *core, const struct entity *entity)
{
    const struct record *record = record_unpack(core, entity->record);
    if (!record || record->body->kind_case == PB__CLOUD_RECORD__KIND_PROVIDER)
        return record != NULL;
    bool is_request = record->body->kind_case == PB__CLOUD_RECORD__KIND_REQUEST;
    const Pb__Origin *origin =
        is_request ? record->body->request->origin : record->body->machine->origin;
    return provider_named(core, origin->provider) != NULL;
}

struct record *record_add(struct core *core, Pb__CloudRecord body)
{
    struct arena arena = {0};
    body.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pb__cloud_record__descriptor);
    if (!body.key)
        body.key = core->draw_digits(&arena, KEY_DIGITS);
    struct record *record = record_unpack(core, message_pack(&arena, &body.base));
    INVARIANT(record);
    record->changed = true;
    arena_free(&arena);
    return record;
}

char *record_text(struct record *record, const char *text)
{
    record->changed = true;
    return arena_string(&record->memory, text);
}

/* Unpacking it afresh sheds the texts that have been replaced. */
static void record_store(struct core *core, struct record *record)
{
    struct arena earlier = record->memory;
    round_put_entity(core->round, ENTITY_CLOUD, record->body->key, &record->body->base);
    record->memory = (struct arena){0};
    record->body = message_copy(&record->memory, &record->body->base);
    INVARIANT(record->body);
    record->changed = false;
    arena_free(&earlier);
}

static void store_list(struct core *core, record_list *list)
{
    size_t kept = 0;
    VEC_EACH (each, *list) {
        struct record *record = *each;
        if (record->dropped) {
            round_put_entity(core->round, ENTITY_CLOUD, record->body->key, NULL);
            record_destroy(record);
            continue;
        }
        if (record->changed)
            record_store(core, record);
        list->items[kept++] = record;
    }
    list->count = kept;
}

void records_store(struct core *core)
{
    store_list(core, &core->lending->providers);
    store_list(core, &core->lending->requests);
    store_list(core, &core->lending->machines);
}

static void free_list(record_list *list)
{
    VEC_EACH (record, *list)
        record_destroy(*record);
    VEC_FREE(*list);
}

void lending_free(struct core *core)
{
    if (!core->lending)
        return;
    free_list(&core->lending->providers);
    free_list(&core->lending->requests);
    free_list(&core->lending->machines);
    free(core->lending);
    core->lending = NULL;
}

void setbacks_add(const struct core *core, struct record *owner, Pb__Setbacks *setbacks,
                  int64_t first_wait_ms, const char *trouble)
{
    int64_t wait_ms = first_wait_ms << MIN(setbacks->count, MOST_DOUBLINGS);
    setbacks->due_ms = core->engine->now_ms + MAX(MIN(wait_ms, LONGEST_WAIT_MS), first_wait_ms);
    setbacks->trouble = record_text(owner, trouble);
    setbacks->count++;
    core->lending->catalogue_is_stale = true;
}

void setbacks_clear(struct record *owner, Pb__Setbacks *setbacks, int64_t due_ms)
{
    owner->changed |= setbacks->count > 0;
    setbacks->trouble = field_text(NULL);
    setbacks->count = 0;
    setbacks->due_ms = due_ms;
}
