/* consumption.c - what one finished job has used, and what it had asked for. */
#include "cli/overview/report.h"
#include "lsf/commands/query/fields.h"
#include "lsf/commands/query/rows.h"
#include "lsf/runtime/words.h"
#include "lsf/syntax/requirement.h"
#include "model/resource.h"
#include "wire/convert.h"

#define MEMORY RESOURCE_NAME(RESOURCE_MEMORY)

static double held(const struct row *row, enum builtin_resource resource)
{
    return (double)lsf_amount_held(row->element->holdings, row->element->n_holdings,
                                   RESOURCE_NAME(resource));
}

/* Which hosts each of several groups had is not recorded, so each counts as having had one. */
static double memory_in(const struct row *row, const struct request *request, bool per_task)
{
    bool alone = request->group_count == 1;
    double bytes = 0;
    EACH (group, request->groups, request->group_count) {
        const struct amount *amount = group_amount(group, MEMORY);
        if (!amount)
            continue;
        double tasks = alone ? held(row, RESOURCE_SLOTS) : (double)group->min_tasks;
        double hosts = alone ? (double)row_hosts(row).count : 1;
        bool each = amount->scope == SCOPE_DEFAULT ? per_task : amount->scope == SCOPE_PER_TASK;
        bytes += (double)amount->quantity * (each ? tasks : hosts);
    }
    return bytes;
}

/* An imported job has only the text of its requirement. */
static double memory_in_texts(const struct row *row, struct memory_customs customs)
{
    struct requirement requirement = {request_plain(row->arena)};
    struct error err;
    MESSAGE_EACH (text, row->spec, request_texts)
        if (!lsf_parse_requirement(row->arena, *text, customs.unit_bytes, &requirement, &err))
            return 0;
    return memory_in(row, &requirement.request, customs.per_task);
}

static bool gives_memory_back(const Pb__Request *request)
{
    MESSAGE_EACH (group, request, groups)
        MESSAGE_EACH (amount, *group, amounts)
            if ((*amount)->duration_ms && text_equal((*amount)->resource, MEMORY))
                return true;
    return false;
}

/* What it held is the engine's own sum over tasks and hosts, unless some has lapsed since. */
static double memory_asked(const struct row *row, struct memory_customs customs)
{
    double bytes = held(row, RESOURCE_MEMORY);
    const Pb__Request *wire = row_request(row);
    struct request request;
    if (wire && gives_memory_back(wire) && request_from_wire(row->arena, wire, &request))
        bytes = memory_in(row, &request, customs.per_task);
    if (!bytes && !row->element->choice)
        bytes = memory_in_texts(row, customs);
    return bytes ? bytes : (double)row->spec->memory_limit_bytes;
}

struct consumption consumption_of(const struct row *row, struct memory_customs customs)
{
    struct consumption job = {
        .names = {[FACET_USER] = row->job->owner->user,
                  [FACET_QUEUE] = row->job->queue,
                  [FACET_PROJECT] = row->spec->project,
                  [FACET_NAME] = text_or(row->spec->name, row->spec->command)},
        .failed = row->state == STATE_FAILED,
        .started = row->element->dispatch_ms != 0,
    };
    if (!job.started)
        return job;
    double run_ms = (double)row_run_ms(row, 0);
    job.wait_ms = row_waited_ms(row, 0);
    job.slot_ms = run_ms * held(row, RESOURCE_SLOTS);
    job.gpu_ms = run_ms * held(row, RESOURCE_GPUS);
    job.cpu_ms = (double)row->usage->cpu_ms;
    job.asked_bytes = memory_asked(row, customs);
    job.peak_bytes = (double)row->usage->max_memory_bytes;
    return job;
}
