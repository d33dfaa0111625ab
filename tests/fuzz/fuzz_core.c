/* What a node sends to the controller, one frame to a line, with a real store behind it. */
#include "controller/storage/storage.h"
#include "fuzz.h"
#include "notation.h"

enum {
    LINK = 1,
    MOST_ROUNDS = 6,
    MOST_SLICES = 20,
};

struct bench {
    struct arena *arena;
    struct store *store;
    struct core *core;
    int64_t now_ms;
    uint32_t stream;
};

static char *draw_digits(struct arena *arena, size_t count)
{
    return memset(arena_alloc(arena, count + 1, 1), '7', count);
}

static void start(struct bench *bench)
{
    bench->core = core_create(site_policy(), 0, "h1", bench->now_ms);
    bench->core->draw_digits = draw_digits;
    struct error err;
    /* Whatever was accepted, the controller must be able to start again. */
    if (!storage_recover(bench->store, bench->core, &err))
        invariant_broken(err.text, __FILE__, __LINE__);
    core_open_own_link(bench->core, LINK);
}

static void run_errand(struct bench *bench, struct call *call)
{
    struct slice slice;
    if (call->awaits_account) {
        core_continue_call(bench->core, call, call->caller);
    } else if (call->message->kind_case == PB__CALL__KIND_PAIRING) {
        core_continue_pairing(bench->core, call, "key");
    } else if (call->message->kind_case == PB__CALL__KIND_RECONFIGURE) {
        core_configure(bench->core, site_policy());
        call_take_back(call);
    } else {
        storage_read_slice(bench->store, call);
        if (!core_take_slice(bench->core, call, &slice))
            return;
        core_complete_slice(bench->core, &slice);
        arena_free(&slice.memory);
    }
}

static void settle(struct bench *bench)
{
    struct core *core = bench->core;
    struct error err;
    for (int i = 0; i < MOST_SLICES && core->errands.count; i++)
        run_errand(bench, core->errands.items[--core->errands.count]);
    struct round *round;
    for (int i = 0; i < MOST_ROUNDS && (round = core_flush(core, bench->now_ms)); i++) {
        if (!storage_commit(bench->store, round, &err))
            invariant_broken(err.text, __FILE__, __LINE__);
        core_settle(core, round, bench->now_ms);
    }
}

static void say(struct bench *bench, enum frame_kind kind, uint32_t stream, struct bytes body)
{
    if (core_receive(bench->core, LINK, &(struct frame){kind, stream, body}, bench->now_ms))
        return;
    core_link_lost(bench->core, LINK);
    core_open_own_link(bench->core, LINK);
}

static void call_as(struct bench *bench, uint32_t uid, struct strings words)
{
    Pb__Identity caller = PB__IDENTITY__INIT;
    caller.uid = caller.gid = uid;
    caller.user = field_text(uid ? "ann" : "root");
    say(bench, FRAME_CALLER, ++bench->stream, message_pack(bench->arena, &caller.base));
    struct strings keyed = text_split(
        bench->arena, arena_printf(bench->arena, "key %0*u", CALL_KEY_BYTES, bench->stream), " ");
    EACH (word, words.items, words.count)
        strings_add(bench->arena, &keyed, *word);
    say(bench, FRAME_CALL, bench->stream,
        notation_pack(bench->arena, &pb__call__descriptor, keyed));
}

/* A line begins with user, root, link, wait, or the number of a kind of frame. */
static void take_line(struct bench *bench, const char *line)
{
    struct strings words = text_split(bench->arena, line + strcspn(line, " "), " ");
    if (*line == 'u' || *line == 'r')
        call_as(bench, *line == 'u' ? 1000 : 0, words);
    else if (*line == 'l')
        say(bench, FRAME_LINK, 0, notation_pack(bench->arena, &pb__link__descriptor, words));
    else if (*line == 'w')
        bench->now_ms += 20 * MINUTE_MS;
    else
        say(bench, (unsigned char)(*line - '0') % FRAME_KINDS, bench->stream,
            (struct bytes){line + 1, strlen(line + 1)});
    settle(bench);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct bench bench = {&arena, store_open(":memory:", STORE_WRITE, &(struct error){""}),
                          .now_ms = FUZZ_NOW_MS};
    struct strings lines = text_split(&arena, arena_copy(&arena, data, size), "\n");
    start(&bench);
    EACH (line, lines.items, lines.count)
        take_line(&bench, *line);
    core_destroy(bench.core);
    start(&bench);
    settle(&bench);
    core_destroy(bench.core);
    store_close(bench.store);
    arena_free(&arena);
    return 0;
}
