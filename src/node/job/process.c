#include "node/job/process.h"

#include "base/os/files.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* As numbered in proc(5). */
enum stat_field {
    FIELD_PARENT = 4,
    FIELD_GROUP = 5,
    FIELD_USER_TICKS = 14,
    FIELD_CHILDREN_SYSTEM_TICKS = 17,
    FIELD_THREADS = 20,
    FIELD_START_TICKS = 22,
    FIELD_VIRTUAL_BYTES = 23,
    FIELD_RESIDENT_PAGES = 24,
    FIELD_IGNORED_SIGNALS = 33,
};

bool process_parse_stat(const char *text, struct process *process)
{
    /* The name in brackets is the process's own choice, and may hold anything. */
    char *cursor = strrchr(text, ')');
    if (!cursor || strlen(cursor) < strlen(") S "))
        return false;
    char state = cursor[2];
    cursor += strlen(") S");
    uint64_t fields[FIELD_IGNORED_SIGNALS + 1];
    uint64_t ticks = 0;
    for (int field = FIELD_PARENT; field <= FIELD_IGNORED_SIGNALS; field++) {
        fields[field] = strtoull(cursor, &cursor, 10);
        ticks +=
            field >= FIELD_USER_TICKS && field <= FIELD_CHILDREN_SYSTEM_TICKS ? fields[field] : 0;
    }
    process->parent = (pid_t)fields[FIELD_PARENT];
    process->group = (pid_t)fields[FIELD_GROUP];
    process->start_ticks = fields[FIELD_START_TICKS];
    process->ignored_signals = fields[FIELD_IGNORED_SIGNALS];
    process->threads = (int64_t)fields[FIELD_THREADS];
    /* A process whose first thread has ended shows as a zombie while its other threads run. */
    process->ended = state == 'Z' && process->threads <= 1;
    process->stopped = state == 'T' || state == 't';
    process->cpu_ms = (int64_t)(ticks * SECOND_MS) / sysconf(_SC_CLK_TCK);
    process->resident_bytes = (int64_t)(fields[FIELD_RESIDENT_PAGES] * (uint64_t)getpagesize());
    process->virtual_bytes = (int64_t)fields[FIELD_VIRTUAL_BYTES];
    return true;
}

static bool read_stat(int directory, const char *path, struct process *process)
{
    char text[1024] = "";
    int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    return size > 0 && process_parse_stat(text, process);
}

int process_exit_code(int wait_status)
{
    enum {
        SIGNAL_EXIT_BASE = 128
    };
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                  : SIGNAL_EXIT_BASE + WTERMSIG(wait_status);
}

bool process_read(pid_t pid, struct process *process)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    process->pid = pid;
    return read_stat(AT_FDCWD, path, process);
}

struct strings process_words(struct arena *arena, pid_t pid)
{
    struct strings words = {0};
    char text[8 * KIB] = "";
    int fd = open(arena_printf(arena, "/proc/%d/cmdline", pid), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return words;
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    for (const char *word = text; word - text < size; word += strlen(word) + 1)
        strings_add(arena, &words, arena_string(arena, word));
    return words;
}

void process_signal(const struct process *process, int signal)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", process->pid);
    int handle = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (handle < 0)
        return;
    struct process now;
    bool same = read_stat(handle, "stat", &now) && now.start_ticks == process->start_ticks;
    /* Old kernels lack the call that cannot hit a successor, and some containers forbid it. */
    if (same && syscall(SYS_pidfd_send_signal, handle, signal, NULL, 0) < 0 && errno != ESRCH)
        kill(process->pid, signal);
    close(handle);
}

void process_unblock_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void process_close_all_but(int kept)
{
    struct arena arena = {0};
    struct strings numbers = file_list(&arena, "/proc/self/fd");
    int64_t fd;
    EACH (number, numbers.items, numbers.count)
        if (text_to_integer(*number, STDERR_FILENO + 1, INT32_MAX, &fd) && fd != kept)
            close((int)fd);
    arena_free(&arena);
}
