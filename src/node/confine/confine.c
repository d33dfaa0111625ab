#include "node/confine/confine.h"

#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/os/log.h"
#include "base/os/random.h"
#include "base/units.h"
#include "node/confine/cgroup.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    REMOVAL_PATIENCE_MS = 1000,
    REMOVAL_PAUSE_MS = 2,
};

static bool has_group(const struct confinement *confinement, const char *folder)
{
    EACH (group, confinement->groups, confinement->group_count)
        if (text_equal(group->folder, folder))
            return true;
    return false;
}

/* The random part keeps apart the clusters and hosts that share a machine. */
static void choose_groups(struct confinement *confinement, struct arena *arena,
                          const struct hierarchies *hierarchies, uint64_t job)
{
    uint64_t token = random_number();
    bool bound = confinement->binding.processors.count || confinement->binding.nodes_only;
    for (enum duty duty = 0; duty < DUTIES; duty++) {
        struct place place = hierarchies->places[duty];
        if (!place.folder)
            continue;
        place.folder = arena_printf(arena, "%s/sluice-%lu-%016lx", place.folder, job, token);
        bool shared = has_group(confinement, place.folder);
        if (duty == DUTY_CPUSET && !bound && !shared)
            continue;
        confinement->places[duty] = place;
        if (!shared)
            confinement->groups[confinement->group_count++] = place;
    }
}

static struct strings folders_of(const struct confinement *confinement, struct arena *arena)
{
    struct strings folders = {0};
    EACH (group, confinement->groups, confinement->group_count)
        strings_add(arena, &folders, group->folder);
    return folders;
}

static bool make_groups(const struct confinement *confinement, struct arena *arena,
                        struct error *err)
{
    if (!confinement->group_count)
        return true;
    const char *list =
        arena_printf(arena, "%s\n", strings_join(arena, folders_of(confinement, arena), "\n"));
    int fd = open(confinement->list_file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool made = (fd >= 0 && file_write_fd(fd, list, strlen(list))) ||
                FAIL(err, "cannot write %s: %m", confinement->list_file);
    if (fd >= 0)
        close(fd);
    EACH (group, confinement->groups, confinement->group_count)
        made = made && (mkdir(group->folder, 0755) == 0 ||
                        FAIL(err, "cannot create the cgroup %s: %m", group->folder));
    return made;
}

/* An empty list means the parent's in v2, but in v1 it lets nothing in. */
static bool fill_cpuset(struct place place, struct arena *arena, const char *file,
                        struct granted granted, struct error *err)
{
    if (!place.folder || (place.unified && !granted.count))
        return true;
    const char *list =
        granted.count
            ? granted_list(arena, granted.units, granted.count)
            : strings_join(arena, cgroup_words(arena, file_parent(arena, place.folder), file), "");
    return cgroup_write(place.folder, file, list) ||
           FAIL(err, "cannot bind the job to %s in %s/%s: %m", list, place.folder, file);
}

bool confine_create(struct confinement *confinement, struct arena *arena,
                    const struct hierarchies *hierarchies, const Pb__Launch *launch,
                    const char *list_file, struct error *err)
{
    const struct binding *binding = &confinement->binding;
    int64_t limit_bytes = launch->enforce_memory_limit ? launch->job->memory_limit_bytes : 0;
    *confinement = CONFINEMENT_NONE;
    confinement->list_file = list_file;
    if (!hierarchies->unbound)
        confinement->binding = binding_of_launch(arena, launch);
    choose_groups(confinement, arena, hierarchies, launch->job->id);
    confinement->memory.place = confinement->places[DUTY_MEMORY];
    struct place cpuset = confinement->places[DUTY_CPUSET];
    return make_groups(confinement, arena, err) &&
           fill_cpuset(cpuset, arena, "cpuset.cpus", binding->processors, err) &&
           fill_cpuset(cpuset, arena, "cpuset.mems",
                       binding->nodes_only ? binding->nodes : (struct granted){0}, err) &&
           (!limit_bytes || !confinement->memory.place.folder ||
            memory_set_limit(&confinement->memory, limit_bytes, err));
}

struct confinement confine_observe(struct arena *arena, pid_t process, const char *mark,
                                   int64_t limit_bytes)
{
    struct confinement observed = CONFINEMENT_NONE;
    const char *folder = arena_printf(arena, "/proc/%d", process);
    observed.places[DUTY_CPU_TIME] =
        hierarchies_place_of(arena, folder, "/proc/self", DUTY_CPU_TIME, mark);
    observed.memory.place = hierarchies_place_of(arena, folder, "/proc/self", DUTY_MEMORY, mark);
    observed.memory.limit_bytes = observed.memory.place.folder ? limit_bytes : 0;
    return observed;
}

/* clone3() with CLONE_INTO_CGROUP, which glibc does not wrap and older headers lack. */
static pid_t fork_into(const char *folder)
{
    enum {
        CLONE3_CALL = 435,
        FLAGS = 0,
        EXIT_SIGNAL = 4,
        CGROUP = 10,
    };
    int fd = open(folder, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return -1;
    uint64_t arguments[] = {
        [FLAGS] = UINT64_C(1) << 33, [EXIT_SIGNAL] = SIGCHLD, [CGROUP] = (uint64_t)fd};
    pid_t child = (pid_t)syscall(CLONE3_CALL, arguments, sizeof arguments);
    close(fd);
    return child;
}

/* Moving a whole process takes a lock that can cost an RCU grace period, many times what the rest
 * of a job's start does. Being born in the cgroup does not, but needs Linux 5.7. */
pid_t confine_fork(struct confinement *confinement)
{
    pid_t child = -1;
    EACH (group, confinement->groups, confinement->group_count)
        if (group->unified)
            child = fork_into(group->folder);
    confinement->born_inside = child == 0;
    return child < 0 ? fork() : child;
}

/* In v1 a thread that moves only itself, through `tasks`, is spared that lock too. */
bool confine_enter(const struct confinement *confinement, struct error *err)
{
    EACH (group, confinement->groups, confinement->group_count)
        if (!(group->unified && confinement->born_inside) &&
            !cgroup_write(group->folder, group->unified ? "cgroup.procs" : "tasks", "0"))
            return FAIL(err, "cannot enter the cgroup %s: %m", group->folder);
    return binding_apply(&confinement->binding, confinement->places[DUTY_CPUSET].folder, err);
}

static int64_t cpu_ms_of(struct place place)
{
    if (!place.folder)
        return -1;
    int64_t used = place.unified ? cgroup_number(place.folder, "cpu.stat", "usage_usec")
                                 : cgroup_number(place.folder, "cpuacct.usage", NULL);
    return used < 0 ? -1 : used / (place.unified ? 1000 : 1000000);
}

struct confined_usage confine_sample(struct confinement *confinement)
{
    struct confined_usage usage = {cpu_ms_of(confinement->places[DUTY_CPU_TIME]), -1, -1};
    if (confinement->memory.place.folder)
        memory_measure(&confinement->memory, &usage.memory_bytes, &usage.peak_memory_bytes);
    return usage;
}

void confine_change_memory_limit(struct confinement *confinement, int64_t limit_bytes)
{
    if (confinement->memory.place.folder && limit_bytes != confinement->memory.limit_bytes)
        memory_change_limit(&confinement->memory, limit_bytes);
}

bool confine_limits_memory(const struct confinement *confinement)
{
    return confinement->memory.limit_bytes != 0;
}

bool confine_is_out_of_memory(struct confinement *confinement)
{
    return memory_is_exhausted(&confinement->memory);
}

bool confine_can_freeze(const struct confinement *confinement)
{
    return confinement->places[DUTY_FREEZE].folder != NULL;
}

void confine_freeze(struct confinement *confinement)
{
    confinement->frozen = confine_can_freeze(confinement) &&
                          cgroup_set_frozen(confinement->places[DUTY_FREEZE].folder, true);
}

void confine_thaw(struct confinement *confinement)
{
    if (confinement->frozen)
        cgroup_set_frozen(confinement->places[DUTY_FREEZE].folder, false);
    confinement->frozen = false;
}

/* Every group holds all the processes, and the first is the one that freezes. */
void confine_kill(struct confinement *confinement)
{
    if (confinement->group_count)
        cgroup_kill(confinement->groups[0].folder);
    confine_thaw(confinement);
}

static void destroy(struct strings folders, const char *list_file)
{
    int64_t deadline_ms = clock_steady_ms() + REMOVAL_PATIENCE_MS;
    bool all_gone = true;
    EACH (folder, folders.items, folders.count) {
        bool gone;
        while (!(gone = cgroup_remove(*folder)) && clock_steady_ms() < deadline_ms) {
            cgroup_kill(*folder);
            clock_sleep_ms(REMOVAL_PAUSE_MS);
        }
        if (!gone)
            log_line("cannot remove the cgroup %s: %m", *folder);
        all_gone &= gone;
    }
    if (all_gone)
        unlink(list_file);
}

void confine_remove(struct confinement *confinement)
{
    struct arena arena = {0};
    if (confinement->memory.alarm >= 0)
        close(confinement->memory.alarm);
    if (confinement->group_count)
        destroy(folders_of(confinement, &arena), confinement->list_file);
    *confinement = CONFINEMENT_NONE;
    arena_free(&arena);
}

void confine_clear(const char *list_file)
{
    struct arena arena = {0};
    struct buffer list = {0};
    /* A line that was cut short would name a cgroup above the job's. */
    if (file_read(list_file, MIB, &list) && text_ends(buffer_text(&list), "\n"))
        destroy(text_split(&arena, list.data, "\n"), list_file);
    buffer_free(&list);
    arena_free(&arena);
}
