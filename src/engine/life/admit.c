/* admit.c - whether a queue accepts a job. */
#include "engine/order/order.h"

struct hearing {
    struct engine *engine;
    const struct application *application;
    const struct queue *queue;
    struct charge charge;
    struct subject user;
    const struct application_profile *profile;
    struct arena *arena;
    const struct party *party; /* If it has other such jobs, what was worked out for them. */
    struct request request;    /* As sized for the queue. */
};

static const struct refusal accepted = {REFUSED_NOTHING};

static bool class_admits(const struct hearing *hearing, const struct service_class *service)
{
    const struct charge *charge = &hearing->charge;
    return members_hold(&service->users, &hearing->user) &&
           members_hold(&service->queues, &(struct subject){hearing->queue->name}) &&
           members_hold(&service->projects, &(struct subject){text_or(charge->project, "")}) &&
           members_hold(&service->applications,
                        &(struct subject){text_or(charge->application, "")});
}

static struct refusal check_open(const struct hearing *hearing)
{
    const struct queue *queue = hearing->queue;
    const struct job *replaced = hearing->application->replaces;
    if (queue->closed.set && !(replaced && job_queue(replaced) == queue))
        return (struct refusal){REFUSED_QUEUE_CLOSED, queue->name, queue->closed.comment};
    return accepted;
}

static struct refusal check_user(const struct hearing *hearing)
{
    const struct application *application = hearing->application;
    if (application->administrator || members_hold(&hearing->queue->policy->users, &hearing->user))
        return accepted;
    return (struct refusal){REFUSED_QUEUE_USER, hearing->queue->name};
}

static struct refusal check_share(const struct hearing *hearing)
{
    const struct queue *queue = hearing->queue;
    if (!queue->shares || (hearing->party && hearing->party->lineup->share) ||
        share_tree_admits(hearing->engine->policy, queue->shares->tree, &hearing->user))
        return accepted;
    return (struct refusal){REFUSED_NO_SHARE, queue->name};
}

static struct refusal check_kind(const struct hearing *hearing)
{
    const struct queue *queue = hearing->queue;
    if (queue->branch && queue->branch->children.count)
        return (struct refusal){REFUSED_PARENT_QUEUE, queue->name};
    if (hearing->application->request->exclusive && !queue->policy->allows_exclusive &&
        !(hearing->application->may_be_exclusive && queue->policy->origin == QUEUE_IMPLIED))
        return (struct refusal){REFUSED_EXCLUSIVE, queue->name};
    bool interactive = hearing->application->interactive;
    if (queue->policy->interactive == (interactive ? ANSWER_NO : ANSWER_YES))
        return (struct refusal){interactive ? REFUSED_INTERACTIVE : REFUSED_NOT_INTERACTIVE,
                                queue->name};
    return accepted;
}

static struct refusal check_class(const struct hearing *hearing)
{
    const struct service_class *named =
        policy_service_class(hearing->engine->policy, hearing->charge.service_class);
    if (!named || class_admits(hearing, named))
        return accepted;
    return (struct refusal){REFUSED_SERVICE_CLASS_ACCESS, named->name};
}

static struct refusal check_waiting_limit(const struct hearing *hearing, const struct meter *meter)
{
    /* A job that moves is counted already, by all but the limits of its new queue alone. */
    if (hearing->application->replaces &&
        !(meter->limit->with_started && meter->limit->consumers[CONSUMER_QUEUE].members.count))
        return accepted;
    bool by_slots = meter->limit->measure == MEASURE_WAITING_SLOTS;
    int64_t added =
        hearing->application->elements * (by_slots ? request_min_tasks(&hearing->request) : 1);
    int64_t present = meter->waiting + meter->use.running + meter->use.suspended;
    if ((!by_slots && meter->limit->measure != MEASURE_WAITING_JOBS) ||
        present + added <= meter->hard)
        return accepted;
    return (struct refusal){REFUSED_WAITING_LIMIT,
                            .detail = arena_printf(hearing->arena,
                                                   "%s allows %ld %s%s, and there are %ld.",
                                                   meter->limit->name, meter->hard,
                                                   meter->limit->with_started ? "" : "waiting ",
                                                   by_slots ? "slots" : "jobs", present)};
}

static struct refusal check_waiting_limits(const struct hearing *hearing)
{
    const struct job *replaced = hearing->application->replaces;
    if (replaced && job_queue(replaced) == hearing->queue)
        return accepted;
    struct meters meters = hearing->party
                               ? hearing->party->lineup->meters
                               : meters_take(hearing->engine, hearing->queue, &hearing->charge,
                                             &hearing->user, hearing->arena);
    struct refusal refusal = accepted;
    EACH (meter, meters.items, meters.count)
        refusal = refusal.code ? refusal : check_waiting_limit(hearing, *meter);
    if (!hearing->party)
        meters_drop(hearing->engine, meters);
    return refusal;
}

static bool queue_uses(const struct queue *queue, const struct host *host)
{
    return queue->host_preference.items[host->index] != NOT_A_MEMBER;
}

static struct refusal check_host(const struct hearing *hearing, const struct member *member)
{
    bool known = groups_find(&hearing->engine->policy->host_groups, member->name);
    bool foreign = false;
    VEC_EACH (host, hearing->engine->hosts) {
        bool named = !(*host)->gone && subject_matches(&(*host)->subject, member->name);
        known |= named;
        foreign |= named && !queue_uses(hearing->queue, *host);
    }
    if (!known)
        return (struct refusal){REFUSED_NO_HOST, member->name};
    return foreign && !member->excluded ? (struct refusal){REFUSED_QUEUE_HOST, member->name}
                                        : accepted;
}

static struct refusal check_hosts(const struct hearing *hearing)
{
    const struct members *asked = &hearing->application->request->hosts;
    EACH (member, asked->items, asked->count) {
        struct refusal refusal =
            member->kind == MEMBER_NAME ? check_host(hearing, member) : accepted;
        if (refusal.code)
            return refusal;
    }
    return accepted;
}

/* Counts only until `enough` are found. With no usable host known yet, nothing can be said. */
static int64_t usable_slots(const struct hearing *hearing, int64_t enough)
{
    int64_t slots = hearing->queue->borrows ? cloud_slots_for(hearing->engine, hearing->queue) : 0;
    VEC_EACH (host, hearing->engine->hosts) {
        if (queue_uses(hearing->queue, *host) && !(*host)->loan &&
            members_hold(&hearing->application->request->hosts, &(*host)->subject))
            slots += (*host)->pools[RESOURCE_SLOTS]->capacity;
        if (slots >= enough)
            break;
    }
    return slots ? slots : UNLIMITED;
}

static struct refusal check_tasks(const struct hearing *hearing)
{
    const struct queue_policy *policy = hearing->queue->policy;
    int64_t tasks = request_min_tasks(&hearing->request);
    const struct {
        int64_t slots;
        const char *source;
    } bounds[] = {
        {hearing->queue->outlets.count ? UNLIMITED : usable_slots(hearing, tasks),
         "the hosts it may use have"},
        {policy->slot_limit, "the queue's limit is"},
        {policy->user_slot_limit, "the queue's limit for one user is"},
    };
    /* A limit of 0 is how sites pause a queue, and its jobs wait. */
    EACH (bound, bounds, ARRAY_LEN(bounds))
        if (bound->slots && tasks > bound->slots)
            return (struct refusal){REFUSED_TOO_MANY_TASKS,
                                    .detail = arena_printf(hearing->arena,
                                                           "The job needs %ld slots, and %s %ld.",
                                                           tasks, bound->source, bound->slots)};
    return accepted;
}

struct ceiling {
    struct job_limit limit;
    const char *kind;
    const char *name; /* Of whichever sets the ceiling. */
};

static struct ceiling tighten(const struct hearing *hearing, struct job_limit of_queue,
                              struct job_limit of_profile)
{
    struct ceiling ceiling = {of_queue, "Queue", hearing->queue->name};
    if (of_profile.ceiling < of_queue.ceiling)
        ceiling = (struct ceiling){of_profile, "Application", hearing->profile->name};
    ceiling.limit.usual = MIN(of_profile.usual == UNLIMITED ? of_queue.usual : of_profile.usual,
                              ceiling.limit.ceiling);
    return ceiling;
}

static struct ceiling run_ceiling(const struct hearing *hearing)
{
    return tighten(hearing, hearing->queue->policy->run_limit_ms, hearing->profile->run_limit_ms);
}

static struct ceiling memory_ceiling(const struct hearing *hearing)
{
    return tighten(hearing, hearing->queue->policy->memory_limit_bytes,
                   hearing->profile->memory_limit_bytes);
}

static struct refusal check_run_limit(const struct hearing *hearing)
{
    struct ceiling most = run_ceiling(hearing);
    if (hearing->application->run_limit_ms <= most.limit.ceiling)
        return accepted;
    return (struct refusal){REFUSED_RUN_LIMIT,
                            .detail =
                                arena_printf(hearing->arena, "%s %s allows at most %ld minutes.",
                                             most.kind, most.name, most.limit.ceiling / MINUTE_MS)};
}

static struct refusal check_memory_limit(const struct hearing *hearing)
{
    struct ceiling most = memory_ceiling(hearing);
    int64_t bytes = most.limit.ceiling;
    if (hearing->application->memory_limit_bytes <= bytes)
        return accepted;
    return (struct refusal){
        REFUSED_MEMORY_LIMIT,
        .detail = arena_printf(hearing->arena, "%s %s allows at most %s.", most.kind, most.name,
                               units_format_size(hearing->arena, bytes, bytes))};
}

static struct refusal check_amounts(const struct hearing *hearing)
{
    const struct queue_policy *queue = hearing->queue->policy;
    struct refusal refusal =
        check_domains_asked(&hearing->request, hearing->engine->policy, queue, hearing->profile);
    return refusal.code ? refusal : check_amounts_asked(&hearing->request, queue, hearing->arena);
}

static struct refusal check_present_hosts(const struct hearing *hearing)
{
    const struct job *job = hearing->application->replaces;
    bool moves = job && job_queue(job) != hearing->queue;
    for (const struct run *run = moves ? job->runs : NULL; run; run = run->job_next)
        EACH (holding, run->holdings, run->holding_count)
            if (!holding_is_idle(holding) && !queue_uses(hearing->queue, holding->host) &&
                job_selects(job, &hearing->application->selection, run->position))
                return (struct refusal){REFUSED_QUEUE_HOST, holding->host->name};
    return accepted;
}

static struct refusal check_advance(const struct hearing *hearing)
{
    const char *name = hearing->charge.reservation;
    const struct advance_reservation *advance = policy_reservation(hearing->engine->policy, name);
    const struct job *replaced = hearing->application->replaces;
    if (!*text_or(name, "") || (replaced && text_equal(replaced->party->charge.reservation, name)))
        return accepted;
    if (!advance || advance->end_ms <= hearing->engine->now_ms)
        return (struct refusal){REFUSED_NO_RESERVATION, name};
    if (!advance_admits(advance, &hearing->user, hearing->queue, &hearing->charge))
        return (struct refusal){REFUSED_RESERVATION_USER, name};
    if (!advance->slots || request_min_tasks(&hearing->request) <= advance->slots)
        return accepted;
    return (struct refusal){REFUSED_TOO_MANY_TASKS,
                            .detail = arena_printf(hearing->arena, "Reservation %s has %ld slots.",
                                                   name, advance->slots)};
}

static struct refusal check_with_owner(const struct hearing *hearing)
{
    const struct application *application = hearing->application;
    const struct application_profile *profile = hearing->profile->name ? hearing->profile : NULL;
    return application->vet ? application->vet(hearing->queue->policy, profile,
                                               application->subject, hearing->arena)
                            : accepted;
}

static struct refusal hear(struct hearing *hearing)
{
    static struct refusal (*const checks[])(const struct hearing *) = {
        check_open,       check_kind,           check_user,          check_share,
        check_class,      check_hosts,          check_present_hosts, check_advance,
        check_tasks,      check_run_limit,      check_memory_limit,  check_amounts,
        check_with_owner, check_waiting_limits,
    };
    hearing->request = *hearing->application->request;
    struct refusal misfit = size_request(&hearing->request, hearing->application->sized,
                                         hearing->queue->policy, hearing->profile, hearing->arena);
    if (misfit.code)
        return misfit;
    EACH (check, checks, ARRAY_LEN(checks)) {
        struct refusal refusal = (*check)(hearing);
        if (refusal.code)
            return refusal;
    }
    return accepted;
}

static struct refusal check_for_any_queue(const struct policy *policy,
                                          const struct application *application,
                                          struct arena *arena)
{
    for (size_t number = 0; number <= application->request->alternative_count; number++) {
        const struct request *choice = request_choice(application->request, number);
        const char *name = request_unknown_resource(choice, policy);
        if (name)
            return (struct refusal){REFUSED_NO_RESOURCE, name};
        name = request_unreservable(choice, policy);
        if (name)
            return (struct refusal){REFUSED_NOT_CONSUMABLE, name};
    }
    if (application->elements > policy->max_array_size)
        return (struct refusal){REFUSED_ARRAY_SIZE,
                                .detail = arena_printf(arena, "An array may have %ld elements.",
                                                       policy->max_array_size)};
    return accepted;
}

static struct refusal check_charge(const struct hearing *hearing)
{
    const struct policy *policy = hearing->engine->policy;
    const struct charge *charge = &hearing->charge;
    int64_t priority = hearing->application->priority;
    if (charge->application && !policy_application(policy, charge->application))
        return (struct refusal){REFUSED_NO_APPLICATION, charge->application};
    if (charge->service_class && !policy_service_class(policy, charge->service_class))
        return (struct refusal){REFUSED_NO_SERVICE_CLASS, charge->service_class};
    if (charge->user_group && !strings_contain(hearing->user.groups, charge->user_group))
        return (struct refusal){REFUSED_USER_GROUP, charge->user_group};
    if (priority >= 0 && priority <= policy->max_job_priority)
        return accepted;
    return (struct refusal){REFUSED_JOB_PRIORITY,
                            .detail = policy->max_job_priority
                                          ? arena_printf(hearing->arena, "It may be from 1 to %ld.",
                                                         policy->max_job_priority)
                                          : "This cluster has no job priorities."};
}

static struct hearing open_hearing(struct engine *engine, const struct application *application,
                                   struct arena *arena)
{
    static const struct application_profile no_profile = {
        .run_limit_ms = {UNLIMITED, UNLIMITED},
        .memory_limit_bytes = {UNLIMITED, UNLIMITED},
    };
    const struct policy *policy = engine->policy;
    struct charge charge = application->charge;
    struct subject user = charge_subject(engine, &charge, arena);
    const char *usual_group = text_or(policy->default_user_group, "");
    charge.project = text_or(charge.project, policy->default_project);
    charge.application = text_or(charge.application, policy->default_application);
    charge.service_class = text_or(charge.service_class, NULL);
    charge.user_group =
        text_or(charge.user_group, strings_contain(user.groups, usual_group) ? usual_group : NULL);
    const struct application_profile *profile = policy_application(policy, charge.application);
    return (struct hearing){
        engine, application, NULL, charge, user, profile ? profile : &no_profile, arena};
}

/* What was typed at an interactive job cannot be typed again. */
static bool is_rerunnable(const struct hearing *hearing)
{
    const enum answer answers[] = {hearing->application->rerun, hearing->profile->rerun,
                                   hearing->queue->policy->rerun};
    EACH (answer, answers, ARRAY_LEN(answers))
        if (*answer != ANSWER_UNSET)
            return *answer == ANSWER_YES && !hearing->application->interactive;
    return false;
}

static struct admission admit(const struct hearing *hearing, struct queue *queue)
{
    const struct policy *policy = hearing->engine->policy;
    struct admission admission = {
        .queue = queue,
        .charge = hearing->charge,
        .run_limit_ms = hearing->application->run_limit_ms,
        .memory_limit_bytes = hearing->application->memory_limit_bytes,
        .rerunnable = is_rerunnable(hearing),
        .request = hearing->request,
    };
    if (!admission.run_limit_ms)
        admission.run_limit_ms = run_ceiling(hearing).limit.usual;
    if (!admission.memory_limit_bytes)
        admission.memory_limit_bytes = memory_ceiling(hearing).limit.usual;
    EACH (service, policy->service_classes, policy->service_class_count)
        if (!admission.charge.service_class && service->attaches && class_admits(hearing, service))
            admission.charge.service_class = service->name;
    return admission;
}

struct admission engine_admit(struct engine *engine, const struct application *application,
                              struct arena *arena)
{
    struct hearing hearing = open_hearing(engine, application, arena);
    struct refusal refusal = check_for_any_queue(engine->policy, application, arena);
    if (!refusal.code)
        refusal = check_charge(&hearing);
    if (refusal.code)
        return (struct admission){refusal};

    struct strings names =
        application->queues.count ? application->queues : engine->policy->default_queues;
    refusal = (struct refusal){REFUSED_NO_QUEUE};
    EACH (name, names.items, names.count) {
        struct queue *queue = engine_find_queue(engine, *name);
        hearing.queue = queue;
        hearing.party = party_find(engine, queue, &hearing.charge);
        refusal =
            queue && !queue->removed ? hear(&hearing) : (struct refusal){REFUSED_NO_QUEUE, *name};
        if (!refusal.code)
            return admit(&hearing, queue);
    }
    return (struct admission){refusal};
}
