#include "lsf/accounting/codes.h"

static const int64_t reasons[ENDINGS] = {
    [ENDING_PREEMPTED] = 1,       [ENDING_WINDOW] = 2,       [ENDING_LOAD] = 3,
    [ENDING_RUN_LIMIT] = 5,       [ENDING_DEADLINE] = 6,     [ENDING_PROCESS_LIMIT] = 7,
    [ENDING_OWNER_FORCED] = 8,    [ENDING_ADMIN_FORCED] = 9, [ENDING_OWNER_REQUEUED] = 10,
    [ENDING_ADMIN_REQUEUED] = 11, [ENDING_CPU_LIMIT] = 12,   [ENDING_CHECKPOINT] = 13,
    [ENDING_OWNER] = 14,          [ENDING_ADMIN] = 15,       [ENDING_MEMORY_LIMIT] = 16,
    [ENDING_OUTSIDE_SIGNAL] = 17, [ENDING_SWAP_LIMIT] = 20,  [ENDING_THREAD_LIMIT] = 21,
    [ENDING_NO_DIRECTORY] = 25,   [ENDING_ORPHANED] = 27,    [ENDING_PREPARATION] = 28,
    [ENDING_REBALANCED] = 3,      [ENDING_SENT_HOME] = 30,
};

int64_t acct_reason_of(enum ending ending)
{
    return ending < ENDINGS ? reasons[ending] : 0;
}

enum ending acct_ending_of(int64_t reason)
{
    for (enum ending ending = 0; ending < ENDINGS; ending++)
        if (reasons[ending] == reason)
            return ending;
    return ENDING_NATURAL;
}

static const struct {
    const char *name;
    int64_t bit;
} exception_bits[] = {{"idle", 0x80}, {"overrun", 0x2}, {"underrun", 0x4}};

int64_t acct_mask_of(struct strings exceptions)
{
    int64_t mask = 0;
    EACH (each, exception_bits, ARRAY_LEN(exception_bits))
        mask |= strings_contain(exceptions, each->name) ? each->bit : 0;
    return mask;
}

struct strings acct_exceptions_of(struct arena *arena, int64_t mask)
{
    struct strings exceptions = {0};
    EACH (each, exception_bits, ARRAY_LEN(exception_bits))
        if (mask & each->bit)
            strings_add(arena, &exceptions, each->name);
    return exceptions;
}
