/* advice.h - where a waiting job stands, and what would start it now.
 * Both enumerations travel on the wire: add at the end. */
#pragma once

#include "model/request.h"
#include "model/resource.h"

enum merit_kind {
    MERIT_QUEUE_PRIORITY,
    MERIT_FAIR_SHARE, /* `subject` is the account, here and in the next. */
    MERIT_DOMINANT_SHARE,
    MERIT_SYSTEM_PRIORITY,
    MERIT_JOB_PRIORITY,
    MERIT_PREDICTED_MINUTES,
    MERIT_CREDENTIALS, /* These six are the components of a formula. */
    MERIT_SHARE,
    MERIT_WAITING,
    MERIT_RESOURCES,
    MERIT_TARGETS,
    MERIT_WORK,
    MERIT_ADDED, /* By an administrator. */
    MERIT_KINDS,
};

/* One of the numbers that a job's place follows from. */
struct merit {
    enum merit_kind kind;
    double value;
    const char *subject;
};

enum change_kind {
    CHANGE_AMOUNT, /* No task asks for more than `value` of the resource `subject`. */
    CHANGE_TASKS,
    CHANGE_RUN_LIMIT, /* In milliseconds. */
    CHANGE_QUEUE,     /* To `subject`. */
    CHANGE_ANY_HOST,
    CHANGE_NO_SELECTION,
    CHANGE_SHARED_HOSTS,
    CHANGE_ANY_LAYOUT,
    CHANGE_KINDS,
};

#define CHANGE_BIT(kind) (1U << (kind))
#define CHANGES_OF_ANY_KIND (CHANGE_BIT(CHANGE_KINDS) - 1)

struct change {
    enum change_kind kind;
    int64_t value;
    const char *subject;
    bool in_bytes;
};

/* A request may ask for GPUs by themselves, or as an amount like any other. */
static inline bool change_is_of_gpu_count(const struct change *change,
                                          const struct request *request)
{
    return change->kind == CHANGE_AMOUNT && request->gpus.wanted &&
           text_equal(change->subject, RESOURCE_NAME(RESOURCE_GPUS)) &&
           !group_amount(request->groups, change->subject);
}

/* Changes that together let the job start now. None of them could be left out. */
struct cure {
    struct change *changes;
    size_t change_count;
    const struct request
        *request; /* What it would then ask for. It may share parts with what it did. */
    double cost;  /* From 0 for each change that gives up little, to 1. */
};

struct advice {
    uint64_t position; /* Of the element among those in its queue's line, from 1; or 0. */
    uint64_t line_length;
    struct merit *merits;
    size_t merit_count;
    struct cure *cures; /* The smallest first. */
    size_t cure_count;
};
