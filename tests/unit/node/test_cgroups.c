/* Cgroup trees that a test machine may not have, made of plain files. Their names and formats
 * follow the kernel's Documentation/admin-guide/cgroup-v2.rst. */
#include "base/os/files.h"
#include "base/units.h"
#include "node/confine/cgroup.h"
#include "node/confine/confine.h"
#include "testing.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *top;
static const char *own; /* This process's cgroup in the v2 tree. */

static void put(const char *folder, const char *file, const char *text)
{
    int fd = open(file_resolve(scratch, folder, file), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_true(fd >= 0 && file_write_fd(fd, text, strlen(text)));
    close(fd);
}

static const char *content(const char *folder, const char *file)
{
    return strings_join(scratch, cgroup_words(scratch, folder, file), " ");
}

static void put_empty(const char *folder, const char *files)
{
    struct strings names = text_split(scratch, files, " ");
    EACH (name, names.items, names.count)
        put(folder, *name, "");
}

/* These three stand in for the C library's, and do to a folder what the kernel does to a cgroup. */

int mkdir(const char *path, mode_t mode)
{
    const char *parent = file_parent(scratch, path);
    const char *enabled = content(parent, "cgroup.subtree_control");
    if (mkdirat(AT_FDCWD, path, mode) < 0)
        return -1;
    if (cgroup_has(parent, "cgroup.controllers"))
        put_empty(path, "cgroup.procs cgroup.freeze cgroup.kill cpu.stat");
    if (strstr(enabled, "memory"))
        put_empty(path, "memory.max memory.swap.max memory.oom.group memory.events");
    if (strstr(enabled, "cpuset"))
        put_empty(path, "cpuset.cpus cpuset.mems");
    return 0;
}

char *mkdtemp(char *template)
{
    int fd = mkstemp(template);
    return fd >= 0 && close(fd) == 0 && unlink(template) == 0 && mkdir(template, 0700) == 0
               ? template
               : NULL;
}

int rmdir(const char *path)
{
    struct strings names = file_list(scratch, path);
    EACH (name, names.items, names.count)
        unlink(file_resolve(scratch, path, *name));
    return unlinkat(AT_FDCWD, path, AT_REMOVEDIR);
}

static const char *make_cgroup(const char *path)
{
    struct error err;
    const char *folder = file_resolve(scratch, top, path);
    assert_true(file_make_directories(folder, 0700, &err));
    put(folder, "cgroup.procs", "");
    return folder;
}

/* A container's tree, in which this process is alone and has been given no controller yet. */
static int make_container(void **state)
{
    top = scratch_folder();
    own = make_cgroup("v2");
    put(own, "cgroup.type", "domain\n");
    put(own, "cgroup.controllers", "cpuset cpu io memory pids\n");
    put(own, "cgroup.subtree_control", "");
    put(own, "cgroup.procs", arena_printf(scratch, "%d\n", getpid()));
    put(top, "cgroup", "0::/\n");
    put(top, "mountinfo", arena_printf(scratch, "9 1 0:9 / %s rw - cgroup2 none rw\n", own));
    return 0;
}

static struct hierarchies find(void)
{
    char program[PATH_MAX] = "";
    assert_true(readlink("/proc/self/exe", program, sizeof program - 1) > 0);
    return hierarchies_find(scratch, top, program);
}

static void a_delegated_cgroup_is_emptied_into_a_leaf(void **state)
{
    struct hierarchies found = find();

    expect_text("moved", content(found.leaf, "cgroup.procs"), content(own, "cgroup.procs"));
    expect_text("enabled", content(own, "cgroup.subtree_control"), "+memory +cpuset");
    EACH (place, found.places, DUTIES) {
        expect_text("folder", place->folder, own);
        assert_true(place->unified);
    }
    expect_number("no trial is left", (int64_t)cgroup_children(scratch, own).count, 1);

    put(top, "cgroup", "0::/" DELEGATION_LEAF "\n");
    put(own, "cgroup.subtree_control", "cpuset memory\n");
    expect_text("a later launcher, born in the leaf", find().places[DUTY_MEMORY].folder, own);

    put(found.leaf, "cgroup.procs", "");
    hierarchies_close(&found);
    expect_text("disabled", content(own, "cgroup.subtree_control"), "-memory -cpuset");
    expect_number("no leaf is left", (int64_t)cgroup_children(scratch, own).count, 0);
}

static void expect_untouched(const char *row)
{
    struct hierarchies found = find();
    expect_text(row, content(own, "cgroup.subtree_control"), "");
    expect_number(row, (int64_t)cgroup_children(scratch, own).count, 0);
    expect_text(row, found.places[DUTY_FREEZE].folder, own);
    assert_null(found.places[DUTY_MEMORY].folder);
}

static void strangers_and_undelegated_cgroups_are_left_alone(void **state)
{
    put(own, "cgroup.procs", arena_printf(scratch, "%d\n%d\n", getpid(), getppid()));
    expect_untouched("a stranger");
    put(own, "cgroup.procs", "0\n");
    expect_untouched("a process of another namespace");

    put(own, "cgroup.procs", arena_printf(scratch, "%d\n", getpid()));
    unlink(file_resolve(scratch, own, "cgroup.type"));
    expect_untouched("the machine's root");

    if (geteuid() != 0)
        return;
    put(own, "cgroup.type", "domain\n");
    put(top, "cgroup", "0::/session\n");
    put(top, "mountinfo", arena_printf(scratch, "9 1 0:9 /session %s rw - cgroup2 none rw\n", own));
    expect_untouched("root's login session");
}

static void v1_does_what_v2_cannot(void **state)
{
    put(own, "cgroup.controllers", "");
    const char *memory = make_cgroup("odd name/b:c");
    make_cgroup("cpuset");
    put(top, "cgroup", "4:hugetlb,memory:/a/b:c\n3:cpuset:/../outside\n0::/\n");
    put(top, "mountinfo",
        arena_printf(scratch,
                     "6 1 0:6 /a/b %s/v2 rw - cgroup none rw,hugetlb,memory\n"
                     "7 1 0:6 /a %s/odd\\040name rw shared:3 - cgroup none rw,hugetlb,memory\n"
                     "8 1 0:7 / %s/cpuset rw - cgroup none rw,cpuset\n"
                     "9 1 0:9 / %s rw - cgroup2 none rw\n",
                     top, top, top, own));

    struct hierarchies found = find();

    expect_text("freezing", found.places[DUTY_FREEZE].folder, own);
    expect_text("memory", found.places[DUTY_MEMORY].folder, memory);
    assert_false(found.places[DUTY_MEMORY].unified);
    assert_null(found.places[DUTY_CPUSET].folder);
}

static void hold(Pb__Launch *launch, const char *resource, int64_t amount, uint32_t unit)
{
    Pb__Holding *holding = MESSAGE_NEW(scratch, holding);
    holding->resource = field_text(resource);
    holding->amount = amount;
    MESSAGE_PUSH(scratch, holding, units, unit);
    MESSAGE_PUSH(scratch, launch, holdings, holding);
}

static const char *confine(struct confinement *confinement, int64_t numa_amount)
{
    struct error err;
    struct hierarchies found = find();
    Pb__Launch *launch = MESSAGE_NEW(scratch, launch);
    launch->job = MESSAGE_NEW(scratch, job_record);
    launch->job->memory_limit_bytes = 100 * MIB;
    launch->enforce_memory_limit = true;
    hold(launch, "ncpus", 1, 4);
    hold(launch, "ncpus", 1, 6);
    hold(launch, NUMA_MEMORY, numa_amount, 1);
    assert_true(confine_create(confinement, scratch, &found, launch,
                               file_resolve(scratch, top, "list"), &err));
    assert_int_equal(confinement->group_count, 1);
    return confinement->groups[0].folder;
}

static void a_v2_job_is_limited_and_bound(void **state)
{
    struct confinement bound;
    struct confinement preferring;
    const char *group = confine(&bound, 1);

    expect_text("limit", content(group, "memory.max"), "104857600");
    expect_text("swap", content(group, "memory.swap.max"), "0");
    expect_text("killed as one", content(group, "memory.oom.group"), "1");
    expect_text("processors", content(group, "cpuset.cpus"), "4,6");
    expect_text("nodes", content(group, "cpuset.mems"), "1");
    expect_text("nodes preferred", content(confine(&preferring, 0), "cpuset.mems"), "");

    confine_remove(&bound);
    assert_false(file_is_directory(group));
    assert_true(file_is_directory(preferring.groups[0].folder));
}

static void a_v2_job_is_measured_without_its_cached_files(void **state)
{
    struct confinement confinement;
    const char *group = confine(&confinement, 1);
    put(group, "cpu.stat", "usage_usec 2500999\nuser_usec 2000000\nsystem_usec 500999\n");
    put(group, "memory.current", "9000\n");
    put(group, "memory.stat",
        "anon 1000\nfile 7500\nshmem 500\ninactive_file 4000\nactive_file 3000\n"
        "slab_reclaimable 200\n");
    expect_number("a kernel with no peak", confine_sample(&confinement).peak_memory_bytes, -1);
    put(group, "memory.peak", "12000\n");

    struct confined_usage usage = confine_sample(&confinement);

    assert_int_equal(usage.cpu_ms, 2500);
    assert_int_equal(usage.memory_bytes, 1800);
    assert_int_equal(usage.peak_memory_bytes, 4800);
}

static void only_a_kill_at_the_jobs_own_limit_counts(void **state)
{
    struct confinement confinement;
    const char *group = confine(&confinement, 1);
    put(group, "memory.events", "low 0\nhigh 0\nmax 70\noom 0\noom_kill 1\n");
    assert_false(confine_is_out_of_memory(&confinement));
    put(group, "memory.events", "low 0\nhigh 0\nmax 70\noom 1\noom_kill 0\n");
    assert_false(confine_is_out_of_memory(&confinement));
    put(group, "memory.events", "low 0\nhigh 0\nmax 70\noom 1\noom_kill 2\n");
    assert_true(confine_is_out_of_memory(&confinement));
}

static void a_list_that_was_cut_short_removes_nothing(void **state)
{
    const char *group = make_cgroup("v2/job");
    put(top, "list", group);
    confine_clear(file_resolve(scratch, top, "list"));
    assert_true(file_is_directory(group));

    put(top, "list", arena_printf(scratch, "%s\n", group));
    confine_clear(file_resolve(scratch, top, "list"));
    assert_false(file_is_directory(group) || cgroup_has(top, "list"));
}

#define IN_CONTAINER(function) cmocka_unit_test_setup(function, make_container)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_CONTAINER(a_delegated_cgroup_is_emptied_into_a_leaf),
        IN_CONTAINER(strangers_and_undelegated_cgroups_are_left_alone),
        IN_CONTAINER(v1_does_what_v2_cannot),
        IN_CONTAINER(a_v2_job_is_limited_and_bound),
        IN_CONTAINER(a_v2_job_is_measured_without_its_cached_files),
        IN_CONTAINER(only_a_kill_at_the_jobs_own_limit_counts),
        IN_CONTAINER(a_list_that_was_cut_short_removes_nothing),
    };
    return RUN_SUITE(tests);
}
