/* calls.c - who may ask for what, and the steps that every call goes through. */
#include "controller/core/amend/amend.h"
#include "controller/core/cloud/cloud.h"
#include "controller/core/partners/partners.h"
#include "controller/core/survey/survey.h"
#include "controller/core/watch/watch.h"
#include "wire/tokens.h"

/* One slice of a listing is being read, one completed, one sent and one printed. */
enum {
    FIRST_CREDIT = 4
};

enum right {
    RIGHT_OF_NOBODY,
    RIGHT_OF_ADMINISTRATORS,
    RIGHT_OF_OPERATORS,
    RIGHT_OF_QUEUE_ADMINISTRATORS, /* Of each queue that it names. */
    RIGHT_OF_EVERYONE,             /* What concerns one job is checked against that job's owner. */
};

enum effect {
    EFFECT_READS_PUBLIC, /* Any host may ask this, for anyone. */
    EFFECT_ACTS,
    EFFECT_CHANGES_STORE, /* Its reply is stored with the change, and a repeat gets that. */
};

#define TAKES_TOKENS .takes_tokens = true

struct call_rule {
    enum right right;
    enum effect effect;
    void (*handle)(struct core *core, struct call *call);
    bool takes_tokens;
};

static const struct call_rule rules[] = {
    [PB__CALL__KIND_SUBMIT] = {RIGHT_OF_EVERYONE, EFFECT_CHANGES_STORE, handle_submit,
                               TAKES_TOKENS},
    [PB__CALL__KIND_CONTROL] = {RIGHT_OF_EVERYONE, EFFECT_CHANGES_STORE, handle_control,
                                TAKES_TOKENS},
    [PB__CALL__KIND_CHECKPOINT] = {RIGHT_OF_EVERYONE, EFFECT_CHANGES_STORE, handle_checkpoint},
    [PB__CALL__KIND_MODIFY] = {RIGHT_OF_EVERYONE, EFFECT_CHANGES_STORE, handle_modify},
    [PB__CALL__KIND_MOVE] = {RIGHT_OF_EVERYONE, EFFECT_CHANGES_STORE, handle_move},
    [PB__CALL__KIND_POST] = {RIGHT_OF_EVERYONE, EFFECT_CHANGES_STORE, handle_post},
    [PB__CALL__KIND_AMEND] = {RIGHT_OF_EVERYONE, EFFECT_CHANGES_STORE, handle_amend},
    [PB__CALL__KIND_SHOW_AMENDMENTS] = {RIGHT_OF_EVERYONE, EFFECT_READS_PUBLIC,
                                        handle_show_amendments},
    [PB__CALL__KIND_FORCE] = {RIGHT_OF_OPERATORS, EFFECT_CHANGES_STORE, handle_force},
    [PB__CALL__KIND_BAR] = {RIGHT_OF_EVERYONE, EFFECT_CHANGES_STORE, handle_bar},
    [PB__CALL__KIND_SWAP] = {RIGHT_OF_EVERYONE, EFFECT_CHANGES_STORE, handle_swap},
    [PB__CALL__KIND_MANAGE] = {RIGHT_OF_OPERATORS, EFFECT_CHANGES_STORE, handle_manage},
    [PB__CALL__KIND_SHOW_SERVER] = {RIGHT_OF_EVERYONE, EFFECT_READS_PUBLIC, handle_show_server},
    [PB__CALL__KIND_ATTACH] = {RIGHT_OF_EVERYONE, EFFECT_ACTS, handle_attach, TAKES_TOKENS},
    [PB__CALL__KIND_LIST] = {RIGHT_OF_EVERYONE, EFFECT_READS_PUBLIC, handle_list, TAKES_TOKENS},
    [PB__CALL__KIND_SURVEY] = {RIGHT_OF_EVERYONE, EFFECT_READS_PUBLIC, handle_survey},
    [PB__CALL__KIND_WAIT] = {RIGHT_OF_EVERYONE, EFFECT_READS_PUBLIC, handle_wait},
    [PB__CALL__KIND_DESCRIBE] = {RIGHT_OF_EVERYONE, EFFECT_READS_PUBLIC, handle_describe,
                                 TAKES_TOKENS},
    [PB__CALL__KIND_SHOW_HOSTS] = {RIGHT_OF_EVERYONE, EFFECT_READS_PUBLIC, handle_show_hosts},
    [PB__CALL__KIND_SET_LATCH] = {RIGHT_OF_QUEUE_ADMINISTRATORS, EFFECT_CHANGES_STORE,
                                  handle_set_latch},
    [PB__CALL__KIND_SET_PRIORITY] = {RIGHT_OF_OPERATORS, EFFECT_CHANGES_STORE, handle_set_priority},
    [PB__CALL__KIND_INVITE] = {RIGHT_OF_ADMINISTRATORS, EFFECT_CHANGES_STORE, handle_invite},
    [PB__CALL__KIND_PAIRING] = {RIGHT_OF_ADMINISTRATORS, EFFECT_CHANGES_STORE, handle_pairing},
    [PB__CALL__KIND_SHOW_PARTNERS] = {RIGHT_OF_EVERYONE, EFFECT_READS_PUBLIC, handle_show_partners},
    [PB__CALL__KIND_TEND] = {RIGHT_OF_ADMINISTRATORS, EFFECT_CHANGES_STORE, handle_tend},
    [PB__CALL__KIND_SHOW_CLOUD] = {RIGHT_OF_EVERYONE, EFFECT_READS_PUBLIC, handle_show_cloud},
    [PB__CALL__KIND_FORGET_MACHINE] = {RIGHT_OF_ADMINISTRATORS, EFFECT_CHANGES_STORE,
                                       handle_forget_machine},
    [PB__CALL__KIND_RECONFIGURE] = {RIGHT_OF_ADMINISTRATORS, EFFECT_ACTS, call_lend_to_shell},
    [PB__CALL__KIND_READ_AUDIT] = {RIGHT_OF_ADMINISTRATORS, EFFECT_ACTS, handle_read_audit},
    [PB__CALL__KIND_GRANT_TOKEN] = {RIGHT_OF_EVERYONE, EFFECT_CHANGES_STORE, handle_grant_token},
    [PB__CALL__KIND_REVOKE_TOKENS] = {RIGHT_OF_EVERYONE, EFFECT_CHANGES_STORE,
                                      handle_revoke_tokens},
    [PB__CALL__KIND_SHOW_TOKENS] = {RIGHT_OF_EVERYONE, EFFECT_ACTS, handle_show_tokens},
    [PB__CALL__KIND_READ_NEWS] = {RIGHT_OF_EVERYONE, EFFECT_READS_PUBLIC, handle_read_news,
                                  TAKES_TOKENS},
    [PB__CALL__KIND_READ_USE] = {RIGHT_OF_EVERYONE, EFFECT_READS_PUBLIC, handle_read_use,
                                 TAKES_TOKENS},
};

static struct call_rule rule_for(const struct call *call)
{
    size_t kind = call->message ? (size_t)call->message->kind_case : 0;
    return kind < ARRAY_LEN(rules) ? rules[kind] : (struct call_rule){RIGHT_OF_NOBODY};
}

struct subject identity_subject(const struct core *core, const Pb__Identity *identity,
                                struct arena *arena)
{
    return subject_create(arena, identity->user,
                          (struct strings){identity->groups, identity->n_groups},
                          &core->engine->policy->user_groups);
}

static bool is_administrator(const struct core *core, const Pb__Identity *identity,
                             struct arena *arena)
{
    return identity->uid == 0 || identity->uid == core->owner ||
           policy_names_administrator(core->engine->policy, identity->user,
                                      (struct strings){identity->groups, identity->n_groups},
                                      arena);
}

bool caller_is_administrator(const struct core *core, const struct call *call, struct arena *arena)
{
    return link_vouches_for_administrators(call->link) &&
           is_administrator(core, call->caller, arena);
}

bool identity_is_operator(const struct core *core, const Pb__Identity *identity,
                          struct arena *arena)
{
    return strings_contain(core->engine->policy->operators, identity->user) ||
           is_administrator(core, identity, arena);
}

bool caller_is_operator(const struct core *core, const struct call *call, struct arena *arena)
{
    return link_vouches_for_administrators(call->link) &&
           identity_is_operator(core, call->caller, arena);
}

bool caller_sees_all_jobs(const struct core *core, const struct call *call, struct arena *arena)
{
    return !core->engine->policy->hides_others_jobs || caller_is_operator(core, call, arena);
}

void call_end(struct core *core, struct call *call)
{
    stream_leave_host(core, call, FRAME_PAUSE);
    if (call->watch)
        engine_unwatch(core->engine, call->watch);
    HASH_DELETE(hh, call->link->calls, call);
    call->link = NULL;
    if (!call->lent)
        call_destroy(call);
}

static void send_reply(struct core *core, struct call *call, struct bytes reply)
{
    VEC_PUSH(core->round->outgoing,
             (struct outgoing){call->link->id, {FRAME_REPLY, call->stream, reply}});
    call_end(core, call);
}

void core_answer(struct core *core, struct call *call, const Pb__Reply *reply)
{
    Pb__Reply stand_in = PB__REPLY__INIT;
    /* The node would take such a frame for a fault, and drop the link with everyone's calls. */
    if (pb__reply__get_packed_size(reply) > FRAME_MAX_BYTES) {
        stand_in.refusal = refusal_to_wire(
            &call->arena,
            (struct refusal){REFUSED_MALFORMED, .detail = "The answer would be over 32 MB."});
        reply = &stand_in;
    }
    struct bytes packed = message_pack(&core->round->arena, &reply->base);
    if (rule_for(call).effect == EFFECT_CHANGES_STORE && !reply->refusal)
        VEC_PUSH(core->round->receipts,
                 (struct receipt){arena_bytes(&core->round->arena, bytes_of(call->message->key)),
                                  call->caller->uid, core->engine->now_ms, packed});
    send_reply(core, call, packed);
}

void call_conclude(struct core *core, struct call *call, struct refusal refusal,
                   const Pb__Reply *reply)
{
    Pb__Reply bare = PB__REPLY__INIT;
    bare.refusal = refusal_to_wire(&call->arena, refusal);
    core_answer(core, call, reply && !refusal.code ? reply : &bare);
}

void call_refuse(struct core *core, struct call *call, struct refusal refusal)
{
    call_conclude(core, call, refusal, NULL);
}

Pb__Result *reply_add_result(struct arena *arena, Pb__Reply *reply, struct refusal refusal)
{
    Pb__Result *result = MESSAGE_NEW(arena, result);
    result->refusal = refusal_to_wire(arena, refusal);
    MESSAGE_PUSH(arena, reply, results, result);
    return result;
}

void call_lend_to_shell(struct core *core, struct call *call)
{
    call->lent = true;
    VEC_PUSH(core->errands, call);
}

static void handle(struct core *core, struct call *call)
{
    struct call_rule rule = rule_for(call);
    INVARIANT(rule.handle);
    if (rule.effect == EFFECT_CHANGES_STORE && core->store_trouble)
        call_refuse(core, call, (struct refusal){REFUSED_STORE, .detail = core->store_trouble});
    else
        rule.handle(core, call);
}

static void inquire(struct core *core, struct call *call)
{
    const struct policy *policy = core->engine->policy;
    call->inquiry.recent_since_ms = core->engine->now_ms - policy->recent_ms;
    call->inquiry.name_means_latest = policy->name_means_latest;
    call->lent = true;
    VEC_PUSH(core->round->inquiries, call);
}

void call_resume(struct core *core, struct call *call)
{
    const struct inquiry *inquiry = &call->inquiry;
    if (inquiry->answered_before) {
        send_reply(core, call, arena_bytes(&core->round->arena, inquiry->earlier_reply));
        return;
    }
    if (call_widen_inquiry(call)) {
        inquire(core, call);
        return;
    }
    VEC(struct job *) recalled = {0};
    EACH (image, inquiry->finished, inquiry->finished_count) {
        struct job *job = NULL;
        if (!engine_find_job(core->engine, image->record->id))
            job = core_restore_job(core, image);
        if (job)
            VEC_PUSH(recalled, job);
    }
    handle(core, call);
    VEC_EACH (job, recalled)
        engine_unpin(core->engine, *job);
    VEC_FREE(recalled);
}

/* A caller repeats a call only on a new link, and the old link's calls were dropped when the new
 * one said Hello. So the first try either is in a round before this inquiry, or will never be. */
static bool needs_inquiry(const struct call *call)
{
    const Pb__Call *message = call->message;
    if (message->kind_case == PB__CALL__KIND_READ_AUDIT || call_subject_count(call) ||
        (message->kind_case == PB__CALL__KIND_ATTACH &&
         message->attach->purpose == PB__ATTACH__PURPOSE__OUTPUT))
        return true;
    for (size_t i = 0; i < call_condition_count(call); i++)
        if (call_condition(call, i))
            return true;
    return call->message->repeated && rule_for(call).effect == EFFECT_CHANGES_STORE;
}

static bool administers_queues_named(const struct core *core, struct call *call)
{
    const Pb__SetLatch *order = call->message->set_latch;
    if (order->kind != PB__SET_LATCH__KIND__QUEUE_CLOSED &&
        order->kind != PB__SET_LATCH__KIND__QUEUE_INACTIVE)
        return false;
    MESSAGE_EACH (name, order, names)
        if (!caller_administers_queue(core, call, engine_find_queue(core->engine, *name)))
            return false;
    return order->n_names > 0;
}

static bool has_right(const struct core *core, struct call *call, enum right right)
{
    return right == RIGHT_OF_EVERYONE || caller_is_administrator(core, call, &call->arena) ||
           (right > RIGHT_OF_ADMINISTRATORS && caller_is_operator(core, call, &call->arena)) ||
           (right == RIGHT_OF_QUEUE_ADMINISTRATORS && administers_queues_named(core, call));
}

static void begin(struct core *core, struct call *call)
{
    struct call_rule rule = rule_for(call);
    if (call->message && !call->beyond_its_host)
        call->lifeline = call->message->lifeline;
    if (!rule.right || call->message->key.len != CALL_KEY_BYTES) {
        call_refuse(core, call, (struct refusal){REFUSED_MALFORMED});
    } else if (rule.effect != EFFECT_READS_PUBLIC && call->beyond_its_host) {
        call_refuse(core, call,
                    (struct refusal){REFUSED_PERMISSION,
                                     .detail =
                                         "This host was not invited with --admin, so it cannot "
                                         "act for root or an administrator."});
    } else if (!has_right(core, call, rule.right)) {
        call_refuse(core, call, (struct refusal){REFUSED_PERMISSION});
    } else if (needs_inquiry(call)) {
        inquire(core, call);
    } else {
        handle(core, call);
    }
}

static bool takes_token(const struct call *call, const Pb__Token *token)
{
    struct call_rule rule = rule_for(call);
    return rule.takes_tokens && !(token->read_only && rule.effect == EFFECT_CHANGES_STORE) &&
           (call->message->kind_case != PB__CALL__KIND_ATTACH ||
            call->message->attach->purpose == PB__ATTACH__PURPOSE__OUTPUT);
}

/* The account is looked up for every call, so that a token loses whatever its owner does. */
static void vet_token(struct core *core, struct call *call)
{
    const Pb__Token *token = token_shown(core, call->message->token);
    if (!token || !takes_token(call, token)) {
        call_refuse(core, call, (struct refusal){token ? REFUSED_PERMISSION : REFUSED_TOKEN});
        return;
    }
    call->caller->uid = token->owner->uid;
    call->caller->gid = GID_OF_ACCOUNT;
    call->by_token = call->awaits_account = true;
    call_lend_to_shell(core, call);
}

static void continue_with_token(struct core *core, struct call *call, const Pb__Identity *account)
{
    const Pb__Token *token = token_shown(core, call->message->token);
    if (!token || !text_equal(account->user, token->owner->user)) {
        call_refuse(core, call,
                    (struct refusal){
                        REFUSED_TOKEN,
                        .detail = token ? "The controller's host does not know its owner." : NULL});
        return;
    }
    call->caller = message_copy(&call->arena, &account->base);
    if (account->gid == GID_OF_ACCOUNT)
        call->caller->gid = token->owner->gid;
    bool has_powers =
        call->caller->gid == 0 || identity_is_operator(core, call->caller, &call->arena);
    if (has_powers && !token->vouched) {
        call_refuse(core, call,
                    (struct refusal){
                        REFUSED_TOKEN,
                        .detail = "It was made on a host that cannot act for an administrator."});
        return;
    }
    call->beyond_its_host = has_powers && !link_vouches_for_administrators(call->link);
    begin(core, call);
}

/* Even a job submitted in an administrator's name would give the host those rights everywhere. Jobs
 * go by uid, so it is not enough to look at the name and the groups that the host has sent. */
static void vet(struct core *core, struct call *call)
{
    const struct policy *policy = core->engine->policy;
    if (call->message && *call->message->token) {
        vet_token(core, call);
        return;
    }
    if (call->message && !link_vouches_for_administrators(call->link)) {
        call->beyond_its_host =
            call->caller->gid == 0 || identity_is_operator(core, call->caller, &call->arena);
        call->awaits_account =
            !call->beyond_its_host &&
            (policy->administrators.count || policy->managers.count || policy->operators.count);
    }
    (call->awaits_account ? call_lend_to_shell : begin)(core, call);
}

static void cut_lifeline(struct core *core, struct call *call)
{
    struct job *job;
    if (!call->lifeline || core->store_trouble || find_unfinished(core, call->lifeline, &job) ||
        job->owner != call->caller->uid)
        return;
    engine_control(core->engine, job, &(struct indices){0},
                   &(struct command){ACTION_KILL, ROLE_OWNER, .actor = call->caller->user,
                                     .comment = "the command that submitted it has gone"});
}

/* Whether the caller may have a job killed is not known until its account is. */
static void hang_up(struct core *core, struct call *call, enum frame_kind how)
{
    call->has_hung_up = call->awaits_account && !call->by_token && call->message->lifeline;
    if (call->has_hung_up)
        return;
    stream_leave_host(core, call, how);
    cut_lifeline(core, call);
    call_end(core, call);
}

void core_continue_call(struct core *core, struct call *call, const Pb__Identity *account)
{
    if (!call_take_back(call))
        return;
    call->awaits_account = false;
    if (call->by_token) {
        continue_with_token(core, call, account);
        return;
    }
    call->beyond_its_host = identity_is_operator(core, account, &call->arena);
    if (!call->has_hung_up) {
        begin(core, call);
        return;
    }
    call->lifeline = call->beyond_its_host ? 0 : call->message->lifeline;
    hang_up(core, call, FRAME_CLOSE);
}

static bool open_call(struct link *link, const struct frame *frame)
{
    struct call *call = xcalloc(1, sizeof *call);
    call->caller = MESSAGE_UNPACK(&call->arena, identity, frame->body);
    if (!call->caller) {
        call_destroy(call);
        return false;
    }
    call->link = link;
    call->host_name = arena_string(&call->arena, link->node->host->name);
    call->stream = frame->stream;
    call->credit = FIRST_CREDIT;
    HASH_ADD(hh, link->calls, stream, sizeof call->stream, call);
    return true;
}

bool calls_receive(struct core *core, struct link *link, const struct frame *frame)
{
    struct call *call;
    HASH_FIND(hh, link->calls, &frame->stream, sizeof frame->stream, call);
    if (frame->kind == FRAME_CALLER)
        return !call && open_call(link, frame);
    /* These can cross the last reply. */
    if (!call)
        return frame->kind == FRAME_CREDIT || frame->kind == FRAME_CLOSE ||
               frame->kind == FRAME_PAUSE || frame->kind == FRAME_DATA;
    if (frame->kind == FRAME_DATA)
        return streams_from_caller(core, call, frame);
    if (frame->kind == FRAME_CALL && !call->message) {
        call->message = MESSAGE_UNPACK(&call->arena, call, frame->body);
        vet(core, call);
    } else if (frame->kind == FRAME_CREDIT) {
        listing_credit(core, call);
    } else if (frame->kind == FRAME_CLOSE || frame->kind == FRAME_PAUSE) {
        hang_up(core, call, frame->kind);
    } else {
        return false;
    }
    return true;
}
