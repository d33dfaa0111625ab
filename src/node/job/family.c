#include "node/job/family.h"

#include "base/os/files.h"

#include <signal.h>
#include <unistd.h>

/* Processes can fork while they are being stopped, but not for ever. */
enum {
    MAX_STOP_PASSES = 20
};

struct scan {
    struct family *family;
    struct arena arena;
    VEC(struct process) everyone; /* Only on a kernel that does not list a process's children. */
};

static void admit(struct scan *scan, const struct process *process)
{
    EACH (pid, scan->family->spared, scan->family->spared_count)
        if (*pid == process->pid)
            return;
    if (!process->ended)
        VEC_PUSH(scan->family->members, *process);
}

static bool read_named(const char *name, struct process *process)
{
    int64_t pid;
    return text_to_integer(name, 1, INT32_MAX, &pid) && process_read((pid_t)pid, process);
}

static void admit_children_of_thread(struct scan *scan, pid_t parent, const char *list)
{
    struct buffer text = {0};
    file_read(list, SIZE_MAX, &text);
    struct strings names = text_split(&scan->arena, buffer_finish(&text, &scan->arena), " ");
    struct process child;
    /* With any other parent, the id has been given to a stranger since it was listed. */
    EACH (name, names.items, names.count)
        if (read_named(*name, &child) && (child.parent == parent || child.parent == getpid()))
            admit(scan, &child);
}

static void admit_children(struct scan *scan, pid_t parent)
{
    if (scan->everyone.count) {
        VEC_EACH (process, scan->everyone)
            if (process->parent == parent)
                admit(scan, process);
        return;
    }
    const char *folder = arena_printf(&scan->arena, "/proc/%d/task", parent);
    struct strings threads = file_list(&scan->arena, folder);
    EACH (thread, threads.items, threads.count)
        admit_children_of_thread(scan, parent,
                                 arena_printf(&scan->arena, "%s/%s/children", folder, *thread));
}

static void read_everyone(struct scan *scan)
{
    struct strings names = file_list(&scan->arena, "/proc");
    struct process process;
    EACH (name, names.items, names.count)
        if (read_named(*name, &process))
            VEC_PUSH(scan->everyone, process);
}

static void admit_founder(struct scan *scan, const struct process *founder)
{
    struct process now;
    if (process_read(founder->pid, &now) && now.start_ticks == founder->start_ticks)
        admit(scan, &now);
}

/* Following children costs what the job is large. Reading all of /proc costs what the host is, for
 * each of its jobs. */
void family_scan(struct family *family)
{
    struct scan scan = {family};
    if (access("/proc/thread-self/children", R_OK) < 0)
        read_everyone(&scan);
    family->members.count = 0;
    if (family->founder.pid)
        admit_founder(&scan, &family->founder);
    else
        admit_children(&scan, getpid());
    for (size_t i = 0; i < family->members.count; i++)
        admit_children(&scan, family->members.items[i].pid);
    VEC_FREE(scan.everyone);
    arena_free(&scan.arena);
}

/* The leader's group gets the signal from the kernel in one step, which no fork can slip past. */
static void signal_all(struct family *family, pid_t leader, int signal)
{
    pid_t reached = leader && kill(-leader, signal) == 0 ? leader : 0;
    size_t before = 0;
    for (int pass = 0; pass < (signal == SIGSTOP ? MAX_STOP_PASSES : 1); pass++) {
        size_t signalled = 0;
        family_scan(family);
        VEC_EACH (process, family->members) {
            if (process->group != reached) {
                process_signal(process, signal);
                signalled++;
            }
        }
        if (signalled == before)
            break;
        before = signalled;
    }
}

/* A stopped family holds still only until the first of it wakes, so the scan comes first. Children
 * wake before their parents, which therefore never find them stopped. */
static void wake_all(struct family *family)
{
    family_scan(family);
    for (size_t i = family->members.count; i-- > 0;)
        process_signal(&family->members.items[i], SIGCONT);
}

void family_signal(struct family *family, pid_t leader, int signal)
{
    if (signal == SIGCONT)
        wake_all(family);
    else
        signal_all(family, leader, signal);
}

void family_free(struct family *family)
{
    VEC_FREE(family->members);
}
