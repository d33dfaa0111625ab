/* reservations.c - brsvadd, brsvdel and brsvs. */
#include "base/os/clock.h"
#include "base/units.h"
#include "lsf/commands/amend/amend.h"
#include "lsf/commands/cluster/hosts.h"
#include "lsf/commands/commands.h"
#include "lsf/syntax/values.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>

/* An end that leaves out its day is the next such time after the beginning. */
static bool read_period(const struct command_line *line, Pb__AdvanceReservation *wire)
{
    const char *begin = option_value(line, "b");
    const char *end = option_value(line, "e");
    int64_t now_ms = clock_wall_ms();
    if (!begin || !end)
        complain("Give -b and -e, or -t.");
    else if (!lsf_parse_coming_time(begin, now_ms, &wire->begin_ms))
        complain("%s: Bad time specification", begin);
    else if (!lsf_parse_coming_time(end, MAX(now_ms, wire->begin_ms), &wire->end_ms))
        complain("%s: Bad time specification", end);
    else
        return true;
    return false;
}

static bool read_times(struct session *session, Pb__AdvanceReservation *wire)
{
    const struct command_line *line = &session->line;
    const char *text = option_value(line, "t");
    struct windows windows;
    struct error err;
    if (!text)
        return read_period(line, wire);
    if (option_given(line, "b") || option_given(line, "e"))
        return !complain("-t cannot be used with -b or -e.");
    if (!lsf_parse_windows(&session->arena, text, &windows, &err) || !windows.count)
        return !complain("%s: Bad time specification", text);
    wire->end_ms = NEVER_MS;
    EACH (window, windows.items, windows.count) {
        Pb__Window *item = MESSAGE_NEW(&session->arena, window);
        item->period = window->period;
        item->begin = window->begin;
        item->end = window->end;
        MESSAGE_PUSH(&session->arena, wire, windows, item);
    }
    return true;
}

/* Hosts are settled now, so that a change in load or in a group does not move the reservation. */
static bool read_hosts(struct session *session, Pb__AdvanceReservation *wire)
{
    struct command_line *line = &session->line;
    const char *unit = text_or(option_value(line, "unit"), "slot");
    const char *number = option_value(line, "n");
    bool whole = text_equal(unit, "host") || (!number && option_given(line, "s"));
    int64_t count = 0;
    if (!whole && !text_equal(unit, "slot"))
        return !complain("%s: -unit takes slot or host.", unit);
    if (number ? !text_to_integer(number, 1, INT32_MAX, &count) : !option_given(line, "s"))
        return !complain("-n takes a number of slots or hosts, from 1 up.");
    if (!option_given(line, "m") && !option_given(line, "R"))
        return !complain("Give -m or -R.");
    line->operands = text_split(&session->arena, text_or(option_value(line, "m"), ""), BLANKS);
    const Pb__Cluster *cluster = hosts_describe(session, (Pb__Describe){.hosts = true});
    if (!cluster)
        return false;
    MESSAGE_EACH (host, cluster, hosts)
        if ((*host)->max_slots && (!whole || !count || wire->n_hosts < (size_t)count))
            MESSAGE_PUSH(&session->arena, wire, hosts, (*host)->name);
    wire->slots = whole ? 0 : count;
    return (wire->n_hosts && (!whole || wire->n_hosts >= (size_t)count)) ||
           !complain("Too few hosts match.");
}

static bool names_anyone(const Pb__Cluster *cluster, const char *name)
{
    MESSAGE_EACH (group, cluster, user_groups)
        if (text_equal((*group)->name, name))
            return true;
    if (member_name_is_pattern(name))
        return member_name_is_valid(name);
    return text_equal(name, "all") || getpwnam(name) || getgrnam(name);
}

/* A misspelt name would keep the slots from everyone. */
static bool check_users(struct session *session, struct strings users)
{
    const Pb__Cluster *cluster = session_describe(session, (Pb__Describe){.groups = true});
    if (!cluster)
        return false;
    EACH (name, users.items, users.count)
        if (!names_anyone(cluster, *name))
            return !complain("%s: Unknown user or user group", *name);
    return true;
}

static struct strings users_named(struct session *session)
{
    struct strings lists = option_values(&session->arena, &session->line, "u g");
    return text_split(&session->arena, strings_join(&session->arena, lists, " "), BLANKS);
}

static int run_brsvadd(struct session *session)
{
    const struct command_line *line = &session->line;
    struct strings users = users_named(session);
    Pb__AdvanceReservation wire = PB__ADVANCE_RESERVATION__INIT;
    Pb__Amendment amendment = PB__AMENDMENT__INIT;
    if (line->operands.count || option_given(line, "s") == (users.count > 0))
        return complain("Usage: brsvadd %s", brsvadd_command.usage);
    wire.users = users.items;
    wire.n_users = users.count;
    wire.outlived = option_given(line, "o");
    wire.description = field_text(option_value(line, "d"));
    amendment.name = field_text(option_value(line, "N"));
    amendment.kind_case = PB__AMENDMENT__KIND_RESERVATION;
    amendment.reservation = &wire;
    if (!read_times(session, &wire) || !check_users(session, users) || !read_hosts(session, &wire))
        return LSF_FAILURE;
    const char *name = amend_send(session, PB__AMEND__ACTION__ADD, &amendment);
    if (name)
        printf("Reservation \"%s\" is created\n", name);
    return name ? 0 : LSF_FAILURE;
}

static int run_brsvdel(struct session *session)
{
    struct strings names = session->line.operands;
    Pb__Amendment amendment = PB__AMENDMENT__INIT;
    amendment.kind_case = PB__AMENDMENT__KIND_RESERVATION;
    amendment.reservation = MESSAGE_NEW(&session->arena, advance_reservation);
    int code = names.count ? 0 : complain("Usage: brsvdel %s", brsvdel_command.usage);
    EACH (name, names.items, names.count) {
        amendment.name = *name;
        if (amend_send(session, PB__AMEND__ACTION__REMOVE, &amendment))
            printf("Reservation %s is being deleted\n", *name);
        else
            code = LSF_FAILURE;
    }
    return code;
}

/* With a * if it stands now. */
static const char *times_text(struct arena *arena, const Pb__AdvanceReservation *wire)
{
    static const char format[] = "%-m/%-d/%-H/%-M";
    struct strings parts = {0};
    int64_t now_ms = clock_wall_ms();
    bool open = !wire->n_windows;
    MESSAGE_EACH (each, wire, windows) {
        struct window window = {(*each)->period, (*each)->begin, (*each)->end};
        open |= window_is_open(window, window_week_minute(now_ms));
        strings_add(arena, &parts, lsf_format_window(arena, window));
    }
    if (!parts.count)
        strings_add(
            arena, &parts,
            arena_printf(
                arena, "%s-%s",
                wire->begin_ms ? units_format_time(arena, format, wire->begin_ms) : "",
                wire->end_ms == NEVER_MS ? "" : units_format_time(arena, format, wire->end_ms)));
    return arena_printf(arena, "%s%s", strings_join(arena, parts, ","),
                        open && wire->begin_ms <= now_ms ? " *" : "");
}

#define ROW "%-12s %-9s %-10s %-14s %-13s %s\n"

static void print_reservation(struct arena *arena, const Pb__Amendment *amendment, bool at_length)
{
    const Pb__AdvanceReservation *wire = amendment->reservation;
    const char *users = strings_join(arena, (struct strings){wire->users, wire->n_users}, ",");
    const char *hosts = strings_join(arena, (struct strings){wire->hosts, wire->n_hosts}, ",");
    const char *slots = wire->slots ? arena_printf(arena, "%ld", wire->slots) : "all";
    printf(ROW, amendment->name, *users ? "user" : "sys", text_or(users, "system"),
           arena_printf(arena, "%ld/%s", wire->used_slots, slots), text_or(hosts, "all"),
           times_text(arena, wire));
    if (!at_length)
        return;
    if (*wire->description)
        printf("Description: %s\n", text_flatten(arena_string(arena, wire->description)));
    printf("Creator: %s\nReservation Type: %s\n\n",
           wire->configured ? "lsb.resources" : amendment->owner_name,
           wire->outlived ? "OPEN" : "CLOSED");
}

static int run_brsvs(struct session *session)
{
    struct strings wanted = session->line.operands;
    struct strings shown = {0};
    const Pb__Reply *reply = amend_list(session);
    if (!reply)
        return LSF_FAILURE;
    MESSAGE_EACH (each, reply, amendments) {
        if ((*each)->kind_case != PB__AMENDMENT__KIND_RESERVATION ||
            (wanted.count && !strings_contain(wanted, (*each)->name)))
            continue;
        if (!shown.count)
            printf(ROW, "RSVID", "TYPE", "USER", "NCPUS", "RSV_HOSTS", "TIME_WINDOW");
        strings_add(&session->arena, &shown, (*each)->name);
        print_reservation(&session->arena, *each, option_given(&session->line, "l"));
    }
    int code = 0;
    EACH (name, wanted.items, wanted.count)
        if (!strings_contain(shown, *name))
            code = complain("%s: No such reservation", *name);
    if (!shown.count && !wanted.count)
        complain("No reservation found");
    return code;
}

const struct lsf_command brsvadd_command = {
    "brsvadd", OPTIONS("n: m: R: u: g: s b: e: t: o N: d: unit:", "E Ep Ept Et f nosusp p q"),
    "-n number [-unit slot|host] [-m \"hosts\"] [-R \"requirement\"] (-u \"users\" | -s)\n"
    "               (-b time -e time | -t \"windows\") [-o] [-N name] [-d text]",
    run_brsvadd};
const struct lsf_command brsvdel_command = {"brsvdel", OPTIONS(""), "reservation ...", run_brsvdel};
const struct lsf_command brsvs_command = {"brsvs", OPTIONS("l w", "c p z"),
                                          "[-l] [-w] [reservation ...]", run_brsvs};
