#include "node/confine/hierarchies.h"

#include "base/os/files.h"
#include "base/os/log.h"
#include "base/units.h"
#include "node/confine/cgroup.h"

#include <unistd.h>

#define TABLE_MAX_BYTES (64 * MIB)

static const struct {
    const char *name;
    const char *v1_controller;
    const char *v2_file; /* That a new cgroup has if it can do the duty. */
    const char *otherwise;
} duties[DUTIES] = {
    [DUTY_FREEZE] = {"freezing", "freezer", "cgroup.freeze", "signals"},
    [DUTY_CPU_TIME] = {"CPU time", "cpuacct", "cpu.stat", "polling"},
    [DUTY_MEMORY] = {"memory", "memory", "memory.max", "polling"},
    [DUTY_CPUSET] = {"binding", "cpuset", "cpuset.cpus", "affinity"},
};

/* The lines of two files that proc(5) describes. */
struct tables {
    struct arena *arena;
    struct strings cgroups;
    struct strings mounts;
};

static struct strings read_lines(struct arena *arena, const char *folder, const char *file)
{
    struct buffer text = {0};
    file_read(file_resolve(arena, folder, file), TABLE_MAX_BYTES, &text);
    return text_split(arena, buffer_finish(&text, arena), "\n");
}

/* The v2 tree is asked for as the controller "". */
static bool lists(struct arena *arena, const char *list, const char *controller)
{
    return *controller ? strings_contain(text_split(arena, list, ","), controller) : !*list;
}

static const char *own_path(const struct tables *tables, const char *controller)
{
    EACH (line, tables->cgroups.items, tables->cgroups.count) {
        const char *list = strchr(*line, ':');
        const char *path = list ? strchr(++list, ':') : NULL;
        if (path && lists(tables->arena, arena_copy(tables->arena, list, (size_t)(path - list)),
                          controller))
            return path + 1;
    }
    return NULL;
}

/* The kernel writes a blank in a path as \040. */
static char *unescape(char *path)
{
    char *to = path;
    for (const char *from = path; *from; to++) {
        bool escaped = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to = (char)(escaped ? (from[1] & 7) << 6 | (from[2] & 7) << 3 | (from[3] & 7) : *from);
        from += escaped ? 4 : 1;
    }
    *to = '\0';
    return path;
}

/* Where the cgroup `path` is under this mount, which may show only a part of its hierarchy. */
static char *folder_under(struct arena *arena, const char *mount, const char *controller,
                          const char *path)
{
    enum {
        ROOT_FIELD = 3,
        POINT_FIELD = 4,
    };
    const char *kind = strstr(mount, *controller ? " - cgroup " : " - cgroup2 ");
    if (!kind || (*controller && !lists(arena, strrchr(kind, ' ') + 1, controller)))
        return NULL;
    struct strings fields = text_split(arena, mount, " ");
    if (fields.count <= POINT_FIELD)
        return NULL;
    const char *root = unescape(fields.items[ROOT_FIELD]);
    size_t length = text_equal(root, "/") ? 0 : strlen(root);
    if (strncmp(path, root, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return arena_printf(arena, "%s%s", unescape(fields.items[POINT_FIELD]),
                        text_equal(path, "/") ? "" : path + length);
}

/* NULL unless it is mounted, and this user may make cgroups in it. */
static const char *own_folder(const struct tables *tables, const char *controller)
{
    const char *path = own_path(tables, controller);
    /* That is how a cgroup outside this process's namespace is shown. */
    if (!path || text_starts(path, "/.."))
        return NULL;
    EACH (mount, tables->mounts.items, tables->mounts.count) {
        const char *folder = folder_under(tables->arena, *mount, controller, path);
        if (folder && access(folder, W_OK) == 0 &&
            access(file_resolve(tables->arena, folder, "cgroup.procs"), W_OK) == 0)
            return folder;
    }
    return NULL;
}

/* The kernel's age, the controllers enabled and any limit on depth all show in a trial cgroup. */
static char *make_trial(struct arena *arena, const char *folder)
{
    return mkdtemp(file_resolve(arena, folder, "sluice-trial-XXXXXX"));
}

static void find_unified(const struct tables *tables, const char *programs,
                         struct hierarchies *found)
{
    struct arena *arena = tables->arena;
    const char *folder = own_folder(tables, "");
    if (!folder)
        return;
    if (text_ends(folder, "/" DELEGATION_LEAF))
        folder = file_parent(arena, folder);
    const char *path = own_path(tables, "");
    delegation_take(folder, text_equal(path, "/") || text_equal(path, "/" DELEGATION_LEAF),
                    programs);
    if (cgroup_has(folder, DELEGATION_LEAF))
        found->leaf = file_resolve(arena, folder, DELEGATION_LEAF);
    const char *trial = make_trial(arena, folder);
    if (!trial)
        return;
    for (enum duty duty = 0; duty < DUTIES; duty++)
        if (cgroup_has(trial, duties[duty].v2_file))
            found->places[duty] = (struct place){folder, true};
    cgroup_remove(trial);
}

struct hierarchies hierarchies_find(struct arena *arena, const char *process, const char *programs)
{
    struct arena passing = {0};
    struct hierarchies found = {0};
    const struct tables tables = {&passing, read_lines(&passing, process, "cgroup"),
                                  read_lines(&passing, process, "mountinfo")};
    find_unified(&tables, programs, &found);
    for (enum duty duty = 0; duty < DUTIES; duty++) {
        const char *folder = found.places[duty].folder;
        folder = folder ? folder : own_folder(&tables, duties[duty].v1_controller);
        found.places[duty].folder = arena_string(arena, folder);
    }
    found.leaf = arena_string(arena, found.leaf);
    arena_free(&passing);
    return found;
}

struct place hierarchies_place_of(struct arena *arena, const char *process, const char *viewer,
                                  enum duty duty, const char *mark)
{
    struct arena passing = {0};
    const struct tables tables = {&passing, read_lines(&passing, process, "cgroup"),
                                  read_lines(&passing, viewer, "mountinfo")};
    struct place place = {.unified = !own_path(&tables, duties[duty].v1_controller)};
    const char *controller = place.unified ? "" : duties[duty].v1_controller;
    const char *path = own_path(&tables, controller);
    bool is_marked = path && strstr(path, mark) && !text_starts(path, "/..");
    EACH (mount, tables.mounts.items, is_marked ? tables.mounts.count : 0)
        if (!place.folder)
            place.folder = folder_under(arena, *mount, controller, path);
    arena_free(&passing);
    return place;
}

/* As hwloc itself decides whether to bind. */
static bool topology_is_foreign(void)
{
    const char *claim = getenv("HWLOC_THISSYSTEM");
    if (claim)
        return text_equal(claim, "0");
    return getenv("HWLOC_SYNTHETIC") || getenv("HWLOC_XMLFILE");
}

static const char *means(const struct hierarchies *found, enum duty duty)
{
    if (duty == DUTY_CPUSET && found->unbound)
        return "variables alone, since hwloc describes another machine";
    if (!found->places[duty].folder)
        return duties[duty].otherwise;
    return found->places[duty].unified ? "cgroup v2" : "cgroup v1";
}

struct hierarchies hierarchies_open(struct arena *arena, const char *program_directory)
{
    const char *wish = text_or(getenv("SLUICE_CGROUPS"), "on");
    struct hierarchies found = {0};
    if (!text_equal_nocase(wish, "on") && !text_equal_nocase(wish, "off"))
        log_line("SLUICE_CGROUPS is neither on nor off but \"%s\", and is taken as on", wish);
    if (!text_equal_nocase(wish, "off"))
        found =
            hierarchies_find(arena, "/proc/self", file_resolve(arena, program_directory, "sluice"));
    found.unbound = topology_is_foreign();
    struct strings parts = {0};
    for (enum duty duty = 0; duty < DUTIES; duty++)
        strings_add(arena, &parts,
                    arena_printf(arena, "%s by %s", duties[duty].name, means(&found, duty)));
    log_line("confinement: %s", strings_join(arena, parts, ", "));
    return found;
}

void hierarchies_close(const struct hierarchies *hierarchies)
{
    if (hierarchies->leaf)
        delegation_return(hierarchies->leaf);
}
