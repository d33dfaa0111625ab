#include "store/copy.h"
#include "store/sql.h"
#include "store/stores.h"

/* Its tables are those of the latest. tests/faults/ has stores that earlier programs wrote. */
static void make_format_2(const char *location)
{
    struct store *store = open_and_begin(location, STORE_WRITE);
    sql_run_script(store, "{PRAGMA user_version|UPDATE sluice_format SET version} = 2");
    end_and_close(store);
}

static size_t format_at(const char *location)
{
    struct store *store = open_and_begin(location, STORE_READ);
    size_t format = store_format(store);
    end_and_close(store);
    return format;
}

static void only_a_finished_upgrade_changes_the_format(void **state)
{
    make_format_2(*state);
    assert_null(store_open(*state, STORE_WRITE, &store_error));
    expect_error("has yet to be upgraded");
    struct store *store = store_open_any_format(*state, &store_error);
    assert_true(store_begin_upgrade(store, &store_error));
    store_close(store);
    assert_int_equal(format_at(*state), 2);
}

static void the_second_of_two_controllers_finds_it_done(void **state)
{
    make_format_2(*state);
    struct store *first = store_open_any_format(*state, &store_error);
    struct store *second = store_open_any_format(*state, &store_error);
    assert_true(store_begin_upgrade(first, &store_error));
    assert_true(store_end_upgrade(first, &store_error));
    if (store_is_shared(first))
        assert_true(store_contend(first, &(struct candidate){"first", "", 60000}, scratch,
                                  &(struct lease){0}, &store_error));

    assert_true(store_is_outdated(second));
    assert_true(store_begin_upgrade(second, &store_error));
    assert_false(store_is_outdated(second));
    assert_true(store_end_upgrade(second, &store_error));
    assert_int_equal(format_at(*state), store_latest_format());
    store_close(first);
    store_close(second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(only_a_finished_upgrade_changes_the_format),
        ON_BOTH(the_second_of_two_controllers_finds_it_done),
    };
    return RUN_STORE_SUITE(tests);
}
