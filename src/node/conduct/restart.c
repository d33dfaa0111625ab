/* restart.c - the site's echkpnt and erestart, run as the job's owner. */
#include "base/os/files.h"
#include "base/units.h"
#include "lsf/syntax/conduct.h"
#include "node/job/owner.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define RESTART_FILE ".restart_cmd"
#define RESTART_PREFIX "LSB_RESTART_CMD="

static struct strings begin_words(const struct lsf_job *job, const char *name, bool forces)
{
    const char *method = job->rules->usual->checkpoint_method;
    bool named = *method && !text_equal(method, "default") && lsf_is_method(method);
    struct strings words = {0};
    strings_add(job->arena, &words,
                arena_printf(job->arena, "%s/%s%s%s", lsf_site_programs(job), name,
                             named ? "." : "", named ? method : ""));
    if (forces)
        strings_add(job->arena, &words, "-f");
    return words;
}

static int run(const struct lsf_job *job, struct strings words, const char *directory)
{
    strings_add(job->arena, &words, NULL);
    return program_finish((const char *const *)words.items,
                          lsf_environment(job, directory, getpid()), -1, 0);
}

/* It holds the submitter's variables, so only the owner may read it. */
static bool write_record(const struct lsf_job *job, const char *folder)
{
    Pb__Launch launch = *job->launch;
    Pb__JobRecord record = *launch.job;
    Pb__JobSpec spec = *record.spec;
    Pb__Conduct conduct = spec.conduct ? *spec.conduct : (Pb__Conduct)PB__CONDUCT__INIT;
    /* A restart must use the same method, whichever queue it goes to. */
    conduct.checkpoint_method = job->rules->usual->checkpoint_method;
    spec.conduct = &conduct;
    record.spec = &spec;
    launch.job = &record;
    launch.briefing = NULL;
    struct bytes packed = message_pack(job->arena, &launch.base);
    const char *path = file_resolve(job->arena, folder, LSF_CHECKPOINT_RECORD);
    const char *draft = arena_printf(job->arena, "%s.new", path);
    int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    return fd >= 0 && file_write_fd(fd, packed.data, packed.size) && fsync(fd) == 0 &&
           close(fd) == 0 && rename(draft, path) == 0;
}

void owner_checkpoint(const struct job_context *context, const Pb__Status *status,
                      const Pb__Checkpoint *request, struct strings variables)
{
    struct lsf_job job = context->lsf;
    const char *folder = lsf_checkpoint_folder(&job);
    struct error err;
    job.variables = variables;
    if (!owner_become(context, &err) || chdir(status->directory) < 0 ||
        !file_make_directories(folder, 0700, &err))
        _exit(EXIT_CANNOT_RUN);
    struct strings words = begin_words(&job, "echkpnt", request->forces);
    if (request->kills || request->migrates)
        strings_add(job.arena, &words, "-k");
    strings_add(job.arena, &words, "-d");
    strings_add(job.arena, &words, folder);
    strings_add(job.arena, &words, arena_printf(job.arena, "%d", status->pid));
    int code = run(&job, words, status->directory);
    _exit(code || write_record(&job, folder) ? code : EXIT_CANNOT_RUN);
}

static const char *restart_command(struct arena *arena, const char *path)
{
    struct buffer text = {0};
    file_read(path, MIB, &text);
    struct strings lines = text_split(arena, text_skip_bom(buffer_finish(&text, arena)), "\r\n");
    EACH (line, lines.items, lines.count)
        if (text_starts(*line, RESTART_PREFIX))
            return text_or(*line + strlen(RESTART_PREFIX), NULL);
    return NULL;
}

static bool has_checkpoint(struct arena *arena, const char *folder)
{
    return access(file_resolve(arena, folder, LSF_CHECKPOINT_RECORD), F_OK) == 0;
}

bool restart_is_due(const struct job_context *context)
{
    const struct lsf_job *job = &context->lsf;
    const char *folder = lsf_checkpoint_folder(job);
    return folder && (*job->rules->usual->restart_from ||
                      (job->launch->restarts && has_checkpoint(job->arena, folder)));
}

bool restart_prepare(struct job_context *context, const char *directory, const char **command,
                     struct error *err)
{
    struct lsf_job *job = &context->lsf;
    const Pb__Conduct *conduct = job->rules->usual;
    const char *folder = lsf_checkpoint_folder(job);
    job->directory = directory;
    if (!folder)
        return true;
    /* As in LSF, the folder takes the id of the job that goes on from it. */
    if (*conduct->restart_from && !has_checkpoint(job->arena, folder) &&
        rename(conduct->restart_from, folder) < 0)
        return FAIL(err, "cannot take over the checkpoint in %s: %m", conduct->restart_from);
    if (!file_make_directories(folder, 0700, err))
        return false;
    if (!restart_is_due(context))
        return true;
    const char *path = file_resolve(job->arena, folder, RESTART_FILE);
    struct strings words = begin_words(job, "erestart", conduct->forces_restart);
    strings_add(job->arena, &words, folder);
    strings_add(job->arena, &job->variables, "LSB_RESTART=Y");
    unlink(path);
    int code = run(job, words, directory);
    *command = restart_command(job->arena, path);
    return !code || FAIL(err, "%s exited with code %d", words.items[0], code);
}
