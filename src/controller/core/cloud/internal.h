/* internal.h - what the files of this folder ask of each other. */
#pragma once

#include "base/units.h"
#include "controller/core/cloud/cloud.h"
#include "controller/core/internal.h"
#include "engine/cloud/cloud.h"

enum {
    SCRIPTS = PB__SCRIPT__LIST_MACHINES + 1,
    KEY_DIGITS = 16,
};

/* Its body is changed in place, with texts from its own arena. Pointers into it last until
 * records_store(). */
struct record {
    struct arena memory;
    Pb__CloudRecord *body;
    bool changed;
    bool dropped;

    int64_t busy_ms; /* When a machine was last of use. */

    /* What a provider has been called for, and has yet to answer. */
    bool is_called;
    Pb__Script script;
    bool in_call; /* This request is a subject of that. */
};

typedef VEC(struct record *) record_list;

struct lending {
    record_list providers;
    record_list requests;
    record_list machines;
    int64_t review_ms;
    int64_t reckoning_ms;
    bool catalogue_is_stale;
};

/* The first from `*at` on that has not been dropped, or NULL. */
static inline struct record *records_next(const record_list *list, size_t *at)
{
    while (*at < list->count && list->items[*at]->dropped)
        ++*at;
    return *at < list->count ? list->items[(*at)++] : NULL;
}

/* Records may be added and dropped meanwhile. */
#define EACH_RECORD(name, list)                                                                    \
    for (size_t name##_at = 0; name##_at < (list).count; name##_at = SIZE_MAX)                     \
        for (struct record * (name); ((name) = records_next(&(list), &name##_at));)

static inline const struct cloud_policy *cloud_terms(const struct core *core)
{
    return &core->engine->policy->cloud;
}

/* records.c */

struct lending *lending_of(struct core *core); /* Made if there is none. */

/* A copy of `body`, which is given a key if it has none. */
struct record *record_add(struct core *core, Pb__CloudRecord body);
char *record_text(struct record *record, const char *text); /* A copy, for a change to it. */
void records_store(struct core *core);

/* Notes a failure, and waits twice as long for each one in a row. */
void setbacks_add(const struct core *core, struct record *owner, Pb__Setbacks *setbacks,
                  int64_t first_wait_ms, const char *trouble);
void setbacks_clear(struct record *owner, Pb__Setbacks *setbacks, int64_t due_ms);

/* One bad item can fail a whole call, so every second try is of one item by itself. */
static inline bool goes_alone(const Pb__Setbacks *setbacks)
{
    return setbacks->count % 2;
}

/* providers.c */

struct record *provider_named(const struct core *core, const char *name); /* Or NULL. */
void providers_configure(struct core *core);
void providers_drop_unused(struct core *core);
void provider_take_templates(struct core *core, struct record *record,
                             const Pb__ScriptAnswer *answer);
const char *provider_trouble(const struct core *core, const Pb__Provider *provider); /* Or NULL. */
Pb__Template *template_named(const Pb__Provider *provider, const char *name);        /* Or NULL. */
void template_fail(struct core *core, const Pb__Origin *origin, const char *trouble);
void template_note_arrival(struct core *core, const Pb__Origin *origin, const struct host *host);

/* demand.c */

void catalogue_publish(struct core *core);
void demand_reckon(struct core *core);

/* requests.c */

void request_machines(struct core *core, const struct cloud_lot *lot);
void request_take_id(struct core *core, struct record *record, const Pb__ScriptAnswer *answer);
void request_take_status(struct core *core, struct record *record, const Pb__ScriptAnswer *answer);
void requests_review(struct core *core);

/* Whether its machines are counted on. */
static inline bool request_is_open(const Pb__CloudRequest *request)
{
    return !request->returns && !request->overdue;
}

/* Whether a request that was made by then may yet name a machine. */
bool requests_are_open(const struct core *core, const char *provider, int64_t by_ms);
void invitation_release(struct core *core, const char *id); /* If no host still needs it. */

/* machines.c */

const char *machine_label(const Pb__Machine *machine);
struct node *machine_node(const struct core *core, const Pb__Machine *machine); /* Or NULL. */
bool machine_answers_to(const Pb__Machine *machine, const Pb__MachineNews *news);

/* The record of a machine that its provider speaks of. A new one is a stray, or NULL without
 * `may_be_new`. */
struct record *machine_named(struct core *core, const char *provider, const Pb__MachineNews *news,
                             bool may_be_new);
void machine_claim(struct core *core, struct record *record, const Pb__Origin *origin);
void machine_set_state(struct core *core, struct record *record, Pb__Machine__State state);
void machines_resume(struct core *core);

/* partings.c */

/* Gives up its jobs, if it has any. */
void machine_give_back(struct core *core, struct record *record, const char *why);
void machine_take_reclaim(struct core *core, const char *provider, const Pb__MachineNews *news);
void machines_review(struct core *core);
void machines_give_back_idle(struct core *core);

/* returns.c */

bool machine_awaits_return(const Pb__Machine *machine);
struct record *return_begin(struct core *core, struct record *first); /* Gives the request. */
void return_fail(struct core *core, struct record *request, const char *trouble);
void return_take_status(struct core *core, struct record *request, const Pb__RequestNews *news);

/* scripts.c */

/* Calls the script that is most overdue. Returns when the next is due, or NEVER_MS. */
int64_t provider_call_next(struct core *core, struct record *record);
