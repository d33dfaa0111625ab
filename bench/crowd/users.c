/* users.c - submissions. About once a second each user sends what has gathered, as bsub -pack
 * would, through the first host. */
#include "base/os/clock.h"
#include "base/units.h"
#include "crowd/crowd.h"
#include "wire/convert.h"

#include <endian.h>
#include <stdio.h>

#define COMMAND "./run-case "

enum {
    FIRST_UID = 20000,
    ENVIRONMENT_BYTES = 4096,
    JOBS_PER_USER_AND_TURN = 10, /* While the first backlog is made. */
    MOST_UNANSWERED = 10000,
    /* Run limits shrink by this over the number of hosts. That brings the engine's benchmark, with
     * its 60 ends a second, to 10,000. */
    HOSTS_TIMES_HASTE = 1700000,
};

static int64_t haste(const struct crowd *crowd)
{
    return HOSTS_TIMES_HASTE / crowd->sizes.hosts;
}

void users_gather(struct crowd *crowd)
{
    struct arena *arena = &crowd->arena;
    crowd->users = arena_alloc(arena, (size_t)crowd->sizes.users, sizeof *crowd->users);
    for (uint32_t i = 0; i < crowd->sizes.users; i++) {
        Pb__Identity *identity = &crowd->users[i].identity;
        pb__identity__init(identity);
        identity->uid = identity->gid = FIRST_UID + i;
        identity->user = field_text(crowd->site.caps[CAP_USER].items[i].name);
        identity->home = arena_printf(arena, "/home/%s", identity->user);
        MESSAGE_PUSH(arena, identity, groups, identity->user);
    }
    size_t count = 0;
    VEC_EACH (shape, crowd->load.shapes)
        ARENA_PUSH(arena, crowd->requests, count, request_to_wire(arena, &shape->request));
}

static void wish(struct crowd *crowd, const struct habit *habit)
{
    VEC_PUSH(crowd->users[habit->user].wishes, habit);
}

int64_t users_replace(struct crowd *crowd, const Pb__JobRecord *job)
{
    wish(crowd, &crowd->load.habits.items[strtoul(job->spec->command + strlen(COMMAND), NULL, 10)]);
    return load_draw_run_ms(&crowd->load, job->run_limit_ms * haste(crowd));
}

static struct bytes environment(struct arena *arena, int64_t number)
{
    char *text = memset(arena_alloc(arena, ENVIRONMENT_BYTES, 1), 'x', ENVIRONMENT_BYTES - 1);
    int length = sprintf(text, "CASE=%ld%cTOOLS=", number, '\0');
    text[length] = '/';
    return (struct bytes){text, ENVIRONMENT_BYTES};
}

/* No two jobs within a million of each other ask for the same number of bytes. */
static Pb__Request *with_own_memory(struct arena *arena, const Pb__Request *usual, int64_t serial)
{
    Pb__Request *request = MESSAGE_UNPACK(arena, request, message_pack(arena, &usual->base));
    MESSAGE_EACH (amount, request->groups[0], amounts)
        if (text_equal((*amount)->resource, RESOURCE_NAME(RESOURCE_MEMORY)))
            (*amount)->quantity += serial % (16 * MIB);
    return request;
}

static Pb__JobSpec *make_spec(struct crowd *crowd, const struct habit *habit, struct arena *arena)
{
    Pb__JobSpec *spec = MESSAGE_NEW(arena, job_spec);
    spec->request = crowd->requests[habit->shape - crowd->load.shapes.items];
    if (crowd->distinct_memory)
        spec->request = with_own_memory(arena, spec->request, crowd->sent);
    MESSAGE_PUSH(arena, spec, request_texts, field_text(habit->shape->text));
    MESSAGE_PUSH(arena, spec, queues, field_text(queue_plans[habit->shape->queue].name));
    spec->project = field_text(crowd->site.caps[CAP_PROJECT].items[habit->project].name);
    spec->run_limit_ms = load_draw_limit_ms(&crowd->load, habit) / haste(crowd) + 1;
    spec->command = arena_printf(arena, COMMAND "%td", habit - crowd->load.habits.items);
    spec->submit_directory = field_text("/work/regression/case");
    spec->output = MESSAGE_NEW(arena, redirection);
    spec->output->path = field_text("%J.out");
    spec->umask = 022;
    spec->sized = true;
    return spec;
}

/* Each environment serves a stretch of jobs, so that a backlog holds them all. */
static Pb__Submit *make_submit(struct crowd *crowd, const struct user *user, struct arena *arena)
{
    Pb__Submit *submit = MESSAGE_NEW(arena, submit);
    int64_t stretch = MAX(crowd->sizes.pending / crowd->environments, 1);
    VEC_EACH (habit, user->wishes) {
        Pb__Submission *submission = MESSAGE_NEW(arena, submission);
        if (!submit->n_payloads || crowd->sent % stretch == 0)
            MESSAGE_PUSH(
                arena, submit, payloads,
                binary_of(environment(arena, crowd->sent / stretch % crowd->environments)));
        submission->environment = (uint32_t)submit->n_payloads;
        submission->spec = make_spec(crowd, *habit, arena);
        MESSAGE_PUSH(arena, submit, jobs, submission);
        crowd->sent++;
    }
    return submit;
}

static void send_wishes(struct crowd *crowd, struct user *user)
{
    if (!user->wishes.count)
        return;
    struct arena arena = {0};
    struct channel *channel = crowd->figures->channel;
    uint64_t key[] = {htobe64((uint64_t)clock_wall_ms()), ++crowd->last_stream};
    Pb__Call call = PB__CALL__INIT;
    call.key = binary_of((struct bytes){key, sizeof key});
    call.kind_case = PB__CALL__KIND_SUBMIT;
    call.submit = make_submit(crowd, user, &arena);
    channel_send_message(channel, FRAME_CALLER, crowd->last_stream, &user->identity.base);
    channel_send_message(channel, FRAME_CALL, crowd->last_stream, &call.base);
    user->wishes.count = 0;
    arena_free(&arena);
}

static void send_backlog(struct crowd *crowd)
{
    int64_t count = MIN(crowd->undrawn, crowd->sizes.users * JOBS_PER_USER_AND_TURN);
    crowd->undrawn -= count;
    while (count--)
        wish(crowd, load_draw_habit(&crowd->load, &crowd->sizes));
    EACH (user, crowd->users, crowd->sizes.users)
        send_wishes(crowd, user);
}

void users_advance(struct crowd *crowd, double elapsed_s)
{
    if (!crowd->figures->load_interval_ms) {
        crowd->sent = crowd->accepted;
        return;
    }
    while (crowd->undrawn && crowd->sent - crowd->accepted <= MOST_UNANSWERED)
        send_backlog(crowd);
    size_t users = (size_t)crowd->sizes.users;
    for (size_t turns = MIN((size_t)(elapsed_s * (double)users) + 1, users); turns; turns--)
        send_wishes(crowd, &crowd->users[crowd->next_user++ % users]);
}

void users_hear_reply(struct crowd *crowd, struct bytes body)
{
    struct arena arena = {0};
    const Pb__Reply *reply = MESSAGE_UNPACK(&arena, reply, body);
    INVARIANT(reply && !reply->refusal);
    MESSAGE_EACH (result, reply, results)
        INVARIANT(!(*result)->refusal);
    crowd->accepted += (int64_t)reply->n_results;
    arena_free(&arena);
    if (crowd->undrawn)
        users_advance(crowd, 0);
}
