#include "sim/progress.h"

#include "base/os/clock.h"

#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum {
    REDRAW_MS = 100,
    FEWEST_JOBS_FOR_LINES = 1000, /* A smaller replay is over before anyone reads them. */
    JOBS_READ_FOR_A_LINE = 250000,
};

struct progress progress_create(void)
{
    return (struct progress){.on_terminal = isatty(STDERR_FILENO)};
}

static bool begin_redraw(struct progress *progress)
{
    if (!progress || !progress->on_terminal || clock_steady_ms() < progress->next_draw_ms)
        return false;
    progress->next_draw_ms = clock_steady_ms() + REDRAW_MS;
    progress->drawn = true;
    fputs(ERASE_LINE, stderr);
    return true;
}

static bool reaches_quarter(struct progress *progress, size_t jobs_done, size_t jobs)
{
    if (!progress || progress->on_terminal || jobs < FEWEST_JOBS_FOR_LINES)
        return false;
    size_t before = progress->quarters;
    progress->quarters = 4 * jobs_done / jobs;
    return progress->quarters > before;
}

void progress_reading(struct progress *progress, size_t jobs)
{
    if (begin_redraw(progress))
        fprintf(stderr, "Read %zu jobs", jobs);
    if (progress && progress->tells_of_reading && !progress->on_terminal &&
        jobs >= progress->told_jobs + JOBS_READ_FOR_A_LINE) {
        progress->told_jobs = jobs;
        fprintf(stderr, "Read %zu jobs\n", jobs);
    }
}

void progress_replaying(struct progress *progress, size_t jobs_done, size_t jobs)
{
    if (progress && progress->relay)
        atomic_store_explicit(progress->relay, jobs_done, memory_order_relaxed);
    else if (jobs && (begin_redraw(progress) || reaches_quarter(progress, jobs_done, jobs)))
        fprintf(stderr, "Replayed %zu of %zu jobs (%zu%%)%s", jobs_done, jobs,
                100 * jobs_done / jobs, progress->on_terminal ? "" : "\n");
}

void progress_clear(struct progress *progress)
{
    if (!progress)
        return;
    if (progress->drawn)
        fputs(ERASE_LINE, stderr);
    *progress = (struct progress){.on_terminal = progress->on_terminal};
}
