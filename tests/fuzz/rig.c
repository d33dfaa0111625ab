#include "rig.h"

#include "controller/storage/storage.h"
#include "fuzz.h"
#include "notation.h"

enum {
    MOST_ROUNDS = 6,
    MOST_SLICES = 20,
};

static char *draw_digits(struct arena *arena, size_t count)
{
    return memset(arena_alloc(arena, count + 1, 1), '7', count);
}

static void start(struct rig *rig)
{
    rig->core = core_create(rig->policy, 0, "h1", rig->now_ms);
    rig->core->draw_digits = draw_digits;
    struct error err;
    if (!storage_recover(rig->store, rig->core, &err))
        invariant_broken(err.text, __FILE__, __LINE__);
    core_set_front(rig->core, (struct front){"0123456789abcdef", "h1:7870"});
    core_open_own_link(rig->core, RIG_LINK);
}

static void pass_on(struct rig *rig, struct outgoing outgoing)
{
    if (rig->hear)
        rig->hear(rig, &outgoing);
}

static void run_errand(struct rig *rig, struct call *call)
{
    struct slice slice;
    if (call->awaits_account) {
        core_continue_call(rig->core, call, call->caller);
    } else if (call->message->kind_case == PB__CALL__KIND_PAIRING) {
        core_continue_pairing(rig->core, call, "key");
    } else if (call->message->kind_case == PB__CALL__KIND_RECONFIGURE) {
        core_configure(rig->core, rig->policy);
        if (call_take_back(call))
            core_answer(rig->core, call, &(Pb__Reply)PB__REPLY__INIT);
    } else {
        storage_read_slice(rig->store, call);
        if (!core_take_slice(rig->core, call, &slice))
            return;
        pass_on(rig, core_complete_slice(rig->core, &slice));
        arena_free(&slice.memory);
    }
}

static struct bytes identity_of(struct arena *arena, uint32_t uid)
{
    Pb__Identity identity = PB__IDENTITY__INIT;
    identity.uid = identity.gid = uid;
    identity.user = field_text(uid ? "ann" : "root");
    identity.home = field_text(fence_folder());
    return message_pack(arena, &identity.base);
}

static void look_up_account(struct rig *rig, const char *name)
{
    bool exists = text_equal(name, "ann") || text_equal(name, "root");
    core_take_account(rig->core, name,
                      exists ? identity_of(rig->arena, *name == 'a' ? RIG_USER : 0)
                             : (struct bytes){0});
}

static void run_errands(struct rig *rig)
{
    struct core *core = rig->core;
    struct partners *partners = &core->partners;
    for (int i = 0; i < MOST_SLICES && core->errands.count; i++)
        run_errand(rig, core->errands.items[--core->errands.count]);
    while (partners->wanted_accounts.count)
        look_up_account(rig, partners->wanted_accounts.items[--partners->wanted_accounts.count]);
}

static bool run_round(struct rig *rig)
{
    struct error err;
    run_errands(rig);
    struct round *round = core_flush(rig->core, rig->now_ms);
    if (!round)
        return false;
    if (!storage_commit(rig->store, round, &err))
        invariant_broken(err.text, __FILE__, __LINE__);
    VEC_EACH (outgoing, round->outgoing)
        pass_on(rig, *outgoing);
    core_settle(rig->core, round, rig->now_ms);
    return true;
}

static void settle(struct rig *rig)
{
    for (int i = 0; i < MOST_ROUNDS && run_round(rig); i++)
        continue;
}

void rig_open(struct rig *rig)
{
    rig->store = store_open(":memory:", STORE_WRITE, &(struct error){""});
    rig->now_ms = FUZZ_NOW_MS;
    start(rig);
}

void rig_close(struct rig *rig)
{
    while (rig->core->errands.count)
        run_errands(rig);
    core_destroy(rig->core);
    start(rig);
    settle(rig);
    core_destroy(rig->core);
    store_close(rig->store);
}

static bool deliver(struct rig *rig, uint64_t link, struct frame frame)
{
    if (core_receive(rig->core, link, &frame, rig->now_ms))
        return true;
    core_link_lost(rig->core, link);
    if (link == RIG_LINK)
        core_open_own_link(rig->core, link);
    return false;
}

bool rig_say(struct rig *rig, uint64_t link, struct frame frame)
{
    bool taken = deliver(rig, link, frame);
    settle(rig);
    return taken;
}

bool rig_say_words(struct rig *rig, uint64_t link, const char *words)
{
    struct bytes body =
        notation_pack(rig->arena, &pb__link__descriptor, text_split(rig->arena, words, " "));
    return rig_say(rig, link, (struct frame){FRAME_LINK, 0, body});
}

/* Packed messages can be joined, so the key goes in front of whatever the call has. */
void rig_call(struct rig *rig, uint32_t uid, struct bytes call)
{
    struct buffer keyed = {0};
    Pb__Call head = PB__CALL__INIT;
    head.key =
        binary_of(text_as_bytes(arena_printf(rig->arena, "%0*u", CALL_KEY_BYTES, ++rig->stream)));
    pb__call__pack(&head, buffer_extend(&keyed, pb__call__get_packed_size(&head)));
    buffer_append(&keyed, call.data, call.size);
    deliver(rig, RIG_LINK, (struct frame){FRAME_CALLER, rig->stream, identity_of(rig->arena, uid)});
    rig_say(rig, RIG_LINK, (struct frame){FRAME_CALL, rig->stream, buffer_bytes(&keyed)});
    buffer_free(&keyed);
}

void rig_take_line(struct rig *rig, const char *line)
{
    const char *words = line + strcspn(line, " ");
    if (*line == 'u' || *line == 'r') {
        rig_call(
            rig, *line == 'u' ? RIG_USER : 0,
            notation_pack(rig->arena, &pb__call__descriptor, text_split(rig->arena, words, " ")));
    } else if (*line == 'l') {
        rig_say_words(rig, RIG_LINK, words);
    } else if (*line == 'w') {
        rig->now_ms += 20 * MINUTE_MS;
        settle(rig);
    } else {
        enum frame_kind kind = (unsigned char)(*line - '0') % FRAME_KINDS;
        rig_say(rig, RIG_LINK, (struct frame){kind, rig->stream, text_as_bytes(line + 1)});
    }
}
