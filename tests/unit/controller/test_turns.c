#include "controller/turns.h"
#include "testing.h"

struct item {
    struct turn turn;
    char name;
};

/* Items whose names are the same letter, in either case, are one user's. Root is among the users.
 */
static struct item *join_all(struct turns *turns, const char *names)
{
    struct item *items = arena_alloc(scratch, strlen(names), sizeof *items);
    for (size_t i = 0; names[i]; i++) {
        items[i].name = names[i];
        turns_join(turns, (uint32_t)((names[i] | ' ') - 'a'), &items[i].turn);
    }
    return items;
}

static const char *take(struct turns *turns, size_t most)
{
    char *names = arena_alloc(scratch, most + 1, 1);
    struct turn *turn;
    for (size_t i = 0; i < most && (turn = turns_take(turns)); i++)
        names[i] = CONTAINER_OF(turn, struct item, turn)->name;
    return names;
}

static void users_alternate_and_each_keeps_its_order(void **state)
{
    static const char *const cases[][2] = {
        {"", ""}, {"aAa", "aAa"}, {"aaAab", "abaAa"}, {"aAbBBc", "abcABB"}};
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct turns turns = {0};
        join_all(&turns, cases[i][0]);
        expect_text(cases[i][0], take(&turns, 10), cases[i][1]);
        assert_null(turns.lines);
    }
}

static void a_newcomer_waits_for_one_item_of_a_flood(void **state)
{
    struct turns turns = {0};
    join_all(&turns, "aaaaaa");
    assert_string_equal(take(&turns, 2), "aa");
    join_all(&turns, "b");
    assert_string_equal(take(&turns, 10), "abaaa");
}

static void a_users_weight_is_that_of_what_still_waits(void **state)
{
    struct turns turns = {0};
    struct item *items = join_all(&turns, "aAba");
    assert_int_equal(turn_add_weight(&items[0].turn, 1), 1);
    assert_int_equal(turn_add_weight(&items[1].turn, 20), 21);
    assert_int_equal(turn_add_weight(&items[2].turn, 300), 300);
    assert_int_equal(turn_add_weight(&items[3].turn, 4000), 4021);

    turns_leave(&turns, &items[1].turn);
    assert_string_equal(take(&turns, 1), "a");

    assert_int_equal(turn_add_weight(&items[3].turn, 0), 4000);
    assert_string_equal(take(&turns, 10), "ba");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(users_alternate_and_each_keeps_its_order),
        TEST(a_newcomer_waits_for_one_item_of_a_flood),
        TEST(a_users_weight_is_that_of_what_still_waits),
    };
    return RUN_SUITE(tests);
}
