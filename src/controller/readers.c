/* readers.c - the two lanes in which slices wait for a reader.
 *
 * A listing's first slice, which for most is all, never waits behind the later slices of long ones.
 * Within a lane, users take turns.
 * While jobs come, start or end, each lane is held to a share of the processors. That slows the
 * commands that poll too, since each waits for its answer. A low priority for these threads would
 * not do: it would starve every query on a host that jobs keep busy. */
#include "controller/readers.h"

#include "controller/pace.h"
#include "controller/storage/storage.h"
#include "controller/turns.h"

#include <sched.h>
#include <time.h>
#include <unistd.h>

enum {
    COMMAND_US = 1000,        /* What starting a command and relaying its call cost, as a rule. */
    QUIET_US = 500000,        /* So long after the last change to a job, nothing is held back. */
    LONGEST_WAIT_US = 250000, /* For one slice, so that quiet or a shutdown is noticed soon. */
};

struct lane {
    size_t threads;
    size_t out; /* Given to those threads. */
    struct turns waiting;
    struct pace pace;
};

struct slice_errand {
    struct errand errand;
    struct server *server;
    struct call *call;
    struct lane *lane;
    int64_t delay_us;
    int64_t cost_us;
    struct turn turn;
};

/* Only the event loop's thread touches this. The lanes are empty once the readers have stopped. */
static struct {
    struct lane first;
    struct lane later;
    uint64_t changes;
    int64_t busy_until_us;
} traffic = {{READER_THREADS - 1}, {1}};

static int64_t clock_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static int processors(void)
{
    cpu_set_t usable;
    return sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : CPU_SETSIZE;
}

static void follow_jobs(const struct core *core, int64_t now_us)
{
    uint64_t changes = core->counters.last_job + core->counters.last_event;
    if (changes != traffic.changes)
        traffic.busy_until_us = now_us + QUIET_US;
    traffic.changes = changes;
    if (now_us >= traffic.busy_until_us)
        traffic.first.pace = traffic.later.pace = (struct pace){0};
}

static void advance(struct server *server, struct lane *lane)
{
    int64_t now_us = clock_us(CLOCK_MONOTONIC);
    while (lane->waiting.lines && (server->stopping || lane->out < lane->threads)) {
        struct slice_errand *slice =
            CONTAINER_OF(turns_take(&lane->waiting), struct slice_errand, turn);
        if (server->stopping || !slice->call->link) {
            call_take_back(slice->call);
            free(slice);
            continue;
        }
        follow_jobs(server->core, now_us);
        slice->delay_us = MIN(pace_delay_us(&lane->pace, now_us), LONGEST_WAIT_US);
        lane->out++;
        workers_give(server->readers, &slice->errand);
    }
}

static void read_slice(struct errand *errand, size_t thread)
{
    struct slice_errand *slice = CONTAINER_OF(errand, struct slice_errand, errand);
    if (slice->delay_us)
        usleep((useconds_t)slice->delay_us);
    int64_t before_us = clock_us(CLOCK_THREAD_CPUTIME_ID);
    storage_read_slice(slice->server->reader_stores[thread], slice->call);
    slice->cost_us += clock_us(CLOCK_THREAD_CPUTIME_ID) - before_us;
}

static void complete_and_send(struct server *server, struct slice *slice, struct lane *payer)
{
    int64_t before_us = clock_us(CLOCK_THREAD_CPUTIME_ID);
    struct outgoing reply = core_complete_slice(server->core, slice);
    peers_send(server, &reply);
    arena_free(&slice->memory);
    pace_charge(&payer->pace, clock_us(CLOCK_MONOTONIC),
                clock_us(CLOCK_THREAD_CPUTIME_ID) - before_us, processors());
}

static void send_slice(struct errand *errand)
{
    struct slice_errand *slice = CONTAINER_OF(errand, struct slice_errand, errand);
    struct server *server = slice->server;
    struct lane *lane = slice->lane;
    /* The search that begins a long listing is dear, and short ones are not to pay for it. */
    struct lane *payer = slice->call->listing.slice->more ? &traffic.later : lane;
    struct slice read;
    server_tell_time(server);
    pace_charge(&payer->pace, clock_us(CLOCK_MONOTONIC), slice->cost_us, processors());
    bool is_awaited = core_take_slice(server->core, slice->call, &read);
    free(slice);
    lane->out--;
    advance(server, lane);
    server_poke_within(server, UNHURRIED_MS);
    if (is_awaited)
        complete_and_send(server, &read, payer);
}

void readers_take(struct server *server, struct call *call)
{
    struct slice_errand *slice = xcalloc(1, sizeof *slice);
    struct lane *lane = call->listing.begun ? &traffic.later : &traffic.first;
    *slice = (struct slice_errand){{read_slice, send_slice},
                                   server,
                                   call,
                                   lane,
                                   .cost_us = call->listing.begun ? 0 : COMMAND_US};
    turns_join(&lane->waiting, call->caller->uid, &slice->turn);
    advance(server, lane);
}
