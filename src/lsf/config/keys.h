/* keys.h - the tables that say what each file may hold.
 * One row for each key drives reading it, checking it, showing it and listing it. */
#pragma once

#include "base/error.h"
#include "lsf/config/lines.h"
#include "model/policy.h"

/* In the order in which they are read, since later files name what earlier ones define. */
enum lsf_file {
    FILE_CONF,
    FILE_SHARED,
    FILE_CLUSTER,
    FILE_HOSTS,
    FILE_USERS,
    FILE_PARAMS,
    FILE_QUEUES,
    FILE_RESOURCES,
    FILE_APPLICATIONS,
    FILE_SERVICE_CLASSES,
    FILE_MODULES,
    LSF_FILES,
};

extern const char *const lsf_file_names[LSF_FILES];

/* One key with its value: a line of a section, or a cell of a table. */
struct entry {
    struct place place;
    const char *key;
    const char *value;
};

struct builder;
struct key;

/* Stores the entry's value in `field`, or fails with what was expected. */
typedef bool key_reader(struct builder *builder, const struct key *key, const struct entry *entry,
                        void *field, struct error *err);

struct key {
    const char *name;
    key_reader *read; /* NULL: the key has no effect, and `doc` says why. */
    size_t offset;    /* Of its field, in the section's draft. */
    int64_t min;
    int64_t max;
    int64_t scale;        /* What a number is multiplied by. 0 means 1. */
    const char *choices;  /* The words that it takes, separated by blanks. */
    const char *fallback; /* Read when the key is absent. */
    bool guards_access;   /* Dropping it would let more people in, so a near miss is an error. */
    bool only_checked;    /* It has no effect, and `read` warns of a value that would need one. */
    bool is_foreign;      /* It needs what Sluice cannot drive, and `doc` says what. */
    bool is_public;       /* lsf.conf: commands and other clients read it too. */
    const char *doc;
};

static inline bool key_has_effect(const struct key *key)
{
    return key->read && !key->only_checked;
}

enum body_kind {
    BODY_PAIRS,
    BODY_TABLE,
    BODY_EITHER,
};

/* A section's keys fill a draft: one for the section, or one for each row of a table. */
struct section_kind {
    enum lsf_file file;
    const char *name;
    enum body_kind body;
    const struct key *keys; /* With BODY_TABLE, there must be a column for the first. */
    size_t key_count;
    const char *unsupported; /* Known keys that are not built, separated by blanks. */
    bool takes_load_indices; /* Any numeric resource is a key too, and is not built. */
    bool has_thresholds;     /* Any load index is a key too. */
    bool any_key_is_unsupported;
    const char *unsupported_prefixes; /* So is any key that begins with one of these. */
    size_t draft_size;                /* 0: the keys fill the builder itself. */
    void (*begin)(struct builder *builder, void *draft);
    void (*finish)(struct builder *builder, void *draft, struct place place);
};

#define KEYS(table) .keys = (table), .key_count = ARRAY_LEN(table)

extern const struct section_kind *const section_kinds[];
extern const size_t section_kind_count;

/* The keys of lsf.conf, which has no sections. */
extern const struct section_kind conf_section;
extern const struct section_kind params_section;
extern const struct section_kind queue_section;
extern const struct section_kind host_section;
extern const struct section_kind host_group_section;
extern const struct section_kind compute_unit_section;
extern const struct section_kind user_group_section;
extern const struct section_kind cluster_section;
extern const struct section_kind host_model_section;
extern const struct section_kind resource_section;
extern const struct section_kind admins_section;
extern const struct section_kind cluster_host_section;
extern const struct section_kind resource_map_section;
extern const struct section_kind user_section;
extern const struct section_kind user_map_section;
extern const struct section_kind credential_section;
extern const struct section_kind limit_section;
extern const struct section_kind guarantee_section;
extern const struct section_kind reservation_section;
extern const struct section_kind application_section;
extern const struct section_kind service_class_section;

/* What one section, or one row of a table, says. */
struct section {
    const struct section_kind *kind;
    struct place place;
    struct entry *entries;  /* By key. */
    struct strings ignored; /* The keys in it that have no effect. */
    struct thresholds thresholds;
};

/* The entry for one of its kind's keys, or NULL if it gives that no value. */
const struct entry *section_entry(const struct section *section, const char *name);

/* Likewise for any of `names`, which blanks separate. */
const struct entry *section_any_entry(const struct section *section, const char *names);
bool entry_is_among(const struct entry *entry, const char *names);

const struct key *section_key(const struct section_kind *kind, const char *name); /* Or NULL. */
bool section_knows_unsupported(const struct section_kind *kind, const char *name);

/* Keeps whichever of the candidates is nearest to `typed`. */
struct suggestion {
    const char *typed;
    const char *nearest;
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);

/* Near enough that it was surely meant. */
bool suggestion_is_near(const struct suggestion *suggestion);
