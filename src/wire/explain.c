#include "wire/explain.h"

#include "base/buffer.h"
#include "base/text.h"
#include "base/units.h"
#include "model/reason.h"
#include "model/resource.h"

/* The year 10000. The engine's stand-ins for an unknown time lie beyond it. */
#define LAST_DATE_MS INT64_C(253402300800000)

/* In a sentence, {h} is the hosts, {s} the subject, {n} the need, {a} what is available, {l} the
 * limit, {c} the limit as a bare number and {w} in NUMA nodes, {j} the first holder and {t} the
 * time. A part in brackets is left out if one of these in it is not known. */
static const struct wording {
    const char *keyword;
    const char *sentence;
} wordings[REASON_CODES] = {
    [REASON_NONE] = {"unknown", "for a reason that this command is too old to know"},
    [REASON_NEW] = {"new", "it is new, and has not been considered yet"},
    [REASON_HELD_BY_OWNER] = {"held", "its owner holds it; bresume or qrls releases it"},
    [REASON_HELD_BY_ADMIN] = {"held", "an administrator holds it"},
    [REASON_DEPENDENCY] = {"dependency", "its dependency does not hold yet"},
    [REASON_DEPENDENCY_NEVER] = {"dependency-never", "its dependency can never hold"},
    [REASON_ARRAY_LIMIT] = {"array-limit", "its array may run only {l} at a time"},
    [REASON_QUEUE_REMOVED] = {"queue-removed", "queue {s} is no longer in the configuration"},
    [REASON_QUEUE_INACTIVE] = {"queue-inactive", "an administrator has made queue {s} inactive"},
    [REASON_QUEUE_LIMIT] = {"queue-limit",
                            "needs {n}; queue {s} may hold {l} in all, and has {a} left"},
    [REASON_USER_LIMIT] =
        {"user-limit", "needs {n}; one user may hold {l} in queue {s}, and its owner has {a} left"},
    [REASON_NO_HOSTS] = {"no-hosts", "no host is there to run it"},
    [REASON_GANG] = {"gang", "needs {n} at once; the hosts together have room for {a}"},
    [REASON_HOST_NOT_IN_QUEUE] = {"host-not-in-queue", "queue {s} does not use {h}"},
    [REASON_HOST_NOT_ASKED] = {"host-not-asked", "its list of hosts leaves out {h}"},
    [REASON_HOST_UNAVAILABLE] = {"host-unavailable", "the controller has no contact with {h}"},
    [REASON_HOST_CLOSED] = {"host-closed", "an administrator has closed {h}[ ({s})]"},
    [REASON_HOST_FAILING] = {"host-failing", "a job just failed to start on {h}[ ({s})]"},
    [REASON_HOST_PACED] = {"host-paced", "the queue's interval between jobs has not passed on {h}"},
    [REASON_HOST_UNSUITABLE] = {"host-unsuitable", "its selection ({s}) is false on {h}"},
    [REASON_SHORTAGE] = {"shortage"},
    [REASON_PREEMPTED] = {"preempted", "it was preempted by job {j}"},
    [REASON_STOPPED_BY_OWNER] = {"stopped", "its owner stopped it; bresume resumes it"},
    [REASON_STOPPED_BY_ADMIN] = {"stopped", "an administrator stopped it"},
    [REASON_AWAITING_RESUME] = {"awaiting-resume", "it goes on as soon as there is room"},
    [REASON_LIMIT] = {"limit", "needs {n}; {s} allows {l}, and has {a} left"},
    [REASON_HOST_LIMIT] = {"host-limit", "needs {n}; {s} allows {l} and has {a} left[ on {h}]"},
    [REASON_QUOTA] = {"quota", "needs {n}; the quota of {s} allows {l}, and has {a} left"},
    [REASON_QUEUE_WINDOW] = {"queue-window",
                             "the time windows of its queue are closed[ until {t}]"},
    [REASON_HOST_WINDOW] = {"host-window", "the dispatch windows of {h} are closed[ until {t}]"},
    [REASON_WINDOW_TOO_SHORT] = {"window-too-short",
                                 "it would not end before its queue's run window closes[ at {t}]"},
    [REASON_SUSPENDED_BY_WINDOW] = {"run-window",
                                    "the run windows of its queue are closed[ until {t}]"},
    [REASON_RESERVED] = {"reserved",
                         "the room that it needs[ on {h}] is reserved[ for job {j}][ from {t}]"},
    [REASON_ADVANCE_RESERVED] =
        {"advance-reserved",
         "the room that it needs[ on {h}] is kept for reservation {s}[ from {t}]"},
    [REASON_STRICT_ORDER] = {"strict-order",
                             "its queue starts jobs in strict order[, and job {j} comes first]"},
    [REASON_GUARANTEED] = {"guaranteed", "needs {n} of the guaranteed pool {s}, and may take {a}"},
    [REASON_HOST_BUSY] = {"host-busy", "the load on {h} is above its queue's ceiling"},
    [REASON_HOST_NOT_EMPTY] = {"host-not-empty", "it needs a host to itself, and jobs are on {h}"},
    [REASON_OBJECTION] = {"objection", "{s}"},
    [REASON_HOST_OF_OTHER_USER] = {"host-other-user",
                                   "another user has {h}, which takes one user at a time"},
    [REASON_NEGATIVE_PRIORITY] = {"negative-priority", "its priority is below 0"},
    [REASON_NOT_SAME] = {"not-same", "too few of the hosts with room have the same {s}"},
    [REASON_ABOVE_TARGET] = {"above-target", "{s} has had {a} of recent use, and may have {l}"},
    [REASON_LEADER] = {"leader", "the job that it is to join[, {j},] is not running"},
    [REASON_SPARED] = {"spared", "it may not preempt job {j}[, because of {s}]"},
    [REASON_EVICTED] = {"evicted", "it is being ended to make room[ for job {j}]"},
    [REASON_AWAITING_ROOM] = {"awaiting-room",
                              "it starts as soon as the jobs that it displaced have made way"},
    [REASON_PREEMPT_DELAY] = {"preempt-delay", "it may not preempt[ until {t}]"},
    [REASON_HOST_TAKEN] = {"host-taken",
                           "it cannot share {h} with an exclusive job[, such as job {j}]"},
    [REASON_SOFT_LIMIT] =
        {"soft-limit",
         "that limit is soft: beyond it the job may have only room that nobody else wants"},
    [REASON_HOST_AILING] = {"host-ailing", "no job may start on {h}[ ({s})]"},
    [REASON_HOST_DRAINING] = {"host-draining",
                              "it would not end in time on {h}, which must be empty[ by {t}]"},
    [REASON_OUT_OF_TOUCH] = {"out-of-touch", "the controller has no contact with {h}; {s}"},
    [REASON_DEVICES] = {"devices", "needs {n}[ {s}]; {h} has {a} free, of {l}"},
    [REASON_PROCESSORS] = {"processors", "needs {n} to be bound to; {h} has {a} free, of {c}"},
    [REASON_NUMA_POLICY] =
        {"numa-policy",
         "needs {n} within {w}, by the {s} policy; the most that are free there on {h} is {a}"},
    [REASON_NO_BINDING] = {"no-binding", "jobs may not be bound to processors on {h}"},
    [REASON_UNITS_IN_USE] = {"units-in-use", "job {j} has some of its {s} on {h}"},
    [REASON_LOAD_START] = {"load", "{s} is {a} on {h}, and no job starts past {l}"},
    [REASON_LOAD_STOP] = {"load-stop", "{s} is {a} on {h}, and jobs are suspended past {l}"},
    [REASON_LOAD_RESUME] = {"load-resume", "{s} is {a} on {h}, and no job resumes past {l}"},
    [REASON_STOP_CONDITION] = {"stop-condition",
                               "its queue's condition for stopping ({s}) holds on {h}"},
    [REASON_RESUME_CONDITION] = {"resume-condition",
                                 "its queue's condition for resuming ({s}) is false on {h}"},
    [REASON_LOAD_TURN] =
        {"load-turn",
         "it was suspended for load; one job resumes on {h} for each report of its load"},
    [REASON_ENDED_FOR_LOAD] = {"evicted", "it is being ended because of the load on its host"},
    [REASON_REBALANCED] = {"evicted",
                           "it is being ended to rebalance the hosts, and will start afresh"},
    [REASON_BEGIN_TIME] = {"begin-time", "it is not to start[ before {t}]"},
    [REASON_RETRY] =
        {"retry", "a command that must run before it has failed; it will be tried again[ at {t}]"},
    [REASON_RESERVATION_CLOSED] = {"reservation",
                                   "its reservation, {s}, does not stand[ until {t}]"},
    [REASON_RESERVATION_GONE] =
        {"reservation-gone", "its reservation, {s}, has ended or been removed; bmod -Un frees it"},
    [REASON_HELD_FOR_REQUEUES] =
        {"held", "it has been requeued as often as it may be; bresume or qrls releases it"},
    [REASON_HELD_FOR_RETRIES] =
        {"held",
         "a command that must run before it has failed too often; bresume or qrls releases it"},
    [REASON_CONTAINER_RETRY] =
        {"container",
         "its container did not start, and bhist -l says why; it will be tried again[ at {t}]"},
    [REASON_HELD_FOR_CONTAINER] =
        {"held", "its container did not start, and bhist -l says why; bresume or qrls releases it"},
    [REASON_GROUP_LIMIT] = {"limit", "needs {n}; {s} allows {l}, and has {a} left"},
    [REASON_HOST_COUNT] = {"host-count",
                           "its queue lets it span {c} hosts, and so few have no room for it"},
    [REASON_NOT_FIRST_HOST] = {"host-not-first", "it may not begin on {h}"},
    [REASON_LOCALITY] = {"locality", "needs {n} in {s}; the roomiest has room for {a}"},
    [REASON_SEATING] = {"processor-layout",
                        "the free processors of {h} do not lie as it asks[, under the {s} policy]"},
    [REASON_BARRED] = {"held", "it has a hold ({s}); qrls releases it"},
    [REASON_PAUSED] = {"held", "it has a hold ({s}); releasehold releases it"},
    [REASON_AWAITED_LINKS] = {"dependency", "it waits for {n} more to name it in a dependency"},
    [REASON_NOT_FORWARDED] = {"not-forwarded", "it is not forwarded[ to {h}][ before {t}]: {s}"},
    [REASON_FORWARD_FIRST] = {"forward-first", "its queue tries only other clusters[ until {t}]"},
    [REASON_FORWARDED] = {"forwarded", "it has been forwarded to {h}[, where it is job {s}]"},
    [REASON_WAITING_THERE] = {"waiting-there", "there: {s}"},
    [REASON_CLOUD_COMING] =
        {"cloud-coming",
         "hosts have been asked for, and are on their way[; the last failure was of {s}]"},
    [REASON_CLOUD_CAP] = {"cloud-cap", "no more hosts can be borrowed: {s} allows {c}"},
    [REASON_CLOUD_THRESHOLD] =
        {"cloud-threshold", "too few jobs of its queue have waited long enough to ask for hosts"},
    [REASON_CLOUD_FAILED] = {"cloud-failed", "hosts could not be borrowed from {s}"},
    [REASON_STANDING] = {"standing", "{s}"},
    [REASON_PLANNED] = {"planned", "room is reserved for it[ on {h}][, to start at {t}]"},
    [REASON_EARLIEST_START] = {"earliest-start",
                               "it could start[ at {t}], unless jobs ahead of it take the room"},
};

static const struct wording *wording_of(const Pb__Reason *reason)
{
    return &wordings[reason->code < REASON_CODES ? reason->code : REASON_NONE];
}

const char *explain_keyword(const Pb__Reason *reason)
{
    return wording_of(reason)->keyword;
}

bool explain_time_is_known(int64_t time_ms)
{
    return time_ms > 0 && time_ms < LAST_DATE_MS;
}

char *explain_element(struct arena *arena, const Pb__ElementName *name)
{
    if (name && name->index)
        return arena_printf(arena, "%lu[%u]", name->job, name->index);
    return arena_printf(arena, "%lu", name ? name->job : 0);
}

static const char *counted(struct arena *arena, int64_t count, const char *noun)
{
    return arena_printf(arena, "%ld %s%s", count, noun, count == 1 ? "" : "s");
}

static bool counts_processors(const Pb__Reason *reason)
{
    return reason->code == REASON_PROCESSORS || reason->code == REASON_NUMA_POLICY;
}

static bool is_about_load(const Pb__Reason *reason)
{
    return reason->code >= REASON_LOAD_START && reason->code <= REASON_LOAD_RESUME;
}

/* A run queue is held against its thresholds for each processor, as a rule. */
static const char *load_text(struct arena *arena, const Pb__Reason *reason, int64_t value)
{
    const struct resource *index = builtin_resource_named(reason->subject);
    bool run_queue = index && index >= &builtin_resources[RESOURCE_LOAD_15S] &&
                     index <= &builtin_resources[RESOURCE_LOAD_15M];
    return arena_printf(arena, "%.10g%s", (double)value / REASON_LOAD_SCALE,
                        run_queue && !reason->need ? " per processor" : "");
}

const char *explain_resource(const Pb__Reason *reason)
{
    if (counts_processors(reason))
        return "";
    return reason->code == REASON_SHORTAGE ? reason->subject : reason->resource;
}

/* What a reason counts when it names no resource. The rest count slots. */
static const char *const units[REASON_CODES] = {
    [REASON_ARRAY_LIMIT] = "element", [REASON_LIMIT] = "job",       [REASON_HOST_LIMIT] = "job",
    [REASON_GROUP_LIMIT] = "job",     [REASON_GUARANTEED] = "unit",
};

static const char *amount(struct arena *arena, const Pb__Reason *reason, int64_t value)
{
    const char *resource = explain_resource(reason);
    if (reason->in_bytes)
        return units_format_size(arena, value, MAX(reason->need, value));
    if (is_about_load(reason))
        return load_text(arena, reason, value);
    if (counts_processors(reason))
        return counted(arena, value, reason->resource);
    if (reason->code == REASON_ABOVE_TARGET)
        return arena_printf(arena, "%ld%%", value);
    if (!*resource)
        return counted(arena, value, text_or(units[reason->code], "slot"));
    return text_equal(resource, RESOURCE_NAME(RESOURCE_SLOTS)) ? counted(arena, value, "slot")
                                                               : arena_printf(arena, "%ld", value);
}

/* Its figures are those of one host, however many it rules out. */
static bool gives_figures(const Pb__Reason *reason)
{
    return reason->code == REASON_DEVICES || counts_processors(reason) || is_about_load(reason);
}

static const char *placeholder(struct arena *arena, const Pb__Reason *reason, char letter)
{
    switch (letter) {
    case 'h':
        return reason->hosts > 1 && !gives_figures(reason)
                   ? arena_printf(arena, "%s and %s", reason->host,
                                  counted(arena, reason->hosts - 1, "other host"))
                   : reason->host;
    case 's':
        return reason->subject;
    case 't':
        return explain_time_is_known(reason->time_ms)
                   ? units_format_time(arena, "%a %b %e %H:%M", reason->time_ms)
                   : "";
    case 'n':
        return amount(arena, reason, reason->need);
    case 'a':
        return amount(arena, reason, reason->have);
    case 'c':
        return arena_printf(arena, "%ld", reason->capacity);
    case 'w':
        return counted(arena, reason->capacity, "NUMA node");
    case 'l':
        return amount(arena, reason, reason->capacity);
    default:
        return reason->n_holders ? explain_element(arena, reason->holders[0]->element) : "";
    }
}

static void put_shortage(struct buffer *out, struct arena *arena, const Pb__Reason *reason)
{
    bool never = reason->need > reason->capacity;
    buffer_printf(out, "needs %s; %s has %s%s", amount(arena, reason, reason->need),
                  reason->shared ? "the shared counter" : reason->host,
                  amount(arena, reason, never ? reason->capacity : reason->have),
                  never ? " in all" : "");
    MESSAGE_EACH (holder, reason, holders)
        buffer_printf(out, ", job %s holds %s", explain_element(arena, (*holder)->element),
                      amount(arena, reason, (*holder)->amount));
    if (reason->holder_count > reason->n_holders)
        buffer_printf(out, ", and %s the rest",
                      reason->holder_count - reason->n_holders > 1
                          ? arena_printf(arena, "%zu more jobs hold",
                                         reason->holder_count - reason->n_holders)
                          : "1 more job holds");
    if (reason->reachable > reason->have)
        buffer_printf(out, "; preempting would bring that to only %s",
                      amount(arena, reason, reason->reachable));
    if (reason->unpreemptable)
        buffer_printf(out, "; preemption does not free %s", reason->subject);
    if (reason->hosts > 1 && !reason->shared)
        buffer_printf(out, " (the closest of %u hosts)", reason->hosts);
}

/* Returns whether every placeholder had a value. */
static bool put_part(struct buffer *out, struct arena *arena, const Pb__Reason *reason,
                     const char *part, size_t length)
{
    bool complete = true;
    for (const char *at = part; at < part + length; at++) {
        if (*at != '{') {
            buffer_putc(out, *at);
            continue;
        }
        const char *value = placeholder(arena, reason, at[1]);
        complete = complete && *value;
        buffer_puts(out, value);
        at += 2;
    }
    return complete;
}

static void put_sentence(struct buffer *out, struct arena *arena, const Pb__Reason *reason,
                         const char *sentence)
{
    for (bool optional = false; *sentence; optional = !optional) {
        size_t length = strcspn(sentence, "[]");
        size_t before = out->size;
        if (!put_part(out, arena, reason, sentence, length) && optional)
            buffer_truncate(out, before);
        sentence += length + (sentence[length] != '\0');
    }
}

const char *explain_reason(struct arena *arena, const Pb__Reason *reason)
{
    struct buffer out = {0};
    const char *sentence = wording_of(reason)->sentence;
    if (sentence)
        put_sentence(&out, arena, reason, sentence);
    else
        put_shortage(&out, arena, reason);
    if (reason->hosts > 1 && gives_figures(reason))
        buffer_printf(&out, " (%s of %u hosts)", is_about_load(reason) ? "one" : "the closest",
                      reason->hosts);
    return text_flatten(buffer_finish(&out, arena));
}

const char *explain_reason_in_full(struct arena *arena, const Pb__Reason *reason)
{
    const char *sentence = explain_reason(arena, reason);
    const char *resource = explain_resource(reason);
    if (!*resource || text_equal(resource, RESOURCE_NAME(RESOURCE_SLOTS)))
        return sentence;
    bool memory = text_equal(resource, RESOURCE_NAME(RESOURCE_MEMORY));
    return text_flatten(arena_printf(arena, "%s: %s", memory ? "memory" : resource, sentence));
}
