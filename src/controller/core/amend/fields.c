/* fields.c - which parts of a job may change, when, and by whose hand. */
#include "controller/core/amend/amend.h"

enum {
    FIXED = 1 << 0,
    BY_OTHERS = 1 << 1,
    AFTER_START = 1 << 2,
    FREE = BY_OTHERS | AFTER_START,
};

/* Of a JobSpec, its Request, Conduct and PbsTerms. A field that is not here can be changed only by
 * the owner, and only while the job waits. */
static const struct {
    const char *name;
    unsigned freedom;
} freedoms[] = {
    {"queues", FIXED},
    {"indices", FIXED},
    {"held", FIXED},
    {"submit_directory", FIXED},
    {"direct_output", FIXED},
    {"umask", FIXED},
    {"leader", FIXED},
    {"console", FIXED},
    {"filters", FREE},
    {"server", FIXED},
    {"index_shift", FIXED},
    {"route", FIXED},
    {"submit_args", FIXED},
    {"resources", FREE}, /* What they are translated into decides. */
    {"translated", FREE},
    {"mail_points", BY_OTHERS},
    {"depend", BY_OTHERS},
    {"awaited_links", BY_OTHERS},
    {"name", FREE},
    {"project", FREE},
    {"groups", FREE},
    {"predicate", FREE},
    {"predicate_text", FREE},
    {"order", FREE},
    {"same", FREE},
    {"alternatives", FREE},
    {"request_texts", FREE},
    {"sized", FREE},
    {"running_limit", FREE},
    {"run_limit_ms", FREE},
    {"memory_limit_bytes", FREE},
    {"service_class", FREE},
    {"user_group", FREE},
    {"priority", FREE},
    {"estimate_ms", FREE},
    {"rerun", FREE},
    {"deadline_ms", FREE},
    {"job_group", FREE},
    {"description", FREE},
    {"licence_project", FREE},
    {"wait_limit_ms", FREE},
    {"eligible_wait_limit_ms", FREE},
    {"cpu_limit_ms", FREE},
    {"cpu_limit_factor", FREE},
    {"output", AFTER_START},
    {"errors", AFTER_START},
    {"dependency", BY_OTHERS},
    {"dies_orphaned", BY_OTHERS},
    {"begin_ms", BY_OTHERS},
    {"reservation", BY_OTHERS},
    {"hosts", BY_OTHERS},
    {"exclusive", BY_OTHERS},
    {"gpus", BY_OTHERS},
    {"numa_policy", BY_OTHERS},
    {"locality", BY_OTHERS},
    {"swap_limit_bytes", BY_OTHERS},
    {"process_limit", BY_OTHERS},
    {"thread_limit", BY_OTHERS},
};

static unsigned freedom_of(const ProtobufCFieldDescriptor *field)
{
    EACH (row, freedoms, ARRAY_LEN(freedoms))
        if (text_equal(row->name, field->name))
            return row->freedom;
    return 0;
}

static size_t size_of(const ProtobufCFieldDescriptor *field)
{
    static const size_t sizes[] = {
        [PROTOBUF_C_TYPE_INT64] = sizeof(int64_t),
        [PROTOBUF_C_TYPE_SINT64] = sizeof(int64_t),
        [PROTOBUF_C_TYPE_UINT64] = sizeof(int64_t),
        [PROTOBUF_C_TYPE_DOUBLE] = sizeof(double),
        [PROTOBUF_C_TYPE_STRING] = sizeof(char *),
        [PROTOBUF_C_TYPE_BYTES] = sizeof(ProtobufCBinaryData),
        [PROTOBUF_C_TYPE_MESSAGE] = sizeof(void *),
    };
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return sizeof(void *);
    return sizes[field->type] ? sizes[field->type] : sizeof(int32_t);
}

static void copy_field(void *to, const void *from, const ProtobufCFieldDescriptor *field)
{
    memcpy((char *)to + field->offset, (const char *)from + field->offset, size_of(field));
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        memcpy((char *)to + field->quantifier_offset, (const char *)from + field->quantifier_offset,
               sizeof(size_t));
}

/* `message` may be NULL, which is like an empty one. */
static struct bytes pack_field(const ProtobufCMessageDescriptor *type, const void *message,
                               const ProtobufCFieldDescriptor *field, struct arena *arena)
{
    ProtobufCMessage *alone = arena_alloc(arena, 1, type->sizeof_message);
    protobuf_c_message_init(type, alone);
    if (message)
        copy_field(alone, message, field);
    return message_pack(arena, alone);
}

static void compare_fields(const ProtobufCMessageDescriptor *type, const void *stored,
                           const void *wanted, struct spec_changes *changes, struct arena *arena)
{
    EACH (field, type->fields, type->n_fields) {
        struct bytes before = pack_field(type, stored, field, arena);
        struct bytes after = pack_field(type, wanted, field, arena);
        if (field->descriptor == &pb__conduct__descriptor ||
            field->descriptor == &pb__request__descriptor ||
            field->descriptor == &pb__pbs_terms__descriptor ||
            (before.size == after.size &&
             (!before.size || memcmp(before.data, after.data, before.size) == 0)))
            continue;
        changes->needs_owner |= !(freedom_of(field) & BY_OTHERS);
        changes->needs_waiting |= !(freedom_of(field) & AFTER_START);
        changes->needs_presence |=
            !text_equal(field->name, "running_limit") && !text_equal(field->name, "name");
        changes->resizes |= type == &pb__request__descriptor;
    }
}

/* These two resources name programs, which run as the owner. */
static bool programs_differ(const Pb__PbsTerms *stored, const Pb__PbsTerms *wanted)
{
    static const char *const names[] = {"prologue", "epilogue"};
    EACH (name, names, ARRAY_LEN(names))
        if (!text_equal(text_or(pairs_get(PAIRS_OF(stored, resources), *name), ""),
                        text_or(pairs_get(PAIRS_OF(wanted, resources), *name), "")))
            return true;
    return false;
}

static void copy_fixed_fields(ProtobufCMessage *wanted, const void *stored)
{
    EACH (field, wanted->descriptor->fields, wanted->descriptor->n_fields)
        if (freedom_of(field) & FIXED)
            copy_field(wanted, stored, field);
}

void spec_keep_fixed(const Pb__JobSpec *stored, Pb__JobSpec *wanted)
{
    copy_fixed_fields(&wanted->base, stored);
    if (!stored->pbs || !wanted->pbs)
        wanted->pbs = stored->pbs;
    else if (wanted->pbs != stored->pbs)
        copy_fixed_fields(&wanted->pbs->base, stored->pbs);
}

struct spec_changes spec_compare(const Pb__JobSpec *stored, const Pb__JobSpec *wanted,
                                 struct arena *arena)
{
    const ProtobufCMessageDescriptor *type = &pb__job_spec__descriptor;
    struct spec_changes changes = {0};
    changes.needs_owner = programs_differ(stored->pbs, wanted->pbs);
    changes.needs_waiting = changes.needs_owner;
    changes.renames =
        !text_equal(stored->name, wanted->name) || stored->running_limit != wanted->running_limit;
    compare_fields(type, stored, wanted, &changes, arena);
    compare_fields(&pb__request__descriptor, stored->request, wanted->request, &changes, arena);
    compare_fields(&pb__conduct__descriptor, stored->conduct, wanted->conduct, &changes, arena);
    compare_fields(&pb__pbs_terms__descriptor, stored->pbs, wanted->pbs, &changes, arena);
    return changes;
}
