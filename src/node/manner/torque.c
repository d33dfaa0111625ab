/* torque.c - the manner of a job from qsub. */
#include "node/job/owner.h"
#include "torque/syntax/resources.h"
#include "wire/variables.h"

#include <unistd.h>

enum {
    NICEST = 19
};

struct pbs_attempt *attempt_of(const struct job_context *job)
{
    const struct lsf_job *common = &job->lsf;
    struct pbs_attempt *attempt = ARENA_NEW(common->arena, struct pbs_attempt);
    *attempt = (struct pbs_attempt){.arena = common->arena,
                                    .launch = common->launch,
                                    .index = common->index,
                                    .home = common->home,
                                    .program_directory = common->program_directory,
                                    .node_file = common->host_file,
                                    .gpu_file = job->device_file,
                                    .supervisor_pid = common->supervisor_pid,
                                    .task_number = common->task_number};
    variables_add_new(common->arena, &attempt->variables, common->variables);
    variables_add_new(common->arena, &attempt->variables,
                      (struct strings){common->rules->variables, common->rules->n_variables});
    return attempt;
}

/* A job may be nicer than its queue makes it, and never less so. */
static void adapt(Pb__Launch *launch, Pb__Rules *rules)
{
    const Pb__JobSpec *spec = launch->job->spec;
    const char *asked = pairs_get(PAIRS_OF(spec->pbs, resources), "nice");
    int64_t nice;
    if (asked && text_to_integer(asked, 0, INT64_MAX, &nice))
        launch->nice = MAX(launch->nice, (int32_t)MIN(nice, NICEST));
    rules->needs_directory |= *spec->directory != '\0';
}

static int64_t kill_delay_ms(const Pb__JobSpec *spec)
{
    return MAX(spec->pbs->kill_delay_ms, 1);
}

static char *directory_of(const struct job_context *job, bool *create)
{
    const Pb__JobRecord *record = job->lsf.launch->job;
    *create = false;
    return field_text(text_or(record->spec->directory, text_or(record->owner->home, "/")));
}

/* A queue's job starter makes the job file a wrapper, which has the arguments in it. */
static char **words(const struct job_context *job, const char *directory)
{
    const Pb__JobSpec *spec = job->lsf.launch->job->spec;
    struct strings arguments = {spec->arguments, *job->lsf.rules->starter ? 0 : spec->n_arguments};
    return pbs_job_words(attempt_of(job), directory, job->lsf.job_file, lsf_job_file(&job->lsf),
                         arguments);
}

static char **environment(const struct job_context *job, const char *directory)
{
    return pbs_environment(attempt_of(job), directory);
}

static char *host_file(const struct job_context *job)
{
    return pbs_node_file(attempt_of(job));
}

static char *device_file(const struct job_context *job)
{
    return pbs_gpu_file(attempt_of(job));
}

/* A job that runs again adds to what it wrote before. */
static struct outlet outlet(const struct job_context *job, bool of_errors)
{
    const Pb__JobSpec *spec = job->lsf.launch->job->spec;
    if (spec->console != PB__JOB_SPEC__CONSOLE__BATCH)
        return (struct outlet){0};
    of_errors = pbs_goes_to_errors(spec, of_errors);
    bool is_kept = of_errors ? spec->pbs->keeps_errors : spec->pbs->keeps_output;
    const Pb__Redirection *given = of_errors ? spec->errors : spec->output;
    Pb__Redirection *asked = MESSAGE_NEW(job->lsf.arena, redirection);
    asked->path = field_text(given && !is_kept ? given->path : NULL);
    asked->overwrite = !job->lsf.launch->restarts;
    return (struct outlet){asked, is_kept};
}

static const char *destination(const struct job_context *job, const char *directory, bool of_errors)
{
    return pbs_destination(attempt_of(job), directory, of_errors);
}

static const char *staged_path(const struct job_context *job, const char *directory,
                               const char *path)
{
    return pbs_expand(attempt_of(job), directory, path);
}

static struct lsf_report report(const struct job_context *job, const Pb__Status *result,
                                bool output_first, const char *errors_path)
{
    return (struct lsf_report){"", ""};
}

static const char *last_words(const struct job_context *job, const Pb__Status *result)
{
    return pbs_last_words(attempt_of(job), result);
}

/* Mail that nobody asked for is not missed on a host that cannot send any. */
static bool mails(const struct job_context *job, const Pb__Status *result)
{
    const Pb__Rules *rules = job->lsf.rules;
    bool is_wanted = *job->lsf.launch->job->spec->pbs->mail_points || rules->usual->mails_end ||
                     *rules->mail_program || access(USUAL_MAIL_PROGRAM, X_OK) == 0;
    if (!is_wanted || !result)
        return is_wanted && (rules->usual->mails_end || rules->usual->mails_failure);
    bool comes_back = result->sequel && result->sequel->kind >= PB__SEQUEL__KIND__REQUEUE;
    return !comes_back && pbs_mails_result(attempt_of(job), result);
}

static struct letter letter(const struct job_context *job, const Pb__Status *result,
                            const char *errors_path)
{
    const struct pbs_attempt *attempt = attempt_of(job);
    return (struct letter){arena_printf(attempt->arena, "PBS JOB %s", pbs_attempt_id(attempt)),
                           pbs_mail_text(attempt, result), ""};
}

const struct manner torque_manner = MANNER("PBS");
