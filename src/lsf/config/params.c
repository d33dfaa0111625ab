/* params.c - lsb.params. Its keys fill the builder and the policy directly, since a file may have
 * several Parameters sections, or none. */
#include "lsf/config/cloud.h"
#include "lsf/config/common.h"
#include "lsf/config/conduct.h"
#include "lsf/syntax/select.h"
#include "model/indices.h"

static bool make_preemptable(struct builder *builder, const struct entry *entry, const char *name,
                             struct error *err)
{
    size_t index = policy_resource(&builder->policy, lsf_resource_name(name));
    struct resource *resource = index == NO_RESOURCE ? NULL : &builder->policy.resources[index];
    if (!resource)
        WARN_ABOUT(builder, entry, STATUS_ENFORCED, "resource %s is not defined in lsf.shared",
                   name);
    else if (resource->kind != RESOURCE_NUMERIC || resource->increasing)
        return FAIL(err, "%s is not a numeric, decreasing resource", name);
    else if (!resource->consumable)
        WARN_ABOUT(builder, entry, STATUS_ENFORCED, "no job reserves %s, so none can free it",
                   name);
    else if (!resource->releasable && index >= BUILTIN_RESOURCES)
        WARN_ABOUT(builder, entry, STATUS_ENFORCED,
                   "%s has RELEASE = N in lsf.shared, so no job is preempted for it", name);
    else
        resource->preemptable = true;
    return true;
}

static bool read_preemptable(struct builder *builder, const struct key *key,
                             const struct entry *entry, void *field, struct error *err)
{
    struct strings names = text_split(&builder->scratch, entry->value, BLANKS);
    EACH (name, names.items, names.count)
        if (!make_preemptable(builder, entry, *name, err))
            return false;
    return true;
}

static bool read_absolute_run_limit(struct builder *builder, const struct key *key,
                                    const struct entry *entry, void *field, struct error *err)
{
    bool absolute;
    if (!read_flag(builder, key, entry, &absolute, err))
        return false;
    if (!absolute)
        WARN_ABOUT(builder, entry, STATUS_UNSUPPORTED,
                   "scaling run limits by processor speed is unsupported; they are wall time");
    return true;
}

static bool read_ageing(struct builder *builder, const struct key *key, const struct entry *entry,
                        void *field, struct error *err)
{
    struct policy *policy = field;
    char *rest = arena_string(&builder->scratch, entry->value);
    const char *step = text_trim(strsep(&rest, "/"));
    int64_t minutes;
    if (!rest || !text_to_integer(step, 1, INT32_MAX, &policy->ageing_step) ||
        !text_to_integer(text_trim(rest), 1, INT32_MAX, &minutes))
        return FAIL(err, "expected increment/minutes, both from 1 up, but found \"%s\"",
                    entry->value);
    policy->ageing_interval_ms = minutes * MINUTE_MS;
    return true;
}

static bool read_job_types(struct builder *builder, const struct key *key,
                           const struct entry *entry, void *field, struct error *err)
{
    enum {
        EXCLUSIVE = 1 << 0,
        BACKFILL = 1 << 1,
        AFFINITY = 1 << 2,
    };
    struct policy *policy = field;
    unsigned types;
    if (!read_options(builder, key, entry, &types, err))
        return false;
    policy->preempts_exclusive = types & EXCLUSIVE;
    policy->preempts_backfilled = types & BACKFILL;
    if (types & AFFINITY)
        WARN_ABOUT(builder, entry, STATUS_ENFORCED,
                   "bound jobs can be preempted with or without AFFINITY");
    return true;
}

static bool read_tree_policy(struct builder *builder, const struct key *key,
                             const struct entry *entry, void *field, struct error *err)
{
    int by_caps;
    if (!read_choice(builder, key, entry, &by_caps, err))
        return false;
    *(struct entry *)field = by_caps ? *entry : (struct entry){0};
    return true;
}

static bool read_user_group(struct builder *builder, const struct key *key,
                            const struct entry *entry, void *field, struct error *err)
{
    refer_to(builder, NAME_USER, entry, entry->value);
    return read_name(builder, key, entry, field, err);
}

/* The writer of lsb.acct takes these from the policy's settings. */
static bool check_archiving(struct builder *builder, const struct key *key,
                            const struct entry *entry, void *field, struct error *err)
{
    return read_integer(builder, key, entry, &(int64_t){0}, err);
}

#define USUALLY(value) value
#define FIELD(name) offsetof(struct builder, name)

static const struct key keys[] = {
    {"DEFAULT_QUEUE", read_entry, FIELD(default_queue),
     .doc = "Queues to try, in order, for a job that names none."},
    {"DEFAULT_PROJECT", read_text, FIELD(policy.default_project), .fallback = "default",
     .doc = "The project of a job that names none."},
    {"DEFAULT_APPLICATION", read_entry, FIELD(default_application),
     .doc = "The application profile of a job that names none."},
    {"DEFAULT_USER_GROUP", read_user_group, FIELD(policy.default_user_group),
     .doc = "The group that fair share charges for a job that names none."},
    {"MBD_SLEEP_TIME", read_integer, FIELD(sleep_ms), .min = 1, .max = 1000000, .scale = SECOND_MS,
     .fallback = "60",
     .doc = "Seconds; only the unit of JOB_ACCEPT_INTERVAL, MAX_RESERVE_TIME and MAX_RSCHED_TIME."},
    {"JOB_ACCEPT_INTERVAL", read_integer, FIELD(defaults.accept_ticks), .max = 1000000,
     .fallback = "0",
     .doc = "After a job starts on a host, the host takes no other for this many MBD_SLEEP_TIME."},
    {"CLEAN_PERIOD", read_integer, FIELD(policy.recent_ms), .scale = SECOND_MS, .fallback = "3600",
     .doc = "Seconds for which bjobs still shows a finished job."},
    {"HISTORY_PERIOD", read_integer, FIELD(policy.history_ms), .min = 1, .scale = SECOND_MS,
     .doc = "Seconds for which a finished job is kept, and never fewer than CLEAN_PERIOD. Unset: "
            "for ever. Sluice's own."},
    {"MAX_JOB_ARRAY_SIZE", read_integer, FIELD(policy.max_array_size), .min = 1, .max = INDEX_MAX,
     .fallback = "1000000", .doc = "Most elements in an array. Above 16000000 it has no effect."},
    {"JOB_TERMINATE_INTERVAL", read_integer, FIELD(policy.kill_interval_ms), .scale = SECOND_MS,
     .fallback = "10", .doc = "Seconds between SIGINT, SIGTERM and SIGKILL."},
    {"JOB_DEP_LAST_SUB", read_flag, FIELD(policy.name_means_latest), .fallback = "0",
     .doc = "1: a name in a dependency means the latest job of that name, not every recent one."},
    {"RESOURCE_RESERVE_PER_SLOT", read_flag, FIELD(policy.reserve_per_task),
     .doc = "The older name of RESOURCE_RESERVE_PER_TASK."},
    {"RESOURCE_RESERVE_PER_TASK", read_flag, FIELD(policy.reserve_per_task), .fallback = "N",
     .doc = "Y: rusage amounts count for each task, not once for each host or shared counter."},
    {"PREEMPTABLE_RESOURCES", read_preemptable,
     .doc = "What preemption frees besides slots: any numeric, decreasing resources."},
    {"COMPUTE_UNIT_TYPES", read_unit_types, FIELD(policy.domains),
     .doc = "The types of compute unit, the finest first. The default is the one that ends in !, "
            "or else the first."},
    {"ENABLE_USER_RESUME", read_flag, FIELD(policy.owner_may_resume), .fallback = "N",
     .doc = "Y: owners may resume jobs that an administrator stopped."},
    {"ABS_RUNLIMIT", read_absolute_run_limit, .fallback = "Y", .only_checked = true,
     .doc = "Run limits are always plain wall time. N is unsupported."},
    {"MAX_PEND_JOBS", read_waiting_cap, FIELD(waiting_jobs),
     .doc = "Most waiting jobs in the cluster. More are refused."},
    {"MAX_PEND_SLOTS", read_waiting_cap, FIELD(waiting_slots),
     .doc = "Most slots that waiting jobs ask for. More are refused."},

    {"ACCT_ARCHIVE_SIZE", check_archiving, .min = 1,
     .doc = "Kilobytes above which lsb.acct becomes lsb.acct.1."},
    {"ACCT_ARCHIVE_AGE", check_archiving, .min = 1,
     .doc = "Days after its first record from which lsb.acct becomes lsb.acct.1."},
    {"MAX_ACCT_ARCHIVE_FILE", check_archiving, .min = 1,
     .doc = "How many archives of lsb.acct are kept. Unset: all."},

    {"LOST_HOST_GRACE", read_integer, FIELD(policy.tolerance.silence_ms), .min = 1,
     .scale = SECOND_MS, .fallback = "300",
     .doc = "Seconds from losing a host until its rerunnable jobs are requeued. Sluice's own."},
    {"LOST_HOSTS_LIMIT", read_integer, FIELD(policy.tolerance.mass_loss), .min = 1, .fallback = "5",
     .doc = "If this many hosts are lost together, requeueing waits for sluice abandon. Sluice's "
            "own."},
    {"MAX_FAILED_STARTS", read_integer, FIELD(policy.tolerance.failed_starts), .min = 1,
     .fallback = "5",
     .doc =
         "A host is closed when jobs fail to start there this many times in a row. Sluice's own."},

    {"MAX_USER_PRIORITY", read_integer, FIELD(policy.max_job_priority), .min = 1,
     .doc = "The highest priority that a job may ask for. One that does not ask has half of it."},
    {"JOB_PRIORITY_OVER_TIME", read_ageing, FIELD(policy),
     .doc = "increment/minutes: how a job's priority grows while it waits."},
    {"PRIORITY_UPDATE_INTERVAL", read_integer, FIELD(policy.tick_ms), .min = 1, .scale = SECOND_MS,
     .fallback = "60",
     .doc = "Seconds between updates of priorities that move with time. Sluice's own."},
    {"QUEUE_TREE_POLICY", read_tree_policy, FIELD(tree_policy), .choices = "DESERVED CAPACITY",
     .fallback = "DESERVED",
     .doc = "DESERVED: the tree of queues divides the cluster. CAPACITY: it only caps, and the "
            "queue that has filled least of its CAPACITY goes first. Sluice's own."},
    SHARE_FACTOR_KEYS(FIELD(defaults.factors), USUALLY),
    {"FS_INTERVAL", read_duration, FIELD(policy.usage_windows.interval_ms), .fallback = "12:00",
     .doc = "The length of a window of recent use, for FS_TARGET. Sluice's own."},
    {"FS_DEPTH", read_integer, FIELD(policy.usage_windows.depth), .min = 1,
     .max = USAGE_MAX_WINDOWS, .fallback = "8",
     .doc = "How many such windows count. Sluice's own."},
    {"FS_DECAY", read_number, FIELD(policy.usage_windows.decay), .max = 1, .fallback = "1",
     .doc = "Each window counts this much of the one after it. Sluice's own."},
    {"FS_RELATIVE", read_flag, FIELD(policy.usage_windows.relative),
     .doc = "Y: a term of recent use is 1 - use / target, not target - use. Sluice's own."},

    {"ESTIMATED_RUNTIME", read_duration, FIELD(defaults.estimate_ms),
     .doc = "The run time that plans assume, in a queue that does not say."},
    {"ALLOCATION_PLANNER", read_flag, FIELD(has_planner),
     .doc = "Y: PLAN says which jobs reserve, in place of SLOT_RESERVE and RESOURCE_RESERVE."},
    {"PLAN", read_plan, FIELD(defaults.plan), .doc = "As in a queue, for each that does not say."},
    {"REBALANCE", read_rebalancing, FIELD(policy.rebalancing),
     .doc =
         "Y, or any of INTERVAL[minutes] COLD[percent] HOT[percent] DRAIN: jobs are requeued from "
         "hot hosts while cold ones have room, or with DRAIN from cold ones. Sluice's own."},

    {"PREEMPT_JOBTYPE", read_job_types, FIELD(policy), .choices = "EXCLUSIVE BACKFILL AFFINITY",
     .doc = "EXCLUSIVE, BACKFILL or both: such jobs may be preempted too."},
    {"PREEMPT_FOR", read_options, FIELD(preempt_for), .choices = PREEMPT_FOR_WORDS,
     .doc =
         "LEAST_RUN_TIME takes the youngest victims. GROUP_MAX, GROUP_JLP, HOST_JLU and USER_JLP "
         "let preemption make room under those limits."},
    /* clang-format off */
    CONDUCT_PARAMS_KEYS(FIELD(policy.conduct))
    CLOUD_PARAMS_KEYS(FIELD(policy.cloud))
    /* clang-format on */
    GUARD_KEYS(FIELD(defaults.guards)),

    {"PREEMPTION_WAIT_TIME",
     .doc = "A preemptor waits until its victims have stopped, and no longer."},
    {"SBD_SLEEP_TIME", .doc = "Hosts report changes as they happen."},
    {"JOB_SCHEDULING_INTERVAL", .doc = "Scheduling runs whenever something changes."},
    {"RELAX_JOB_DISPATCH_ORDER", .doc = "A freed slot is refilled at once, in strict order."},
    {"MAX_CONCURRENT_QUERY", .doc = "Queries share a few threads, and never hold up scheduling."},
    {"NEWJOB_REFRESH", .doc = "Every query sees every acknowledged job."},
    {"MAX_JOB_NUM", .doc = "History is not cut into files."},
    {"MAX_JOBID", .doc = "Job ids have 64 bits, and are never reused."},
    {"JOB_ARRAY_EVENTS_COMBINE", .doc = "Events for many elements are always stored as one."},
    {"PARALLEL_SCHED_BY_SLOT", .doc = "Jobs are always placed by slots."},
};

static const char unsupported[] =
    "ACCT_ARCHIVE_TIME CONDENSE_PENDING_REASONS DEFAULT_JOBGROUP ENABLE_EVENT_STREAM MAX_INFO_DIRS "
    "MAX_PROTOCOL_INSTANCES MAX_SBD_CONNS MAX_SBD_FAIL PG_SUSP_IT SUB_TRY_INTERVAL "
    "TRACK_ELIGIBLE_PENDINFO JOB_SPOOL_DIR";

static void begin_params(struct builder *builder, void *draft)
{
    builder->shown = &builder->policy.settings;
}

static void finish_params(struct builder *builder, void *draft, struct place place)
{
    builder->policy.preempts_youngest = builder->preempt_for & FOR_LEAST_RUN_TIME;
}

const struct section_kind params_section = {
    FILE_PARAMS,
    "Parameters",
    BODY_PAIRS,
    KEYS(keys),
    unsupported,
    .begin = begin_params,
    .finish = finish_params,
};
