/* knobs.c - what a job could give up, and its request once it has. */
#include "engine/advice/internal.h"

/* A job without a run limit is tried with limits of up to so much. */
#define LONGEST_LIMIT_MS (366 * DAY_MS)

static bool selects_hosts(const struct request *request)
{
    EACH (group, request->groups, request->group_count)
        if (group->predicate.term_count)
            return true;
    return request->predicate.term_count > 0;
}

static bool has_layout(const struct request *request)
{
    return request->group_count == 1 && request->groups->min_tasks > 1 &&
           (request->groups->spread > SPREAD_ANY || request->same.count ||
            request->locality.wanted);
}

static struct knob *knob_for_amount(struct knobs *knobs, const struct amount *amount, bool in_bytes,
                                    struct arena *arena)
{
    int64_t step = in_bytes ? MIB : 1;
    EACH (knob, knobs->items, knobs->count)
        if (text_equal(knob->change.subject, amount->name))
            return knob;
    ARENA_PUSH(
        arena, knobs->items, knobs->count,
        (struct knob){{CHANGE_AMOUNT, 0, arena_string(arena, amount->name), in_bytes}, step, step});
    return &knobs->items[knobs->count - 1];
}

/* Its queue's amounts count too, since the job's own would replace them. */
static struct knobs knobs_of_amounts(const struct engine *engine, const struct request *merged,
                                     struct arena *arena)
{
    struct knobs knobs = {0};
    EACH (group, merged->groups, merged->group_count) {
        EACH (amount, group->amounts, group->amount_count) {
            bool in_bytes = amount->resource != NO_RESOURCE &&
                            engine->policy->resources[amount->resource].in_bytes;
            struct knob *knob = knob_for_amount(&knobs, amount, in_bytes, arena);
            knob->change.value = MAX(knob->change.value, amount->quantity);
        }
    }
    return knobs;
}

struct knobs knobs_of(const struct engine *engine, const struct plea *plea, struct arena *arena)
{
    const struct request *asked = plea->request;
    const struct knob others[] = {
        {{CHANGE_TASKS, asked->group_count == 1 ? asked->groups->min_tasks : 0}, 1, 1},
        {{CHANGE_RUN_LIMIT, MIN(plea->job->run_limit_ms, LONGEST_LIMIT_MS)}, MINUTE_MS, MINUTE_MS},
        {{CHANGE_ANY_HOST, asked->hosts.count > 0}, 0, 1},
        {{CHANGE_NO_SELECTION, selects_hosts(asked)}, 0, 1},
        {{CHANGE_SHARED_HOSTS, asked->exclusive}, 0, 1},
        {{CHANGE_ANY_LAYOUT, has_layout(asked)}, 0, 1},
    };
    struct knobs knobs = knobs_of_amounts(engine, job_request(plea->job), arena);
    EACH (knob, others, ARRAY_LEN(others))
        ARENA_PUSH(arena, knobs.items, knobs.count, *knob);
    size_t kept = 0;
    EACH (knob, knobs.items, knobs.count)
        if ((plea->kinds & CHANGE_BIT(knob->change.kind)) && knob->change.value > knob->least)
            knobs.items[kept++] = *knob;
    return (struct knobs){knobs.items, kept};
}

static void cap_amount(struct task_group *group, const struct task_group *merged,
                       const struct change *change, struct arena *arena)
{
    const struct amount *whole = group_amount(merged, change->subject);
    if (!whole || whole->quantity <= change->value)
        return;
    struct task_group before = *group;
    const struct amount *own = group_amount(group, change->subject);
    struct amount capped = own ? *own : *whole;
    capped.quantity = change->value;
    group->amounts = NULL;
    group->amount_count = 0;
    EACH (amount, before.amounts, before.amount_count)
        if (!text_equal(amount->name, change->subject))
            ARENA_PUSH(arena, group->amounts, group->amount_count, *amount);
    ARENA_PUSH(arena, group->amounts, group->amount_count, capped);
}

static void cap_amounts(struct request *request, const struct request *merged,
                        const struct change *change, struct arena *arena)
{
    if (change_is_of_gpu_count(change, request)) {
        request->gpus.count = change->value;
        return;
    }
    for (size_t i = 0; i < MIN(request->group_count, merged->group_count); i++)
        cap_amount(&request->groups[i], &merged->groups[i], change, arena);
}

static void make_change(struct request *request, const struct plea *plea,
                        const struct change *change, struct arena *arena)
{
    struct task_group *first = request->groups;
    switch (change->kind) {
    case CHANGE_AMOUNT:
        cap_amounts(request, job_request(plea->job), change, arena);
        break;
    case CHANGE_TASKS:
        for (size_t number = 0; number <= request->alternative_count; number++) {
            struct task_group *group = request_choice(request, number)->groups;
            group->min_tasks = group->max_tasks = change->value;
        }
        break;
    case CHANGE_ANY_HOST:
        request->hosts = (struct members){0};
        break;
    case CHANGE_NO_SELECTION:
        request->predicate = (struct predicate){0};
        EACH (group, request->groups, request->group_count)
            group->predicate = (struct predicate){0};
        break;
    case CHANGE_SHARED_HOSTS:
        request->exclusive = false;
        break;
    case CHANGE_ANY_LAYOUT:
        *first = (struct task_group){first->min_tasks,
                                     first->max_tasks,
                                     .amounts = first->amounts,
                                     .amount_count = first->amount_count,
                                     .predicate = first->predicate,
                                     .affinity = first->affinity};
        request->same = (struct strings){0};
        request->locality = (struct locality){0};
        break;
    default:
        break;
    }
}

struct request *request_changed(const struct plea *plea, const struct change *changes, size_t count,
                                struct arena *arena)
{
    struct request *request = ARENA_NEW(arena, struct request);
    *request = *plea->request;
    request->alternatives =
        arena_copy(arena, request->alternatives, request->alternative_count * sizeof *request);
    for (size_t number = 0; number <= request->alternative_count; number++) {
        struct request *choice = request_choice(request, number);
        choice->groups =
            arena_copy(arena, choice->groups, choice->group_count * sizeof *choice->groups);
    }
    EACH (change, changes, count)
        make_change(request, plea, change, arena);
    return request;
}
