/* docker_removal.c - leaving no container behind, without holding anybody up. */
#include "base/os/files.h"
#include "base/os/log.h"
#include "node/container/docker.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

bool docker_remove(struct strings entries, int64_t patience_ms)
{
    struct arena arena = {0};
    bool are_gone =
        !entries.count || docker_ask(&arena, "rm --force --volumes", entries, patience_ms);
    EACH (entry, entries.items, are_gone ? entries.count : 0)
        unlink(*entry);
    arena_free(&arena);
    return are_gone;
}

/* The facts may be older than the last boot, so the process is asked what it runs. */
static void kill_container(const char *entry)
{
    struct docker_facts facts;
    if (!docker_read_facts(entry, &facts) || !docker_runs_entry(facts.first.pid, entry))
        return;
    struct family family = {.founder = facts.first};
    family_signal(&family, 0, SIGKILL);
    family_free(&family);
}

static void remove_folder(struct arena *arena, const char *folder)
{
    struct strings names = file_list(arena, folder);
    EACH (name, names.items, names.count)
        unlink(file_resolve(arena, folder, *name));
    unlink(file_resolve(arena, folder, DOCKER_CLIENT_FILE));
    rmdir(folder);
}

bool docker_clear(const char *folder, int64_t patience_ms)
{
    struct arena arena = {0};
    struct strings entries = docker_entries(&arena, folder);
    EACH (entry, entries.items, entries.count)
        kill_container(*entry);
    bool are_gone = docker_remove(entries, patience_ms);
    if (are_gone)
        remove_folder(&arena, folder);
    arena_free(&arena);
    return are_gone;
}

static _Noreturn void clear_or_give_up(const char *folder)
{
    struct arena arena = {0};
    process_close_all_but(-1);
    if (!docker_clear(folder, DOCKER_PATIENCE_MS)) {
        struct strings entries = docker_entries(&arena, folder);
        EACH (entry, entries.items, entries.count)
            log_line("Docker has not removed the container %s", basename(*entry));
        remove_folder(&arena, folder);
    }
    _exit(0);
}

void docker_clear_for_good(const char *folder)
{
    if (!file_is_directory(folder))
        return;
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        pid_t grandchild = fork();
        if (grandchild == 0)
            clear_or_give_up(folder);
        _exit(grandchild < 0);
    }
    if (child < 0 || (waitpid(child, &status, 0) == child && status))
        log_line("cannot start a process to remove the containers in %s", folder);
}
