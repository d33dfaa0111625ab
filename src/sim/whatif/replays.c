/* replays.c - runs the two replays side by side. Engines share nothing, and the trace and the
 * policies are only read. */
#include "sim/whatif/study.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

enum {
    LOOK_INTERVAL_NS = 50000000,
    SECOND_NS = 1000000000,
};

struct runner {
    struct scenario scenario;
    struct results *results;
    pthread_t thread;
    atomic_size_t jobs_done;
};

static void *run(void *context)
{
    struct runner *runner = context;
    *runner->results =
        replay_run(runner->scenario, &(struct progress){.relay = &runner->jobs_done});
    runner->jobs_done = runner->scenario.trace->jobs.count;
    return NULL;
}

static bool ends_soon(const struct runner *runner)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += LOOK_INTERVAL_NS;
    until.tv_sec += until.tv_nsec / SECOND_NS;
    until.tv_nsec %= SECOND_NS;
    return pthread_timedjoin_np(runner->thread, NULL, &until) != ETIMEDOUT;
}

/* The answer is as far along as the slower replay. */
static void show_progress(struct study *study, const struct runner *runners)
{
    size_t current = runners[SIDE_CURRENT].jobs_done;
    size_t proposed = runners[SIDE_PROPOSED].jobs_done;
    progress_replaying(&study->progress, MIN(current, proposed), study->trace.jobs.count);
}

bool study_replay(struct study *study, struct error *err)
{
    struct runner runners[SIDES] = {0};
    size_t started = 0;
    int code = 0;
    while (started < SIDES && !code) {
        struct variant *variant = &study->variants[started];
        struct runner *runner = &runners[started];
        runner->scenario = (struct scenario){&study->trace, &variant->machine, &variant->timetable,
                                             variant->config, &variant->reception};
        runner->results = &variant->results;
        code = pthread_create(&runner->thread, NULL, run, runner);
        started += !code;
    }
    EACH (runner, runners, started)
        while (!ends_soon(runner))
            show_progress(study, runners);
    show_progress(study, runners);
    progress_clear(&study->progress);
    study->real = results_as_logged(&study->trace, study->variants[SIDE_CURRENT].results.slots);
    return !code || FAIL(err, "cannot start a thread: %s", strerror(code));
}
