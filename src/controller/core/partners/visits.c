/* visits.c - a partner's jobs here: their records, and the partner's wishes for them. */
#include "controller/core/partners/partners.h"

#include <signal.h>

struct job *visit_job(const struct core *core, const struct visit *visit)
{
    struct job *job = visit->result.size ? NULL : engine_find_job(core->engine, visit->job);
    return job && job->party ? job : NULL;
}

static void store(struct core *core, const struct visit *visit, bool lasts)
{
    struct arena arena = {0};
    Pb__Visit record = PB__VISIT__INIT;
    record.cluster = visit->partner->terms->name;
    record.attempt = visit->attempt;
    record.job = visit->job;
    record.stopped = visit->stopped;
    record.result = binary_of(buffer_bytes(&visit->result));
    round_put_entity(core->round, ENTITY_VISIT, arena_printf(&arena, "%lu", visit->job),
                     lasts ? &record.base : NULL);
    arena_free(&arena);
}

static void count(struct core *core, const struct visit *visit, int sign)
{
    struct partner *partner = visit->partner;
    if (!visit->tasks)
        return;
    while (partner->backlog.count <= visit->queue)
        VEC_PUSH(partner->backlog, (struct backlog){0});
    partner->backlog.items[visit->queue].jobs += sign;
    partner->backlog.items[visit->queue].tasks += sign * visit->tasks;
    core->partners.berths_stale |= core->partners.all.count > 1;
}

void visit_recount(struct core *core, struct visit *visit)
{
    const struct job *job = visit_job(core, visit);
    bool waits = job && job->marks->state == STATE_PENDING;
    count(core, visit, -1);
    visit->queue = waits ? job_queue(job)->index : 0;
    visit->tasks = waits ? job->shape->tasks : 0;
    count(core, visit, 1);
}

static struct visit *add(struct core *core, struct partner *partner, uint64_t attempt, job_id job)
{
    struct visit *visit = xcalloc(1, sizeof *visit);
    *visit = (struct visit){partner, attempt, job};
    map_put(&partner->visits, attempt, visit);
    map_put(&core->partners.visits, job, visit);
    return visit;
}

struct visit *visit_begin(struct core *core, struct partner *partner, uint64_t attempt, job_id job)
{
    struct visit *visit = add(core, partner, attempt, job);
    store(core, visit, true);
    visit_recount(core, visit);
    visit_note_news(core, visit);
    return visit;
}

/* Its partner is older, and so has been restored. */
bool visit_restore(struct core *core, const struct entity *entity)
{
    struct arena arena = {0};
    const Pb__Visit *record = MESSAGE_UNPACK(&arena, visit, entity->record);
    struct partner *partner = record ? partner_find(core, record->cluster) : NULL;
    bool sound = partner && !map_get(&partner->visits, record->attempt) &&
                 !map_get(&core->partners.visits, record->job) &&
                 MESSAGE_UNPACK(&arena, report, bytes_of(record->result));
    if (sound) {
        struct visit *visit = add(core, partner, record->attempt, record->job);
        visit->stopped = record->stopped;
        if (record->result.len)
            buffer_append(&visit->result, record->result.data, record->result.len);
    }
    arena_free(&arena);
    return sound;
}

void visit_conclude(struct core *core, struct visit *visit, Pb__Element *element, const char *why)
{
    Pb__Report report = report_of(visit->attempt, visit->job, element, why);
    pb__report__pack(&report, buffer_extend(&visit->result, pb__report__get_packed_size(&report)));
    store(core, visit, true);
    visit_recount(core, visit);
    report_send(core, visit->partner, &report);
}

void visit_free(struct visit *visit)
{
    buffer_free(&visit->result);
    free(visit);
}

void visit_forget(struct core *core, struct visit *visit)
{
    store(core, visit, false);
    count(core, visit, -1);
    map_remove(&visit->partner->visits, visit->attempt);
    map_remove(&core->partners.visits, visit->job);
    visit_free(visit);
}

/* With no more rights than the job's owner has, so what an administrator has stopped stays so. */
static void control(struct core *core, const struct visit *visit, struct job *job,
                    struct command command)
{
    command.role = ROLE_OWNER;
    command.actor = visit->partner->terms->name;
    engine_control(core->engine, job, &(struct indices){0}, &command);
}

void visit_send_home(struct core *core, struct visit *visit, const char *why)
{
    struct arena arena = {0};
    struct job *job = visit_job(core, visit);
    visit_conclude(core, visit, NULL, why);
    control(core, visit, job,
            (struct command){ACTION_KILL, .ending = ENDING_SENT_HOME,
                             .comment = arena_printf(&arena, "sent home: %s", why)});
    arena_free(&arena);
}

bool guest_is_untried(const struct job *job)
{
    const struct setback *setback = job_setback(job, 0);
    return state_in(job->marks->state, STATES_WAITING) && !(setback && setback->tally.has_run);
}

void visit_obey(struct core *core, struct visit *visit, const Pb__Order *order)
{
    struct job *job = visit_job(core, visit);
    bool stops = order->wish == WISH_STOP || order->wish == WISH_WARN_AND_STOP;
    if (!job)
        return;
    if (order->wish == WISH_END) {
        enum ending ending = order->ending < ENDINGS ? order->ending : ENDING_ADMIN;
        control(core, visit, job, (struct command){ACTION_KILL, .ending = ending});
    } else if (order->recalls && guest_is_untried(job)) {
        visit_send_home(core, visit, "it had not started, and was called back");
    } else if (stops != visit->stopped) {
        visit->stopped = stops;
        store(core, visit, true);
        control(core, visit, job, (struct command){stops ? ACTION_STOP : ACTION_RESUME});
    }
}

void visit_signal(struct core *core, const struct visit *visit, int signal)
{
    struct job *job = visit_job(core, visit);
    if (!job || signal <= 0 || signal >= NSIG)
        return;
    if (signal == SIGCONT &&
        (job->marks->state == STATE_HELD || job->marks->state == STATE_STOPPED))
        control(core, visit, job, (struct command){ACTION_RESUME});
    else
        control(core, visit, job, (struct command){ACTION_SIGNAL, .signal = signal});
}

bool guest_is_stopped_from_home(const struct core *core, job_id job)
{
    const struct visit *visit = map_get(&core->partners.visits, job);
    return visit && visit->stopped && !visit->result.size;
}
