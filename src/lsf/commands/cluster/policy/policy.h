/* policy.h - what the commands that show queues, users, groups and limits have in common. */
#pragma once

#include "lsf/commands/commands.h"
#include "lsf/commands/query/fields.h"
#include "model/limit.h"

/* consumers.c */

/* Of some jobs, by state. */
struct load {
    int64_t slots[JOB_STATES];
    int64_t jobs[JOB_STATES];
    int64_t reserved_slots;
};

void load_add(struct load *load, const Pb__TallyView *tally);
int64_t sum_over(const int64_t *by_state, unsigned states);

struct members members_from_view(struct arena *arena, const Pb__Members *wire);
struct groups groups_from_views(struct arena *arena, Pb__GroupView *const *views, size_t count);

/* A word for each member, as a file has it, but with a slash after a group's name. */
struct strings members_words(struct arena *arena, struct members members, struct groups groups);

/* The groups that this host knows the user to be in. None, for an unknown name. */
struct strings system_groups_of(struct arena *arena, const char *user);

const char *setting_value(Pb__Setting *const *settings, size_t count,
                          const char *key); /* Or NULL. */

/* queues.c */

const char *queue_status(struct arena *arena, const Pb__QueueView *queue, bool spelled_out);
const char *queue_setting(const Pb__QueueView *queue, const char *key); /* Or NULL. */

/* "-" if it has none. */
const char *queue_processor_limit(struct arena *arena, const Pb__QueueView *queue);

/* Its hosts with a slash after each group, which is how clients know to look them up. */
const char *queue_hosts(struct arena *arena, const Pb__Cluster *cluster,
                        const Pb__QueueView *queue);

/* Each is NO_LIMIT if it is not set. A default that is the maximum is not set. */
struct queue_limit {
    int64_t usual;
    int64_t ceiling;
};

struct queue_limit queue_limit(const struct session *session, const Pb__QueueView *queue,
                               enum usage_limit which);

/* The context of a format of queues. */
struct queue_style {
    const struct session *session;
    const Pb__Cluster *cluster;
};

struct format queue_format(const struct queue_style *style);
