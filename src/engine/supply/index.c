/* index.c - bitmaps of the hosts by what they have free, so that a search need not visit them. */
#include "engine/supply/supply.h"

enum {
    EXACT_RUNGS = 16,
    RUNGS_PER_DOUBLING = 8,
    MEMORY_UNIT_SHIFT = 26, /* 64 MB. */
};

int ladder_rung(enum ladder ladder, int64_t amount)
{
    int64_t units = MAX(amount, 0) >> (ladder == LADDER_MEMORY ? MEMORY_UNIT_SHIFT : 0);
    if (units < EXACT_RUNGS)
        return (int)units;
    int shift = 60 - __builtin_clzll((uint64_t)units);
    return MIN(shift * RUNGS_PER_DOUBLING + (int)(units >> shift), RUNGS - 1);
}

static void put_on_rung(struct supply *supply, const struct host *host, bool present)
{
    size_t number = (size_t)host->rungs[LADDER_SLOTS];
    struct rung *rung = &supply->by_slots[number];
    size_t word = host->index / WORD_BITS;
    bits_put(&rung->hosts, host->index, present);
    bits_put(&rung->words, word, bits_word(&rung->hosts, word));
    bits_put(&supply->rungs_in_use, RUNGS - 1 - number,
             present || bits_next(&rung->words, 0) != NO_BIT);
}

static void note_slots(struct supply *supply, struct host *host, int64_t slots)
{
    int rung = ladder_rung(LADDER_SLOTS, slots);
    supply->free_slots += slots - host->indexed_slots;
    host->indexed_slots = slots;
    if (rung == host->rungs[LADDER_SLOTS])
        return;
    put_on_rung(supply, host, false);
    host->rungs[LADDER_SLOTS] = rung;
    put_on_rung(supply, host, true);
}

int index_rung_below(const struct supply *supply, int rung)
{
    size_t from_top = bits_next(&supply->rungs_in_use, (size_t)(RUNGS - rung));
    return from_top == NO_BIT ? -1 : RUNGS - 1 - (int)from_top;
}

static void note_memory(struct supply *supply, struct host *host, int64_t bytes)
{
    int from = host->rungs[LADDER_MEMORY];
    int to = ladder_rung(LADDER_MEMORY, bytes);
    for (int rung = MIN(from, to) + 1; rung <= MAX(from, to); rung++)
        bits_put(&supply->by_memory[rung], host->index, to > from);
    host->rungs[LADDER_MEMORY] = to;
}

/* Looks at each reservation on its own, so it errs towards leaving the host in searches. */
static bool is_spoken_for(const struct pool *slots)
{
    VEC_EACH (booking, slots->bookings) {
        int64_t room = slots->capacity - booking->amount;
        for (size_t i = slots->tenants.count; i-- > 0;) {
            if (slots->tenants.items[i].end_ms <= booking->reservation->start_ms)
                break;
            room -= slots->tenants.items[i].amount;
        }
        if (booking->reservation->job && room <= 0)
            return true;
    }
    return false;
}

void index_add_host(struct supply *supply, const struct host *host)
{
    put_on_rung(supply, host, true);
}

void index_remove_host(struct supply *supply, const struct host *host)
{
    put_on_rung(supply, host, false);
}

void index_note_host(struct engine *engine, struct host *host)
{
    struct supply *supply = engine->supply;
    const struct pool *slots = host->pools[RESOURCE_SLOTS];
    const struct pool *memory = host->pools[RESOURCE_MEMORY];
    bool open = host->connected && !host->closed.set && !host->outside_windows;
    note_slots(supply, host, open ? MAX(pool_free(slots), 0) : 0);
    note_memory(supply, host, memory->shared ? AMOUNT_MAX : pool_free(memory));
    bits_put(&supply->open, host->index, open);
    bits_put(&supply->booked, host->index, host->reserved_slots);
    bits_put(&supply->lending, host->index, slots->suspended);
    bits_put(&supply->spoken_for, host->index, is_spoken_for(slots));
    if (supply->guarantees)
        guarantees_note_host(engine, host);
}

void index_free(struct supply *supply)
{
    for (size_t rung = 0; rung < RUNGS; rung++) {
        bits_free(&supply->by_slots[rung].hosts);
        bits_free(&supply->by_slots[rung].words);
        bits_free(&supply->by_memory[rung]);
    }
    bits_free(&supply->rungs_in_use);
    bits_free(&supply->open);
    bits_free(&supply->booked);
    bits_free(&supply->lending);
    bits_free(&supply->spoken_for);
}
