#include "launch.h"

#include "base/os/files.h"
#include "fuzz.h"
#include "lsf/runtime/rules.h"
#include "node/container/docker.h"
#include "wire/convert.h"

static struct job_context context_of(struct arena *arena, Pb__Launch *launch)
{
    struct indices indices = indices_of_job(arena, launch->job);
    const char *file = file_resolve(arena, fence_folder(), "spooled");
    Pb__Rules *rules = lsf_rules_for(arena, launch);
    struct job_context job = {
        .lsf = {arena, launch, indices_at(&indices, launch->position), fence_folder(),
                fence_folder(), file, file, file, .program_file = file, .input_file = file,
                .rules = rules},
        .manner = manner_of(launch),
        .device_file = file,
    };
    job.manner->adapt(launch, rules);
    return job;
}

static void begin(struct job_context *job, const char *directory)
{
    const struct manner *manner = job->manner;
    struct error err;
    lsf_job_file(&job->lsf);
    lsf_program_file(&job->lsf);
    lsf_affinity_file(&job->lsf);
    manner->host_file(job);
    manner->device_file(job);
    manner->words(job, directory);
    manner->environment(job, directory);
    pbs_scripts_for(attempt_of(job), NULL);
    transfers_before(job, directory, &err);
    restart_prepare(job, directory, &(const char *){NULL}, &err);
    if (docker_is_used(job))
        docker_run_line(job, job->device_file, &(struct strings){0}, &err);
    mail_send(job, manner->letter(job, NULL, NULL), NULL, &err);
}

static void end(const struct job_context *job, const char *directory)
{
    const struct manner *manner = job->manner;
    Pb__Status *result = MESSAGE_NEW(job->lsf.arena, status);
    result->phase = PB__PHASE__FINISHED;
    result->exit_code = 3;
    result->directory = field_text(directory);
    result->usage = MESSAGE_NEW(job->lsf.arena, usage);
    result->sequel =
        lsf_sequel_of_exit(job->lsf.arena, job->lsf.launch, job->lsf.rules, result->exit_code);
    for (int of_errors = 0; of_errors <= 1; of_errors++)
        if (manner->outlet(job, of_errors).asked)
            manner->destination(job, directory, of_errors);
    manner->last_words(job, result);
    manner->mails(job, result);
    manner->letter(job, result, NULL);
    pbs_scripts_for(attempt_of(job), result);
    transfers_after(job, directory, &(struct error){""});
}

void launch_rehearse(struct arena *arena, Pb__Launch *launch)
{
    struct job_context job = context_of(arena, launch);
    const char *directory = job.manner->directory(&job, &(bool){false});
    begin(&job, directory);
    end(&job, directory);
}
