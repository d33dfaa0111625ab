/* order.c - the tables that the rest of this folder shares. */
#include "engine/order/order.h"

struct buffer *order_key(struct engine *engine)
{
    buffer_truncate(&engine->order->key, 0);
    return &engine->order->key;
}

void order_bind(struct engine *engine)
{
    const struct policy *policy = engine->policy;
    struct order *order = engine->order;
    order->drawing_on =
        arena_alloc(&order->bound_memory, policy->counter_count, sizeof(struct bits));
    order->has_accounts = policy->credential_count || policy->usage_windows.kept;
    EACH (queue, policy->queues, policy->queue_count)
        order->has_accounts |= queue->order == ORDER_BY_FORMULA;
    order->weighs_limits = false;
    EACH (queue, policy->queues, policy->queue_count)
        order->weighs_limits |=
            queue->formula && (queue->formula->limit_restarts_clock ||
                               queue->formula->factors[FACTOR_ABOVE_SOFT_LIMIT].factor);
    order->everyone = (struct account){0};
    bool keeps_use = policy->usage_windows.kept;
    EACH (credential, policy->credentials, policy->credential_count)
        keeps_use |= credential->target_percent != 0;
    if (keeps_use)
        order->everyone.ledger = ledger_named(engine, "use");
    INTERN_EACH (party, party, order->parties)
        party_bind(engine, party);
    INTERN_EACH (shape, shape, order->shapes)
        shape_bind(engine, shape);
    engine->tick_ms = -1;
}

void order_catch_up(struct engine *engine)
{
    arrivals_settle(engine);
    supply_refresh(engine);
    ranks_tick(engine);
}

void order_unbind(struct engine *engine)
{
    struct order *order = engine->order;
    INTERN_EACH (party, party, order->parties)
        party_unbind(engine, party);
    INTERN_EACH (shape, shape, order->shapes)
        shape_unbind(engine, shape);
    VEC_EACH (queue, engine->queues) {
        turn_drop(engine, (*queue)->turn);
        (*queue)->turn = NULL;
        meters_drop(engine, (*queue)->meters);
    }
    EACH (lanes, order->drawing_on, engine->policy->counter_count)
        bits_free(lanes);
    VEC_FREE(order->stale_shares);
    VEC_FREE(order->branch_turns);
    intern_clear(&order->share_nodes);
    intern_clear(&order->accounts);
    arena_free(&order->bound_memory);
}

void order_free(struct order *order)
{
    intern_clear(&order->ledgers);
    buffer_free(&order->key);
    EACH (lanes, order->live, AIMS)
        bits_free(lanes);
    EACH (lanes, order->small_enough, SIZE_CLASSES)
        bits_free(lanes);
    VEC_FREE(order->spare_lanes);
    free(order);
}
