/* Finding which replica runs where, from no more than the job's sums on each host. */
#include "base/buffer.h"
#include "base/os/files.h"
#include "testing.h"
#include "workloads/hosts/hosts.h"

enum {
    CREWS = 3,
    HOSTS = 40,
};

struct allocation {
    int64_t slots[CREWS]; /* Of one replica. */
    int64_t replicas[HOSTS][CREWS];
    int64_t spare[HOSTS]; /* Slots beyond those of its replicas. */
};

static int64_t slots_on(const struct allocation *given, size_t host)
{
    int64_t slots = given->spare[host];
    for (size_t crew = 0; crew < CREWS; crew++)
        slots += given->replicas[host][crew] * given->slots[crew];
    return slots;
}

static void give_hosts(const struct allocation *given)
{
    static const char *path;
    struct buffer lines = {0};
    path = path ? path : file_resolve(scratch, scratch_folder(), "hosts");
    for (size_t host = 0; host < HOSTS; host++)
        for (int64_t slot = 0; slot < slots_on(given, host); slot++)
            buffer_printf(&lines, "%zu\n", host);
    assert_true(file_replace(path, buffer_finish(&lines, scratch), 0600, &(struct error){""}));
    setenv("LSB_DJOB_HOSTFILE", path, true);
    unsetenv("SLUICE_HOLDINGS");
}

static json_t *job_of(const struct allocation *given)
{
    json_t *specs = json_array();
    for (size_t crew = 0; crew < CREWS; crew++) {
        json_int_t size = 0;
        for (size_t host = 0; host < HOSTS; host++)
            size += given->replicas[host][crew];
        json_t *container =
            json_pack("{s:s, s:[s], s:{s:{s:I}}}", "name", "c", "command", "run", "resources",
                      "requests", "cpu", (json_int_t)given->slots[crew]);
        json_array_append_new(specs, json_pack("{s:s, s:I, s:{s:{s:[o]}}}", "type",
                                               arena_printf(scratch, "crew%zu", crew), "replicas",
                                               size, "template", "spec", "containers", container));
    }
    return json_pack("{s:s, s:s, s:{s:s}, s:{s:o}}", "apiVersion", T9K_JOB_VERSION, "kind",
                     "GenericJob", "metadata", "name", "j", "spec", "replicaSpecs", specs);
}

static void expect_no_host_overfull(const struct allocation *given, const struct workload *workload,
                                    const struct seating *seating)
{
    int64_t used[HOSTS] = {0};
    EACH (crew, workload->crews, workload->crew_count)
        EACH (seat, seating->seats + crew->first, (size_t)crew->size)
            used[strtoul(seat->berth->host, NULL, 10)] += given->slots[crew - workload->crews];
    for (size_t host = 0; host < HOSTS; host++)
        assert_in_range(used[host], 0, slots_on(given, host));
}

static bool is_seated(const struct allocation *given, struct error *err)
{
    struct workload workload;
    struct seating seating;
    json_t *job = job_of(given);
    give_hosts(given);
    if (!manifest_read(job, &workload, err))
        fail_msg("%s", err->text);
    bool seated = seats_assign(scratch, &workload, &seating, err);
    if (seated)
        expect_no_host_overfull(given, &workload, &seating);
    workload_free(&workload);
    json_decref(job);
    return seated;
}

/* The largest replica fits the first host too, but then the workers do not fit the rest. */
static struct allocation with_master_on_the_last_host(void)
{
    struct allocation given = {{3, 2, 2}};
    for (size_t host = 0; host < HOSTS; host++)
        given.replicas[host][1 + host % 2] = 4;
    given.replicas[HOSTS - 1][0] = 1;
    return given;
}

static void a_master_among_many_workers(void **state)
{
    struct allocation given = with_master_on_the_last_host();
    assert_true(is_seated(&given, &(struct error){""}));
}

static void enough_slots_in_the_wrong_places(void **state)
{
    struct allocation given = with_master_on_the_last_host();
    struct error err;
    given.spare[0] = 1;
    given.spare[1] = -1;
    assert_false(is_seated(&given, &err));
    assert_string_equal(err.text, "found no way to fit the replicas into what the job was given");
}

static void whatever_the_scheduler_gave(void **state)
{
    for (uint64_t seed = 0; next_seed(&seed, 100);) {
        uint64_t random = seed;
        struct allocation given = {0};
        for (size_t crew = 0; crew < CREWS; crew++) {
            given.slots[crew] = 1 + random_below(&random, 8);
            for (size_t host = 0; host < HOSTS; host++)
                given.replicas[host][crew] = random_below(&random, 4);
        }
        assert_true(is_seated(&given, &(struct error){""}));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_master_among_many_workers),
        TEST(enough_slots_in_the_wrong_places),
        TEST(whatever_the_scheduler_gave),
    };
    return RUN_SUITE(tests);
}
