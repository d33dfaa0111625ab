/* owner.h - the work that is done as the job's owner, or for its site, in its supervisor's
 * children. Only these children open paths that a user named, and only after dropping root for
 * good. Each writes a Status frame on `notice`, with the directory, where the output is, and any
 * trouble. Its phase is REFUSED if the host is at fault, so that the job may run on another. */
#pragma once

#include "base/error.h"
#include "node/confine/confine.h"
#include "node/job/process.h"
#include "node/manner/manner.h"
#include "torque/runtime/scripts.h"

#define SYSTEM_PATH "/usr/sbin:/usr/bin:/sbin:/bin"

struct job_context {
    struct lsf_job lsf; /* Every job has this side, since an LSF site's commands run round all. */
    const struct manner *manner;
    const char *device_file;
    const char *runtime_file; /* Holds container_script(). */
    const char *kept_folder;  /* The owner's, for output that has no other place yet. */
    uint64_t file_limit;
    bool has_written;             /* A command before the job has begun its output. */
    const char *container_folder; /* These four are for ../container/docker.h. */
    const char *entry;
    int entry_fd;
    int client_fd;
};

/* A line for /bin/sh that runs around a job, with its standard streams on /dev/null. */
struct hook {
    const char *name;
    const char *command;
    enum {
        HOOK_OWNER,      /* With the job's variables. */
        HOOK_AS_THE_JOB, /* And in its directory, and with its output. */
        HOOK_QUEUE,     /* With the system's PATH. Only the owner gets the submitter's variables. */
        HOOK_DAEMON,    /* Likewise, as whoever runs the daemons. */
        HOOK_SCRIPT,    /* No line, but `script`, whose output joins the job's. */
        HOOK_CONTAINER, /* No line, but a trial of the job's container. */
    } kind;
    const char *user; /* For HOOK_QUEUE. NULL: the owner. */
    bool confined;
    const char *directory; /* NULL or empty: /tmp. */
    struct strings variables;
    const struct pbs_script *script;
};

/* Becomes the job. `streams` are its console's three, or NULL. */
_Noreturn void owner_run_job(const struct job_context *context,
                             const struct confinement *confinement, const int *streams, int notice);

/* Becomes a command of the kind HOOK_AS_THE_JOB. */
_Noreturn void owner_run_prelude(const struct job_context *context,
                                 const struct confinement *confinement, const char *command,
                                 int notice);

/* Becomes a hook of the kind HOOK_CONTAINER. */
_Noreturn void owner_try_container(const struct job_context *context,
                                   const struct confinement *confinement, int notice);

/* Becomes a task, which tells of any trouble on its own standard error. */
_Noreturn void owner_run_task(const struct job_context *context,
                              const struct confinement *confinement, const int *streams,
                              const Pb__Task *task);

/* Moves the output to where it was asked for, with the report. */
_Noreturn void owner_deliver(const struct job_context *job, const Pb__Status *result, int notice);

/* False when everything is thrown away, which saves a process. */
bool owner_has_output(const struct job_context *job);
bool owner_has_delivery(const struct job_context *job); /* Of that, of mail or of files. */

/* With the job's umask, and for good. */
bool owner_become(const struct job_context *job, struct error *err);

/* output.c. These run as the owner, and fill in `notice`. */

bool output_redirect(const struct job_context *job, Pb__Status *notice, struct error *err);
void output_deliver(const struct job_context *job, const Pb__Status *result, Pb__Status *notice);

/* account.c */

/* A NULL `name` is for whoever runs the daemons. False if this host has no such user. */
bool account_find(struct arena *arena, const char *name, Pb__Identity *user);
bool account_give(const Pb__Identity *owner, int fd); /* Makes the file theirs, or sets errno. */
bool account_check(const Pb__Identity *owner, struct error *err);
bool account_become(const Pb__Identity *user, struct error *err); /* For good. */

/* reader.c */

/* Serves a job's output to its owner, over the socket that is its standard input. The caller's
 * process ends at once, and a child does the work. */
_Noreturn void reader_serve(void);

/* The rest is in ../conduct/. */

/* programs.c */

_Noreturn void owner_run_hook(const struct job_context *context,
                              const struct confinement *confinement, const struct hook *hook);

void program_silence(int input); /* Its streams are /dev/null, but for an `input` other than -1. */

/* As execve(), with no signal blocked. It says why it fails on standard error. */
_Noreturn void program_execute(const char *path, char *const *argv, char *const *environment);

/* Runs argv[0] to its end, and gives its exit code. Its output goes to /dev/null, and so does its
 * input if that is -1. It is killed after `patience_s`, unless that is 0. */
int program_finish(const char *const *argv, char *const *environment, int input,
                   unsigned patience_s);

/* prologues.c */

/* Runs the hook's script to its end, and exits with its code. */
_Noreturn void owner_run_script(const struct job_context *context,
                                const struct confinement *confinement, const struct hook *hook);

/* rlimits.c. For the process that is about to become the job or a task. */

void rlimits_apply(const Pb__Conduct *conduct);

/* pam.c. As root, before confine_enter(). With a session it returns in a child, and the caller
 * stays to close that; of the descriptors past the standard three, it leaves the child only `kept`.
 */

bool pam_admit(struct job_context *job, int kept, struct error *err);

/* restart.c */

/* Has echkpnt checkpoint the job, and exits with its code. */
_Noreturn void owner_checkpoint(const struct job_context *context, const Pb__Status *status,
                                const Pb__Checkpoint *request, struct strings variables);

bool restart_is_due(const struct job_context *context);

/* Has erestart take up the job's checkpoint, if it has one. `command` is then what is to run in
 * place of the job file, or NULL. */
bool restart_prepare(struct job_context *context, const char *directory, const char **command,
                     struct error *err);

/* transfers.c */

bool transfers_before(const struct job_context *job, const char *directory, struct error *err);
bool transfers_after(const struct job_context *job, const char *directory, struct error *err);

/* mail.c */

#define USUAL_MAIL_PROGRAM "/usr/sbin/sendmail"

_Noreturn void owner_mail_start(const struct job_context *job);

/* With the content of the file `output`, unless that is NULL. */
bool mail_send(const struct job_context *job, struct letter letter, const char *output,
               struct error *err);
