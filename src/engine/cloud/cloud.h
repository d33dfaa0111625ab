/* cloud.h - borrowed hosts, and how many more the waiting jobs need.
 * As in engine.h, arguments are copied. */
#pragma once

#include "engine/engine.h"

/* What makes a host a borrowed one. Its attributes hold on the host, but for its hardware
 * and what it measures itself. With an empty account, no queue may use it. */
struct loan {
    const char *account;
    struct attribute *attributes;
    size_t attribute_count;
};

void engine_lend_host(struct engine *engine, struct host *host, const struct loan *loan);

/* The host must be disconnected and empty. It loses its name, and is then `gone`. */
void engine_retire_host(struct engine *engine, struct host *host);

/* As engine_host(), but a new one takes the place of one that is gone. So a cloud that never uses a
 * name twice does not make the engine grow. */
struct host *engine_host_in_vacancy(struct engine *engine, const char *name);

/* A kind of host that can be asked for. */
struct cloud_template {
    const char *provider;
    const char *name;
    int64_t priority; /* The highest is tried first. */
    int64_t most;
    struct attribute *attributes;
    size_t attribute_count;
    const char *trouble; /* The latest failure, or NULL. */
    bool rests;          /* No more can be asked for at present. */
};

struct cloud_catalogue {
    struct cloud_template *templates;
    size_t count;
    bool incomplete;     /* Some provider has yet to say what it has, */
    const char *trouble; /* and this is why, or NULL. */
};

void engine_set_catalogue(struct engine *engine, struct cloud_catalogue catalogue);

/* Like hosts that count towards the caps. */
struct cloud_lot {
    const char *traits[CLOUD_TRAITS];
    int64_t count;
    int64_t coming; /* Those of them that have yet to arrive. */
};

struct cloud_lots {
    struct cloud_lot *items;
    size_t count;
};

/* Adds to the lot with the same traits, if there is one. Keeps the pointers. */
void cloud_lots_add(struct arena *arena, struct cloud_lots *lots, struct cloud_lot lot);

struct host_array {
    struct host **items;
    size_t count;
};

struct cloud_demand {
    struct cloud_lots wanted;
    struct host_array awaited; /* Present hosts that a gang will share with others yet to come. */
};

/* What to ask for, besides `lots`. The free room of the borrowed hosts in `present` is counted on,
 * even if they are out of touch. The result lies in `arena`. */
struct cloud_demand engine_reckon_demand(struct engine *engine, struct cloud_lots lots,
                                         struct host_array present, struct arena *arena);

/* Whether the last reckoning gave the job room on a host that has yet to come. */
bool engine_job_awaits_host(const struct engine *engine, const struct job *job);
