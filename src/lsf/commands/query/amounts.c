/* amounts.c - sizes, durations and the limits on a job's use, as LSF writes them. */
#include "base/units.h"
#include "lsf/commands/query/fields.h"

static double in_unit(int64_t bytes, char unit)
{
    const char *suffix = (const char[]){unit, '\0'};
    return (double)bytes / units_scan_suffix(&suffix);
}

/* Rounded up, so that a little never reads as nothing. */
static const char *text_in_unit(struct arena *arena, int64_t bytes, char unit)
{
    struct scaled_size size = units_scale(bytes, bytes);
    if (unit == UNIT_SUITED)
        return arena_printf(arena, "%s%c", size.number, size.prefix);
    double exact = 100 * in_unit(bytes, unit);
    int64_t hundredths = (int64_t)exact + ((double)(int64_t)exact < exact);
    return arena_printf(arena, "%ld.%02ld%c", hundredths / 100, hundredths % 100, unit);
}

const char *lsf_bytes_text(struct arena *arena, int64_t bytes, char unit)
{
    if (unit)
        return text_in_unit(arena, bytes, unit);
    return bytes >= GIB ? arena_printf(arena, "%.1f Gbytes", in_unit(bytes, 'G'))
                        : arena_printf(arena, "%.0f Mbytes", in_unit(bytes, 'M'));
}

/* "23 G". */
static const char *size_limit_text(struct arena *arena, int64_t bytes, char unit)
{
    if (unit)
        return text_in_unit(arena, bytes, unit);
    if (bytes < MIB)
        return arena_printf(arena, "%.0f K", in_unit(bytes, 'K'));
    struct scaled_size size = units_scale(bytes, bytes);
    return arena_printf(arena, "%s %c", size.number, size.prefix);
}

const char *lsf_hms_text(struct arena *arena, int64_t duration_ms)
{
    int64_t seconds = llabs(duration_ms) / SECOND_MS;
    return arena_printf(arena, "%s%02ld:%02ld:%02ld", duration_ms <= -SECOND_MS ? "-" : "",
                        seconds / 3600, seconds / 60 % 60, seconds % 60);
}

const struct limit_kind limit_kinds[USAGE_LIMITS] = {
    [LIMIT_CPU] = {"CPULIMIT", COUNTS_TIME},
    [LIMIT_RUN] = {"RUNLIMIT", COUNTS_TIME},
    [LIMIT_FILE] = {"FILELIMIT", COUNTS_KILOBYTES},
    [LIMIT_DATA] = {"DATALIMIT", COUNTS_KILOBYTES},
    [LIMIT_STACK] = {"STACKLIMIT", COUNTS_SIZE},
    [LIMIT_CORE] = {"CORELIMIT", COUNTS_SIZE},
    [LIMIT_MEMORY] = {"MEMLIMIT", COUNTS_SIZE},
    [LIMIT_SWAP] = {"SWAPLIMIT", COUNTS_SIZE},
    [LIMIT_PROCESSES] = {"PROCESSLIMIT", COUNTS_THINGS},
    [LIMIT_THREADS] = {"THREADLIMIT", COUNTS_THINGS},
};

const char *usage_limit_text(struct arena *arena, enum usage_limit which, int64_t amount, char unit)
{
    if (amount == NO_LIMIT)
        return NULL;
    if (limit_kinds[which].counts == COUNTS_TIME)
        return arena_printf(arena, "%.1f", (double)amount / MINUTE_MS);
    if (limit_kinds[which].counts == COUNTS_THINGS)
        return arena_printf(arena, "%ld", amount);
    return size_limit_text(arena, amount, unit);
}

const char *usage_limit_block(struct arena *arena, enum usage_limit which, int64_t amount,
                              const char *host)
{
    bool timed = limit_kinds[which].counts == COUNTS_TIME;
    if (amount == NO_LIMIT)
        return "";
    return arena_printf(arena, "\n %s\n %s%s%s\n", limit_kinds[which].key,
                        usage_limit_text(arena, which, amount, 0), timed ? " min of " : "",
                        timed ? host : "");
}

int64_t row_limit(const struct row *row, enum usage_limit which)
{
    const Pb__Conduct *terms = row_terms(row);
    const int64_t stored[USAGE_LIMITS] = {
        [LIMIT_CPU] = terms->cpu_limit_ms,
        [LIMIT_RUN] = row->job->run_limit_ms,
        [LIMIT_FILE] = terms->file_limit_bytes,
        [LIMIT_DATA] = terms->data_limit_bytes,
        [LIMIT_STACK] = terms->stack_limit_bytes,
        [LIMIT_CORE] = terms->core_limit_bytes,
        [LIMIT_MEMORY] = row->job->memory_limit_bytes,
        [LIMIT_SWAP] = terms->swap_limit_bytes,
        [LIMIT_PROCESSES] = terms->process_limit,
        [LIMIT_THREADS] = terms->thread_limit,
    };
    return stored[which] > 0 ? stored[which] - (which == LIMIT_CORE) : NO_LIMIT;
}
