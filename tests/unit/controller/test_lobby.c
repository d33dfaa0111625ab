/* The two functions of peers.c that the lobby calls are stood in for here. */
#include "base/units.h"
#include "controller/lobby.h"
#include "testing.h"

enum {
    LINK = 7,
    FLOODER = 1000,
    OTHER = 1001,
    FULL_ROUND = 64,
};

static struct round gathering;
static struct core core = {.round = &gathering};
static struct server shell = {.core = &core};
static struct buffer delivered; /* As "3:caller 3:call", by stream and kind. */
static uint32_t refused_stream;
static bool calls_inquire;

void peers_deliver(struct server *server, uint64_t link, const struct frame *frame)
{
    static const char *const kinds[FRAME_KINDS] = {[FRAME_LINK] = "link",
                                                   [FRAME_CALLER] = "caller",
                                                   [FRAME_CALL] = "call",
                                                   [FRAME_CLOSE] = "close"};
    buffer_separate(&delivered, " ");
    buffer_printf(&delivered, "%u:%s", frame->stream, kinds[frame->kind]);
    gathering.inquiries.count += calls_inquire && frame->kind == FRAME_CALL;
}

void peers_send(struct server *server, const struct outgoing *outgoing)
{
    const Pb__Reply *reply = MESSAGE_UNPACK(scratch, reply, outgoing->frame.body);
    assert_int_equal(reply->refusal->code, REFUSED_FLOOD);
    assert_int_equal(refused_stream, 0);
    refused_stream = outgoing->frame.stream;
}

static void call(uint32_t stream, uint32_t uid, struct bytes body)
{
    Pb__Identity caller = PB__IDENTITY__INIT;
    caller.uid = uid;
    lobby_receive(shell.lobby, LINK,
                  &(struct frame){FRAME_CALLER, stream, message_pack(scratch, &caller.base)});
    lobby_receive(shell.lobby, LINK, &(struct frame){FRAME_CALL, stream, body});
}

static void begin_round(size_t inquiries)
{
    gathering.inquiries.count = inquiries;
    lobby_wake(shell.lobby);
    event_base_dispatch(shell.loop);
}

static void expect_delivered(const char *frames)
{
    assert_string_equal(buffer_text(&delivered), frames);
    buffer_free(&delivered);
}

static int open_with_a_full_round(void **state)
{
    shell.loop = loop_create();
    shell.lobby = lobby_create(&shell);
    gathering.inquiries.count = FULL_ROUND;
    calls_inquire = false;
    return 0;
}

static int close_lobby(void **state)
{
    lobby_destroy(shell.lobby);
    loop_destroy(shell.loop);
    buffer_free(&delivered);
    return 0;
}

static void a_call_goes_straight_through_while_there_is_room(void **state)
{
    begin_round(0);
    call(1, FLOODER, (struct bytes){0});
    expect_delivered("1:caller 1:call");
}

static void waiting_calls_go_by_turns_with_all_their_frames(void **state)
{
    call(1, FLOODER, (struct bytes){0});
    call(2, FLOODER, (struct bytes){0});
    call(3, OTHER, (struct bytes){0});
    lobby_receive(shell.lobby, LINK, &(struct frame){FRAME_CLOSE, 1});
    lobby_receive(shell.lobby, LINK, &(struct frame){FRAME_LINK});
    lobby_receive(shell.lobby, LINK + 1, &(struct frame){FRAME_CLOSE, 2});
    expect_delivered("0:link 2:close");

    begin_round(0);

    expect_delivered("1:caller 1:call 1:close 3:caller 3:call 2:caller 2:call");
}

static void a_round_takes_only_so_many_inquiries(void **state)
{
    calls_inquire = true;
    call(1, FLOODER, (struct bytes){0});
    call(2, FLOODER, (struct bytes){0});

    begin_round(FULL_ROUND - 1);
    expect_delivered("1:caller 1:call");
    begin_round(0);
    expect_delivered("2:caller 2:call");
}

static void note_entry(struct guest *guest)
{
    buffer_separate(&delivered, " ");
    buffer_puts(&delivered, "back");
    gathering.inquiries.count++;
}

static void calls_that_come_back_together_take_turns_again(void **state)
{
    struct call lent = {.caller = &(Pb__Identity){.uid = FLOODER}};
    struct guest guests[] = {{note_entry}, {note_entry}, {note_entry}};
    begin_round(FULL_ROUND - 1);
    EACH (guest, guests, ARRAY_LEN(guests))
        lobby_readmit(shell.lobby, &lent, guest);
    call(1, OTHER, (struct bytes){0});
    expect_delivered("back");

    begin_round(0);

    expect_delivered("back 1:caller 1:call back");
}

static void only_the_user_with_too_much_waiting_is_refused(void **state)
{
    struct bytes large = {arena_alloc(scratch, 30 * MIB, 1), 30 * MIB};
    for (uint32_t stream = 1; stream <= 9; stream++)
        call(stream, FLOODER, large);
    call(10, OTHER, large);
    call(11, FLOODER, (struct bytes){0});
    assert_int_equal(refused_stream, 9);

    begin_round(0);

    assert_null(strstr(buffer_text(&delivered), "9:"));
    assert_non_null(strstr(buffer_text(&delivered), "10:call 2:caller"));
    assert_non_null(strstr(buffer_text(&delivered), "8:call 11:caller"));
}

#define LOBBY_TEST(function)                                                                       \
    cmocka_unit_test_setup_teardown(function, open_with_a_full_round, close_lobby)

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOBBY_TEST(a_call_goes_straight_through_while_there_is_room),
        LOBBY_TEST(waiting_calls_go_by_turns_with_all_their_frames),
        LOBBY_TEST(a_round_takes_only_so_many_inquiries),
        LOBBY_TEST(calls_that_come_back_together_take_turns_again),
        LOBBY_TEST(only_the_user_with_too_much_waiting_is_refused),
    };
    return RUN_SUITE(tests);
}
