/* arrivals.c - submits the trace's jobs, and takes back those that cannot run. */
#include "lsf/commands/session.h"
#include "sim/replay/internal.h"
#include "wire/convert.h"
#include "wire/explain.h"

static void kill_elements(struct replay *replay, struct job *job, struct indices selection)
{
    engine_control(replay->engine, job, &selection,
                   &(struct command){ACTION_KILL, ROLE_ADMIN, true, "simulator", .force = true});
}

void replay_withdraw_element(struct replay *replay, struct job *job, uint32_t position,
                             struct failure failure)
{
    struct index_range own = {position + 1, position + 1, 1};
    replay_leave_out(replay, job->id - 1 + position, failure);
    kill_elements(replay, job, (struct indices){&own, job->indices.range_count});
}

static void withdraw(struct replay *replay, struct job *job, const char *reason, const char *detail)
{
    for (uint32_t position = 0; position < indices_count(&job->indices); position++)
        if (!state_in(job->marks[position].state, STATES_FINISHED))
            replay_leave_out(replay, job->id - 1 + position,
                             (struct failure){LOSS_NEVER_RUNS, reason, detail});
    kill_elements(replay, job, (struct indices){0});
}

static const char *first_sentence(struct arena *arena, struct reasons reasons)
{
    size_t count;
    Pb__Reason **wire = reasons_to_wire(arena, reasons, &count);
    return count ? explain_reason_in_full(arena, wire[0]) : NULL;
}

static uint32_t first_unfinished(const struct job *job)
{
    uint32_t position = 0;
    while (position + 1 < indices_count(&job->indices) &&
           state_in(job->marks[position].state, STATES_FINISHED))
        position++;
    return position;
}

void replay_withdraw_as_stuck(struct replay *replay, struct job *job)
{
    struct arena arena = {0};
    struct reasons reasons =
        job->runs ? engine_why_paused(replay->engine, job->runs, &arena)
                  : engine_why_waiting(replay->engine, job, first_unfinished(job), &arena);
    withdraw(replay, job, "still waiting when nothing else was left",
             first_sentence(&arena, reasons));
    arena_free(&arena);
}

/* In strict order such a job would hold up all later ones. Where the policy changes with the time
 * of day, what is impossible now may not stay so. */
static void withdraw_if_impossible(struct replay *replay, struct job *job, struct arena *arena)
{
    if (replay->scenario.timetable->versions.count > 1)
        return;
    struct reasons reasons = engine_why_impossible(replay->engine, job, arena);
    if (reasons.count)
        withdraw(replay, job, "could not start even on idle hosts", first_sentence(arena, reasons));
}

struct request replay_plain_request(struct arena *arena, const struct trace_job *job)
{
    struct request request = request_plain(arena);
    struct task_group *group = request.groups;
    *group = (struct task_group){job->slots, job->slots, job->spread, job->tile};
    if (job->memory_bytes)
        ARENA_PUSH(
            arena, group->amounts, group->amount_count,
            (struct amount){RESOURCE_NAME(RESOURCE_MEMORY), job->memory_bytes, job->memory_scope});
    return request;
}

static struct application application_of(struct replay *replay, const struct trace_job *job,
                                         const struct request *request, struct arena *arena)
{
    struct application application = {
        .charge = {.user = job->user->text, .project = job->project},
        .request = request,
        .elements = 1,
        .run_limit_ms = job->limit_ms,
    };
    if (job->group)
        strings_add(arena, &application.charge.system_groups, job->group);
    if (!replay->scenario.keeps_queues)
        return application;
    if (policy_queue(replay->engine->policy, job->queue->text))
        strings_add(arena, &application.queues, job->queue->text);
    else
        replay->results.incidents[INCIDENT_OTHER_QUEUE]++;
    return application;
}

static struct admission admit_as_logged(struct replay *replay, const struct trace_job *job,
                                        struct job_terms *terms, struct arena *arena)
{
    struct request *request = ARENA_NEW(arena, struct request);
    *request = replay_plain_request(arena, job);
    terms->request = request;
    struct application application = application_of(replay, job, request, arena);
    return engine_admit(replay->engine, &application, arena);
}

static void refuse(struct replay *replay, size_t first, uint32_t elements, struct refusal refusal,
                   struct arena *arena)
{
    const char *why = refusal_text(arena, refusal_to_wire(arena, refusal));
    struct failure failure = {LOSS_REFUSED, arena_printf(arena, REFUSAL_PREFIX "%s", why),
                              refusal.detail};
    for (size_t index = first; index < first + elements; index++)
        replay_leave_out(replay, index, failure);
}

static void prepare(struct replay *replay, size_t index, int64_t run_limit_ms)
{
    const struct trace_job *logged = &replay->scenario.trace->jobs.items[index];
    replay->results.jobs[index].run_ms = MIN(logged->run_ms, run_limit_ms);
    replay->processes[index].hits_limit = logged->run_ms > run_limit_ms;
    replay->results.incidents[INCIDENT_PLAINER_REQUEST] += logged->is_plainer;
    replay->last_ready_ms = MAX(replay->last_ready_ms, trace_job_ready_ms(logged));
}

/* A job that was held back gets a begin time, and so keeps the place that it had in line. */
static void submit(struct replay *replay, size_t first, uint32_t elements, struct arena *arena)
{
    const struct trace_job *logged = &replay->scenario.trace->jobs.items[first];
    struct job_terms terms = {
        .id = first + 1,
        .owner = (uint32_t)logged->user->index,
        .submit_ms = logged->submit_ms,
        .timing.begin_ms = logged->held_ms ? trace_job_ready_ms(logged) : 0,
    };
    if (elements > 1)
        indices_add(arena, &terms.indices, (struct index_range){1, elements, 1});
    struct admission admission = (replay->scenario.reception ? replay_receive : admit_as_logged)(
        replay, logged, &terms, arena);
    if (admission.refusal.code) {
        refuse(replay, first, elements, admission.refusal, arena);
        return;
    }
    for (size_t index = first; index < first + elements; index++)
        prepare(replay, index, admission.run_limit_ms);
    terms.charge = admission.charge;
    terms.queue = admission.queue;
    terms.run_limit_ms = admission.run_limit_ms;
    withdraw_if_impossible(replay, engine_add_job(replay->engine, &terms), arena);
}

/* Of one array, from that one on, as long as they have the same terms. */
static uint32_t count_like_elements(const struct trace *trace, size_t first)
{
    const struct trace_job *job = &trace->jobs.items[first];
    uint32_t count = 1;
    while (job->array && first + count < trace->jobs.count && job[count].array == job->array &&
           job[count].record == job->record && job[count].queue == job->queue &&
           job[count].held_ms == job->held_ms)
        count++;
    return count;
}

void replay_submit_due_jobs(struct replay *replay)
{
    const struct trace *trace = replay->scenario.trace;
    while (replay->arrived < trace->jobs.count) {
        const struct trace_job *job = &trace->jobs.items[replay->arrived];
        struct arena arena = {0};
        if (job->submit_ms > replay->engine->now_ms)
            break;
        uint32_t elements = count_like_elements(trace, replay->arrived);
        if (!job->record && MAX(job->slots, job->given_slots) > replay->scenario.machine->slots)
            replay_leave_out(replay, replay->arrived,
                             (struct failure){LOSS_NEVER_RUNS, "larger than the machine"});
        else
            submit(replay, replay->arrived, elements, &arena);
        replay->arrived += elements;
        arena_free(&arena);
    }
}
