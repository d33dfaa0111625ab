/* filter.c - the site's SUBMITFILTER, which may rewrite a script or refuse it. */
#include "base/os/files.h"
#include "client/script.h"
#include "torque/commands/submit/submit.h"
#include "wire/frame.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its streams are files, so neither side can block the other. Returns an errno, or 0. */
static int run_filter(struct pbs_session *session, const char *program, int input, int output,
                      int *status)
{
    struct strings argv = {0};
    strings_add(&session->arena, &argv, program);
    EACH (word, session->words.items, session->words.count)
        strings_add(&session->arena, &argv, *word);
    strings_add(&session->arena, &argv, NULL);
    /* A client that ignores SIGCHLD would have the filter's verdict thrown away. */
    signal(SIGCHLD, SIG_DFL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    pid_t child;
    int failure = posix_spawn(&child, program, &actions, NULL, argv.items, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        return failure;
    return waitpid(child, status, 0) < 0 ? errno : 0;
}

static int consult(struct pbs_session *session, const char *program, struct bytes script,
                   struct buffer *result, int *status)
{
    int input = memfd_create("script", MFD_CLOEXEC);
    int output = memfd_create("filtered", MFD_CLOEXEC);
    bool ready = input >= 0 && output >= 0 && file_write_fd(input, script.data, script.size) &&
                 lseek(input, 0, SEEK_SET) == 0;
    int failure = ready ? run_filter(session, program, input, output, status) : errno;
    if (!failure &&
        (lseek(output, 0, SEEK_SET) != 0 || !file_read_fd(output, PAYLOAD_MAX_BYTES, result)))
        failure = errno;
    if (input >= 0)
        close(input);
    if (output >= 0)
        close(output);
    return failure;
}

int filter_apply(struct pbs_draft *draft, const char *program, struct bytes *script)
{
    struct buffer result = {0};
    int status = 0;
    bool had_text = script->size;
    int failure = consult(draft->session, program, *script, &result, &status);
    *script = script_normalise(draft->arena, buffer_bytes(&result));
    buffer_free(&result);
    if (failure)
        complain("qsub: cannot run the submit filter %s: %s%s", program, strerror(failure),
                 access(program, X_OK) == 0
                     ? "; check its #! line, and that it is not saved with CRLF"
                     : "");
    else if (status)
        complain("qsub: Your job has been administratively rejected by the queueing system.");
    else if (had_text && !script->size)
        complain("qsub: the submit filter %s printed no script", program);
    return failure || status || (had_text && !script->size) ? EXIT_FAILURE : 0;
}
