/* pam.c - the limits, or the whole session, that the PAM service `lsf` gives a job's owner.
 * The library is loaded only here, so that other jobs start without it. */
#include "base/os/files.h"
#include "node/job/owner.h"

#include <dlfcn.h>
#include <security/pam_appl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define SERVICE "lsf"
#define FIND(pam, library, name) (*(void **)&(pam)->name = dlsym(library, "pam_" #name))

struct pam {
    pam_handle_t *handle;
    __typeof__(pam_start) *start;
    __typeof__(pam_open_session) *open_session;
    __typeof__(pam_close_session) *close_session;
    __typeof__(pam_getenvlist) *getenvlist;
    __typeof__(pam_strerror) *strerror;
    __typeof__(pam_end) *end;
};

static bool load(struct pam *pam, struct error *err)
{
    void *library = dlopen("libpam.so.0", RTLD_NOW);
    return (library && FIND(pam, library, start) && FIND(pam, library, open_session) &&
            FIND(pam, library, close_session) && FIND(pam, library, getenvlist) &&
            FIND(pam, library, strerror) && FIND(pam, library, end)) ||
           FAIL(err, "cannot load PAM: %s", dlerror());
}

/* Nobody is there to answer. */
static int converse(int count, const struct pam_message **messages, struct pam_response **responses,
                    void *context)
{
    return PAM_CONV_ERR;
}

static bool open_session(struct pam *pam, const char *user, struct error *err)
{
    static const struct pam_conv conversation = {converse};
    int result = pam->start(SERVICE, user, &conversation, &pam->handle);
    if (result == PAM_SUCCESS)
        result = pam->open_session(pam->handle, PAM_SILENT);
    return result == PAM_SUCCESS ||
           FAIL(err, "PAM gives %s no session: %s", user, pam->strerror(pam->handle, result));
}

static void close_session(const struct pam *pam)
{
    pam->end(pam->handle, pam->close_session(pam->handle, PAM_SILENT));
}

/* Its signals stay blocked, and it ends as the job did. */
static _Noreturn void keep_session(const struct pam *pam, pid_t job, int kept)
{
    int status = 0;
    close(kept);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    waitpid(job, &status, 0);
    close_session(pam);
    if (WIFSIGNALED(status)) {
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, WTERMSIG(status));
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        sigprocmask(SIG_UNBLOCK, &fatal, NULL);
        raise(WTERMSIG(status));
    }
    _exit(WEXITSTATUS(status));
}

bool pam_admit(struct job_context *job, int kept, struct error *err)
{
    struct pam pam = {0};
    bool stays = job->lsf.rules->pam == PB__RULES__PAM__SESSION;
    if (stays)
        process_close_all_but(kept);
    if (!load(&pam, err) || !open_session(&pam, job->lsf.launch->job->owner->user, err))
        return false;
    if (!stays) {
        close_session(&pam);
        return true;
    }
    pid_t child = fork();
    if (child > 0)
        keep_session(&pam, child, kept);
    if (child < 0) {
        error_set(err, "cannot start a process: %m");
        close_session(&pam);
        return false;
    }
    for (char **variable = pam.getenvlist(pam.handle); variable && *variable; variable++)
        strings_add(job->lsf.arena, &job->lsf.variables, *variable);
    return true;
}
