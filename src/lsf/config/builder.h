/* builder.h - a policy being built from the files, and the readers that many keys share. */
#pragma once

#include "lsf/config/keys.h"
#include "lsf/config/names.h"

/* Each kind of thing has names of its own. */
enum name_kind {
    NAME_USER,
    NAME_HOST,
    NAME_QUEUE,
    NAME_APPLICATION,
    NAME_SERVICE_CLASS,
    NAME_PROJECT,
    NAME_HOST_SORT,
    NAME_USER_ROW,
    NAME_CREDENTIAL,
    NAME_LIMIT,
    NAME_GUARANTEE,
    NAME_RESERVATION,
    NAME_SLOT_POOL,
    NAME_REMOTE_USER,
    NAME_KINDS,
};

/* A model or a type, and the hosts that lsf.cluster gives it to. */
struct host_sort {
    bool is_model;
    struct strings hosts;
};

/* A name to look up once every file has been read. */
struct reference {
    enum name_kind kind;
    struct entry entry;
    const char *name;
};

/* The amount of a limit, as "hard" or "soft,hard". */
struct cap {
    bool is_set;
    bool is_percent;
    double soft;
    double hard;
    struct entry entry;
};

struct plan {
    bool wanted;
    int64_t delay_ms;
    int64_t depth; /* 0: not stated. */
};

/* The words of PREEMPT_FOR, as bits. */
#define PREEMPT_FOR_WORDS                                                                          \
    "GROUP_MAX GROUP_JLP HOST_JLU USER_JLP LEAST_RUN_TIME MINI_JOB OPTIMAL_MINI_JOB"
enum {
    FOR_GROUP_MAX = 1 << 0,
    FOR_GROUP_JLP = 1 << 1,
    FOR_HOST_JLU = 1 << 2,
    FOR_USER_JLP = 1 << 3,
    FOR_LEAST_RUN_TIME = 1 << 4,
};

/* What lsb.params sets for every queue that does not say otherwise. */
struct queue_defaults {
    int64_t accept_ticks;
    int64_t estimate_ms;
    int64_t guards[GUARDS];
    struct share_factors factors;
    struct plan plan;
};

struct builder {
    struct policy policy;
    struct arena *arena;  /* The policy's. */
    struct arena scratch; /* For drafts, and all else that the policy does not point to. */
    struct notebook notebook;
    bool whole_cluster; /* A folder is being read, not one file of it. */

    struct section section; /* The one being read. */
    size_t section_count;   /* So far, counting each row of a table. */
    struct settings *shown; /* Where that lists its settings, or NULL. */

    int64_t unit; /* LSF_UNIT_FOR_LIMITS, in bytes. */
    bool enforce_memory_anyway;
    int64_t reserving_jobs; /* LSB_TIME_RESERVE_NUMJOBS, or 0. */
    int64_t sleep_ms;       /* MBD_SLEEP_TIME. */
    bool has_planner;
    unsigned preempt_for;
    struct cap waiting_jobs;
    struct cap waiting_slots;
    struct queue_defaults defaults;
    struct entry default_queue;
    struct entry default_application;
    struct entry tree_policy; /* QUEUE_TREE_POLICY, if it has the tree go by caps. */
    struct entry rebalancing; /* REBALANCE in lsb.params. */

    struct names names[NAME_KINDS];
    struct reference *references;
    size_t reference_count;
    struct queue_draft **queues;
    size_t queue_count;
    struct host_row **host_rows;
    size_t host_row_count;
    struct unit_row **unit_rows;
    size_t unit_row_count;
    struct user_row *default_user; /* Or NULL. */
    struct user_row **user_rows;
    size_t user_row_count;
};

/* Warns about a setting that is otherwise in force. */
#define WARN_ABOUT(builder, entry, status, ...)                                                    \
    NOTE_WARNING((builder)->notebook, (entry)->place, (entry)->key, status, __VA_ARGS__)

/* An error in a setting that shows only beside other settings. */
#define REJECT(builder, entry, ...)                                                                \
    NOTE_ERROR((builder)->notebook, (entry)->place, (entry)->key, __VA_ARGS__)

/* readers.c */

key_reader read_text;     /* const char * */
key_reader read_name;     /* const char *: one word. */
key_reader read_words;    /* struct strings */
key_reader read_flag;     /* bool */
key_reader read_integer;  /* int64_t */
key_reader read_number;   /* double */
key_reader read_duration; /* int64_t: "[hours:]minutes", above zero. */
key_reader read_choice;   /* An enumeration, in the order of the key's choices. */
key_reader read_options;  /* unsigned: a bit for each of the key's choices. */
key_reader read_windows;  /* struct windows */
key_reader read_entry;    /* struct entry, to be dealt with later. */

struct amounts {
    struct amount *items;
    size_t count;
};

/* The resource of that name, which must be one that jobs hold. Otherwise fails with NULL. */
const struct resource *held_resource(const struct builder *builder, const char *name,
                                     struct error *err);

/* "slots=4:mem=16G". A number alone counts slots. */
bool parse_amounts(struct builder *builder, const char *text, struct amounts *amounts,
                   struct error *err);

void settings_put(struct arena *arena, struct settings *settings, const char *key,
                  const char *value);

/* sections.c */

void sections_read(struct builder *builder, enum lsf_file file, struct source_lines lines);

/* Reads "KEY = value". False if the line is something else. */
bool entry_split(struct arena *arena, enum lsf_file file, const struct source_line *line,
                 struct entry *entry);

/* entries.c */

/* Puts the fallbacks into a draft. */
void draft_fill(struct builder *builder, const struct section_kind *kind, void *draft);

/* A new draft with the fallbacks in it, or the builder for a kind of section that has no draft. */
void *draft_begin(struct builder *builder, const struct section_kind *kind, struct place place);

/* Reports what becomes of a key, and returns its row if it has an effect. */
const struct key *entry_classify(struct builder *builder, const struct section_kind *kind,
                                 const struct entry *entry);
void entry_apply(struct builder *builder, const struct key *key, const struct entry *entry,
                 void *draft);

/* Reports a line that cannot be read where it stands. */
void entry_reject_stray(struct builder *builder, enum lsf_file file, const struct source_line *line,
                        const char *problem);

/* references.c */

/* Each fills a struct members. */
key_reader read_users;
key_reader read_hosts;
key_reader read_queues;
key_reader read_applications;
key_reader read_projects;

bool parse_list(struct builder *builder, enum name_kind kind, const struct entry *entry,
                const char *text, struct members *members, struct error *err);
void refer_to(struct builder *builder, enum name_kind kind, const struct entry *entry,
              const char *name);
struct members members_of_one(struct arena *arena, const char *name);
bool is_group(struct builder *builder, enum name_kind kind, const char *name);

/* Takes the NAME of the section being read. False, with an error, if it has none or it is taken. */
bool claim_name(struct builder *builder, enum name_kind kind, const char *name);

/* groups.c */

/* The first two `keys` gave its name and its members. False, with an error, if the name will not
 * do. */
bool host_group_add(struct builder *builder, struct member_group *group, const struct key *keys,
                    struct place place);

/* compute_units.c */

key_reader read_unit_types; /* struct domains */

/* NULL stands for the default type. NO_LEVEL, with a warning, if there is none such. */
size_t unit_type_level(struct builder *builder, const struct entry *entry, const char *type,
                       const char *consequence);

/* limits.c */

/* Each fills a struct cap. */
key_reader read_cap;
key_reader read_fractional_cap;
key_reader read_waiting_cap; /* It has no soft limit. */

/* Does nothing unless `cap` is set. By default the limit counts slots. */
void limit_add(struct builder *builder, struct limit limit, struct cap cap);

/* One of the keys that limit a queue, a user or a group. */
struct keyed_limit {
    const char *key;
    struct cap cap;
    struct limit limit;
};

/* Adds it for those consumers, under the name "KEY of `whose`". */
void limit_add_keyed(struct builder *builder, struct keyed_limit keyed, const char *whose,
                     enum consumer kind, struct consumers consumers);

/* resources.c */

/* NULL, with a warning, if it is not the site's own. */
struct resource *site_resource(struct builder *builder, const struct entry *entry,
                               const char *name);
bool site_attribute(struct builder *builder, const struct entry *entry,
                    const struct resource *resource, const char *value,
                    struct attribute *attribute);
void host_rule_add(struct builder *builder, const char *host,
                   struct attribute attribute); /* NULL: all. */

/* thresholds.c */

size_t load_index_named(const struct builder *builder, const char *name); /* Or NO_RESOURCE. */

/* False unless the entry is a load threshold, which then goes to the section being read. */
bool threshold_take(struct builder *builder, const struct entry *entry);
key_reader read_load_condition; /* struct predicate */

/* credentials.c */

/* Merges it with what is known of that name. */
void credential_add(struct builder *builder, struct credential credential, struct place place);

/* shares.c */

bool parse_shares(struct builder *builder, const struct entry *entry, const char *text,
                  struct shares *shares, struct error *err);

/* What needs all the files, in the order in which it is done. */

void compute_units_complete(struct builder *builder);
void hosts_complete(struct builder *builder);
void users_complete(struct builder *builder);
void queues_complete(struct builder *builder);
void applications_complete(struct builder *builder);
void limits_complete(struct builder *builder);
void references_check(struct builder *builder);
