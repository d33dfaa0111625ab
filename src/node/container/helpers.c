/* helpers.c - the processes that a rootless runtime keeps beside a job. Some would pass a signal
 * on, so that the job got it twice. Others serve the image, and would take it from a job that is
 * still clearing up. They are known by name: a job that takes such a name only misses its own
 * warnings. */
#include "node/container/container.h"

#include <signal.h>
#include <unistd.h>

static const struct runtime *runtime_with_helpers(const struct job_context *job)
{
    const Pb__Container *container = job->lsf.rules->container;
    const struct runtime *runtime = container ? runtime_of(container) : NULL;
    return runtime && runtime->helpers ? runtime : NULL;
}

/* Some put a title with blanks in place of their program's path. */
static bool is_among(const struct process *process, const char *names)
{
    struct arena arena = {0};
    struct strings words = process_words(&arena, process->pid);
    struct strings title = text_split(&arena, words.count ? words.items[0] : "", " ");
    bool found =
        title.count && strings_contain(text_split(&arena, names, " "), basename(title.items[0]));
    arena_free(&arena);
    return found;
}

/* A shell must find its trap due before its child dies. But as in family_signal(), children wake
 * before their parents. */
static size_t signal_others(struct family *family, pid_t group, const char *spared, int signal)
{
    size_t signalled = 0;
    family_scan(family);
    for (size_t i = 0; i < family->members.count; i++) {
        size_t turn = signal == SIGCONT ? family->members.count - 1 - i : i;
        const struct process *process = &family->members.items[turn];
        if ((!group || process->group == group) && !is_among(process, spared)) {
            process_signal(process, signal);
            signalled++;
        }
    }
    return signalled;
}

/* Where there are only helpers, the container has yet to start or is over, and they get it. */
bool helpers_signal_past(const struct job_context *job, struct family *family, pid_t group,
                         int signal)
{
    const struct runtime *runtime = runtime_with_helpers(job);
    if (!runtime || signal == SIGSTOP || signal == SIGKILL)
        return false;
    const char *spared = signal == SIGCONT ? runtime->sleeper : runtime->helpers;
    return spared && signal_others(family, group, spared, signal);
}

/* A sleeper counts on the kernel to wake it once it is orphaned, which a subreaper prevents. */
void helpers_dismiss(const struct job_context *job, const struct family *family)
{
    const struct runtime *runtime = runtime_with_helpers(job);
    if (!runtime || !runtime->sleeper)
        return;
    VEC_EACH (process, family->members)
        if (process->parent == getpid() && is_among(process, runtime->sleeper))
            process_signal(process, SIGCONT);
}
