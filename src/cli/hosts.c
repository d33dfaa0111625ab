/* hosts.c - sluice hosts, drain, abandon, renew and revoke. */
#include "base/os/clock.h"
#include "base/units.h"
#include "cli/cli.h"

#include <stdio.h>

enum {
    DRAIN_POLL_MS = 250
};

static Pb__Tend order_for(Pb__Tend__Action action, struct strings names)
{
    Pb__Tend order = PB__TEND__INIT;
    order.action = action;
    order.names = names.items;
    order.n_names = names.count;
    return order;
}

static const Pb__Roster *fetch_roster(struct arena *arena, struct strings names)
{
    Pb__Tend order = order_for(PB__TEND__ACTION__SHOW, names);
    const Pb__Reply *reply = call_cluster(
        arena, (Pb__Call){.kind_case = PB__CALL__KIND_SHOW_HOSTS, .show_hosts = &order});
    return reply ? reply->roster : NULL;
}

static const char *state_of(const Pb__NodeView *node)
{
    const Pb__Enrolment *enrolment = node->enrolment;
    if (!enrolment->own && !*enrolment->key)
        return enrolment->revoked_ms ? "revoked" : "expected";
    if (!node->connected)
        return "lost";
    if (node->drain_ms)
        return node->jobs || node->drain_ms > clock_wall_ms() ? "draining" : "drained";
    return node->closed ? "closed" : "ok";
}

static const char *role_of(bool own, bool admin, bool login)
{
    static const char *const roles[2][2] = {{"worker", "login"}, {"admin", "admin,login"}};
    return own ? "controller" : roles[admin][login];
}

static const char *note_on(struct arena *arena, const Pb__NodeView *node)
{
    struct strings notes = {0};
    if (node->lost_ms)
        strings_add(arena, &notes, units_format_time(arena, "since " CLI_TIME, node->lost_ms));
    if (node->awaits_administrator)
        strings_add(arena, &notes, "lost with many others, so it waits for sluice abandon");
    if (node->drain_ms)
        strings_add(arena, &notes, units_format_time(arena, "empty by " CLI_TIME, node->drain_ms));
    if (node->enrolment->renewing)
        strings_add(arena, &notes, "its key is being renewed");
    if (*node->comment)
        strings_add(arena, &notes, text_flatten(node->comment));
    return strings_join(arena, notes, "; ");
}

static void print_roster(struct arena *arena, const Pb__Roster *roster)
{
    printf("%-20s %-9s %5s  %-12s %-16s  %s\n", "HOST", "STATE", "JOBS", "ROLE", "KEY", "NOTE");
    MESSAGE_EACH (each, roster, nodes) {
        const Pb__NodeView *node = *each;
        const Pb__Enrolment *enrolment = node->enrolment;
        puts(text_trim(arena_printf(arena, "%-20s %-9s %5lu  %-12s %-16.16s  %s", node->name,
                                    state_of(node), node->jobs,
                                    role_of(enrolment->own, enrolment->admin, enrolment->login),
                                    text_or(enrolment->key, "-"), note_on(arena, node))));
    }
    if (roster->n_controllers)
        putchar('\n');
    MESSAGE_EACH (address, roster, controllers)
        printf("Controller %s%s\n", *address,
               text_equal(*address, roster->active) ? " is active" : "");
    MESSAGE_EACH (invitation, roster, invitations)
        printf("Invitation %s for %s (%s) lasts until %s\n", (*invitation)->id,
               text_flatten((*invitation)->hosts),
               role_of(false, (*invitation)->admin, (*invitation)->login),
               units_format_time(arena, CLI_TIME, (*invitation)->expires_ms));
}

static json_t *roster_as_json(struct arena *arena, const Pb__Roster *roster)
{
    json_t *hosts = json_array();
    json_t *controllers =
        json_texts(arena, (struct strings){roster->controllers, roster->n_controllers});
    json_t *invitations = json_array();
    MESSAGE_EACH (node, roster, nodes) {
        const Pb__Enrolment *enrolment = (*node)->enrolment;
        json_array_append_new(
            hosts, json_pack("{so ss sI ss ss so}", "name", json_text(arena, (*node)->name),
                             "state", state_of(*node), "jobs", (json_int_t)(*node)->jobs, "role",
                             role_of(enrolment->own, enrolment->admin, enrolment->login), "key",
                             enrolment->key, "note", json_text(arena, note_on(arena, *node))));
    }
    MESSAGE_EACH (each, roster, invitations)
        json_array_append_new(invitations,
                              json_pack("{ss so ss sI}", "id", (*each)->id, "hosts",
                                        json_text(arena, (*each)->hosts), "role",
                                        role_of(false, (*each)->admin, (*each)->login), "expires",
                                        (json_int_t)((*each)->expires_ms / SECOND_MS)));
    return json_pack("{so so so so}", "hosts", hosts, "controllers", controllers, "active",
                     json_text(arena, roster->active), "invitations", invitations);
}

int run_hosts(struct arena *arena, struct strings words)
{
    bool json = take_flag(&words, "--json");
    if (has_option(words))
        return EXIT_USAGE;
    const Pb__Roster *roster = fetch_roster(arena, words);
    if (roster && json)
        print_json(roster_as_json(arena, roster));
    else if (roster)
        print_roster(arena, roster);
    return roster ? 0 : EXIT_TROUBLE;
}

static int tend(struct arena *arena, Pb__Tend order, const char *if_nothing)
{
    if (!order.n_names || has_option((struct strings){order.names, order.n_names}))
        return EXIT_USAGE;
    const Pb__Reply *reply =
        call_cluster(arena, (Pb__Call){.kind_case = PB__CALL__KIND_TEND, .tend = &order});
    if (!reply)
        return EXIT_TROUBLE;
    MESSAGE_EACH (result, reply, results)
        puts((*result)->name);
    return reply->n_results ? 0 : trouble("%s", if_nothing);
}

/* A host is not drained while short jobs may still start there. Returns the exit code, or -1. */
static int look_for_drained(struct strings names)
{
    struct arena arena = {0};
    const Pb__Roster *roster = fetch_roster(&arena, names);
    int code = roster ? 0 : EXIT_TROUBLE;
    EACH (node, roster ? roster->nodes : NULL, roster ? roster->n_nodes : 0) {
        if (!(*node)->drain_ms) {
            code = trouble("%s is no longer draining", (*node)->name);
            break;
        }
        if ((*node)->jobs || (*node)->drain_ms > clock_wall_ms())
            code = -1;
    }
    arena_free(&arena);
    return code;
}

int run_drain(struct arena *arena, struct strings words)
{
    bool waits = take_flag(&words, "--wait");
    bool cancels = take_flag(&words, "--cancel");
    const char *by = take_value(&words, "--by");
    Pb__Tend order =
        order_for(cancels ? PB__TEND__ACTION__UNDRAIN : PB__TEND__ACTION__DRAIN, words);
    if (!time_option_read((struct time_option){"--by", 1, "90m, 18:00"}, by, &order.by_ms))
        return EXIT_TROUBLE;
    if (by && order.by_ms < clock_wall_ms() - MINUTE_MS)
        return trouble("%s has passed", by);
    if (cancels && (by || waits))
        return EXIT_USAGE;
    int code = tend(arena, order, "none of those hosts is draining");
    if (code || !waits)
        return code;
    fflush(stdout);
    while ((code = look_for_drained(words)) < 0)
        clock_sleep_ms(DRAIN_POLL_MS);
    if (!code)
        puts("Drained.");
    return code;
}

int run_abandon(struct arena *arena, struct strings words)
{
    return tend(arena, order_for(PB__TEND__ACTION__ABANDON, words),
                "none of those hosts is lost and still waited for");
}

int run_renew(struct arena *arena, struct strings words)
{
    return tend(arena, order_for(PB__TEND__ACTION__RENEW, words), "none of those hosts has a key");
}

int run_revoke(struct arena *arena, struct strings words)
{
    return tend(arena, order_for(PB__TEND__ACTION__REVOKE, words), "none of those hosts has a key");
}
