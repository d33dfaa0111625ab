/* A log in any format: lsb.acct, Torque's or SWF. */
#include "controller/backup/logs.h"
#include "fuzz.h"
#include "sim/traces/trace.h"

static void read_as_trace(struct arena *arena, const uint8_t *data, size_t size)
{
    char *path = fence_write(arena, "log", data, size);
    struct trace trace = {0};
    trace_read(&trace, (struct strings){&path, 1}, NULL, &(struct error){""});
    VEC_EACH (job, trace.jobs)
        INVARIANT(job->run_ms > 0 && job->slots > 0);
    trace_free(&trace);
}

/* As `sluice import` and `bacct -f` do. */
static void read_as_history(struct arena *arena, char *line)
{
    struct log_entry entry;
    struct buffer again = {0};
    if (!log_entry_read(arena, line, &entry, &(struct error){""}) || !entry.is_end)
        return;
    struct finish finish = entry.finish;
    message_pack(arena, &finish_view(arena, &finish)->base);
    finish_write(&again, finish.job, finish.element, finish.index, "1");
    buffer_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    read_as_trace(&arena, data, size);
    struct strings lines = text_split(&arena, arena_copy(&arena, data, size), "\n");
    EACH (line, lines.items, lines.count)
        read_as_history(&arena, *line);
    arena_free(&arena);
    return 0;
}
