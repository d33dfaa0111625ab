/* children.c - the supervisor's end of starting a child: its files, its streams and its notice. */
#include "base/os/files.h"
#include "node/job/supervisor.h"
#include "node/spool.h"
#include "wire/frame.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* These lie in folders that no user can write in, so root may make them. */
static bool give_file(const struct supervisor *supervisor, const char *path, struct bytes content,
                      struct error *err)
{
    const Pb__Identity *owner = supervisor->job.lsf.launch->job->owner;
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0700);
    bool given =
        fd >= 0 && file_write_fd(fd, content.data, content.size) && account_give(owner, fd);
    if (!given)
        error_set(err, "cannot write %s: %m", path);
    if (fd >= 0)
        close(fd);
    return given;
}

/* The site's scripts act on it with the daemons' rights, so then the job may only read it. */
static bool give_host_file(const struct supervisor *supervisor, const char *hosts,
                           struct error *err)
{
    const struct lsf_job *job = &supervisor->job.lsf;
    const Pb__Briefing *briefing = job->launch->briefing;
    if (briefing && briefing->housekeeping && briefing->housekeeping->n_scripts)
        return file_replace(job->host_file, hosts, 0644, err);
    return give_file(supervisor, job->host_file, text_as_bytes(hosts), err);
}

static bool give_kept_folder(const struct supervisor *supervisor, struct error *err)
{
    const Pb__Identity *owner = supervisor->job.lsf.launch->job->owner;
    const char *folder = supervisor->job.kept_folder;
    return file_make_directories(folder, 0700, err) &&
           (owner->uid == geteuid() || lchown(folder, owner->uid, owner->gid) == 0 ||
            FAIL(err, "cannot give %s to its owner: %m", folder));
}

pid_t children_fork(struct supervisor *supervisor, bool confined)
{
    pid_t child = confined ? confine_fork(&supervisor->confinement) : fork();
    if (child == 0) {
        close(supervisor->record);
        close(supervisor->signals);
        if (supervisor->node >= 0)
            close(supervisor->node);
    }
    return child;
}

/* With a pipe from the child. */
static pid_t fork_child(struct supervisor *supervisor, bool confined, int *pipe_end)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    pid_t child = children_fork(supervisor, confined);
    close(ends[child != 0]);
    if (child < 0)
        close(ends[0]);
    else
        *pipe_end = ends[child == 0];
    return child;
}

static bool give_any(const struct supervisor *supervisor, const char *path, struct bytes content,
                     struct error *err)
{
    return !content.data || give_file(supervisor, path, content, err);
}

bool children_give_files(const struct supervisor *supervisor, struct error *err)
{
    const struct lsf_job *job = &supervisor->job.lsf;
    const char *hosts = supervisor->job.manner->host_file(&supervisor->job);
    const char *devices = supervisor->job.manner->device_file(&supervisor->job);
    const char *affinity = lsf_affinity_file(job);
    if (!give_host_file(supervisor, hosts, err) ||
        !give_any(supervisor, supervisor->job.runtime_file, container_script(&supervisor->job),
                  err) ||
        !give_any(supervisor, supervisor->job.device_file,
                  (struct bytes){text_or(devices, NULL), strlen(devices)}, err) ||
        !give_any(supervisor, job->affinity_file,
                  (struct bytes){text_or(affinity, NULL), strlen(affinity)}, err))
        return false;
    return supervisor->hosts_only_tasks ||
           (give_file(supervisor, job->job_file, lsf_job_file(job), err) &&
            give_any(supervisor, job->program_file, lsf_program_file(job), err) &&
            give_any(supervisor, job->input_file, lsf_payload(job->launch).input, err) &&
            (!owner_has_output(&supervisor->job) || give_kept_folder(supervisor, err)));
}

bool children_start_hook(struct supervisor *supervisor, const struct hook *hook, struct error *err)
{
    /* A host that is shutting down finds its supervisors by their records. */
    if (!record_note(supervisor->record, &supervisor->status))
        return FAIL(err, "cannot write in %s: %m", supervisor->site->spool);
    bool as_the_job = hook->kind == HOOK_AS_THE_JOB;
    bool is_trial = hook->kind == HOOK_CONTAINER;
    pid_t child = as_the_job || is_trial ? fork_child(supervisor, true, &supervisor->notice)
                                         : children_fork(supervisor, hook->confined);
    if (child == 0 && is_trial)
        owner_try_container(&supervisor->job, &supervisor->confinement, supervisor->notice);
    if (child == 0 && as_the_job)
        owner_run_prelude(&supervisor->job, &supervisor->confinement, hook->command,
                          supervisor->notice);
    if (child == 0)
        owner_run_hook(&supervisor->job, &supervisor->confinement, hook);
    supervisor->leader = MAX(child, 0);
    supervisor->job.has_written |= as_the_job || hook->kind == HOOK_SCRIPT;
    return child > 0 || FAIL(err, "cannot start a process: %m");
}

static void close_streams(const int streams[STANDARD_STREAMS])
{
    EACH (fd, streams, STANDARD_STREAMS)
        close(*fd);
}

bool children_start_job(struct supervisor *supervisor, struct error *err)
{
    struct conduit *console = supervisor->console;
    int streams[STANDARD_STREAMS];
    if (console && !conduit_begin(console, supervisor->job.lsf.launch->job->owner, streams, err))
        return false;
    supervisor->status.phase = PB__PHASE__STARTING;
    if (!record_note(supervisor->record, &supervisor->status))
        return FAIL(err, "cannot write in %s: %m", supervisor->site->spool);
    pid_t child = fork_child(supervisor, true, &supervisor->notice);
    if (child == 0)
        owner_run_job(&supervisor->job, &supervisor->confinement, console ? streams : NULL,
                      supervisor->notice);
    if (child < 0)
        return FAIL(err, "cannot start a process: %m");
    supervisor->leader = child;
    if (console) {
        console->process = child;
        close_streams(streams);
    }
    return true;
}

bool children_start_task(struct supervisor *supervisor, struct conduit *conduit, struct error *err)
{
    int streams[STANDARD_STREAMS];
    if (!conduit_begin(conduit, supervisor->job.lsf.launch->job->owner, streams, err))
        return false;
    pid_t child = children_fork(supervisor, true);
    if (child == 0)
        owner_run_task(&supervisor->job, &supervisor->confinement, streams, conduit->attach->task);
    if (child < 0)
        error_set(err, "cannot start a process: %m");
    conduit->process = MAX(child, 0);
    close_streams(streams);
    return child > 0;
}

static void take_notice(struct supervisor *supervisor)
{
    struct bytes rest = {supervisor->notice_text.data, supervisor->notice_text.size};
    struct frame frame;
    const Pb__Status *notice =
        frame_take(&rest, &frame) ? MESSAGE_UNPACK(&supervisor->arena, status, frame.body) : NULL;
    if (notice) {
        supervisor->status.directory = notice->directory;
        supervisor->job.lsf.directory = text_or(notice->directory, NULL);
        supervisor->status.output_at = notice->output_at;
        supervisor->status.errors_at = notice->errors_at;
        if (*notice->note)
            supervisor_note(supervisor, "%s", notice->note);
        if (notice->ending == ENDING_NO_DIRECTORY)
            supervisor->lacks_directory = true;
        supervisor->refused |= notice->phase == PB__PHASE__REFUSED;
    }
}

/* One read at a time, since the child may be stopped with its end of the pipe still open. */
bool children_hear_notice(struct supervisor *supervisor)
{
    char chunk[PIPE_BUF];
    ssize_t size = read(supervisor->notice, chunk, sizeof chunk);
    if (size > 0 && supervisor->notice_text.size < FRAME_MAX_BYTES) {
        buffer_append(&supervisor->notice_text, chunk, (size_t)size);
        return false;
    }
    take_notice(supervisor);
    buffer_free(&supervisor->notice_text);
    close(supervisor->notice);
    supervisor->notice = -1;
    return true;
}

void children_start_delivery(struct supervisor *supervisor)
{
    Pb__Status *status = &supervisor->status;
    if (!owner_has_delivery(&supervisor->job) || !*status->directory)
        return;
    /* The home has been removed, and a kept file of that name would now be another job's. */
    if (supervisor->node < 0 && record_is_removed(supervisor->record))
        return;
    pid_t child = fork_child(supervisor, false, &supervisor->notice);
    if (child == 0)
        owner_deliver(&supervisor->job, status, supervisor->notice);
    if (child < 0)
        supervisor_note(supervisor, "cannot deliver the output: %m");
}
