/* environment.c - what was exported to a job, with Torque's variables set afresh. */
#include "base/units.h"
#include "torque/runtime/runtime.h"
#include "wire/variables.h"

#include <pwd.h>

const char *pbs_attempt_id(const struct pbs_attempt *job)
{
    const Pb__Briefing *briefing = job->launch->briefing;
    return pbs_job_id(job->arena, job->launch->job, job->index,
                      briefing ? briefing->id_suffix : "");
}

/* Accounts that only run jobs often have a shell that refuses to do anything. */
const char *pbs_shell(const struct pbs_attempt *job)
{
    const Pb__JobRecord *record = job->launch->job;
    const char *chosen =
        text_or(record->spec->pbs->shell, text_or(getenv("SLUICE_JOB_SHELL"), NULL));
    if (chosen)
        return chosen;
    const struct passwd *account = getpwuid(record->owner->uid);
    const char *shell = account ? arena_string(job->arena, account->pw_shell) : "";
    bool works = *shell && !text_ends(shell, "/nologin") && !text_ends(shell, "/false");
    return works ? shell : "/bin/sh";
}

static const char *number(const struct pbs_attempt *job, int64_t value)
{
    return arena_printf(job->arena, "%ld", value);
}

static void add_identity(const struct pbs_attempt *job, struct strings *list)
{
    struct arena *arena = job->arena;
    const Pb__Launch *launch = job->launch;
    const Pb__JobRecord *record = launch->job;
    const Pb__JobSpec *spec = record->spec;
    const char *index = job->index ? number(job, pbs_index(spec, job->index)) : NULL;
    const struct variable variables[] = {
        {"PBS_JOBID", pbs_attempt_id(job)},
        {"PBS_JOBNAME", pbs_job_name(arena, spec, job->index)},
        {"PBS_QUEUE", record->queue},
        {"PBS_SERVER", launch->briefing ? launch->briefing->server_name : NULL},
        {"PBS_ARRAYID", index},
        {"PBS_ARRAY_INDEX", index},
        {"PBS_ENVIRONMENT", spec->console ? "PBS_INTERACTIVE" : "PBS_BATCH"},
        {"PBS_JOBCOOKIE",
         arena_printf(arena, "%016lX%016lX", record->submit_ms, launch->order->attempt)},
        {"PBS_VERSION", "TORQUE-" PBS_VERSION},
        {"PBS_MOMPORT", "15003"},
        {"PBS_WALLTIME",
         record->run_limit_ms ? number(job, record->run_limit_ms / SECOND_MS) : NULL},
        {"HOME", record->owner->home},
        {"USER", record->owner->user},
        {"LOGNAME", record->owner->user},
        {"SHELL", pbs_shell(job)},
        {"HOSTNAME", launch->host},
        {"SLUICE_HOME", job->home},
    };
    variables_add(arena, list, variables, ARRAY_LEN(variables));
}

static void add_allocation(const struct pbs_attempt *job, struct strings *list)
{
    struct pbs_nodes nodes = pbs_nodes_of(job->arena, job->launch);
    int64_t here = 0;
    EACH (node, nodes.items, nodes.count)
        here = text_equal(node->name, job->launch->host) ? node - nodes.items : here;
    const struct variable variables[] = {
        {"PBS_NODEFILE", job->node_file},
        {"PBS_GPUFILE", *pbs_gpu_file(job) ? job->gpu_file : NULL},
        {"PBS_NP", number(job, nodes.lines)},
        {"PBS_NUM_NODES", number(job, (int64_t)nodes.count)},
        {"PBS_NUM_PPN", number(job, nodes.count ? nodes.items->lines : 0)},
        {"PBS_NODENUM", number(job, here)},
        {"PBS_VNODENUM", number(job, job->task_number ? job->task_number - 1 : 0)},
        {"PBS_TASKNUM", number(job, (int64_t)job->task_number + 1)},
    };
    variables_add(job->arena, list, variables, ARRAY_LEN(variables));
}

/* Open MPI, unless it was built for Torque, would reach the job's other hosts by ssh. */
static struct strings fallbacks(const struct pbs_attempt *job)
{
    const char *programs = job->program_directory;
    const struct variable variables[] = {
        {"PATH", arena_printf(job->arena, "%s:/usr/local/bin:/usr/bin:/bin", programs)},
        {"OMPI_MCA_plm_rsh_agent", arena_printf(job->arena, "%s/pbs_tmrsh", programs)},
    };
    struct strings list = {0};
    variables_add(job->arena, &list, variables, ARRAY_LEN(variables));
    return list;
}

char **pbs_environment(const struct pbs_attempt *job, const char *directory)
{
    struct arena *arena = job->arena;
    const Pb__Launch *launch = job->launch;
    struct strings own = pbs_variables(arena, launch->job, (struct bytes){""});
    struct strings fresh = {0};
    add_identity(job, &own);
    add_allocation(job, &own);
    variables_add(arena, &own, &(struct variable){"PWD", directory}, 1);
    variables_add_common(
        arena, &own, (struct whereabouts){launch, job->index, job->node_file, job->supervisor_pid});
    variables_add_new(arena, &fresh, job->variables);
    variables_add_new(arena, &fresh, own);
    return variables_settle(arena, fresh, variables_unpack(arena, bytes_of(launch->environment)),
                            fallbacks(job));
}
