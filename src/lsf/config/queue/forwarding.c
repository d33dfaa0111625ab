/* forwarding.c - the keys by which a queue sends jobs to other clusters, and receives theirs. */
#include "base/vec.h"
#include "lsf/config/queue/draft.h"
#include "lsf/syntax/values.h"
#include "wire/ties.h"

struct destination {
    char *name;
    int preference;
    size_t position;
};

static bool check_cluster_name(const char *name, struct error *err)
{
    return host_name_is_valid(name) || FAIL(err, "\"%.64s\" is no name for a cluster", name);
}

static bool parse_destination(char *word, struct destination *destination, struct error *err)
{
    destination->name = word;
    if (!lsf_take_preference(word, &destination->preference))
        return FAIL(err, "expected a number after the + of \"%s\"", word);
    if (*word == '@')
        return FAIL(err, "expected queue@cluster, but found \"%s\"", word);
    return check_cluster_name(strchr(word, '@') ? destination_cluster(word) : word, err);
}

static int compare_destinations(const void *a, const void *b)
{
    const struct destination *first = a;
    const struct destination *second = b;
    return first->preference != second->preference ? COMPARE(second->preference, first->preference)
                                                   : COMPARE(first->position, second->position);
}

bool read_destinations(struct builder *builder, const struct key *key, const struct entry *entry,
                       void *field, struct error *err)
{
    struct strings words = text_split(builder->arena, entry->value, BLANKS);
    struct destination all[MAX_DESTINATIONS] = {0};
    if (words.count > MAX_DESTINATIONS)
        return FAIL(err, "a queue may send to %d others", MAX_DESTINATIONS);
    for (size_t i = 0; i < words.count; i++) {
        all[i].position = i;
        if (!parse_destination(words.items[i], &all[i], err))
            return false;
    }
    sort_items(all, words.count, sizeof *all, compare_destinations);
    for (size_t i = 0; i < words.count; i++)
        words.items[i] = all[i].name;
    *(struct strings *)field = words;
    return true;
}

bool read_senders(struct builder *builder, const struct key *key, const struct entry *entry,
                  void *field, struct error *err)
{
    struct strings words = text_split(builder->arena, entry->value, BLANKS);
    struct members senders = {0};
    EACH (word, words.items, words.count) {
        struct member member = {MEMBER_NAME, *word + (**word == '~'), .excluded = **word == '~'};
        if (text_equal_nocase(*word, "allclusters"))
            member.kind = MEMBER_ALL;
        else if (!check_cluster_name(member.name, err))
            return false;
        ARENA_PUSH(builder->arena, senders.items, senders.count, member);
    }
    *(struct members *)field = senders;
    return true;
}

bool read_count_or_infinit(struct builder *builder, const struct key *key,
                           const struct entry *entry, void *field, struct error *err)
{
    bool endless =
        text_equal_nocase(entry->value, "infinit") || text_equal_nocase(entry->value, "infinite");
    if (endless)
        *(int64_t *)field = UNLIMITED;
    return endless || text_to_integer(entry->value, key->min, INT32_MAX, field) ||
           FAIL(err, "expected a whole number from %ld up, or infinit, but found \"%s\"", key->min,
                entry->value);
}

static void limit_guests(struct builder *builder, const struct queue_draft *draft, const char *key,
                         int64_t most, enum measure measure)
{
    if (most == UNLIMITED)
        return;
    struct cap cap = {true, false, (double)most, (double)most, *STATED(draft, key)};
    limit_add_keyed(builder,
                    (struct keyed_limit){key, cap, {.measure = measure, .of_guests = true}},
                    arena_printf(&builder->scratch, "queue %s", draft->queue.name), CONSUMER_QUEUE,
                    (struct consumers){members_of_one(builder->arena, draft->queue.name)});
}

/* A cluster alone stands for its queue of the same name. */
static void settle_destination(struct builder *builder, const struct queue_draft *draft,
                               char **name)
{
    if (!strchr(*name, '@'))
        *name = arena_printf(builder->arena, "%s@%s", draft->queue.name, *name);
    if (text_equal(destination_cluster(*name), text_or(builder->policy.cluster_name, "")))
        WARN_ABOUT(builder, STATED(draft, "SNDJOBS_TO"), STATUS_ENFORCED,
                   "%s is in this very cluster, so no job goes there", *name);
}

void forwarding_settle(struct builder *builder, struct queue_draft *draft)
{
    struct sending *sending = &draft->queue.sending;
    sending->patience_ms =
        draft->recall_ticks == UNLIMITED ? 0 : draft->recall_ticks * builder->sleep_ms;
    EACH (name, sending->destinations.items, sending->destinations.count)
        settle_destination(builder, draft, name);
    if (!sending->destinations.count)
        queue_disregard(builder, draft, "FWD_USERS MAX_RSCHED_TIME MC_FORWARD_DELAY",
                        "the queue has no SNDJOBS_TO");
    if (!draft->queue.receiving.clusters.count) {
        queue_disregard(builder, draft, "IMPT_JOBBKLG IMPT_TASKBKLG IMPT_JOBLIMIT IMPT_TASKLIMIT",
                        "the queue has no RCVJOBS_FROM");
        return;
    }
    limit_guests(builder, draft, "IMPT_JOBLIMIT", draft->guest_jobs, MEASURE_JOBS);
    limit_guests(builder, draft, "IMPT_TASKLIMIT", draft->guest_tasks, MEASURE_HELD);
}
