/* views.h - figures for display, which change nothing. Results go into `arena`, and their texts
 * last only until the engine next changes. */
#pragma once

#include "engine/engine.h"

/* The unfinished jobs that have one queue and one charge. */
struct tally_view {
    const struct charge *charge;
    struct subject user;
    int64_t slots[JOB_STATES];
    int64_t jobs[JOB_STATES]; /* Elements of arrays count singly. */
    int64_t reserved_slots;
};

struct tally_views {
    struct tally_view **items;
    size_t count;
};

struct tally_views engine_view_tallies(const struct engine *engine, struct arena *arena);

/* One counter of a limit. */
struct counter_view {
    size_t limit;                 /* In the policy. */
    const char *names[CONSUMERS]; /* NULL unless the limit has a counter for each of that kind. */
    int64_t used;
    int64_t cap;
};

struct counter_views {
    struct counter_view *items;
    size_t count;
};

/* Those toward which started jobs count at present. */
struct counter_views engine_view_counters(const struct engine *engine, struct arena *arena);

/* The units that the owner of one of a guarantee's entitlements holds. Both go by their place. */
double engine_view_entitlement(const struct engine *engine, size_t guarantee, size_t entitlement);

struct place_view {
    int64_t *keys;
    size_t count;
};

/* Of two unfinished jobs, the one with the lower first differing key would now be tried first. */
struct place_view engine_view_place(const struct engine *engine, const struct job *job,
                                    struct arena *arena);

/* The first of those keys, which all jobs of its lineup share. */
struct place_view engine_view_turns(const struct engine *engine, const struct job *job,
                                    struct arena *arena);
int places_compare(struct place_view first, struct place_view second);

/* The account of an unfinished job in its queue's share tree, such as "design/ann"; or NULL. */
const char *engine_view_share_path(const struct job *job);

bool engine_queue_admits_user(const struct engine *engine, const struct queue *queue,
                              const struct subject *user);

/* What about the job itself, such as a dependency, keeps it from starting. It costs little. */
enum reason_code engine_view_obstacle(const struct engine *engine, const struct job *job);
