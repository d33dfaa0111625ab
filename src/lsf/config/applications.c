/* applications.c - lsb.applications. */
#include "lsf/config/common.h"
#include "lsf/config/conduct.h"
#include "lsf/config/sizes.h"

struct application_draft {
    struct application_profile profile;
    double priority;
};

static bool read_requirement(struct builder *builder, const struct key *key,
                             const struct entry *entry, void *field, struct error *err)
{
    struct application_profile *profile = field;
    return take_requirement(builder, entry, &profile->request, &profile->compound, err);
}

#define FIELD(name) offsetof(struct application_draft, name)
#define PROFILE_FIELD(name) FIELD(profile.name)

static const struct key keys[] = {
    {"NAME", read_name, FIELD(profile.name), .doc = "The name that bsub -app takes. Required."},
    {"DESCRIPTION", read_text, FIELD(profile.description), .doc = "What it is for."},
    {"RES_REQ", read_requirement, FIELD(profile),
     .doc = "Merged into each job's -R, before the queue's. A compound one is only for jobs "
            "without -R."},
    {"GPU_REQ", read_gpus, FIELD(profile.request.gpus),
     .doc = "GPUs for each of its jobs, as for bsub -gpu. It outranks the queue's."},
    {"RUNLIMIT", read_job_limit, FIELD(profile.run_limit_ms), .scale = MINUTE_MS,
     .doc = "[default] ceiling of a job's run time, as [hours:]minutes."},
    {"MEMLIMIT", read_job_limit, FIELD(profile.memory_limit_bytes),
     .doc = "[default] ceiling of a job's resident memory."},
    {"RUNTIME", read_duration, FIELD(profile.estimate_ms),
     .doc = "The older name of ESTIMATED_RUNTIME."},
    {"ESTIMATED_RUNTIME", read_duration, FIELD(profile.estimate_ms),
     .doc = "The run time that plans assume, as [hours:]minutes. It kills nothing."},
    {"RERUNNABLE", read_yes_or_no, FIELD(profile.rerun),
     .doc = "Y: a job whose host fails runs again from the start. It outranks the queue's."},
    {"PRIORITY", read_number, FIELD(priority), .min = -INT32_MAX,
     .doc = "The value of APP in APS_PRIORITY."},
    /* clang-format off */
    CONDUCT_APPLICATION_KEYS(FIELD(profile.conduct))
    /* clang-format on */
    SIZE_KEYS(PROFILE_FIELD),
    GUARD_KEYS(FIELD(profile.guards)),
};

static const char unsupported[] =
    "ABS_RUNLIMIT BIND_JOB CHUNK_JOB_SIZE NETWORK_REQ PLAN RESIZABLE_JOBS MEMLIMIT_TYPE";

static void begin_application(struct builder *builder, void *memory)
{
    struct application_draft *draft = memory;
    draft->profile = (struct application_profile){
        .description = "",
        .run_limit_ms = {UNLIMITED, UNLIMITED},
        .memory_limit_bytes = {UNLIMITED, UNLIMITED},
    };
    builder->shown = &draft->profile.settings;
}

/* In a profile, a guard of 0 is one that is not set. */
static void warn_of_zero_guards(struct builder *builder)
{
    const struct section *section = &builder->section;
    EACH (entry, section->entries, section->kind->key_count)
        if (entry->key && *entry->value && strcasestr(entry->key, "PREEMPT") &&
            !entry->value[strspn(entry->value, "0%")])
            WARN_ABOUT(builder, entry, STATUS_NO_EFFECT, "0 leaves the queue's value in force");
}

static void finish_application(struct builder *builder, void *memory, struct place place)
{
    const struct application_draft *draft = memory;
    struct policy *policy = &builder->policy;
    const char *name = draft->profile.name;
    if (!claim_name(builder, NAME_APPLICATION, name))
        return;
    warn_of_zero_guards(builder);
    ARENA_PUSH(builder->arena, policy->applications, policy->application_count, draft->profile);
    if (draft->priority)
        credential_add(builder, (struct credential){CREDENTIAL_APPLICATION, name, draft->priority},
                       place);
}

const struct section_kind application_section = {
    FILE_APPLICATIONS,
    "Application",
    BODY_PAIRS,
    KEYS(keys),
    unsupported,
    .draft_size = sizeof(struct application_draft),
    .begin = begin_application,
    .finish = finish_application,
};

/* An undefined default would have every job refused. */
void applications_complete(struct builder *builder)
{
    const struct entry *entry = &builder->default_application;
    if (policy_application(&builder->policy, entry->value))
        builder->policy.default_application = entry->value;
    else if (entry->value)
        WARN_ABOUT(builder, entry, STATUS_NO_EFFECT, "application %s is not defined%s",
                   entry->value, builder->whole_cluster ? "" : " in this file");
}
