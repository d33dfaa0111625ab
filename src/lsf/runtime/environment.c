/* environment.c - the submitter's variables, with LSF's own set afresh. */
#include "lsf/runtime/rules.h"
#include "lsf/runtime/runtime.h"
#include "lsf/runtime/words.h"
#include "wire/convert.h"
#include "wire/granted.h"
#include "wire/home.h"
#include "wire/variables.h"

struct strings lsf_cluster_variables(struct arena *arena, const char *home,
                                     const char *program_directory, const char *site_programs)
{
    const struct variable variables[] = {
        {"SLUICE_HOME", home},
        {"LSF_ENVDIR", home_path(arena, home, HOME_LSF)},
        {"LSF_BINDIR", program_directory},
        {"LSF_SERVERDIR", text_or(site_programs, program_directory)},
        {"LSF_LIBDIR", program_directory},
    };
    struct strings list = {0};
    EACH (variable, variables, ARRAY_LEN(variables))
        strings_add(arena, &list, arena_printf(arena, "%s=%s", variable->name, variable->value));
    return list;
}

static const char *counted_hosts(struct arena *arena, struct host_slots hosts)
{
    struct strings words = {0};
    EACH (host, hosts.items, hosts.count)
        strings_add(arena, &words, arena_printf(arena, "%s %ld", (*host)->host, (*host)->amount));
    return strings_join(arena, words, " ");
}

static const char *number(const struct lsf_job *job, int64_t value)
{
    return arena_printf(job->arena, "%ld", value);
}

/* Where a job's groups differ, its slots alone do not say which of them a host is for. */
static const char *holdings_text(const struct lsf_job *job)
{
    struct buffer text = {0};
    if (!job->launch->request || job->launch->request->n_groups < 2)
        return NULL;
    MESSAGE_EACH (holding, job->launch, holdings) {
        if (strchr((*holding)->resource, ' ')) /* The engine's own bookkeeping. */
            continue;
        buffer_separate(&text, " ");
        buffer_printf(&text, "%s %s %ld", (*holding)->host, (*holding)->resource,
                      (*holding)->amount);
    }
    return buffer_finish(&text, job->arena);
}

/* A site's command runs in /tmp, and a task anywhere, but the job's files stay where they are. */
static void add_job_variables(const struct lsf_job *job, const char *own_directory, int pid,
                              struct strings *list)
{
    struct arena *arena = job->arena;
    const char *directory = text_or(job->directory, lsf_working_directory(job, &(bool){false}));
    const Pb__Launch *launch = job->launch;
    const Pb__JobRecord *record = launch->job;
    const Pb__JobSpec *spec = record->spec;
    struct host_slots hosts = lsf_host_slots(arena, launch->holdings, launch->n_holdings);
    struct indices all = indices_of_job(arena, record);
    const struct index_range *range = job->index ? indices_range_at(&all, launch->position) : NULL;
    const Pb__Homeland *origin = record->origin;
    uint32_t last_index = range ? all.ranges[all.range_count - 1].last : 0;
    const struct variable variables[] = {
        {"LSB_JOBID", number(job, (int64_t)record->id)},
        {"LSB_BATCH_JID", lsf_element_id(arena, record->id, job->index)},
        {"LSB_JOBINDEX", number(job, job->index)},
        {"LSB_JOBINDEX_END", range ? number(job, origin ? origin->last_index : last_index) : NULL},
        {"LSB_JOBINDEX_STEP",
         range ? number(job, origin ? origin->index_step : range->step) : NULL},
        {"LSB_REMOTEJID", origin ? number(job, (int64_t)origin->job) : NULL},
        {"LSB_REMOTEINDEX", origin ? number(job, job->index) : NULL},
        {"LSB_JOBNAME", lsf_job_name(arena, spec, job->index)},
        {"LSB_QUEUE", record->queue},
        {"LSB_PROJECT_NAME", spec->project},
        {"LSB_APPLICATION_NAME", text_or(spec->application, NULL)},
        {"LSB_HOSTS", lsf_join_hosts(arena, hosts, " ", false)},
        {"LSB_MCPU_HOSTS", counted_hosts(arena, hosts)},
        {"SLUICE_HOLDINGS", holdings_text(job)},
        {"LSB_DJOB_HOSTFILE", job->host_file},
        {"LSB_DJOB_RANKFILE", job->host_file},
        {"LSB_DJOB_NUMPROC", number(job, hosts.total)},
        {"LSB_MAX_NUM_PROCESSORS", number(job, lsf_task_range(launch->request).most)},
        {"LS_SUBCWD", spec->submit_directory},
        {"LS_EXECCWD", directory},
        {"PWD", own_directory},
        {"LSB_SUB_HOST", record->submit_host},
        {"LSB_SUB_USER", origin ? origin->user : record->owner->user},
        {"LS_JOBPID", number(job, pid)},
        {"LSB_OUTPUTFILE",
         spec->output ? lsf_file_path(job, directory, spec->output->path, "out") : NULL},
        {"LSB_ERRORFILE",
         spec->errors ? lsf_file_path(job, directory, spec->errors->path, "err") : NULL},
        {"LSB_OUTDIR", lsf_output_directory(job, directory)},
        {"LSB_JOBFILENAME", job->job_file},
        {"LSB_EFFECTIVE_RSRCREQ", lsf_requirement_text(arena, launch->request)},
        {"LSB_INTERACTIVE", spec->console != PB__JOB_SPEC__CONSOLE__BATCH ? "Y" : NULL},
        {"LSF_PM_TASKID", job->task_number ? number(job, job->task_number) : NULL},
        {"LSB_RESTART", launch->restarts ? "Y" : NULL},
        {"LSB_JOBGROUP", text_or(spec->job_group, NULL)},
        {"LSB_JOB_STARTER", text_or(job->rules->starter, NULL)},
        {"LSB_CHKPNT_DIR", lsf_checkpoint_folder(job)},
        {"LSB_EXIT_REQUEUE", text_or(job->rules->usual->requeue_codes, NULL)},
        {"LSB_EXIT_PRE_ABORT", number(job, LSF_EXIT_PRE_ABORT)},
        {"LSB_JOBEXIT_STAT"},
        {"LSB_JOBPEND"},
        {"LSB_SUSP_REASONS"},
        {"LSB_SUSP_SUBREASONS"},
        {"LSFUSER", record->owner->user},
    };
    variables_add(arena, list, variables, ARRAY_LEN(variables));
}

static void add_binding_variables(const struct lsf_job *job, struct strings *list)
{
    struct arena *arena = job->arena;
    struct granted cpus = granted_of_resource(arena, job->launch, RESOURCE_NAME(RESOURCE_CPUS));
    struct granted nodes = granted_of_resource(arena, job->launch, NUMA_MEMORY);
    const char *policy = nodes.amount ? "localonly" : "localprefer";
    const struct variable variables[] = {
        {"LSB_AFFINITY_HOSTFILE", *lsf_affinity_file(job) ? job->affinity_file : NULL},
        {"LSB_BIND_CPU_LIST", text_or(granted_list(arena, cpus.units, cpus.count), NULL)},
        {"LSB_BIND_MEM_LIST", text_or(granted_list(arena, nodes.units, nodes.count), NULL)},
        {"LSB_BIND_MEM_POLICY", nodes.count ? policy : NULL},
    };
    variables_add(arena, list, variables, ARRAY_LEN(variables));
}

/* Those that the submitter's do not override. A name alone stands for one that is unset. */
static struct strings fresh_variables(const struct lsf_job *job, const char *directory, int pid)
{
    struct arena *arena = job->arena;
    struct strings fresh = {0};
    struct strings own = {0};
    add_job_variables(job, directory, pid, &own);
    add_binding_variables(job, &own);
    variables_add_common(
        arena, &own,
        (struct whereabouts){job->launch, job->index, job->host_file, job->supervisor_pid});
    variables_add_new(arena, &fresh, job->variables);
    variables_add_new(arena, &fresh, own);
    variables_add_new(
        arena, &fresh,
        lsf_cluster_variables(arena, job->home, job->program_directory, lsf_site_programs(job)));
    if (!job->task_number)
        variables_add_new(arena, &fresh,
                          (struct strings){job->rules->variables, job->rules->n_variables});
    return fresh;
}

char **lsf_environment(const struct lsf_job *job, const char *directory, int pid)
{
    struct arena *arena = job->arena;
    const Pb__Identity *owner = job->launch->job->owner;
    struct bytes inherited =
        job->inherits_nothing ? (struct bytes){""} : bytes_of(job->launch->environment);
    char *essentials[] = {
        arena_printf(arena, "HOME=%s", owner->home),
        arena_printf(arena, "USER=%s", owner->user),
        arena_printf(arena, "PATH=%s:/usr/local/bin:/usr/bin:/bin", job->program_directory),
    };
    return variables_settle(arena, fresh_variables(job, directory, pid),
                            variables_unpack(arena, inherited),
                            (struct strings){essentials, ARRAY_LEN(essentials)});
}
