/* What a node and its supervisors are told. A line begins with link and a Link from the controller,
 * status and a Status from a supervisor, parcel and a Parcel from a command, or docker and Docker's
 * answer. The file "list" is both of the lists that a supervisor leaves in the spool. */
#include "cage.h"
#include "fuzz.h"
#include "node/agent.h"
#include "node/confine/frequency.h"
#include "node/container/docker.h"
#include "notation.h"
#include "wire/tether.h"

static void tell_controller(void *world, const Pb__Link *message)
{
    INVARIANT(MESSAGE_UNPACK(world, link, message_pack(world, &message->base)));
}

static void tell_supervisor(void *world, void *supervisor, const Pb__Link *message)
{
    tell_controller(world, message);
}

static bool start(void *world, const Pb__Launch *launch, struct error *err)
{
    return launch->job || FAIL(err, "it has no job");
}

static struct record_state inspect(void *world, uint64_t attempt, struct arena *arena)
{
    return (struct record_state){.locked = attempt % 2};
}

static void remove_record(void *world, uint64_t attempt)
{
}

static const struct agent_ports ports = {tell_controller, tell_supervisor, start, inspect,
                                         remove_record};

static void take_line(struct arena *arena, struct agent *agent, struct tether *tether,
                      const char *line)
{
    const char *rest = text_skip_blanks(line + strcspn(line, " "));
    struct strings words = text_split(arena, rest, " ");
    if (*line == 'l') {
        struct bytes packed = notation_pack(arena, &pb__link__descriptor, words);
        const Pb__Link *message = MESSAGE_UNPACK(arena, link, packed);
        if (message)
            agent_from_controller(agent, message);
    } else if (*line == 's') {
        struct bytes packed = notation_pack(arena, &pb__status__descriptor, words);
        const Pb__Status *status = MESSAGE_UNPACK(arena, status, packed);
        if (status)
            agent_from_supervisor(agent, agent, status);
    } else if (*line == 'p') {
        tether_queue(tether, (Pb__Parcel){.kind = PB__PARCEL__KIND__OUTPUT});
        tether_hear(tether, notation_pack(arena, &pb__parcel__descriptor, words), arena);
    } else {
        docker_take_answer(arena, rest, &(struct docker_facts){0});
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const char *text = arena_copy(&arena, data, size);
    struct strings lines = text_split(&arena, text, "\n");
    struct agent *agent = agent_create(&ports, &arena);
    struct tether tether = {0};
    site_write(&arena, "lines list", text);
    cage_shut(&(int64_t){FUZZ_NOW_MS});
    EACH (line, lines.items, lines.count)
        take_line(&arena, agent, &tether, *line);
    agent_audit(agent);
    agent_fill_hello(agent, MESSAGE_NEW(&arena, hello), &arena);
    frequency_restore("list");
    confine_clear("list");
    cage_open();
    tether_free(&tether);
    agent_destroy(agent);
    arena_free(&arena);
    return 0;
}
