/* specs.c - whether a queue takes what a job asks for, be the job new or changed. */
#include "controller/core/describe.h"
#include "lsf/runtime/ceilings.h"

static bool terms_are_well_formed(const Pb__PbsTerms *terms)
{
    return terms->index_shift <= 1 && (unsigned)terms->join <= PB__PBS_TERMS__JOIN__INTO_ERRORS &&
           terms->kill_delay_ms >= 0 && terms->kill_delay_ms <= AMOUNT_MAX;
}

static bool spec_is_well_formed(const Pb__JobSpec *spec)
{
    const int64_t amounts[] = {spec->run_limit_ms,  spec->memory_limit_bytes,
                               spec->estimate_ms,   spec->priority,
                               spec->begin_ms,      spec->deadline_ms,
                               spec->wait_limit_ms, spec->eligible_wait_limit_ms};
    EACH (amount, amounts, ARRAY_LEN(amounts))
        if (*amount < 0 || *amount > AMOUNT_MAX)
            return false;
    return spec->submit_directory[0] == '/' && (!spec->pbs || terms_are_well_formed(spec->pbs)) &&
           spec->rerun <= ANSWER_NO && (unsigned)spec->console <= PB__JOB_SPEC__CONSOLE__TERMINAL &&
           (!*spec->job_group || path_is_valid(spec->job_group));
}

/* Where hosts are asked for, the cluster's name means them all, and host@cluster means the host. */
static bool localise_host(const struct engine *engine, struct member *host, struct arena *arena)
{
    const char *at = host->kind == MEMBER_NAME ? strrchr(host->name, '@') : NULL;
    if (at && text_equal(at + 1, engine->policy->cluster_name))
        host->name = arena_copy(arena, host->name, (size_t)(at - host->name));
    else if (host->kind == MEMBER_NAME && names_cluster(engine, host->name))
        host->kind = MEMBER_ALL;
    else
        return false;
    return true;
}

void spec_localise(const struct core *core, Pb__JobSpec *spec, struct arena *arena)
{
    struct request request;
    bool changed = false;
    if (!spec->request || !spec->request->n_hosts ||
        !request_from_wire(arena, spec->request, &request))
        return;
    for (size_t number = 0; number <= request.alternative_count; number++) {
        const struct members *hosts = &request_choice(&request, number)->hosts;
        EACH (host, hosts->items, hosts->count)
            changed |= localise_host(core->engine, host, arena);
    }
    if (changed)
        spec->request = request_to_wire(arena, &request);
}

struct admission spec_examine(struct core *core, struct call *call, const struct petition *petition,
                              const Pb__JobSpec *spec)
{
    struct arena *arena = &call->arena;
    struct request request;
    struct indices indices;
    if (!spec_is_well_formed(spec) || !request_from_wire(arena, spec->request, &request) ||
        !indices_from_wire(arena, spec->indices, spec->n_indices, &indices))
        return (struct admission){{REFUSED_MALFORMED}};
    if (pb__job_spec__get_packed_size(spec) > SPEC_MAX_BYTES)
        return (struct admission){
            {REFUSED_MALFORMED,
             .detail = "A job's command, options and dependencies may take 2 MB."}};
    struct application application = {
        .charge = charge_of(petition->owner, spec),
        .administrator = caller_is_administrator(core, call, arena),
        .queues = {spec->queues, spec->n_queues},
        .request = &request,
        .elements = indices_count(&indices),
        .run_limit_ms = spec->run_limit_ms,
        .memory_limit_bytes = spec->memory_limit_bytes,
        .priority = spec->priority,
        .rerun = spec->rerun,
        .interactive = spec->console != PB__JOB_SPEC__CONSOLE__BATCH,
        .sized = spec->sized,
        .may_be_exclusive = spec->pbs,
        .replaces = petition->replaces,
        .selection = petition->selection,
        .vet = lsf_vet_conduct,
        .subject = spec->conduct,
    };
    return engine_admit(core->engine, &application, arena);
}

static int64_t first_set(int64_t job, int64_t profile, int64_t queue)
{
    int64_t general = profile ? profile : queue;
    return job ? job : general;
}

void record_take_admission(const struct core *core, Pb__JobRecord *record,
                           const struct admission *admission, struct arena *arena)
{
    const struct application_profile *profile =
        policy_application(core->engine->policy, admission->charge.application);
    struct wait_limits of_profile = profile ? profile->wait_limits : (struct wait_limits){0};
    struct wait_limits of_queue = admission->queue->policy->wait_limits;
    Pb__JobSpec *spec = record->spec;
    const Pb__TaskGroup *asked = spec->request->groups[0];
    const struct task_group *allowed = admission->request.groups;
    if (asked->min_tasks != allowed->min_tasks || asked->max_tasks != allowed->max_tasks)
        spec->request = request_to_wire(arena, &admission->request);
    spec->project = field_text(admission->charge.project);
    spec->user_group = field_text(admission->charge.user_group);
    spec->application = field_text(admission->charge.application);
    record->class_attached = !*spec->service_class && admission->charge.service_class;
    spec->service_class = field_text(admission->charge.service_class);
    record->queue = admission->queue->name;
    record->rerunnable = admission->rerunnable;
    record->run_limit_ms = admission->run_limit_ms == UNLIMITED ? 0 : admission->run_limit_ms;
    record->memory_limit_bytes =
        admission->memory_limit_bytes == UNLIMITED ? 0 : admission->memory_limit_bytes;
    record->wait_limit_ms = first_set(spec->wait_limit_ms, of_profile.any_ms, of_queue.any_ms);
    record->eligible_wait_limit_ms =
        first_set(spec->eligible_wait_limit_ms, of_profile.eligible_ms, of_queue.eligible_ms);
}
