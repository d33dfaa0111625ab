/* accounts.c - credentials, and their recent use in windows.
 * A ledger holds only stretches of running that are over, so a restart counts nothing twice. The
 * stretches that go on are added at each tick. */
#include "engine/order/order.h"

#include <math.h>

static const char *const ledger_kinds[CREDENTIAL_KINDS] = {
    "use/user", "use/group", "use/project", "use/class", "use/queue", "use/application",
};

static void take_unset_terms(struct credential *terms, const struct credential *from)
{
    static const size_t fields[] = {
        offsetof(struct credential, priority),
        offsetof(struct credential, target_percent),
        offsetof(struct credential, wait_weight),
        offsetof(struct credential, expansion_weight),
        offsetof(struct credential, target_wait_minutes),
        offsetof(struct credential, target_expansion),
    };
    if (!terms->flags)
        terms->flags = from->flags;
    if (!terms->target_percent)
        terms->target_effect = from->target_effect;
    EACH (field, fields, ARRAY_LEN(fields)) {
        double *value = (double *)((char *)terms + *field);
        if (!*value)
            *value = *(const double *)((const char *)from + *field);
    }
}

/* How many windows lie between the one that holds `time_ms` and the present one. */
static int64_t window_age(const struct engine *engine, int64_t time_ms)
{
    int64_t interval_ms = engine->policy->usage_windows.interval_ms;
    return MAX(engine->now_ms / interval_ms - time_ms / interval_ms, 0);
}

static double weighted_sum(const struct engine *engine, const double *values, int64_t age)
{
    const struct usage_windows *windows = &engine->policy->usage_windows;
    double sum = 0;
    for (int64_t i = MIN(windows->depth, LEDGER_VALUES) - age; i-- > 0;)
        sum = sum * windows->decay + values[i];
    return age ? sum * pow(windows->decay, (double)age) : sum;
}

static void start_from_ledger(const struct engine *engine, struct account *account)
{
    const struct ledger *ledger = account->ledger;
    account->use =
        ledger ? weighted_sum(engine, ledger->values, window_age(engine, ledger->stamp_ms)) : 0;
    account->slots = 0;
    account->jobs = 0;
}

struct account *account_for(struct engine *engine, enum credential_kind kind, const char *name)
{
    const struct policy *policy = engine->policy;
    struct buffer *key = order_key(engine);
    buffer_puts(key, name);
    buffer_append(key, &(char[]){'\0', (char)kind}, 2);
    struct account *account =
        intern_take(&engine->order->accounts, key_bytes(key), sizeof *account);
    if (account->terms.name)
        return account;
    account->terms = (struct credential){kind, intern_key(&account->interned)};
    EACH (own, policy->credentials, policy->credential_count)
        if (own->kind == kind && own->name && text_equal(own->name, name))
            take_unset_terms(&account->terms, own);
    EACH (usual, policy->credentials, policy->credential_count)
        if (usual->kind == kind && !usual->name)
            take_unset_terms(&account->terms, usual);
    if (engine->order->everyone.ledger)
        account->ledger = ledger_of(engine, ledger_kinds[kind], name);
    start_from_ledger(engine, account);
    return account;
}

double account_percent(const struct engine *engine, const struct account *account)
{
    double total = engine->order->everyone.use;
    return total > 0 ? 100 * account->use / total : 0;
}

const struct account *account_blocking(const struct engine *engine, const struct party *party)
{
    EACH (account, party->accounts, engine->order->everyone.ledger ? CREDENTIAL_KINDS : 0) {
        const struct credential *terms = *account ? &(*account)->terms : NULL;
        if (terms && terms->target_percent && terms->target_effect == TARGET_BLOCKS &&
            account_percent(engine, *account) > terms->target_percent)
            return *account;
    }
    return NULL;
}

static double slots_used(const struct engine *engine, const struct run *run)
{
    const struct usage_windows *windows = &engine->policy->usage_windows;
    if (windows->by_cpu_time)
        return (double)run->cpu_ms / (double)MAX(run_ran_ms(run, engine->now_ms), 1);
    return windows->by_equivalents ? run->equivalents : (double)run->slots;
}

/* So many slots were in use over [from_ms, to_ms). */
struct spell {
    double slots;
    int64_t from_ms;
    int64_t to_ms;
};

static struct spell present_spell(const struct engine *engine, const struct run *run)
{
    return (struct spell){slots_used(engine, run), run->state_since_ms, engine->now_ms};
}

/* Adds its slot-seconds to the windows in which they fell. */
static void add_spell(const struct engine *engine, struct spell spell, double *values)
{
    int64_t interval_ms = engine->policy->usage_windows.interval_ms;
    int64_t end_ms = engine->now_ms - engine->now_ms % interval_ms + interval_ms;
    for (size_t i = 0; i < LEDGER_VALUES && end_ms > spell.from_ms; i++, end_ms -= interval_ms) {
        int64_t inside_ms = MIN(spell.to_ms, end_ms) - MAX(spell.from_ms, end_ms - interval_ms);
        values[i] += spell.slots * (double)MAX(inside_ms, 0) / SECOND_MS;
    }
}

static void enter_spell(struct engine *engine, struct spell spell, struct ledger *ledger)
{
    int64_t age = window_age(engine, ledger->stamp_ms);
    for (int64_t i = LEDGER_VALUES; i-- > 0;)
        ledger->values[i] = i >= age ? ledger->values[i - age] : 0;
    ledger->stamp_ms = engine->now_ms;
    add_spell(engine, spell, ledger->values);
    ledger_note_change(engine, ledger);
}

static void charge_spell(struct engine *engine, const struct party *party, struct spell spell)
{
    enter_spell(engine, spell, engine->order->everyone.ledger);
    EACH (account, party->accounts, CREDENTIAL_KINDS)
        if (*account)
            enter_spell(engine, spell, (*account)->ledger);
}

void accounts_note_stretch(struct engine *engine, const struct run *run)
{
    if (engine->order->everyone.ledger)
        charge_spell(engine, run->job->party, present_spell(engine, run));
}

void accounts_charge_past(struct engine *engine, const struct party *party,
                          const struct past_use *use)
{
    double slots =
        (double)use->slots * (double)use->run_ms / (double)MAX(use->end_ms - use->start_ms, 1);
    charge_spell(engine, party, (struct spell){slots, use->start_ms, use->end_ms});
}

static void count_run(struct engine *engine, const struct run *run)
{
    double values[LEDGER_VALUES] = {0};
    accounts_add_running(engine, run, values);
    double use = weighted_sum(engine, values, 0);
    engine->order->everyone.use += use;
    EACH (account, run->job->party->accounts, CREDENTIAL_KINDS) {
        if (!*account)
            continue;
        (*account)->use += use;
        (*account)->slots += run->slots;
        (*account)->jobs++;
    }
}

void accounts_refresh(struct engine *engine)
{
    struct order *order = engine->order;
    start_from_ledger(engine, &order->everyone);
    INTERN_EACH (account, account, order->accounts)
        start_from_ledger(engine, account);
    VEC_EACH (queue, engine->queues)
        for (const struct run *run = (*queue)->runs; run; run = run->queue_next)
            count_run(engine, run);
    if (order->weighs_limits)
        meters_note_tick(engine);
    INTERN_EACH (share_node, node, order->share_nodes)
        if (node->parent)
            node->priority_at_tick = share_priority(engine, node);
}

void accounts_recall(struct engine *engine)
{
    INTERN_EACH (ledger, ledger, engine->order->ledgers) {
        for (enum credential_kind kind = 0; kind < CREDENTIAL_KINDS; kind++) {
            size_t length = strlen(ledger_kinds[kind]);
            if (text_starts(ledger->name, ledger_kinds[kind]) && ledger->name[length] == '/')
                account_for(engine, kind, ledger->name + length + 1);
        }
    }
}

void account_read_windows(const struct engine *engine, const struct account *account,
                          double *values)
{
    int64_t age = account->ledger ? window_age(engine, account->ledger->stamp_ms) : LEDGER_VALUES;
    for (int64_t i = 0; i < LEDGER_VALUES; i++)
        values[i] = account->ledger && i >= age ? account->ledger->values[i - age] : 0;
}

void accounts_add_running(const struct engine *engine, const struct run *run, double *values)
{
    if (run->state == STATE_RUNNING)
        add_spell(engine, present_spell(engine, run), values);
}

double accounts_weigh_windows(const struct engine *engine, const double *values)
{
    return weighted_sum(engine, values, 0);
}
