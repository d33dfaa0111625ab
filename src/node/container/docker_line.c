/* docker_line.c - the arguments of `docker run`. Numbers and Sluice's own paths are all that goes
 * into an option. A user could swap any path of theirs for a link before Docker mounted it. */
#include "base/units.h"
#include "node/container/docker.h"
#include "wire/granted.h"

#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <unistd.h>

#define ADD(job, line, ...)                                                                        \
    strings_add((job)->lsf.arena, line, arena_printf((job)->lsf.arena, __VA_ARGS__))

/* The supervisor ends a job at its CPU limit, and says why. The kernel's limit is for a container
 * that it cannot measure, and so must come later. */
enum {
    CPU_MARGIN_S = 10
};

/* The groups that account_become() would give. */
static void add_identity(const struct job_context *job, struct strings *line)
{
    const Pb__Identity *owner = job->lsf.launch->job->owner;
    const struct passwd *account = getpwuid(owner->uid);
    gid_t *groups = arena_alloc(job->lsf.arena, NGROUPS_MAX, sizeof *groups);
    gid_t gid = account ? account->pw_gid : owner->gid;
    int count = NGROUPS_MAX;
    if (!account || getgrouplist(account->pw_name, gid, groups, &count) < 0)
        count = 0;
    EACH (group, groups, (size_t)count) {
        gid = *group == owner->gid ? owner->gid : gid;
        ADD(job, line, "--group-add=%u", *group);
    }
    ADD(job, line, "--user=%u:%u", owner->uid, gid);
}

static void add_ulimits(const struct job_context *job, struct strings *line)
{
    const Pb__Conduct *conduct = job->lsf.rules->usual;
    const struct {
        const char *name;
        int64_t stored;
        int64_t value;
    } limits[] = {
        {"core", conduct->core_limit_bytes, conduct->core_limit_bytes - 1},
        {"stack", conduct->stack_limit_bytes, conduct->stack_limit_bytes},
        {"data", conduct->data_limit_bytes, conduct->data_limit_bytes},
        {"fsize", conduct->file_limit_bytes, conduct->file_limit_bytes},
        {"cpu", conduct->cpu_limit_ms, conduct->cpu_limit_ms / SECOND_MS + CPU_MARGIN_S},
    };
    EACH (limit, limits, ARRAY_LEN(limits))
        if (limit->stored)
            ADD(job, line, "--ulimit=%s=%ld", limit->name, limit->value);
}

int64_t docker_memory_limit(const struct job_context *job)
{
    const Pb__Launch *launch = job->lsf.launch;
    return launch->enforce_memory_limit ? launch->job->memory_limit_bytes : 0;
}

static void add_resources(const struct job_context *job, struct strings *line)
{
    struct arena *arena = job->lsf.arena;
    const Pb__Launch *launch = job->lsf.launch;
    struct binding binding = binding_of_launch(arena, launch);
    if (docker_memory_limit(job)) {
        ADD(job, line, "--memory=%ld", docker_memory_limit(job));
        ADD(job, line, "--memory-swap=%ld", docker_memory_limit(job));
    }
    if (job->lsf.rules->usual->thread_limit)
        ADD(job, line, "--pids-limit=%ld", job->lsf.rules->usual->thread_limit);
    if (binding.processors.count)
        ADD(job, line, "--cpuset-cpus=%s",
            granted_list(arena, binding.processors.units, binding.processors.count));
    if (binding.nodes_only)
        ADD(job, line, "--cpuset-mems=%s",
            granted_list(arena, binding.nodes.units, binding.nodes.count));
    /* The value is read as CSV, so the quotes are Docker's. */
    if (*container_gpus(job))
        ADD(job, line, "--gpus=\"device=%s\"", container_gpus(job));
    ADD(job, line, "--env=%s", container_gpu_choice(job));
}

/* They lie in folders that no user can write in. */
static bool add_own_files(const struct job_context *job, const char *entry, struct strings *line,
                          struct error *err)
{
    const char *files[] = {entry,
                           docker_facts_file(job->lsf.arena, entry),
                           job->lsf.job_file,
                           job->lsf.program_file,
                           job->lsf.host_file,
                           job->lsf.affinity_file,
                           job->device_file};
    EACH (file, files, ARRAY_LEN(files)) {
        if (!container_can_mount(*file, err))
            return false;
        if (access(*file, F_OK) == 0)
            ADD(job, line, "--mount=type=bind,source=%s,target=%s,readonly", *file, *file);
    }
    return true;
}

bool docker_run_line(const struct job_context *job, const char *entry, struct strings *line,
                     struct error *err)
{
    const char *image = container_image(job, err);
    /* Docker's init is to signal more than the shell round the job, and to keep its orphans. */
    *line = text_split(
        job->lsf.arena,
        "run --interactive --init --env=TINI_KILL_PROCESS_GROUP=1 --env=TINI_SUBREAPER=1 "
        "--security-opt=no-new-privileges --cap-drop=ALL --no-healthcheck "
        "--entrypoint=/bin/sh",
        " ");
    if (!image || !add_own_files(job, entry, line, err))
        return false;
    ADD(job, line, "--name=%s", basename(entry));
    if (isatty(STDIN_FILENO))
        ADD(job, line, "--tty");
    add_identity(job, line);
    add_resources(job, line);
    add_ulimits(job, line);
    container_add_options(job, line);
    /* Its keeper removes it, after asking how it ended. */
    ADD(job, line, "--rm=false");
    ADD(job, line, "--");
    ADD(job, line, "%s", image);
    ADD(job, line, "%s", entry);
    return true;
}

const char *docker_shortfalls(const struct job_context *job)
{
    const Pb__Rules *rules = job->lsf.rules;
    const struct {
        const char *name;
        bool is_asked;
    } terms[] = {
        {"USE_PAM_CREDS", rules->pam >= PB__RULES__PAM__LIMITS},
        {"-ul", rules->usual->n_ulimits},
    };
    struct strings names = {0};
    EACH (term, terms, ARRAY_LEN(terms))
        if (term->is_asked)
            strings_add(job->lsf.arena, &names, term->name);
    return strings_join(job->lsf.arena, names, ", ");
}
