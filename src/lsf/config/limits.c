/* limits.c - the Limit sections of lsb.resources, and what the limits of every file share. */
#include "lsf/config/builder.h"
#include "lsf/syntax/clauses.h"
#include "lsf/syntax/select.h"
#include "lsf/syntax/values.h"

/* In place of a unit: any number will do, with or without a fraction. */
enum {
    FRACTIONAL = 0
};

static bool parse_bound(char *text, int64_t unit, bool *is_percent, double *bound)
{
    *is_percent = unit > 1 && text_ends(text, "%");
    if (*is_percent)
        text[strlen(text) - 1] = '\0';
    if (unit == FRACTIONAL || *is_percent)
        return lsf_parse_number(text, bound) && *bound >= 0 &&
               *bound <= (*is_percent ? 100 : INT32_MAX);
    int64_t quantity = 0;
    bool read = lsf_parse_quantity(text, unit, &quantity);
    *bound = (double)quantity;
    return read && (unit > 1 || quantity <= INT32_MAX);
}

static bool parse_cap(struct builder *builder, const struct entry *entry, int64_t unit,
                      struct cap *cap, struct error *err)
{
    static const char *const expected[] = {
        [FRACTIONAL] = "a number from 0 to 2147483647",
        [1] = "a whole number from 0 to 2147483647",
        [2] = "a size or a percentage",
    };
    const char *text = entry->value;
    const char *comma = strchr(text, ',');
    char *soft = text_trim(arena_copy(&builder->scratch, text, strcspn(text, ",")));
    char *hard = text_trim(arena_string(&builder->scratch, comma ? comma + 1 : text));
    bool soft_is_percent;
    if (!parse_bound(soft, unit, &soft_is_percent, &cap->soft) ||
        !parse_bound(hard, unit, &cap->is_percent, &cap->hard) ||
        soft_is_percent != cap->is_percent)
        return FAIL(err, "expected %s, or two as soft,hard, but found \"%s\"",
                    expected[MIN(unit, 2)], text);
    cap->entry = *entry;
    cap->is_set = cap->soft <= cap->hard;
    return cap->is_set || FAIL(err, "in \"%s\", the soft limit is above the hard one", text);
}

bool read_cap(struct builder *builder, const struct key *key, const struct entry *entry,
              void *field, struct error *err)
{
    return parse_cap(builder, entry, 1, field, err);
}

bool read_fractional_cap(struct builder *builder, const struct key *key, const struct entry *entry,
                         void *field, struct error *err)
{
    return parse_cap(builder, entry, FRACTIONAL, field, err);
}

bool read_waiting_cap(struct builder *builder, const struct key *key, const struct entry *entry,
                      void *field, struct error *err)
{
    return strchr(entry->value, ',') ? FAIL(err, "it refuses submissions, so it has no soft limit")
                                     : read_cap(builder, key, entry, field, err);
}

void limit_add(struct builder *builder, struct limit limit, struct cap cap)
{
    if (!cap.is_set)
        return;
    if (!limit.reason)
        limit.reason = limit.consumers[CONSUMER_HOST].each ? REASON_HOST_LIMIT : REASON_LIMIT;
    limit.resource = text_or(limit.resource, RESOURCE_NAME(RESOURCE_SLOTS));
    limit.scale = cap.is_percent ? SCALE_PERCENT : limit.scale;
    limit.soft = cap.soft;
    limit.hard = cap.hard;
    limit.cited = cite(builder->arena, cap.entry.place, cap.entry.key);
    ARENA_PUSH(builder->arena, builder->policy.limits, builder->policy.limit_count, limit);
}

void limit_add_keyed(struct builder *builder, struct keyed_limit keyed, const char *whose,
                     enum consumer kind, struct consumers consumers)
{
    if (!keyed.cap.is_set)
        return;
    keyed.limit.name = arena_printf(builder->arena, "%s of %s", keyed.key, whose);
    keyed.limit.consumers[kind] = consumers;
    limit_add(builder, keyed.limit, keyed.cap);
}

static bool singles_out(const struct consumers *consumers)
{
    const struct member *first = consumers->members.items;
    bool all = consumers->members.count == 1 && first->kind == MEMBER_ALL && !first->excluded;
    return consumers->each || (consumers->members.count && !all);
}

/* The word of PREEMPT_FOR without which suspended jobs count toward a limit on users, or 0. */
static unsigned word_needed(struct builder *builder, const struct limit *limit)
{
    const struct consumers *users = &limit->consumers[CONSUMER_USER];
    bool of_group = !users->each && (users->members.count > 1 ||
                                     is_group(builder, NAME_USER, users->members.items->name));
    if (limit->scale == SCALE_PER_PROCESSOR)
        return of_group ? FOR_GROUP_JLP : FOR_USER_JLP;
    if (limit->consumers[CONSUMER_HOST].each)
        return FOR_HOST_JLU;
    return of_group ? FOR_GROUP_MAX : 0;
}

/* It goes by what a limit counts, so a Limit section acts like the key that says the same. */
static bool lends(struct builder *builder, const struct limit *limit)
{
    const struct policy *policy = &builder->policy;
    if (limit->measure != MEASURE_HELD)
        return limit->measure == MEASURE_JOBS;
    if (!policy->resources[policy_resource(policy, limit->resource)].preemptable ||
        singles_out(&limit->consumers[CONSUMER_QUEUE]))
        return false;
    return !singles_out(&limit->consumers[CONSUMER_USER]) ||
           !(word_needed(builder, limit) & ~builder->preempt_for);
}

void limits_complete(struct builder *builder)
{
    limit_add(builder,
              (struct limit){"MAX_PEND_JOBS of the cluster", .measure = MEASURE_WAITING_JOBS},
              builder->waiting_jobs);
    limit_add(builder,
              (struct limit){"MAX_PEND_SLOTS of the cluster", .measure = MEASURE_WAITING_SLOTS},
              builder->waiting_slots);
    EACH (limit, builder->policy.limits, builder->policy.limit_count)
        limit->lends = lends(builder, limit);
}

struct resource_caps {
    struct resource_cap {
        const char *resource;
        struct cap cap;
    } * items;
    size_t count;
};

struct limit_draft {
    const char *name;
    struct members together[CONSUMERS];
    struct members each[CONSUMERS];
    struct cap slots;
    struct cap processor_slots;
    struct cap jobs;
    struct resource_caps resources;
};

static bool add_resource_cap(struct builder *builder, const char *name, const struct entry *entry,
                             struct resource_caps *caps, struct error *err)
{
    const struct resource *resource = held_resource(builder, name, err);
    struct cap cap;
    if (!resource ||
        !parse_cap(builder, entry, lsf_resource_unit(resource->name, builder->unit), &cap, err))
        return false;
    if (cap.is_percent && !section_entry(&builder->section, "PER_HOST"))
        return FAIL(err, "a percentage needs PER_HOST");
    ARENA_PUSH(&builder->scratch, caps->items, caps->count,
               (struct resource_cap){resource->name, cap});
    return true;
}

/* The key's one choice is its resource. */
static bool read_size_cap(struct builder *builder, const struct key *key, const struct entry *entry,
                          void *field, struct error *err)
{
    return add_resource_cap(builder, key->choices, entry, field, err);
}

static bool read_resource_caps(struct builder *builder, const struct key *key,
                               const struct entry *entry, void *field, struct error *err)
{
    struct pairs pairs;
    if (!lsf_parse_pairs(&builder->scratch, entry->value, &pairs, err))
        return false;
    EACH (pair, pairs.items, pairs.count) {
        if (policy_resource(&builder->policy, lsf_resource_name(pair->name)) == NO_RESOURCE)
            WARN_ABOUT(builder, entry, STATUS_ENFORCED, "resource %s is not defined in lsf.shared",
                       pair->name);
        else if (!add_resource_cap(builder, pair->name,
                                   &(struct entry){entry->place, entry->key, pair->value}, field,
                                   err))
            return false;
    }
    return true;
}

static bool take_consumers(struct builder *builder, const struct limit_draft *draft,
                           struct limit *limit)
{
    static const char *const each_keys[CONSUMERS] = {[CONSUMER_USER] = "PER_USER",
                                                     [CONSUMER_QUEUE] = "PER_QUEUE",
                                                     [CONSUMER_PROJECT] = "PER_PROJECT",
                                                     [CONSUMER_APPLICATION] = "PER_APP",
                                                     [CONSUMER_HOST] = "PER_HOST"};
    for (enum consumer kind = 0; kind < CONSUMERS; kind++) {
        bool each = draft->each[kind].count;
        limit->consumers[kind] =
            (struct consumers){each ? draft->each[kind] : draft->together[kind], each};
        if (each && draft->together[kind].count) {
            WARN_ABOUT(builder, section_entry(&builder->section, each_keys[kind]), STATUS_INVALID,
                       "a limit cannot also have %sS, so this one is ignored",
                       each_keys[kind] + strlen("PER_"));
            return false;
        }
    }
    return true;
}

/* Without that consumer, the limit would bind everybody. */
static bool names_licence_projects(const struct section *section)
{
    EACH (key, section->ignored.items, section->ignored.count)
        if (strcasestr(*key, "LIC_PROJECT"))
            return true;
    return false;
}

/* The same goes for a consumer that is misspelt. */
static void reject_near_misses(struct builder *builder)
{
    const struct section *section = &builder->section;
    EACH (typed, section->ignored.items, section->ignored.count) {
        struct suggestion suggestion = {*typed};
        EACH (key, section->kind->keys, section->kind->key_count)
            suggestion_consider(&suggestion, key->name);
        size_t offset = section_key(section->kind, suggestion.nearest)->offset;
        if (suggestion_is_near(&suggestion) && offset >= offsetof(struct limit_draft, together) &&
            offset < offsetof(struct limit_draft, slots))
            NOTE_ERROR(builder->notebook, section->place, "Limit",
                       "%s is not %s, so the limit would bind more jobs than it names", *typed,
                       suggestion.nearest);
    }
}

static void add_limits(struct builder *builder, const struct limit_draft *draft, struct limit limit)
{
    struct limit jobs = limit;
    struct limit per_processor = limit;
    jobs.measure = MEASURE_JOBS;
    per_processor.scale = SCALE_PER_PROCESSOR;
    limit_add(builder, limit, draft->slots);
    limit_add(builder, per_processor, draft->processor_slots);
    limit_add(builder, jobs, draft->jobs);
    EACH (each, draft->resources.items, draft->resources.count) {
        limit.resource = each->resource;
        limit_add(builder, limit, each->cap);
    }
}

static void finish_limit(struct builder *builder, void *memory, struct place place)
{
    const struct limit_draft *draft = memory;
    const struct section *section = &builder->section;
    struct limit limit = {draft->name ? arena_printf(builder->arena, "limit %s", draft->name)
                                      : arena_printf(builder->arena, "the limit at %s:%d",
                                                     basename(place.file), place.line)};
    if (draft->name)
        claim_name(builder, NAME_LIMIT, draft->name);
    reject_near_misses(builder);
    if (!take_consumers(builder, draft, &limit))
        return;
    if (draft->processor_slots.is_set && !section_entry(section, "PER_HOST"))
        WARN_ABOUT(builder, section_entry(section, "SLOTS_PER_PROCESSOR"), STATUS_INVALID,
                   "it needs PER_HOST, so this limit is ignored");
    else if (!section_any_entry(section, "SLOTS SLOTS_PER_PROCESSOR JOBS MEM SWP TMP RESOURCE"))
        NOTE_WARNING(builder->notebook, place, "Limit", STATUS_NO_EFFECT,
                     "it has no amount, such as SLOTS, so it limits nothing");
    else if (names_licence_projects(section))
        NOTE_WARNING(builder->notebook, place, "Limit", STATUS_UNSUPPORTED,
                     "licence projects are unsupported, so this limit is ignored");
    else
        add_limits(builder, draft, limit);
}

#define FIELD(name) offsetof(struct limit_draft, name)

static const struct key keys[] = {
    {"NAME", read_name, FIELD(name), .doc = "The limit's name, shown for a job that it stops."},
    {"USERS", read_users, FIELD(together[CONSUMER_USER]), .doc = "One counter for these users."},
    {"QUEUES", read_queues, FIELD(together[CONSUMER_QUEUE]),
     .doc = "One counter for these queues."},
    {"HOSTS", read_hosts, FIELD(together[CONSUMER_HOST]), .doc = "One counter for these hosts."},
    {"PROJECTS", read_projects, FIELD(together[CONSUMER_PROJECT]),
     .doc = "One counter for these projects."},
    {"APPS", read_applications, FIELD(together[CONSUMER_APPLICATION]),
     .doc = "One counter for these applications."},
    {"PER_USER", read_users, FIELD(each[CONSUMER_USER]), .doc = "A counter for each of these."},
    {"PER_QUEUE", read_queues, FIELD(each[CONSUMER_QUEUE]), .doc = "A counter for each of these."},
    {"PER_HOST", read_hosts, FIELD(each[CONSUMER_HOST]), .doc = "A counter for each of these."},
    {"PER_PROJECT", read_projects, FIELD(each[CONSUMER_PROJECT]),
     .doc = "A counter for each of these."},
    {"PER_APP", read_applications, FIELD(each[CONSUMER_APPLICATION]),
     .doc = "A counter for each of these."},
    {"SLOTS", read_cap, FIELD(slots), .doc = "Most slots, as hard or soft,hard."},
    {"SLOTS_PER_PROCESSOR", read_fractional_cap, FIELD(processor_slots),
     .doc = "Most slots for each processor of a host. Needs PER_HOST."},
    {"JOBS", read_cap, FIELD(jobs), .doc = "Most jobs that have started."},
    {"MEM", read_size_cap, FIELD(resources), .choices = "mem",
     .doc = "Most memory reserved: a size, or with PER_HOST a percentage."},
    {"SWP", read_size_cap, FIELD(resources), .choices = "swp", .doc = "As MEM, for swap."},
    {"TMP", read_size_cap, FIELD(resources), .choices = "tmp", .doc = "As MEM, for scratch space."},
    {"RESOURCE", read_resource_caps, FIELD(resources),
     .doc = "[name, amount] ...: the most that may be reserved of each."},
};

const struct section_kind limit_section = {
    FILE_RESOURCES,
    "Limit",
    BODY_EITHER,
    KEYS(keys),
    "LIC_PROJECTS PER_LIC_PROJECT LICENSE INELIGIBLE FWD_TASKS CLUSTERS PER_CLUSTER",
    .draft_size = sizeof(struct limit_draft),
    .finish = finish_limit,
};
