/* reception.c - receives a job as a controller would, under a policy that it never met. */
#include "lsf/runtime/ceilings.h"
#include "sim/replay/internal.h"
#include "wire/convert.h"

struct hearing {
    struct pbs_intake intake;
    struct engine *engine;
    struct application application; /* What no queue on the way changes. */
    struct admission admission;
};

/* A record that names its queue does not know which ones were asked for. */
static Pb__JobRecord *record_from_log(const struct reception *reception,
                                      const struct trace_job *job, struct arena *arena)
{
    const struct queue_policy *queue = policy_queue(reception->former, job->queue->text);
    bool has_default = job->has_defaults && queue && job->limit_ms == queue->run_limit_ms.usual;
    struct request request = replay_plain_request(arena, job);
    Pb__JobRecord *record = MESSAGE_NEW(arena, job_record);
    record->queue = field_text(job->queue->text);
    record->owner = MESSAGE_NEW(arena, identity);
    record->owner->user = field_text(job->user->text);
    record->owner->uid = text_equal(job->user->text, "root") ? 0 : UINT32_MAX;
    if (job->group)
        MESSAGE_PUSH(arena, record->owner, groups, field_text(job->group));
    record->spec = MESSAGE_NEW(arena, job_spec);
    record->spec->request = request_to_wire(arena, &request);
    record->spec->project = field_text(job->project);
    record->spec->run_limit_ms = has_default ? 0 : job->limit_ms;
    record->spec->sized = true;
    return record;
}

/* A record has the defaults of its day filled in, and the policy may have others. */
static void forget_defaults(const struct policy *former, Pb__JobSpec *spec)
{
    const struct {
        char **field;
        const char *usual;
    } defaults[] = {
        {&spec->project, former->default_project},
        {&spec->application, former->default_application},
        {&spec->user_group, former->default_user_group},
    };
    EACH (row, defaults, ARRAY_LEN(defaults))
        if (text_equal(*row->field, text_or(row->usual, "")))
            *row->field = field_text(NULL);
}

/* A queue that has gone refuses the jobs that name it. But one that neither policy has is from some
 * other time or place, and a job that is only known to have run in a default queue may have named
 * none. */
static bool insists_on(const struct replay *replay, const Pb__JobRecord *record, const char *queue)
{
    const struct policy *former = replay->scenario.reception->former;
    return policy_queue(replay->engine->policy, queue) ||
           (policy_queue(former, queue) &&
            !(*record->queue && strings_contain(former->default_queues, queue)));
}

static struct strings queues_asked(struct replay *replay, const struct trace_job *job,
                                   Pb__JobRecord *record, size_t elements, struct arena *arena)
{
    const struct reception *reception = replay->scenario.reception;
    struct strings named = *record->queue
                               ? (struct strings){&record->queue, 1}
                               : (struct strings){record->spec->queues, record->spec->n_queues};
    struct strings asked = {0};
    EACH (move, reception->moves, reception->move_count)
        if (text_equal(move->from, job->queue->text))
            strings_add(arena, &asked, move->to);
    if (asked.count || !replay->scenario.keeps_queues)
        return asked;
    EACH (queue, named.items, named.count)
        if (insists_on(replay, record, *queue))
            strings_add(arena, &asked, *queue);
    if (named.count && !asked.count)
        replay->results.incidents[INCIDENT_OTHER_QUEUE] += elements;
    return asked;
}

static bool administers(const struct replay *replay, const Pb__Identity *owner, struct arena *arena)
{
    return !owner->uid || owner->uid == replay->scenario.reception->owner ||
           policy_names_administrator(replay->engine->policy, owner->user,
                                      (struct strings){owner->groups, owner->n_groups}, arena);
}

/* Every queue is taken to be open. */
static struct refusal passes(struct pbs_intake *intake, const char *queue)
{
    return (struct refusal){REFUSED_NOTHING};
}

static struct refusal admits(struct pbs_intake *intake, const Pb__JobSpec *spec)
{
    struct hearing *hearing = CONTAINER_OF(intake, struct hearing, intake);
    struct application application = hearing->application;
    struct request request;
    if (!request_from_wire(intake->arena, spec->request, &request))
        return (struct refusal){REFUSED_MALFORMED};
    application.request = &request;
    application.queues = (struct strings){spec->queues, spec->n_queues};
    application.charge.project = spec->project;
    application.charge.service_class = spec->service_class;
    application.run_limit_ms = spec->run_limit_ms;
    application.memory_limit_bytes = spec->memory_limit_bytes;
    application.subject = spec->conduct;
    hearing->admission = engine_admit(hearing->engine, &application, intake->arena);
    return hearing->admission.refusal;
}

static struct application application_of(struct replay *replay, const Pb__JobRecord *record,
                                         uint32_t elements, struct arena *arena)
{
    const Pb__JobSpec *spec = record->spec;
    const Pb__Identity *owner = record->owner;
    /* Reservations that commands made are not replayed, and their jobs go without. */
    bool lacks_reservation =
        *spec->reservation &&
        !policy_reservation(replay->scenario.reception->former, spec->reservation);
    return (struct application){
        .charge = {owner->user,
                   {owner->groups, owner->n_groups},
                   spec->user_group,
                   .application = spec->application,
                   .job_group = spec->job_group,
                   .reservation = lacks_reservation ? NULL : spec->reservation},
        .administrator = administers(replay, owner, arena),
        .elements = elements,
        .priority = spec->priority,
        .rerun = spec->rerun,
        .interactive = spec->console != PB__JOB_SPEC__CONSOLE__BATCH,
        .may_be_exclusive = spec->pbs,
        .sized = spec->sized,
        .vet = lsf_vet_conduct,
    };
}

/* A job whose way is not known is taken to be in its queue already, past the lists of access. */
static struct applicant applicant_of(const struct reception *reception, const Pb__JobRecord *record)
{
    const char *queue = record->spec->n_queues ? record->spec->queues[0] : "";
    return (struct applicant){record->owner, record->submit_host,
                              text_equal(record->submit_host, reception->controller_host),
                              *record->queue ? queue : NULL};
}

struct admission replay_receive(struct replay *replay, const struct trace_job *job,
                                struct job_terms *terms, struct arena *arena)
{
    const struct reception *reception = replay->scenario.reception;
    uint32_t elements = indices_count(&terms->indices);
    Pb__JobRecord *record = job->record ? MESSAGE_UNPACK(arena, job_record, job->record->key)
                                        : record_from_log(reception, job, arena);
    if (!record)
        return (struct admission){{REFUSED_MALFORMED}};
    Pb__JobSpec *spec = record->spec;
    struct strings queues = queues_asked(replay, job, record, elements, arena);
    spec->queues = queues.items;
    spec->n_queues = queues.count;
    forget_defaults(reception->former, spec);
    struct hearing hearing = {{arena, reception->site, replay->engine->policy,
                               applicant_of(reception, record), passes, admits},
                              replay->engine,
                              application_of(replay, record, elements, arena)};
    struct refusal refusal = intake_route(&hearing.intake, spec);
    if (refusal.code)
        return (struct admission){refusal};
    terms->request = arena_copy(arena, &hearing.admission.request, sizeof *terms->request);
    terms->running_limit = spec->running_limit;
    terms->estimate_ms = spec->estimate_ms;
    terms->priority = spec->priority;
    terms->rerunnable = hearing.admission.rerunnable;
    return hearing.admission;
}
