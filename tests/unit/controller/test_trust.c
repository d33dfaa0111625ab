/* What an enrolled host may say, which no real node daemon would try. */
#include "base/units.h"
#include "controller/core/hosts/hosts.h"
#include "engine/world.h"
#include "wire/convert.h"

enum {
    OWN_LINK = 1,
    JOINED_LINK = 2,
    ANN = 1000,
};

#define KEY "k"

static struct policy *policy;
static struct core *core;

static bool say(uint64_t link, enum frame_kind kind, uint32_t stream, const void *message)
{
    struct frame frame = {kind, stream, message_pack(scratch, message)};
    return core_receive(core, link, &frame, DAY_MS);
}

static bool say_on_link(uint64_t link, Pb__Link message)
{
    message.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pb__link__descriptor);
    return say(link, FRAME_LINK, 0, &message);
}

static bool say_hello(uint64_t link, const char *host, int slots)
{
    Pb__Hello hello = PB__HELLO__INIT;
    hello.host = field_text(host);
    hello.boot_id = field_text("boot");
    hello.load = MESSAGE_NEW(scratch, load);
    hello.load->attributes = attributes_to_wire(scratch, &(struct attribute){"slots", slots}, 1);
    hello.load->n_attributes = 1;
    return say_on_link(link, (Pb__Link){.kind_case = PB__LINK__KIND_HELLO, .hello = &hello});
}

static void call(uint64_t link, uint32_t uid, Pb__Call message)
{
    static uint32_t stream;
    Pb__Identity caller = PB__IDENTITY__INIT;
    caller.uid = caller.gid = uid;
    caller.user = arena_printf(scratch, "u%u", uid);
    message.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pb__call__descriptor);
    message.key = binary_of((struct bytes){"0123456789abcdef", CALL_KEY_BYTES});
    assert_true(say(link, FRAME_CALLER, ++stream, &caller));
    assert_true(say(link, FRAME_CALL, stream, &message));
}

static void submit(void)
{
    struct request request = request_plain(scratch);
    Pb__Submission *submission = MESSAGE_NEW(scratch, submission);
    submission->spec = MESSAGE_NEW(scratch, job_spec);
    submission->spec->submit_directory = field_text("/");
    submission->spec->request = request_to_wire(scratch, &request);
    Pb__Submit *all = MESSAGE_NEW(scratch, submit);
    MESSAGE_PUSH(scratch, all, jobs, submission);
    call(OWN_LINK, ANN, (Pb__Call){.kind_case = PB__CALL__KIND_SUBMIT, .submit = all});
    round_destroy(core_flush(core, DAY_MS));
}

/* Ann's job 1 runs on `own`. The host `joined` has been admitted, and has yet to say Hello. */
static int set_up(void **state)
{
    Pb__Enrolment enrolment = PB__ENROLMENT__INIT;
    Pb__Knock knock = PB__KNOCK__INIT;
    enrolment.key = field_text(KEY);
    knock.host = field_text("joined");
    policy = world_policy((struct world_files){0});
    core = core_create(policy, 0, "own", DAY_MS);
    node_enrol(core, node_of(core, engine_host(core->engine, "joined")), &enrolment);
    core_open_own_link(core, OWN_LINK);
    assert_true(say_hello(OWN_LINK, "own", 1));
    assert_null(core_admit(core, JOINED_LINK, KEY, &knock, scratch));
    submit();
    assert_non_null(engine_find_run(core->engine, 1));
    return 0;
}

static int tear_down(void **state)
{
    core_destroy(core);
    policy_destroy(policy);
    return 0;
}

static void a_host_cannot_say_hello_as_another_or_call_before_it_has(void **state)
{
    assert_false(say(JOINED_LINK, FRAME_CALLER, 1, MESSAGE_NEW(scratch, identity)));
    assert_false(say_hello(JOINED_LINK, "own", 1));
    assert_false(say_hello(JOINED_LINK, "new", 1));
    assert_false(say_hello(JOINED_LINK + 1, "new", 1));
    assert_int_equal(node_find(core, "own")->link->id, OWN_LINK);
}

static void a_host_cannot_report_on_anothers_job(void **state)
{
    Pb__Status status = PB__STATUS__INIT;
    status.attempt = 1;
    status.phase = PB__PHASE__FINISHED;
    Pb__Link message = {.kind_case = PB__LINK__KIND_STATUS, .status = &status};
    assert_true(say_hello(JOINED_LINK, "joined", 0));

    assert_true(say_on_link(JOINED_LINK, message));
    assert_non_null(engine_find_run(core->engine, 1));

    assert_true(say_on_link(OWN_LINK, message));
    assert_null(engine_find_run(core->engine, 1));
}

static void a_host_cannot_write_into_a_stream_that_leads_to_another(void **state)
{
    Pb__Attach attach = PB__ATTACH__INIT;
    Pb__Parcel parcel = PB__PARCEL__INIT;
    attach.job = 1;
    assert_true(say_hello(JOINED_LINK, "joined", 0));
    call(OWN_LINK, ANN, (Pb__Call){.kind_case = PB__CALL__KIND_ATTACH, .attach = &attach});
    uint32_t stream = node_find(core, "own")->link->onward->onward_stream;

    say(JOINED_LINK, FRAME_DATA, stream, &parcel);
    assert_int_equal(core->passing.link, 0);

    say(OWN_LINK, FRAME_DATA, stream, &parcel);
    assert_int_equal(core->passing.link, OWN_LINK);
}

static void only_its_owner_can_reach_a_jobs_streams(void **state)
{
    static const uint32_t others[] = {0, ANN + 1};
    Pb__Attach attach = PB__ATTACH__INIT;
    attach.job = 1;
    EACH (uid, others, ARRAY_LEN(others))
        call(OWN_LINK, *uid, (Pb__Call){.kind_case = PB__CALL__KIND_ATTACH, .attach = &attach});
    assert_null(node_find(core, "own")->link->onward);
}

static void attend_and_hang_up(const char *host, uint32_t uid)
{
    const struct link *link = node_find(core, host)->link;
    job_id id = 1;
    struct clause ended = {CLAUSE_STATE, STATES_FINISHED, .jobs = &id, .job_count = 1};
    Pb__Call wait = {.lifeline = id, .kind_case = PB__CALL__KIND_WAIT};
    wait.wait = condition_to_wire(scratch, &(struct condition){&ended, 1}, NULL);
    call(link->id, uid, wait);
    assert_true(
        core_receive(core, link->id, &(struct frame){FRAME_CLOSE, link->calls->stream}, DAY_MS));
}

static void going_during_the_look_up_kills_a_job_unless_the_host_may_not(void **state)
{
    static const char *const accounts[] = {"boss", "ann"};
    strings_add(scratch, &policy->operators, "boss");
    core_configure(core, policy);
    assert_true(say_hello(JOINED_LINK, "joined", 0));
    EACH (name, accounts, ARRAY_LEN(accounts)) {
        attend_and_hang_up("joined", ANN);
        assert_int_equal(engine_find_run(core->engine, 1)->ending, ENDING_NATURAL);
        assert_int_equal(core->errands.count, 1);
        core->errands.count = 0;

        core_continue_call(core, *core->errands.items,
                           &(Pb__Identity){.uid = ANN, .user = field_text(*name)});

        assert_null(node_find(core, "joined")->link->calls);
    }
    assert_int_equal(engine_find_run(core->engine, 1)->ending, ENDING_OWNER);
}

static void only_its_owners_going_kills_a_job(void **state)
{
    for (uint32_t uid = ANN + 1; uid >= ANN; uid--) {
        attend_and_hang_up("own", uid);
        assert_int_equal(engine_find_run(core->engine, 1)->ending,
                         uid == ANN ? ENDING_OWNER : ENDING_NATURAL);
    }
}

static char *long_text(size_t size)
{
    return memset(arena_alloc(scratch, size + 1, 1), 'x', size);
}

static void a_host_cannot_swell_what_commands_are_told(void **state)
{
    Pb__Load load = PB__LOAD__INIT;
    load.attributes =
        attributes_to_wire(scratch, &(struct attribute){"model", 0, long_text(2 * MIB)}, 1);
    load.n_attributes = 1;
    Pb__Status status = PB__STATUS__INIT;
    status.attempt = 1;
    status.directory = long_text(MIB);

    say_on_link(OWN_LINK, (Pb__Link){.kind_case = PB__LINK__KIND_LOAD, .load = &load});
    say_on_link(OWN_LINK, (Pb__Link){.kind_case = PB__LINK__KIND_STATUS, .status = &status});

    const struct host *host = node_find(core, "own")->host;
    assert_string_equal(host->reported->resource, "slots");
    assert_non_null(strstr(host->ailment, "over 1 MB"));
    assert_int_equal(engine_find_run(core->engine, 1)->note.size, 0);
}

static void an_answer_that_fits_no_frame_becomes_a_refusal(void **state)
{
    Pb__Tend show = PB__TEND__INIT;
    MESSAGE_PUSH(scratch, &show, names, long_text(FRAME_MAX_BYTES));

    call(OWN_LINK, ANN, (Pb__Call){.kind_case = PB__CALL__KIND_SHOW_HOSTS, .show_hosts = &show});

    assert_int_equal(core->round->outgoing.count, 1);
    const Pb__Reply *reply =
        MESSAGE_UNPACK(scratch, reply, core->round->outgoing.items->frame.body);
    assert_string_equal(reply->refusal->detail, "The answer would be over 32 MB.");
}

#define CASE(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_host_cannot_say_hello_as_another_or_call_before_it_has),
        CASE(a_host_cannot_report_on_anothers_job),
        CASE(a_host_cannot_write_into_a_stream_that_leads_to_another),
        CASE(only_its_owner_can_reach_a_jobs_streams),
        CASE(going_during_the_look_up_kills_a_job_unless_the_host_may_not),
        CASE(only_its_owners_going_kills_a_job),
        CASE(a_host_cannot_swell_what_commands_are_told),
        CASE(an_answer_that_fits_no_frame_becomes_a_refusal),
    };
    return RUN_SUITE(tests);
}
