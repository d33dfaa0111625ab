/* ledgers.c - past use, by a name that stays the same across policies and restarts. */
#include "engine/order/order.h"

struct ledger *ledger_named(struct engine *engine, const char *name)
{
    struct ledger *ledger =
        intern_take(&engine->order->ledgers, (struct bytes){name, strlen(name)}, sizeof *ledger);
    ledger->name = intern_key(&ledger->interned);
    return ledger;
}

struct ledger *ledger_of(struct engine *engine, const char *kind, const char *name)
{
    struct buffer *key = order_key(engine);
    buffer_printf(key, "%s/%s", kind, name);
    return ledger_named(engine, buffer_text(key));
}

void ledger_note_change(struct engine *engine, struct ledger *ledger)
{
    if (!ledger->changed)
        VEC_PUSH(engine->changes.ledgers, ledger);
    ledger->changed = true;
}

void engine_restore_ledger(struct engine *engine, const char *name, int64_t stamp_ms,
                           const double *values, size_t count)
{
    struct ledger *ledger = ledger_named(engine, name);
    ledger->stamp_ms = stamp_ms;
    for (size_t i = 0; i < MIN(count, LEDGER_VALUES); i++)
        ledger->values[i] = values[i];
}

bool engine_charge_past(struct engine *engine, const struct past_use *use)
{
    struct party *party = party_take(engine, engine_queue(engine, use->queue), &use->charge);
    struct share_node *share = party->lineup->share;
    bool has_share = share && !share->held;
    bool has_windows = engine->order->everyone.ledger;
    if (has_share)
        shares_charge_past(engine, share, use);
    if (has_windows)
        accounts_charge_past(engine, party, use);
    party_drop(engine, party);
    return has_share || has_windows;
}
