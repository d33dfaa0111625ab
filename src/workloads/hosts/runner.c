/* runner.c - inside the job: starts and restarts the replicas by the rules that hold on Kubernetes,
 * and ends with the job's result. A replica's pod is the blaunch that attends it. */
#include "base/os/clock.h"
#include "workloads/hosts/hosts.h"
#include "workloads/life/life.h"
#include "workloads/syntax/times.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    USUAL_GRACE_S = 30,
    ORDERS_MAX_BYTES = 128000, /* Linux takes no longer variable. */
};

struct process {
    pid_t id; /* 0 when none runs. */
    struct sighting sighting;
};

struct runner {
    struct workload workload;
    struct seating seating;
    struct logbook book;
    struct scene scene;
    struct process *processes; /* By ordinal, as are the needs. */
    enum need *needs;
    size_t told;      /* So many of the logbook's notices. */
    int64_t epoch_ms; /* Added to the steady clock, it gives a time of day that never steps. */
};

static int64_t now_ms(const struct runner *runner)
{
    return runner->epoch_ms + clock_steady_ms();
}

static const char *address_of(void *context, struct replica replica)
{
    const struct seating *seating = context;
    return seating->seats[replica_ordinal(replica)].berth->address;
}

static void note_end(struct process *process, int code)
{
    process->id = 0;
    process->sighting.phase = code ? PHASE_FAILED : PHASE_SUCCEEDED;
    process->sighting.ready = false;
    process->sighting.exit_code = code;
}

static pid_t launch(const struct runner *runner, size_t ordinal)
{
    struct arena passing = {0};
    json_t *orders = orders_for(&runner->workload, &runner->seating, ordinal);
    char *text = json_dumps(orders, JSON_COMPACT);
    bool fits = text && strlen(text) <= ORDERS_MAX_BYTES;
    pid_t child =
        fits ? cluster_launch(runner->seating.seats[ordinal].berth->host, OWN_PROGRAM PART_REPLICA,
                              arena_printf(&passing, ORDERS_VARIABLE "=%s", text), STDOUT_FILENO)
             : -1;
    if (!fits)
        complain("sluice: %s: its words and variables are more than %d bytes",
                 field_string(orders, "name"), ORDERS_MAX_BYTES);
    else if (child < 0)
        complain("sluice: %s: cannot start a process: %m", field_string(orders, "name"));
    free(text);
    json_decref(orders);
    arena_free(&passing);
    return child;
}

/* An MPIJob's workers are only room, which mpirun fills. */
static void start(struct runner *runner, size_t ordinal)
{
    struct process *process = &runner->processes[ordinal];
    bool is_room = workload_is_mpi(&runner->workload) &&
                   !workload_replica(&runner->workload, ordinal).crew->awaits;
    *process = (struct process){
        is_room ? 0 : launch(runner, ordinal),
        {"", life_pod_terms(&runner->book, ordinal).attempt, PHASE_RUNNING, .ready = true}};
    runner->scene.pods[ordinal] = &process->sighting;
    if (process->id < 0)
        note_end(process, EXIT_CANNOT_START);
}

static sigset_t child_signal(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    return signals;
}

/* Until a process ends, or at most until then. */
static void await_ends(struct runner *runner, int64_t until_ms)
{
    sigset_t signals = child_signal();
    int64_t wait_ms = MIN(MAX(until_ms - now_ms(runner), 0), HOUR_MS);
    sigtimedwait(&signals, NULL,
                 &(struct timespec){wait_ms / SECOND_MS, wait_ms % SECOND_MS * 1000000});
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;)
        EACH (process, runner->processes, runner->workload.size)
            if (process->id == child)
                note_end(process, WIFEXITED(status) ? WEXITSTATUS(status)
                                                    : EXIT_BY_SIGNAL + WTERMSIG(status));
}

/* While the job goes on, only replicas that have ended are removed. */
static bool meet_needs(struct runner *runner)
{
    bool changed = false;
    life_needs(&runner->workload, &runner->scene, &runner->book, runner->needs);
    for (size_t ordinal = 0; ordinal < runner->workload.size; ordinal++) {
        if (runner->needs[ordinal] == NEED_START)
            start(runner, ordinal);
        else if (runner->needs[ordinal] == NEED_REMOVAL)
            runner->scene.pods[ordinal] = NULL;
        changed |= runner->needs[ordinal] != NEED_NOTHING;
    }
    return changed;
}

/* The notice of the job's end is kept for the last line. */
static void tell(struct runner *runner)
{
    for (; runner->told < runner->book.notice_count; runner->told++)
        if (runner->book.notices[runner->told].text != runner->book.message)
            complain("sluice: %s", runner->book.notices[runner->told].text);
}

static void follow(struct runner *runner)
{
    for (;;) {
        runner->scene.now_ms = now_ms(runner);
        int64_t wake_ms = life_advance(&runner->workload, &runner->scene, &runner->book);
        tell(runner);
        if (runner->book.fate)
            return;
        if (!meet_needs(runner))
            await_ends(runner, wake_ms);
    }
}

/* The longest grace among the replicas that still run. */
static int64_t grace_ms(const struct runner *runner)
{
    int64_t longest_s = 0;
    EACH (crew, runner->workload.crews, runner->workload.crew_count) {
        int64_t own_s =
            field_integer(crew->template, "spec.terminationGracePeriodSeconds", USUAL_GRACE_S);
        EACH (process, runner->processes + crew->first, (size_t)crew->size)
            longest_s = MAX(longest_s, process->id ? MIN(own_s, INT32_MAX) : 0);
    }
    return longest_s * SECOND_MS;
}

/* Any that outlast their grace are killed with the job, once this process has ended. */
static void stop_the_rest(struct runner *runner)
{
    int64_t start_ms = now_ms(runner);
    EACH (process, runner->processes, runner->workload.size)
        if (process->id)
            kill(process->id, SIGTERM);
    while (now_ms(runner) < start_ms + grace_ms(runner))
        await_ends(runner, start_ms + grace_ms(runner));
}

static int run(struct arena *arena, struct runner *runner)
{
    struct workload *workload = &runner->workload;
    const struct finish_rule *lead = workload->successes.items;
    sigset_t signals = child_signal();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    workload->host_of = address_of;
    workload->context = &runner->seating;
    workload->port = runner->seating.seats[lead ? *lead->ordinals : 0].berth->port;
    runner->processes = arena_alloc(arena, workload->size, sizeof *runner->processes);
    runner->needs = arena_alloc(arena, workload->size, sizeof *runner->needs);
    runner->scene.pods = arena_alloc(arena, workload->size, sizeof(struct sighting *));
    logbook_read(workload, "", &runner->book);
    follow(runner);
    stop_the_rest(runner);
    bool succeeded = runner->book.fate == FATE_SUCCEEDED;
    complain("sluice: %s has %s: %s", workload->name, succeeded ? "succeeded" : "failed",
             runner->book.message);
    logbook_free(&runner->book);
    return !succeeded;
}

/* The deadline counts from here, and a status that was saved with the manifest is another run's. */
int runner_main(struct arena *arena)
{
    struct runner runner = {.epoch_ms = clock_wall_ms() - clock_steady_ms()};
    struct error err;
    json_t *job = json_loadf(stdin, 0, NULL);
    json_object_del(job, "status");
    map_print(field(job, "metadata"), "creationTimestamp", "%s",
              timestamp_in_microseconds(now_ms(&runner)).text);
    signal(SIGCHLD, SIG_DFL);
    bool ready = manifest_read(job, &runner.workload, &err) &&
                 seats_assign(arena, &runner.workload, &runner.seating, &err) &&
                 probe_berths(arena, &runner.seating, &err);
    int code = ready ? run(arena, &runner) : EXIT_CANNOT_START;
    if (!ready)
        complain("sluice: the job cannot start: %s", err.text);
    workload_free(&runner.workload);
    json_decref(job);
    return code;
}
