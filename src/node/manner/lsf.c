/* lsf.c - the manner of a job from bsub. */
#include "lsf/runtime/words.h"
#include "node/job/owner.h"

#include <unistd.h>

enum {
    SUBJECT_NAME_BYTES = 200
};

static void adapt(Pb__Launch *launch, Pb__Rules *rules)
{
}

static int64_t kill_delay_ms(const Pb__JobSpec *spec)
{
    return 0;
}

static char *directory_of(const struct job_context *job, bool *create)
{
    return lsf_working_directory(&job->lsf, create);
}

static char **words(const struct job_context *job, const char *directory)
{
    return lsf_job_words(&job->lsf, directory);
}

static char **environment(const struct job_context *job, const char *directory)
{
    return lsf_environment(&job->lsf, directory, getpid());
}

static char *host_file(const struct job_context *job)
{
    return lsf_host_file(&job->lsf);
}

static char *device_file(const struct job_context *job)
{
    return field_text(NULL);
}

static struct outlet outlet(const struct job_context *job, bool of_errors)
{
    const Pb__JobSpec *spec = job->lsf.launch->job->spec;
    return (struct outlet){of_errors ? spec->errors : spec->output, spec->direct_output};
}

static const char *destination(const struct job_context *job, const char *directory, bool of_errors)
{
    return lsf_file_path(&job->lsf, directory, outlet(job, of_errors).asked->path,
                         of_errors ? "err" : "out");
}

static const char *staged_path(const struct job_context *job, const char *directory,
                               const char *path)
{
    return path;
}

static struct lsf_report report(const struct job_context *job, const Pb__Status *result,
                                bool output_first, const char *errors_path)
{
    return lsf_report(&job->lsf, result, output_first, errors_path);
}

static const char *last_words(const struct job_context *job, const Pb__Status *result)
{
    return "";
}

static bool mails(const struct job_context *job, const Pb__Status *result)
{
    const Pb__Rules *rules = job->lsf.rules;
    const Pb__JobSpec *spec = job->lsf.launch->job->spec;
    if (result && result->sequel && result->sequel->kind == PB__SEQUEL__KIND__MOVE)
        return false;
    if (rules->usual->mails_end || rules->usual->mails_failure)
        return rules->usual->mails_end || !result || !lsf_succeeded(result);
    return *rules->mail_program && !rules->withholds_report && !spec->output &&
           spec->console == PB__JOB_SPEC__CONSOLE__BATCH;
}

static const char *subject(const struct lsf_job *job, const char *news)
{
    const Pb__JobRecord *record = job->launch->job;
    char *name = text_to_utf8(job->arena, lsf_job_name(job->arena, record->spec, job->index));
    return arena_printf(job->arena, "Job %s: <%.*s> in cluster <%s> %s",
                        lsf_element_id(job->arena, record->id, job->index),
                        (int)lsf_fitting_length(name, SUBJECT_NAME_BYTES), name,
                        job->launch->cluster, news);
}

static const char *start_text(const struct lsf_job *job)
{
    const Pb__Launch *launch = job->launch;
    struct host_slots hosts = lsf_host_slots(job->arena, launch->holdings, launch->n_holdings);
    return arena_printf(job->arena, "Job <%s> has started on host(s) <%s>, in queue <%s>.\n",
                        lsf_element_id(job->arena, launch->job->id, job->index),
                        lsf_join_hosts(job->arena, hosts, "> <", true), launch->job->queue);
}

static struct letter letter(const struct job_context *job, const Pb__Status *result,
                            const char *errors_path)
{
    if (!result)
        return (struct letter){subject(&job->lsf, "Started"), start_text(&job->lsf), ""};
    struct lsf_report text = report(job, result, false, errors_path);
    return (struct letter){subject(&job->lsf, lsf_succeeded(result) ? "Done" : "Exited"),
                           text.before, text.after};
}

const struct manner lsf_manner = MANNER("LSF System");
