/* reserving.c - reservations for waiting jobs, and backfill. LSF's keys and JOB_ORDER each imply
 * some settings, and a key that states one of those wins. */
#include "lsf/config/queue/draft.h"

enum {
    /* LSF sets no bound, but every job that is placed must be checked against each reservation. */
    USUAL_DEPTH = 32,
    ADAPTIVE_DEPTH = 2,
};

bool read_reserve_time(struct builder *builder, const struct key *key, const struct entry *entry,
                       void *field, struct error *err)
{
    struct clause clause = {0};
    return lsf_parse_clauses(&builder->scratch, entry->value, "MAX_RESERVE_TIME", &clause, err) &&
           parse_clause_count(&clause, 1, field, err);
}

static bool is_planned(const struct builder *builder, const struct queue_draft *draft)
{
    return builder->has_planner && draft->own.plan.wanted;
}

static struct reserving implied(const struct builder *builder, const struct queue_draft *draft)
{
    const struct plan *plan = &draft->own.plan;
    int64_t ticks =
        draft->resource_reserve_ticks ? draft->resource_reserve_ticks : draft->slot_reserve_ticks;
    if (is_planned(builder, draft))
        return (struct reserving){plan->depth ? plan->depth : USUAL_DEPTH, .overtakable = true,
                                  .delay_ms = plan->delay_ms};
    if (ticks && !builder->has_planner)
        return (struct reserving){builder->reserving_jobs ? builder->reserving_jobs : USUAL_DEPTH,
                                  .parallel_only = !draft->resource_reserve_ticks,
                                  .most_ms = ticks * builder->sleep_ms};
    if (draft->order == STATED_ADAPTIVE)
        return (struct reserving){ADAPTIVE_DEPTH, .overtakable = true};
    return (struct reserving){
        section_any_entry(&draft->section, "RESERVATION_POLICY RESERVATION_DELAY") != NULL};
}

static void settle_backfill(struct builder *builder, struct queue_draft *draft)
{
    struct queue_policy *queue = &draft->queue;
    if (!STATED(draft, "BACKFILL"))
        queue->backfills = draft->order == STATED_ADAPTIVE || is_planned(builder, draft);
    if (!queue->interruptible_ms || (queue->backfills && STATED(draft, "RUNLIMIT")))
        return;
    /* LSF disables such a queue, so a working site may have one. */
    const struct entry *entry = STATED(draft, "INTERRUPTIBLE_BACKFILL");
    WARN_ABOUT(builder, entry, STATUS_INVALID,
               "it needs BACKFILL = Y and RUNLIMIT, so the queue has no hosts");
    queue->interruptible_ms = 0;
    queue->cited[TOPIC_HOSTS] = cite(builder->arena, entry->place, entry->key);
    queue->hosts = (struct members){0};
    ARENA_PUSH(builder->arena, queue->hosts.items, queue->hosts.count,
               (struct member){MEMBER_ALL, "none", .excluded = true});
}

void reserving_settle(struct builder *builder, struct queue_draft *draft)
{
    struct reserving *reserving = &draft->queue.reserving;
    *reserving = implied(builder, draft);
    if (builder->has_planner)
        queue_disregard(builder, draft, "SLOT_RESERVE RESOURCE_RESERVE",
                        "with ALLOCATION_PLANNER, PLAN takes its place");
    else if (draft->resource_reserve_ticks)
        queue_disregard(builder, draft, "SLOT_RESERVE", "RESOURCE_RESERVE overrides it");
    if (STATED(draft, "RESERVATION_DEPTH"))
        reserving->depth = draft->reserving.depth;
    if (STATED(draft, "RESERVATION_DELAY"))
        reserving->delay_ms = draft->reserving.delay_ms;
    if (STATED(draft, "RESERVATION_POLICY"))
        reserving->overtakable = draft->reservation_policy == RESERVE_CURRENT_HIGHEST;
    if (draft->reservation_policy == RESERVE_NEVER) {
        *reserving = (struct reserving){0};
        queue_disregard(builder, draft,
                        "SLOT_RESERVE RESOURCE_RESERVE PLAN RESERVATION_DEPTH RESERVATION_DELAY",
                        "RESERVATION_POLICY is NEVER");
    }
    settle_backfill(builder, draft);
}
