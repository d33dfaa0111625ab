/* submit.c - new jobs. */
#include "controller/core/containers.h"
#include "controller/core/watch/watch.h"
#include "engine/abroad/abroad.h"
#include "wire/explain.h"

struct intake {
    struct core *core;
    struct call *call;
    struct payload *payloads; /* In the round, by their number in the call. */
    const char *chosen_image; /* Of the job in hand, or NULL. */
    Pb__Homeland *origin;     /* Or NULL. */
};

static bool payload_is_valid(const Pb__Submit *submit, uint32_t number)
{
    return number <= submit->n_payloads &&
           (!number || submit->payloads[number - 1].len <= PAYLOAD_MAX_BYTES);
}

static bool is_well_formed(const Pb__Submit *submit, const Pb__Submission *submission)
{
    return submission->spec && payload_is_valid(submit, submission->script) &&
           payload_is_valid(submit, submission->environment) &&
           submission->spec->has_script == (submission->script != 0);
}

/* The call's memory does not last until the commit, so a payload moves to the round when first
 * used. */
static struct payload *take_payload(struct intake *intake, uint32_t number)
{
    if (!number)
        return NULL;
    struct payload *payload = &intake->payloads[number - 1];
    ProtobufCBinaryData content = intake->call->message->submit->payloads[number - 1];
    if (!payload->content.data)
        payload->content = arena_bytes(&intake->core->round->arena, bytes_of(content));
    return payload;
}

static Pb__JobRecord *make_record(const struct intake *intake, Pb__JobSpec *spec,
                                  const struct admission *admission)
{
    struct core *core = intake->core;
    Pb__JobRecord *record = MESSAGE_NEW(&intake->call->arena, job_record);
    record->id = ++core->counters.last_job;
    record->spec = spec;
    if (spec->pbs)
        spec->pbs->server = field_text(site_suffix(&core->site, core->engine->policy));
    record->owner = intake->call->caller;
    record->submit_host = field_text(intake->call->host_name);
    record->chosen_image = field_text(intake->chosen_image);
    record->origin = intake->origin;
    record->submit_ms = core->engine->now_ms;
    record_take_admission(core, record, admission, &intake->call->arena);
    return record;
}

struct stored_job record_to_store(struct round *round, const Pb__JobRecord *record)
{
    return (struct stored_job){
        .id = record->id,
        .user = arena_string(&round->arena, record->owner->user),
        .queue = arena_string(&round->arena, record->n_offshoots ? "" : record->queue),
        .name = arena_string(&round->arena, text_or(record->spec->name, NULL)),
        .record = message_pack(&round->arena, &record->base),
    };
}

static void store_record(struct intake *intake, const Pb__JobRecord *record,
                         const Pb__Submission *submission)
{
    struct round *round = intake->core->round;
    struct stored_job job = record_to_store(round, record);
    struct new_job write = {job, take_payload(intake, submission->script),
                            take_payload(intake, submission->environment)};
    VEC_PUSH(round->jobs, write);
    round->has_job_from_qsub |= record->spec->pbs != NULL;
}

static void enter(struct intake *intake, const Pb__Submission *submission,
                  const struct admission *admission, const struct condition *dependency,
                  Pb__Result *result)
{
    struct engine *engine = intake->core->engine;
    struct arena *arena = &intake->call->arena;
    Pb__JobRecord *record = make_record(intake, submission->spec, admission);
    struct job *job = record_to_job(intake->core, record, arena);
    INVARIANT(job);
    record->request = merged_request_to_wire(arena, job);
    record->priority = job->priority;
    store_record(intake, record, submission);
    news_add_submission(intake->core, job, submission->spec->held);
    if (submission->spec->held)
        engine_control(engine, job, &(struct indices){0},
                       &(struct command){ACTION_STOP, ROLE_OWNER, .actor = record->owner->user});
    if (dependency->clause_count)
        engine_depend(engine, job, dependency);
    result->job = job->id;
    result->name = record->queue;
    result->suffix = field_text(record->spec->pbs ? record->spec->pbs->server : NULL);
    if (intake->origin || job_may_travel(job))
        return;
    struct reasons impossible = engine_why_impossible(engine, job, arena);
    result->impossible = reasons_to_wire(arena, impossible, &result->n_impossible);
}

/* Tasks that join a job count as part of it, so not even an administrator may add to another's. */
static struct refusal check_leader(const struct intake *intake, job_id id)
{
    struct job *leader;
    struct refusal refusal = {find_unfinished(intake->core, id, &leader),
                              arena_printf(&intake->call->arena, "%lu", id)};
    if (!refusal.code && leader->owner != intake->call->caller->uid) {
        refusal.code = REFUSED_PERMISSION;
        refusal.detail = "A job can join only another of the same owner.";
    }
    return refusal;
}

static struct bytes environment_of(const Pb__Submit *submit, const Pb__Submission *submission)
{
    return submission->environment ? bytes_of(submit->payloads[submission->environment - 1])
                                   : (struct bytes){"", 0};
}

static struct admission examine(const struct intake *intake, const Pb__Submission *submission,
                                struct condition *dependency)
{
    struct call *call = intake->call;
    const Pb__JobSpec *spec = submission->spec;
    if (!is_well_formed(call->message->submit, submission))
        return (struct admission){{REFUSED_MALFORMED}};
    spec_localise(intake->core, submission->spec, &call->arena);
    struct refusal refusal = {REFUSED_NOTHING};
    if (spec->dependency)
        refusal = condition_check(intake->core, spec->dependency, dependency, &call->arena);
    if (spec->dependency && !refusal.code)
        refusal = condition_check_pairs(intake->core, dependency, spec, &call->arena);
    if (!refusal.code && spec->leader)
        refusal = check_leader(intake, spec->leader);
    return refusal.code
               ? (struct admission){refusal}
               : spec_route(intake->core, call, &(struct petition){call->caller, call->host_name},
                            submission->spec);
}

/* Our own users' jobs may wait for hosts that are yet to come. A guest has other places to try. */
static struct refusal check_guest_fits(const struct intake *intake, struct admission *admission)
{
    struct arena *arena = &intake->call->arena;
    size_t count;
    admission->charge.guest = true;
    Pb__Reason **never =
        reasons_to_wire(arena, engine_why_never(intake->core->engine, admission, arena), &count);
    if (!count)
        return (struct refusal){REFUSED_NOTHING};
    return (struct refusal){REFUSED_HOST_UNFIT,
                            .detail = explain_reason_in_full(arena, never[count - 1])};
}

static const Pb__Result *take(struct intake *intake, const Pb__Submission *submission,
                              Pb__Reply *reply)
{
    struct call *call = intake->call;
    struct condition dependency = {0};
    struct admission admission = examine(intake, submission, &dependency);
    intake->chosen_image = NULL;
    if (!admission.refusal.code)
        admission.refusal = containers_check_image(
            intake->core, &admission, environment_of(call->message->submit, submission),
            &intake->chosen_image, &call->arena);
    if (!admission.refusal.code && intake->origin)
        admission.refusal = check_guest_fits(intake, &admission);
    Pb__Result *result = reply_add_result(&call->arena, reply, admission.refusal);
    if (!admission.refusal.code)
        enter(intake, submission, &admission, &dependency, result);
    return result;
}

static struct intake intake_for(struct core *core, struct call *call)
{
    size_t count = call->message->submit->n_payloads;
    return (struct intake){core, call,
                           arena_alloc(&core->round->arena, count, sizeof(struct payload))};
}

void handle_submit(struct core *core, struct call *call)
{
    const Pb__Submit *submit = call->message->submit;
    struct intake intake = intake_for(core, call);
    Pb__Reply reply = PB__REPLY__INIT;
    MESSAGE_EACH (submission, submit, jobs)
        if (take(&intake, *submission, &reply)->refusal && !submit->skip_refused)
            break;
    core_answer(core, call, &reply);
}

struct refusal submit_guest(struct core *core, struct call *call, const Pb__Launch *offer,
                            Pb__Homeland *origin, job_id *id)
{
    struct arena *arena = &call->arena;
    Pb__Submit *submit = MESSAGE_NEW(arena, submit);
    Pb__Submission submission = PB__SUBMISSION__INIT;
    submission.spec = offer->job->spec;
    MESSAGE_PUSH(arena, submit, payloads, offer->environment);
    MESSAGE_PUSH(arena, submit, payloads, offer->script);
    submission.environment = offer->environment.len ? 1 : 0;
    submission.script = submission.spec->has_script ? 2 : 0;
    call->message = MESSAGE_NEW(arena, call);
    call->message->kind_case = PB__CALL__KIND_SUBMIT;
    call->message->submit = submit;
    struct intake intake = intake_for(core, call);
    intake.origin = origin;
    const Pb__Result *result = take(&intake, &submission, &(Pb__Reply)PB__REPLY__INIT);
    const Pb__Refusal *refusal = result->refusal;
    *id = result->job;
    return refusal
               ? (struct refusal){refusal->code, refusal->subject, text_or(refusal->detail, NULL)}
               : (struct refusal){REFUSED_NOTHING};
}
