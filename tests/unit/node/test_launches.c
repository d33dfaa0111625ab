/* Real supervisors and jobs, from launches that no controller made. */
#include "base/os/files.h"
#include "base/units.h"
#include "node/confine/cgroup.h"
#include "node/job/supervisor.h"
#include "node/spool.h"
#include "testing.h"

#include <pwd.h>
#include <sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ABSENT_UNIT = 1000,
    UNUSED_UID = 54321,
    PATIENCE_S = 60,
};

static struct site site;
static Pb__Launch *launch;

static Pb__Holding *hold(const char *host, const char *resource, int64_t amount, const char *units)
{
    Pb__Holding *holding = MESSAGE_NEW(scratch, holding);
    holding->host = field_text(host);
    holding->resource = field_text(resource);
    holding->amount = amount;
    struct strings numbers = text_split(scratch, units, ",");
    EACH (number, numbers.items, numbers.count)
        MESSAGE_PUSH(scratch, holding, units, (uint32_t)strtoul(*number, NULL, 10));
    MESSAGE_PUSH(scratch, launch, holdings, holding);
    return holding;
}

static void make_launch(struct hierarchies hierarchies)
{
    struct error err;
    const char *home = scratch_folder();
    site = (struct site){home, home, "/bin", KIB, hierarchies};
    assert_true(chmod(home, 0755) == 0 &&
                file_make_directories(file_resolve(scratch, home, "output"), 0755, &err));
    launch = MESSAGE_NEW(scratch, launch);
    launch->host = field_text("here");
    launch->order = MESSAGE_NEW(scratch, order);
    launch->order->attempt = 1;
    launch->order->wish = WISH_RUN;
    launch->request = MESSAGE_NEW(scratch, request);
    MESSAGE_PUSH(scratch, launch->request, groups, MESSAGE_NEW(scratch, task_group));
    launch->job = MESSAGE_NEW(scratch, job_record);
    launch->job->id = 1;
    launch->job->owner = MESSAGE_NEW(scratch, identity);
    launch->job->owner->uid = geteuid();
    launch->job->spec = MESSAGE_NEW(scratch, job_spec);
    launch->job->spec->submit_directory = field_text(home);
    hold("here", "slots", 2, "");
    hold("there", "slots", 1, "");
}

static const Pb__Status *run(const char *command)
{
    struct error err;
    launch->job->spec->command = field_text(command);
    int record = spool_create(site.spool, launch, &err);
    assert_true(record >= 0);
    pid_t supervisor = fork();
    if (supervisor == 0) {
        sigset_t all;
        sigfillset(&all);
        /* A supervisor that waits for ever then fails the test, and does not hang it. */
        sigdelset(&all, SIGALRM);
        alarm(PATIENCE_S);
        sigprocmask(SIG_SETMASK, &all, NULL);
        supervise(&site, record, 1);
    }
    close(record);
    assert_int_equal(waitpid(supervisor, NULL, 0), supervisor);
    assert_int_equal(access(spool_path(scratch, site.spool, 1, SPOOL_CGROUP_LIST), F_OK), -1);
    return spool_inspect(site.spool, 1, scratch).latest;
}

/* The words that the command prints. */
static const char *output_of(const char *command)
{
    const Pb__Status *status = run(arena_printf(scratch, "{ %s; } > seen", command));
    expect_text("note", status->note, "");
    return strings_join(scratch, cgroup_words(scratch, site.home, "seen"), " ");
}

/* None, then whatever this machine gives this user. */
static struct hierarchies way(int number)
{
    return number ? hierarchies_find(scratch, "/proc/self", "/nowhere") : (struct hierarchies){0};
}

static void variables_name_this_hosts_units(void **state)
{
    static const char stale[] = "NPUS=7\0OTHER=kept\0CUDA_DEVICE_ORDER=FASTEST_FIRST";
    make_launch((struct hierarchies){.unbound = true});
    launch->environment = (ProtobufCBinaryData){sizeof stale, (uint8_t *)stale};
    hold("there", "ncpus", 1, "9");
    hold("here", "ncpus", 2, "100,101");
    hold("here", "ncpus", 2, "101,104");
    hold("here", NUMA_MEMORY, 0, "3");
    hold("there", "ngpus_physical", 1, "5")->variable = field_text("CUDA_VISIBLE_DEVICES");
    hold("here", "ngpus_physical", 2, "2,0")->variable = field_text("CUDA_VISIBLE_DEVICES");
    hold("here", "ngpus_physical", 1, "1")->variable = field_text("CUDA_VISIBLE_DEVICES");
    hold("here", "npu", 0, "")->variable = field_text("NPUS");
    hold("there", "other", 1, "4")->variable = field_text("OTHER");

    expect_text("variables",
                output_of("echo $LSB_BIND_CPU_LIST $LSB_BIND_MEM_LIST $LSB_BIND_MEM_POLICY "
                          "$CUDA_VISIBLE_DEVICES $CUDA_DEVICE_ORDER \"<${NPUS-unset}>\" $OTHER; "
                          "tr '\\n' ';' < $LSB_AFFINITY_HOSTFILE"),
                "100,101,104 3 localprefer 2,0,1 PCI_BUS_ID <> kept "
                "there 9;here 100,101;here 101,104;");
}

static void a_job_keeps_to_its_processor_and_node(void **state)
{
    unsigned cpu;
    unsigned node;
    assert_int_equal(getcpu(&cpu, &node), 0);
    for (int number = 0; number < 4; number++) {
        make_launch(way(number % 2));
        hold("there", "ncpus", 1, arena_printf(scratch, "%u", cpu ^ 1));
        hold("here", "ncpus", 1, arena_printf(scratch, "%u", cpu));
        hold("here", NUMA_MEMORY, number / 2, arena_printf(scratch, "%u", node));
        /* In a cpuset, asking for every processor changes nothing. */
        const char *escape = site.hierarchies.places[DUTY_CPUSET].folder
                                 ? "taskset -p ffffffff $$ > /dev/null;"
                                 : "";
        const char *seen = output_of(arena_printf(
            scratch, "%s grep Cpus_allowed_list /proc/$$/status; head -1 /proc/$$/numa_maps",
            escape));

        assert_true(text_starts(seen, arena_printf(scratch, "Cpus_allowed_list: %u ", cpu)));
        assert_non_null(strstr(seen, number / 2 ? " bind:" : " prefer"));
    }
}

static void expect_refused(const char *reason)
{
    const Pb__Status *status = run("touch ran");
    expect_number(reason, status->phase, PB__PHASE__REFUSED);
    expect_number(status->note, text_starts(status->note, reason), true);
    assert_false(status->start_ms || cgroup_has(site.home, "ran"));
}

static void a_host_that_cannot_confine_refuses(void **state)
{
    for (int number = 0; number < 2; number++) {
        make_launch(way(number));
        hold("here", "ncpus", 1, arena_printf(scratch, "%d", 8 * ABSENT_UNIT));
        expect_refused("cannot bind the job");

        make_launch(way(number));
        hold("here", NUMA_MEMORY, 1, arena_printf(scratch, "%d", ABSENT_UNIT));
        expect_refused("cannot bind the job");
    }
    make_launch((struct hierarchies){{{file_resolve(scratch, scratch_folder(), "gone")}}});
    expect_refused("cannot create the cgroup");
    make_launch((struct hierarchies){{{scratch_folder()}}});
    expect_refused("cannot enter the cgroup");
}

static void expect_ended(const char *note)
{
    const Pb__Status *status = run("true");
    expect_number(note, status->phase, PB__PHASE__FINISHED);
    expect_number(note, status->exit_code, *note ? 126 : 0);
    expect_number(status->note, strstr(status->note, note) != NULL, true);
}

static void the_owners_own_faults_end_the_job(void **state)
{
    struct error err;
    make_launch(way(0));
    launch->job->spec->input = field_text("missing");
    expect_ended("cannot read the input");

    make_launch(way(0));
    const char *kept = arena_printf(scratch, "%s/output/%u/1.out", site.home, geteuid());
    assert_true(file_make_directories(kept, 0700, &err));
    expect_ended("Is a directory");
}

static void make_launch_for(const char *user, uid_t uid)
{
    make_launch(way(0));
    launch->job->owner->user = field_text(user);
    launch->job->owner->uid = uid;
    launch->job->owner->gid = uid;
}

static void other_owners(void **state)
{
    if (geteuid() != 0) {
        make_launch_for("stranger", UNUSED_UID);
        expect_refused("cannot write");
        return;
    }
    uid_t nobody = getpwnam("nobody")->pw_uid;
    make_launch_for("nobody", nobody);
    expect_ended("");
    make_launch_for("stranger", UNUSED_UID);
    expect_ended("");
    make_launch_for("stranger", nobody);
    expect_ended("on the execution host belongs to nobody");
    make_launch_for("nobody", UNUSED_UID);
    expect_ended("user nobody has uid 54321, but uid");

    make_launch_for("nobody", nobody);
    chmod(file_resolve(scratch, site.home, "output"), 0700);
    expect_refused("cannot write");
}

/* As on a kernel without the v2 tree. */
static void v1_alone_kills_what_is_frozen(void **state)
{
    struct error err;
    struct buffer lines = {0};
    struct confinement confinement;
    const char *process = scratch_folder();
    assert_true(file_read("/proc/self/cgroup", MIB, &lines));
    char *text = buffer_finish(&lines, scratch);
    char *unified = strstr(text, "\n0::");
    *(unified ? unified : text) = '\0';
    assert_true(file_replace(file_resolve(scratch, process, "cgroup"), text, 0600, &err));
    assert_int_equal(symlink("/proc/self/mountinfo", file_resolve(scratch, process, "mountinfo")),
                     0);
    make_launch(hierarchies_find(scratch, process, "/nowhere"));
    if (!site.hierarchies.places[DUTY_FREEZE].folder)
        skip();
    const char *list = file_resolve(scratch, process, "list");
    assert_true(confine_create(&confinement, scratch, &site.hierarchies, launch, list, &err));
    int status;
    pid_t child = confine_fork(&confinement);
    if (child == 0)
        _exit(confine_enter(&confinement, &err) ? kill(getpid(), SIGSTOP) : 1);
    assert_true(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    confine_freeze(&confinement);
    assert_true(confinement.frozen && confine_sample(&confinement).cpu_ms >= 0);

    confine_clear(list);

    assert_true(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGKILL);
    EACH (each, confinement.groups, confinement.group_count)
        assert_false(file_is_directory(each->folder));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(variables_name_this_hosts_units),
        TEST(a_job_keeps_to_its_processor_and_node),
        TEST(a_host_that_cannot_confine_refuses),
        TEST(the_owners_own_faults_end_the_job),
        TEST(other_owners),
        TEST(v1_alone_kills_what_is_frozen),
    };
    return RUN_SUITE(tests);
}
