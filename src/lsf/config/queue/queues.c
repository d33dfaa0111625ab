/* queues.c - lsb.queues: its keys, and the queues that they make. */
#include "lsf/config/cloud.h"
#include "lsf/config/conduct.h"
#include "lsf/config/queue/draft.h"
#include "lsf/config/sizes.h"
#include "lsf/syntax/placing.h"

enum {
    QUEUE_NAME_MAX_BYTES = 59,
    MAX_QUEUES = 2000,
};

static bool read_exclusive(struct builder *builder, const struct key *key,
                           const struct entry *entry, void *field, struct error *err)
{
    struct queue_policy *queue = field;
    struct clause unit = {0};
    if (strncasecmp(entry->value, "CU", strlen("CU")) != 0)
        return read_flag(builder, key, entry, &queue->allows_exclusive, err);
    if (!text_equal_nocase(entry->value, "CU[]") &&
        !lsf_parse_clauses(&builder->scratch, entry->value, "CU", &unit, err))
        return false;
    size_t level = unit_type_level(builder, entry, unit.body, "it counts as Y");
    queue->allows_exclusive = true;
    queue->exclusive_levels = level == NO_LEVEL ? 0 : level + 1;
    return true;
}

static bool read_interactive(struct builder *builder, const struct key *key,
                             const struct entry *entry, void *field, struct error *err)
{
    bool only = text_equal_nocase(entry->value, "ONLY");
    bool too = false;
    if (!only && !read_flag(builder, key, entry, &too, err))
        return FAIL(err, "expected YES, NO or ONLY, but found \"%s\"", entry->value);
    if (!too)
        *(enum answer *)field = only ? ANSWER_YES : ANSWER_NO;
    return true;
}

static bool read_requirement(struct builder *builder, const struct key *key,
                             const struct entry *entry, void *field, struct error *err)
{
    struct queue_policy *queue = field;
    return take_requirement(builder, entry, &queue->request, &queue->compound, err);
}

/* That of affinity[] in the queue's own RES_REQ stands. */
static bool read_numa_policy(struct builder *builder, const struct key *key,
                             const struct entry *entry, void *field, struct error *err)
{
    enum numa_policy *policy = field;
    int index;
    if (!read_choice(builder, key, entry, &index, err))
        return false;
    if (*policy)
        WARN_ABOUT(builder, entry, STATUS_NO_EFFECT, "RES_REQ has a policy of its own");
    else
        *policy = NUMA_BEST_EFFORT + index;
    return true;
}

#define AS_IN_PARAMS(value) NULL
#define FIELD(name) offsetof(struct queue_draft, name)
#define QUEUE_FIELD(name) FIELD(queue.name)

static const struct key keys[] = {
    {"QUEUE_NAME", read_name, FIELD(queue.name), .doc = "The queue's name. Required."},
    {"DESCRIPTION", read_text, FIELD(queue.description), .doc = "Shown by bqueues -l."},
    {"PRIORITY", read_integer, FIELD(queue.priority), .fallback = "1",
     .doc = "Higher queues are served first."},
    {"NICE", read_integer, FIELD(queue.nice), .min = -40, .max = 40, .fallback = "0",
     .doc = "The nice value of its jobs, within what the kernel allows."},
    {"USERS", read_users, FIELD(queue.users), .fallback = "all", .guards_access = true,
     .doc = "Who may submit: users, groups, all, ~name. Administrators always may."},
    {"ADMINISTRATORS", read_users, FIELD(queue.administrators),
     .doc = "Users and groups who may open and close the queue, and control any job in it."},
    {"HOSTS", read_hosts, FIELD(queue.hosts), .fallback = "all", .guards_access = true,
     .doc = "Where its jobs may run: hosts, groups, all, others, none, ~name, name+preference."},
    {"RUNLIMIT", read_job_limit, FIELD(queue.run_limit_ms), .scale = MINUTE_MS,
     .doc = "[default] ceiling of a job's run time, as [hours:]minutes."},
    {"MEMLIMIT", read_job_limit, FIELD(queue.memory_limit_bytes),
     .doc = "[default] ceiling of a job's resident memory."},
    {"RES_REQ", read_requirement, FIELD(queue),
     .doc = "Merged into each job's -R. Its rusage amounts are also ceilings. A compound one is "
            "only for jobs without -R."},
    {"RESRSV_LIMIT", read_amount_ranges, FIELD(queue.amounts),
     .doc = "[resource=least,most] ...: what a job may reserve, in place of RES_REQ's ceilings."},
    SIZE_KEYS(QUEUE_FIELD),
    {"HOSTLIMIT_PER_JOB", read_integer, FIELD(queue.host_limit), .min = 1,
     .doc = "Most hosts that one job may span."},
    {"EXTENDABLE_RUNLIMIT", read_extension, FIELD(queue.extension),
     .doc = "BASE[minutes] INCREMENT[minutes] GRACE[minutes] REQUEUE[Y|N]: a run limit that grows "
            "until a job of the same or a higher priority wants the room."},
    {"GPU_REQ", read_gpus, FIELD(queue.request.gpus),
     .doc = "GPUs for each of its jobs, as for bsub -gpu."},
    {"NUMA_POLICY", read_numa_policy, FIELD(queue.request.numa_policy),
     .choices = NUMA_POLICY_WORDS,
     .doc = "best-effort, restricted or single-node, for jobs with affinity[]. Sluice's own."},
    {"ESTIMATED_RUNTIME", read_duration, FIELD(own.estimate_ms),
     .doc = "The run time that plans assume, as [hours:]minutes. It kills nothing."},
    {"EXCLUSIVE", read_exclusive, FIELD(queue),
     .doc = "Y: its jobs may ask to have their hosts to themselves. CU[type]: also compute units, "
            "up to that type."},
    {"RERUNNABLE", read_yes_or_no, FIELD(queue.rerun),
     .doc = "Y: a job whose host fails runs again from the start."},
    {"INTERACTIVE", read_interactive, FIELD(queue.interactive),
     .doc = "NO: it refuses bsub -I. ONLY: it refuses all else."},

    {"QJOB_LIMIT", read_cap, FIELD(slots),
     .doc = "Most slots that the queue's jobs may hold, suspended ones included."},
    {"UJOB_LIMIT", read_cap, FIELD(user_slots),
     .doc = "Most slots that one user may hold in the queue."},
    {"HJOB_LIMIT", read_cap, FIELD(host_slots),
     .doc = "Most slots that the queue may hold on one host."},
    {"PJOB_LIMIT", read_fractional_cap, FIELD(processor_slots),
     .doc = "Most slots that the queue may hold for each processor of a host."},

    {"DISPATCH_WINDOW", read_windows, FIELD(queue.dispatch_windows),
     .doc = "When its jobs may start."},
    {"RUN_WINDOW", read_windows, FIELD(queue.run_windows),
     .doc = "When its jobs may run. At other times they are suspended."},
    {"IGNORE_DEADLINE", read_flag, FIELD(queue.ignores_deadline),
     .doc = "Y: a job starts even if its run limit would outlast the run window."},
    {"STOP_COND", read_load_condition, FIELD(queue.stop_condition),
     .doc = "select[...]: its jobs are suspended on a host where this holds."},
    {"RESUME_COND", read_load_condition, FIELD(queue.resume_condition),
     .doc = "select[...]: what must hold before a suspended job resumes, in place of loadSched."},
    {"TERMINATE_WHEN", read_options, FIELD(terminate_when), .choices = "PREEMPT WINDOW LOAD",
     .doc = "Any of PREEMPT, WINDOW and LOAD: for these causes a job is killed, not suspended."},

    {"JOB_ORDER", read_choice, FIELD(order), .choices = "OVERTAKING STRICT ADAPTIVE",
     .doc = "OVERTAKING passes over a job that does not fit, and STRICT does not. ADAPTIVE goes by "
            "predicted size, and backfills. Sluice's own."},
    {"FAIRSHARE", read_fairshare, FIELD(tree),
     .doc = "USER_SHARES[[name, shares] ...], or DRF with or without such a list."},
    SHARE_FACTOR_KEYS(FIELD(own.factors), AS_IN_PARAMS),
    {"FAIRSHARE_QUEUES", read_words, FIELD(fairshare_queues),
     .doc = "Queues that take this one's shares, pool their use with it and are served with it."},
    {"DISPATCH_ORDER", read_choice, FIELD(dispatch_order), .choices = "QUEUE",
     .doc = "QUEUE: each of FAIRSHARE_QUEUES is served at its own priority."},
    {"APS_PRIORITY", read_formula, FIELD(queue.formula),
     .doc = "Orders jobs by a sum: WEIGHT[[term, n] ...] LIMIT[...] GRACE_PERIOD[...]."},
    {"QUEUE_GROUP", read_words, FIELD(queue_group),
     .doc = "Queues whose jobs are ranked with this one's, by its APS_PRIORITY."},

    {"PARENT_QUEUE", read_name, FIELD(parent_name),
     .doc = "The queue above it in the tree of queues, or / for the root. Sluice's own."},
    {"QUEUE_WEIGHT", read_integer, FIELD(weight), .min = 1, .max = 65535,
     .doc = "Its part of what its parent has, against its siblings'. Unset: 1. Sluice's own."},
    {"GUARANTEE", read_bound, FIELD(bounds[BOUND_GUARANTEE]),
     .doc = "Amounts, as slots=4:mem=16G, that are kept for it even while idle. Sluice's own."},
    {"DESERVED", read_bound, FIELD(bounds[BOUND_DESERVED]),
     .doc = "Amounts above which it only borrows. Unset: by weight. Sluice's own."},
    {"CAPACITY", read_bound, FIELD(bounds[BOUND_CAPACITY]),
     .doc = "Amounts that it and its children never pass. Sluice's own."},
    {"RECLAIM", read_flag, FIELD(queue.reclaims),
     .doc = "Y: its jobs take back what other queues of its tree have borrowed. Sluice's own."},
    {"RECLAIMABLE", read_flag, FIELD(reclaimable),
     .doc = "N: nobody takes back what it has borrowed. Sluice's own."},
    {"SLOT_POOL", read_name, FIELD(pool), .doc = "A pool whose queues divide their hosts' slots."},
    {"SLOT_SHARE", read_integer, FIELD(pool_share), .min = 1, .max = 100,
     .doc = "Its percentage of the pool."},
    {"MAX_SLOTS_IN_POOL", read_integer, FIELD(pool_slots), .min = 1,
     .doc = "In a pool's first queue: the most slots that the pool divides."},
    {"USE_PRIORITY_IN_POOL", read_flag, FIELD(pool_by_priority),
     .doc = "In a pool's first queue, Y: unused shares go by priority, not in proportion."},
    {"SLA_GUARANTEES_IGNORE", read_flag, FIELD(queue.ignores_guarantees),
     .doc = "Y: its jobs may take what is guaranteed to service classes, and preempt their jobs."},

    {"PLACEMENT", read_placement, FIELD(queue.placement),
     .doc = "Which hosts come first: any of BINPACK, SPREAD, BALANCE and LOAD, each with an "
            "optional [weight]. Sluice's own."},
    {"PLACEMENT_WEIGHTS", read_placement_weights, FIELD(queue.placement),
     .doc = "[resource, weight] ... for BINPACK, SPREAD and BALANCE; ut and mut for LOAD. Any "
            "other weighs 1. Sluice's own."},
    {"LOAD_CEILING", read_load_ceiling, FIELD(queue.placement),
     .doc = "N% [M%]: a host whose processors or memory are busier takes no job. M is for memory. "
            "Sluice's own."},
    {"REBALANCE", read_flag, FIELD(queue.rebalanced),
     .doc = "Y: its rerunnable jobs may be requeued under REBALANCE in lsb.params. Sluice's own."},

    {"SLOT_RESERVE", read_reserve_time, FIELD(slot_reserve_ticks),
     .doc = "MAX_RESERVE_TIME[n]: waiting parallel jobs reserve for n times MBD_SLEEP_TIME."},
    {"RESOURCE_RESERVE", read_reserve_time, FIELD(resource_reserve_ticks),
     .doc = "As SLOT_RESERVE, for every waiting job."},
    {"PLAN", read_plan, FIELD(own.plan),
     .doc =
         "Y, or DELAY[minutes] MAX_JOBS[n]: with ALLOCATION_PLANNER, jobs reserve and backfill."},
    {"RESERVATION_DEPTH", read_integer, FIELD(reserving.depth),
     .doc = "How many waiting jobs hold a reservation at once. Sluice's own."},
    {"RESERVATION_POLICY", read_choice, FIELD(reservation_policy),
     .choices = "HIGHEST CURRENTHIGHEST NEVER",
     .doc = "An overtaken job keeps its reservation under HIGHEST, and loses it under "
            "CURRENTHIGHEST. NEVER makes none. Sluice's own."},
    {"RESERVATION_DELAY", read_integer, FIELD(reserving.delay_ms), .scale = SECOND_MS,
     .doc = "Seconds after its submission before a job may reserve. Sluice's own."},
    {"BACKFILL", read_flag, FIELD(queue.backfills),
     .doc = "Y: its jobs may use reserved room if they will be gone in time."},
    {"INTERRUPTIBLE_BACKFILL", read_integer, FIELD(queue.interruptible_ms), .min = 1,
     .scale = SECOND_MS,
     .doc = "Its jobs take any gap of this many seconds, and are preempted as it ends."},

    {"PREEMPTION", read_preemption, FIELD(stances),
     .doc = "PREEMPTIVE[queue+preference ...] and PREEMPTABLE[queue ...]; the lists are optional."},
    {"PREEMPT_WITHIN_QUEUE", read_choice, FIELD(queue.preempts_within),
     .choices = "N PRIORITY SHARE",
     .doc = "Its jobs preempt each other by job PRIORITY, or by dominant SHARE. Sluice's own."},
    {"PREEMPT_ACTION", read_choice, FIELD(queue.preempt_action), .choices = "SUSPEND REQUEUE KILL",
     .doc = "SUSPEND, REQUEUE or KILL: what becomes of its jobs when preempted. Sluice's own."},
    {"JOB_CONTROLS", read_job_controls, FIELD(suspend_control),
     .doc = "SUSPEND[a] RESUME[a] TERMINATE[a], each a signal, a command or CHKPNT."},
    {"PROTECT_GANGS", read_flag, FIELD(queue.protects_gangs),
     .doc = "Y: a job of several tasks is spared, though not tasks that joined it. Sluice's own."},
    GUARD_KEYS(FIELD(own.guards)),
    {"PREEMPT_GRACE", read_integer, FIELD(queue.preempt_grace_ms), .max = 86400, .scale = SECOND_MS,
     .fallback = "2",
     .doc = "Seconds from SIGTSTP to SIGSTOP when a job of this queue is preempted. Sluice's own."},

    {"SNDJOBS_TO", read_destinations, FIELD(queue.sending.destinations),
     .doc = "[queue@]cluster[+preference] ...: where jobs go that cannot start here."},
    {"FWD_USERS", read_users, FIELD(queue.sending.users), .fallback = "all", .guards_access = true,
     .doc = "Whose jobs may be forwarded."},
    {"MC_FORWARD_DELAY", read_integer, FIELD(queue.sending.delay_ms), .min = -INT32_MAX,
     .scale = SECOND_MS, .fallback = "0",
     .doc = "Seconds for which a new job is not forwarded; if negative, is only forwarded."},
    {"MAX_RSCHED_TIME", read_count_or_infinit, FIELD(recall_ticks), .min = 1, .fallback = "20",
     .doc = "A forwarded job comes back if it has not started in this many MBD_SLEEP_TIME."},
    {"RCVJOBS_FROM", read_senders, FIELD(queue.receiving.clusters),
     .doc = "The clusters whose jobs it takes: names, allclusters, ~name."},
    {"IMPT_JOBBKLG", read_count_or_infinit, FIELD(queue.receiving.waiting_jobs), .fallback = "50",
     .doc = "Most jobs from other clusters that may wait in it."},
    {"IMPT_TASKBKLG", read_count_or_infinit, FIELD(queue.receiving.waiting_tasks),
     .fallback = "infinit", .doc = "Most tasks that those may have."},
    {"IMPT_JOBLIMIT", read_count_or_infinit, FIELD(guest_jobs), .fallback = "infinit",
     .doc = "Most jobs from other clusters that may have started in it."},
    {"IMPT_TASKLIMIT", read_count_or_infinit, FIELD(guest_tasks), .fallback = "infinit",
     .doc = "Most slots that those may hold."},

    /* clang-format off */
    CONDUCT_QUEUE_KEYS(FIELD(queue.conduct))
    CLOUD_QUEUE_KEYS(FIELD(queue.borrowing))
    /* clang-format on */
    {"JOB_ACCEPT_INTERVAL", read_integer, FIELD(own.accept_ticks), .max = 1000000,
     .doc = "As in lsb.params, for this queue."},
    {"NEW_JOB_SCHED_DELAY", read_integer, FIELD(queue.new_job_delay_ms), .scale = SECOND_MS,
     .fallback = "0", .doc = "Seconds that a new job waits before it is considered."},
    {"DATA_TRANSFER", .doc = "It marks the queue of IBM's LSF Data Manager, a separate product."},
    {"CHUNK_JOB_SIZE", .doc = "Dispatch is fast enough that jobs are never sent in chunks."},
    {"DISPATCH_BY_QUEUE", .doc = "Jobs are always dispatched as soon as they are placed."},
    {"RELAX_JOB_DISPATCH_ORDER", .doc = "A freed slot is refilled at once, in strict order."},

    {"CSM_REQ", .is_foreign = true,
     .doc = "It is for IBM's Cluster System Management on POWER machines."},
    {"DEFAULT_EXTSCHED", .is_foreign = true,
     .doc = "It is for a vendor's own topology scheduler; cu[] places jobs by topology."},
    {"MANDATORY_EXTSCHED", .is_foreign = true,
     .doc = "It is for a vendor's own topology scheduler; cu[] places jobs by topology."},
    {"MAX_PROTOCOL_INSTANCES", .is_foreign = true,
     .doc = "It bounds the network windows of IBM's Parallel Environment."},
    {"NETWORK_REQ", .is_foreign = true,
     .doc = "It asks for the network adapters of IBM's Parallel Environment."},
};

static const char unsupported[] = "ROUND_ROBIN_POLICY";

struct queue_draft *queue_named(const struct builder *builder, const char *name)
{
    return names_item(&builder->names[NAME_QUEUE], name);
}

void queue_disregard(struct builder *builder, const struct queue_draft *draft, const char *names,
                     const char *why)
{
    EACH (entry, draft->section.entries, draft->section.kind->key_count)
        if (entry_is_among(entry, names))
            WARN_ABOUT(builder, entry, STATUS_NO_EFFECT, "%s", why);
}

static void begin_queue(struct builder *builder, void *memory)
{
    struct queue_draft *draft = memory;
    *draft = (struct queue_draft){queue_policy_default(NULL), builder->section,
                                  .own = builder->defaults, .weight = 1, .reclaimable = true};
    builder->shown = &draft->queue.settings;
}

static const char *name_problem(const struct builder *builder, const char *name)
{
    if (!name)
        return "this queue has none";
    if (strlen(name) > QUEUE_NAME_MAX_BYTES)
        return "a name may have 59 bytes";
    if (text_equal(name, "/"))
        return "that name is reserved";
    if (builder->queue_count >= MAX_QUEUES)
        return "there may be 2000 queues";
    return queue_named(builder, name) ? "an earlier queue has the same name" : NULL;
}

static int64_t shown_limit(struct cap cap)
{
    return cap.is_set ? (int64_t)cap.hard : UNLIMITED;
}

static void add_limits(struct builder *builder, struct queue_draft *draft)
{
    struct queue_policy *queue = &draft->queue;
    const struct keyed_limit limits[] = {
        {"QJOB_LIMIT", draft->slots, {.reason = REASON_QUEUE_LIMIT}},
        {"UJOB_LIMIT",
         draft->user_slots,
         {.reason = REASON_USER_LIMIT, .consumers[CONSUMER_USER].each = true}},
        {"HJOB_LIMIT", draft->host_slots, {.consumers[CONSUMER_HOST].each = true}},
        {"PJOB_LIMIT",
         draft->processor_slots,
         {.consumers[CONSUMER_HOST].each = true, .scale = SCALE_PER_PROCESSOR}},
    };
    const char *whose = arena_printf(&builder->scratch, "queue %s", queue->name);
    struct consumers own = {members_of_one(builder->arena, queue->name)};
    EACH (limit, limits, ARRAY_LEN(limits))
        limit_add_keyed(builder, *limit, whose, CONSUMER_QUEUE, own);
    queue->slot_limit = shown_limit(draft->slots);
    queue->user_slot_limit = shown_limit(draft->user_slots);
    queue->host_slot_limit = shown_limit(draft->host_slots);
    queue->processor_slot_limit = draft->processor_slots.hard;
}

static void cite_topics(struct builder *builder, struct queue_draft *draft)
{
    static const char *const topic_keys[QUEUE_TOPICS] = {
        [TOPIC_NAME] = "QUEUE_NAME",       [TOPIC_HOSTS] = "HOSTS",
        [TOPIC_USERS] = "USERS",           [TOPIC_SHARES] = "FAIRSHARE",
        [TOPIC_PREEMPTION] = "PREEMPTION", [TOPIC_GUARANTEE] = "GUARANTEE",
        [TOPIC_CAP] = "CAPACITY",          [TOPIC_POOL_SHARE] = "SLOT_SHARE",
    };
    for (enum queue_topic topic = 0; topic < QUEUE_TOPICS; topic++) {
        const struct entry *entry = STATED(draft, topic_keys[topic]);
        if (entry)
            draft->queue.cited[topic] = cite(builder->arena, entry->place, entry->key);
    }
}

static void add_queue(struct builder *builder, struct queue_draft *draft)
{
    struct queue_policy *queue = &draft->queue;
    struct name *name = names_entry(&builder->names[NAME_QUEUE], queue->name);
    name->is_known = true;
    name->item = draft;
    draft->position = builder->queue_count;
    ARENA_PUSH(&builder->scratch, builder->queues, builder->queue_count, draft);
    queue->accept_interval_ms = draft->own.accept_ticks * builder->sleep_ms;
    queue->estimate_ms = draft->own.estimate_ms;
    memcpy(queue->guards, draft->own.guards, sizeof queue->guards);
    cite_topics(builder, draft);
    add_limits(builder, draft);
    sizes_settle(builder, queue);
    order_settle(builder, draft);
    reserving_settle(builder, draft);
    placement_settle(builder, draft);
    preemption_settle(builder, draft);
    forwarding_settle(builder, draft);
}

static void finish_queue(struct builder *builder, void *memory, struct place place)
{
    struct queue_draft *draft = memory;
    const char *problem = name_problem(builder, draft->queue.name);
    draft->queue.thresholds = builder->section.thresholds;
    if (problem)
        NOTE_ERROR(builder->notebook, place, "QUEUE_NAME", "%s", problem);
    else
        add_queue(builder, draft);
}

const struct section_kind queue_section = {
    FILE_QUEUES,
    "Queue",
    BODY_PAIRS,
    KEYS(keys),
    unsupported,
    .has_thresholds = true,
    .draft_size = sizeof(struct queue_draft),
    .begin = begin_queue,
    .finish = finish_queue,
};

static void add_open_queue(struct builder *builder, const char *name, int64_t priority)
{
    struct queue_draft *draft = draft_begin(builder, &queue_section, (struct place){0});
    draft->queue.name = name;
    draft->queue.priority = priority;
    draft->queue.origin = QUEUE_IMPLIED;
    draft->queue.description = "Made by Sluice for jobs that name no queue.";
    add_queue(builder, draft);
}

/* Like LSF, this makes a queue called `default` when the files define queues but no default one. */
static void choose_default_queues(struct builder *builder)
{
    struct policy *policy = &builder->policy;
    const struct entry *entry = &builder->default_queue;
    if (!builder->queue_count)
        add_open_queue(builder, "normal", 30);
    struct strings named = text_split(builder->arena, text_or(entry->value, ""), BLANKS);
    EACH (name, named.items, named.count) {
        if (queue_named(builder, *name))
            strings_add(builder->arena, &policy->default_queues, *name);
        else
            WARN_ABOUT(builder, entry, STATUS_ENFORCED, "queue %s is not defined%s", *name,
                       builder->whole_cluster ? "" : " in this file");
    }
    if (!policy->default_queues.count) {
        const char *name = queue_named(builder, "normal") ? "normal" : "default";
        if (!queue_named(builder, name))
            add_open_queue(builder, name, 1);
        strings_add(builder->arena, &policy->default_queues, name);
    }
    settings_put(builder->arena, &policy->settings, "DEFAULT_QUEUE",
                 strings_join(builder->arena, policy->default_queues, " "));
}

void queues_complete(struct builder *builder)
{
    struct policy *policy = &builder->policy;
    choose_default_queues(builder);
    order_complete(builder);
    trees_complete(builder);
    preemption_complete(builder);
    rebalancing_complete(builder);
    EACH (draft, builder->queues, builder->queue_count)
        ARENA_PUSH(builder->arena, policy->queues, policy->queue_count, (*draft)->queue);
}
