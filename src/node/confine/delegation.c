/* delegation.c - making room for controllers in a v2 cgroup that has been handed to Sluice. */
#include "base/os/clock.h"
#include "base/os/files.h"
#include "node/confine/cgroup.h"
#include "node/confine/hierarchies.h"
#include "node/job/process.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Other daemons may be starting, or stopping, at the same moment. */
enum {
    TRIES = 50,
    PAUSE_MS = 20,
};

static const char *const controllers[] = {"memory", "cpuset"};

/* systemd marks a unit with Delegate=yes. A user is given a cgroup by being made its owner, and a
 * container by having it as the top of its namespace. The real root has no type. */
static bool is_delegated(const char *folder, bool is_top)
{
    static const char *const marks[] = {"trusted.delegate", "user.delegate"};
    struct stat status;
    char value;
    if (!cgroup_has(folder, "cgroup.type"))
        return false;
    EACH (mark, marks, ARRAY_LEN(marks))
        if (getxattr(folder, *mark, &value, 1) == 1 && value == '1')
            return true;
    return is_top || (geteuid() != 0 && stat(folder, &status) == 0 && status.st_uid == geteuid());
}

static bool runs(struct arena *arena, pid_t pid, const char *programs)
{
    char program[PATH_MAX] = "";
    return readlink(arena_printf(arena, "/proc/%d/exe", pid), program, sizeof program - 1) > 0 &&
           text_starts(program, programs);
}

/* What a daemon has started, such as a site's elim, is no stranger; nor is one that has just ended.
 * A process of another namespace is listed as 0. */
static bool is_ours(struct arena *arena, pid_t pid, const char *programs)
{
    struct process process;
    if (pid > 0 && (!process_read(pid, &process) || process.ended))
        return true;
    for (; pid > 0; pid = process_read(pid, &process) ? process.parent : 0)
        if (runs(arena, pid, programs))
            return true;
    return false;
}

static bool all_are_ours(struct arena *arena, struct strings ids, const char *programs)
{
    EACH (id, ids.items, ids.count)
        if (!is_ours(arena, (pid_t)strtol(*id, NULL, 10), programs))
            return false;
    return true;
}

static void move_all(struct strings ids, const char *to)
{
    EACH (id, ids.items, ids.count)
        cgroup_write(to, "cgroup.procs", *id);
}

/* Such as "+memory +cpuset", for those that `file` lists. */
static const char *changes(struct arena *arena, const char *folder, const char *file, char sign)
{
    struct strings listed = cgroup_words(arena, folder, file);
    struct strings words = {0};
    EACH (controller, controllers, ARRAY_LEN(controllers))
        if (strings_contain(listed, *controller))
            strings_add(arena, &words, arena_printf(arena, "%c%s", sign, *controller));
    return strings_join(arena, words, " ");
}

static void enable(struct arena *arena, const char *folder, const char *wanted,
                   const char *programs)
{
    const char *leaf = file_resolve(arena, folder, DELEGATION_LEAF);
    for (int tries = 0; tries < TRIES; tries++, clock_sleep_ms(PAUSE_MS)) {
        struct strings ids = cgroup_words(arena, folder, "cgroup.procs");
        if (!all_are_ours(arena, ids, programs) || (mkdir(leaf, 0755) < 0 && errno != EEXIST))
            return;
        move_all(ids, leaf);
        if (cgroup_write(folder, "cgroup.subtree_control", wanted) || errno != EBUSY)
            return;
    }
}

void delegation_take(const char *folder, bool is_top, const char *programs)
{
    struct arena arena = {0};
    const char *wanted = changes(&arena, folder, "cgroup.controllers", '+');
    if (!text_equal(wanted, changes(&arena, folder, "cgroup.subtree_control", '+')) &&
        is_delegated(folder, is_top))
        enable(&arena, folder, wanted, programs);
    arena_free(&arena);
}

void delegation_return(const char *leaf)
{
    struct arena arena = {0};
    const char *folder = file_parent(&arena, leaf);
    const char *launcher = file_resolve(&arena, file_program_directory(&arena), "sluice-job");
    for (int tries = 0; tries < TRIES && cgroup_children(&arena, folder).count == 1; tries++) {
        struct strings ids = cgroup_words(&arena, leaf, "cgroup.procs");
        if (all_are_ours(&arena, ids, launcher)) {
            cgroup_write(folder, "cgroup.subtree_control",
                         changes(&arena, folder, "cgroup.subtree_control", '-'));
            move_all(ids, folder);
            cgroup_remove(leaf);
        }
        clock_sleep_ms(PAUSE_MS);
    }
    arena_free(&arena);
}
