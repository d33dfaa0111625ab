#include "base/units.h"
#include "store/copy.h"
#include "store/stores.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct candidate ann = {"ann", "b:1", HOUR_MS};
static const struct candidate bob = {"bob", "a:1", HOUR_MS};

static struct store *connect_to(const char *url)
{
    struct store *store = store_open(url, STORE_WRITE, &store_error);
    assert_non_null(store);
    return store;
}

/* As "HELD EPOCH HOLDER ADDRESSES", or the error. */
static const char *contend(const char *url, const struct candidate *candidate)
{
    struct store *store = connect_to(url);
    struct lease lease;
    bool answered = store_contend(store, candidate, scratch, &lease, &store_error);
    store_close(store);
    if (!answered)
        return store_error.text;
    return arena_printf(scratch, "%s %lu %s %s", lease.held ? "held" : "standby", lease.epoch,
                        lease.holder_address, strings_join(scratch, lease.addresses, ","));
}

static void let_expire(const char *url)
{
    postgres_run(url, "UPDATE lease SET expiry_ms = expiry_ms - 3600000");
}

static struct store *fenced(const char *url, uint64_t epoch)
{
    struct store *store = connect_to(url);
    store_fence(store, epoch);
    return store;
}

static bool write_last_job(struct store *store, job_id id)
{
    store_begin(store, STORE_WRITE);
    store_write_counters(store, &(struct counters){.last_job = id});
    return store_end(store, &store_error);
}

static bool was_deposed(void)
{
    return strstr(store_error.text, "another controller has taken over");
}

static const char *last_job(const char *url)
{
    return postgres_run(url, "SELECT last_job FROM counters");
}

static void one_candidate_holds_the_lease_until_it_expires(void **state)
{
    assert_string_equal(contend(*state, &ann), "held 1 b:1 b:1");
    assert_string_equal(contend(*state, &bob), "standby 1 b:1 a:1,b:1");
    let_expire(*state);
    assert_string_equal(contend(*state, &ann), "held 1 b:1 a:1,b:1");
    assert_string_equal(contend(*state, &bob), "standby 1 b:1 a:1,b:1");
    let_expire(*state);
    assert_string_equal(contend(*state, &bob), "held 2 a:1 a:1,b:1");
    assert_string_equal(contend(*state, &ann), "standby 2 a:1 a:1,b:1");
    let_expire(*state);
    postgres_run(*state, "UPDATE counters SET epoch = 40;"
                         "UPDATE controllers SET seen_ms = seen_ms - 30 * 86400000::bigint");
    assert_string_equal(contend(*state, &ann), "held 41 b:1 b:1");
}

static void only_the_holder_can_release_it(void **state)
{
    struct store *store = connect_to(*state);
    contend(*state, &ann);
    store_release_lease(store, &bob);
    assert_string_equal(contend(*state, &bob), "standby 1 b:1 a:1,b:1");
    store_release_lease(store, &ann);
    assert_string_equal(contend(*state, &bob), "held 2 a:1 a:1,b:1");
    store_close(store);
}

static void a_standby_does_not_take_over_a_later_format(void **state)
{
    struct store *store = connect_to(*state);
    struct lease lease;
    postgres_run(*state, "UPDATE sluice_format SET version = 1000");
    assert_false(store_contend(store, &ann, scratch, &lease, &store_error));
    assert_false(lease.held);
    expect_error("a later release");
    assert_string_equal(postgres_run(*state, "SELECT epoch FROM lease"), "0");
    store_close(store);
}

static void a_deposed_writer_changes_nothing_even_after_reconnecting(void **state)
{
    contend(*state, &ann);
    struct store *store = fenced(*state, 1);
    assert_true(write_last_job(store, 1));
    postgres_crash();
    assert_false(write_last_job(store, 2));
    assert_false(was_deposed());
    postgres_start();
    let_expire(*state);
    contend(*state, &bob);
    assert_false(write_last_job(store, 3));
    assert_true(was_deposed());
    assert_string_equal(last_job(*state), "1");

    store_fence(store, 2);
    assert_true(write_last_job(store, 4));
    store_close(store);
}

static void a_write_lets_renewals_pass_and_holds_up_a_takeover(void **state)
{
    struct store *renewer = connect_to(*state);
    struct store *rival = connect_to(*state);
    struct store *writer = fenced(*state, 1);
    struct lease lease;
    contend(*state, &ann);
    store_begin(writer, STORE_WRITE);
    store_write_counters(writer, &(struct counters){.epoch = 7});
    struct candidate last_gasp = {ann.id, ann.address, 0};
    assert_true(store_contend(renewer, &last_gasp, scratch, &lease, &store_error));
    assert_true(lease.held);
    assert_false(store_contend(rival, &bob, scratch, &lease, &store_error));
    expect_error("lock timeout");
    end_and_close(writer);
    assert_string_equal(contend(*state, &bob), "held 8 a:1 a:1,b:1");
    store_close(renewer);
    store_close(rival);
}

static void freeze_when_idle(struct store *store)
{
    store_read_counters(store);
}

/* libpq sends its buffer when that is full, wherever in a message that may be. */
static void freeze_inside_a_pipeline(struct store *store)
{
    store_add_audit(store, 0, (struct bytes){arena_alloc(scratch, 100000, 1), 100000});
}

static pid_t start_frozen_writer(const char *url, void (*last_act)(struct store *))
{
    pid_t child = fork();
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        struct store *store = fenced(url, 1);
        store_begin(store, STORE_WRITE);
        store_write_counters(store, &(struct counters){.last_job = 1});
        last_act(store);
        raise(SIGSTOP);
        _exit(store_end(store, &store_error) || write_last_job(store, 2) || !was_deposed());
    }
    int status;
    assert_int_equal(waitpid(child, &status, WUNTRACED), child);
    assert_true(WIFSTOPPED(status));
    return child;
}

static void expect_deposed_when_thawed(const char *url, pid_t child)
{
    int status;
    kill(child, SIGCONT);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_string_equal(last_job(url), "0");
}

static void the_server_frees_the_locks_of_an_idle_frozen_holder(void **state)
{
    contend(*state, &ann);
    pid_t child = start_frozen_writer(*state, freeze_when_idle);
    postgres_run(*state, "SET lock_timeout = '60s'; UPDATE lease SET epoch = 2");
    expect_deposed_when_thawed(*state, child);
}

static void a_candidate_ends_the_session_of_a_holder_frozen_in_a_pipeline(void **state)
{
    contend(*state, &ann);
    pid_t child = start_frozen_writer(*state, freeze_inside_a_pipeline);
    let_expire(*state);
    WAIT_UNTIL(text_equal(contend(*state, &bob), "held 2 a:1 a:1,b:1"));
    expect_deposed_when_thawed(*state, child);
}

static void a_restore_waits_for_the_lease_and_deposes_its_last_holder(void **state)
{
    contend(*state, &ann);
    struct store *holder = fenced(*state, 1);
    struct store *restorer = connect_to(*state);
    store_begin_takeover(restorer);
    assert_false(store_end(restorer, &store_error));
    expect_error("the controller at b:1");
    let_expire(*state);
    store_begin_takeover(restorer);
    end_and_close(restorer);
    assert_false(write_last_job(holder, 1));
    assert_true(was_deposed());
    assert_string_equal(contend(*state, &ann), "held 3 b:1 b:1");
    store_close(holder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_POSTGRES(one_candidate_holds_the_lease_until_it_expires),
        ON_POSTGRES(only_the_holder_can_release_it),
        ON_POSTGRES(a_standby_does_not_take_over_a_later_format),
        ON_POSTGRES(a_deposed_writer_changes_nothing_even_after_reconnecting),
        ON_POSTGRES(a_write_lets_renewals_pass_and_holds_up_a_takeover),
        ON_POSTGRES(the_server_frees_the_locks_of_an_idle_frozen_holder),
        ON_POSTGRES(a_candidate_ends_the_session_of_a_holder_frozen_in_a_pipeline),
        ON_POSTGRES(a_restore_waits_for_the_lease_and_deposes_its_last_holder),
    };
    return RUN_STORE_SUITE(tests);
}
