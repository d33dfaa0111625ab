/* processes.c - plays the hosts: starts, stops and ends attempts, all in no time. */
#include "sim/replay/internal.h"

#include <signal.h>

enum {
    EXIT_KILLED = 128 + SIGKILL,
    MOST_REQUEUES = 1000, /* A job that never gets a long enough turn must not run for ever. */
};

static size_t index_of(const struct replay *replay, const struct process *process)
{
    return (size_t)(process - replay->processes);
}

/* A log gives only the total, so use is taken to be even. Without it, every slot is busy. */
static void report_use(struct replay *replay, const struct process *process)
{
    const struct trace_job *job = &replay->scenario.trace->jobs.items[index_of(replay, process)];
    double rate = job->cpu_ms < 0 ? (double)job->slots : (double)job->cpu_ms / (double)job->run_ms;
    double cpu_ms = rate * (double)(process->done_ms + replay->engine->now_ms - process->since_ms);
    engine_run_used(replay->engine, process->run, (int64_t)MIN(cpu_ms, (double)AMOUNT_MAX));
}

void replay_report_cpu_use(struct replay *replay)
{
    VEC_EACH (node, replay->ends.nodes)
        report_use(replay, CONTAINER_OF(*node, struct process, end));
}

static void proceed(struct replay *replay, struct process *process)
{
    int64_t now_ms = replay->engine->now_ms;
    int64_t left_ms = replay->results.jobs[index_of(replay, process)].run_ms - process->done_ms;
    process->since_ms = now_ms;
    heap_add(&replay->ends, &process->end, now_ms + left_ms);
    engine_run_started(replay->engine, process->run, now_ms);
}

static void halt(struct replay *replay, struct process *process)
{
    if (!process->end.place)
        return;
    int64_t stretch_ms = replay->engine->now_ms - process->since_ms;
    report_use(replay, process);
    heap_remove(&replay->ends, &process->end);
    process->done_ms += stretch_ms;
    struct job_result *result = &replay->results.jobs[index_of(replay, process)];
    result->busy_ms += stretch_ms;
    result->preemptions = process->run->preemptions;
    results_add_spell(&replay->results, (struct period){process->since_ms, replay->engine->now_ms},
                      process->run->slots);
}

static void end(struct replay *replay, struct process *process, enum ending ending)
{
    struct engine *engine = replay->engine;
    halt(replay, process);
    engine_run_ended(engine, process->run,
                     &(struct outcome){ending, ending ? EXIT_KILLED : 0, engine->now_ms});
    process->run = NULL;
    process->done_ms = 0;
    replay->results.last_end_ms = engine->now_ms;
    replay->results.offered_slot_ms = replay->offered_slot_ms;
}

void replay_end_due_processes(struct replay *replay)
{
    int64_t now_ms = replay->engine->now_ms;
    for (struct heap_node *due; (due = heap_first(&replay->ends)) && due->key <= now_ms;) {
        struct process *process = CONTAINER_OF(due, struct process, end);
        size_t index = index_of(replay, process);
        struct job_result *result = &replay->results.jobs[index];
        end(replay, process, process->hits_limit ? ENDING_RUN_LIMIT : ENDING_NATURAL);
        result->finished = true;
        result->wait_ms = now_ms - trace_job_ready_ms(&replay->scenario.trace->jobs.items[index]) -
                          result->run_ms;
        replay->results.incidents[INCIDENT_RUN_LIMIT] += process->hits_limit;
        replay->settled++;
    }
}

/* A job that is requeued begins again from nothing. */
static void evict(struct replay *replay, struct process *process)
{
    struct job *job = process->run->job;
    uint32_t position = process->run->position;
    enum ending ending = process->run->ending;
    end(replay, process, ending);
    if (state_in(job->marks[position].state, STATES_FINISHED)) {
        const char *reason =
            ending == ENDING_WINDOW ? "killed as a run window closed" : "killed by preemption";
        replay_leave_out(replay, index_of(replay, process), (struct failure){LOSS_KILLED, reason});
        return;
    }
    replay->results.incidents[INCIDENT_REQUEUE]++;
    if (++process->requeues == MOST_REQUEUES)
        replay_withdraw_element(replay, job, position,
                                (struct failure){LOSS_KILLED, "requeued 1000 times"});
}

static bool obey(struct replay *replay, struct run *run)
{
    struct process *process = &replay->processes[run->job->id - 1 + run->position];
    enum wish wish = engine_wish(run);
    bool was_running = process->end.place;
    process->run = run;
    if (wish == WISH_END) {
        evict(replay, process);
        return true;
    }
    if (wish == WISH_RUN) {
        if (!was_running)
            proceed(replay, process);
        return false;
    }
    bool was_halted = run->halted;
    halt(replay, process);
    engine_run_halted(run, true);
    replay->results.incidents[INCIDENT_SUSPENSION] += was_running;
    return run->halted && !was_halted;
}

bool replay_obey_changes(struct replay *replay)
{
    const struct changes *changes = &replay->engine->changes;
    bool made_room = false;
    /* By index, since obeying can add to the list. */
    for (size_t i = 0; i < changes->runs.count; i++)
        if (state_in(changes->runs.items[i]->state, STATES_STARTED))
            made_room |= obey(replay, changes->runs.items[i]);
    engine_clear_changes(replay->engine);
    return made_room;
}
