/* end_jobs.c - ending every job in a spool, for `sluice down --kill`. No daemon need be running. */
#include "base/os/clock.h"
#include "node/daemon/daemon.h"
#include "node/spool.h"

#include <signal.h>

enum {
    POLL_MS = 20,
    PATIENCE_MS = 60000,
};

/* While a record is locked its supervisor lives, so the process id in it is no stranger's. */
static size_t signal_supervisors(const char *spool)
{
    struct arena arena = {0};
    struct attempt_ids ids = spool_list(&arena, spool);
    size_t running = 0;
    EACH (id, ids.items, ids.count) {
        struct arena passing = {0};
        struct record_state record = spool_inspect(spool, *id, &passing);
        if (record.locked && record.latest && record.latest->supervisor_pid > 1)
            kill(record.latest->supervisor_pid, SIGTERM);
        running += record.locked;
        arena_free(&passing);
    }
    arena_free(&arena);
    return running;
}

bool supervisors_end_all(const char *spool, struct error *err)
{
    int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS;
    for (size_t running; (running = signal_supervisors(spool)); clock_sleep_ms(POLL_MS))
        if (clock_steady_ms() > deadline_ms)
            return FAIL(err, "%zu jobs in %s have not ended after a minute", running, spool);
    return true;
}
