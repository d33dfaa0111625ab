/* setres.c - setres and releaseres. */
#include "base/os/clock.h"
#include "base/pattern.h"
#include "torque/commands/maui/maui.h"
#include "torque/syntax/values.h"

#include <time.h>

enum {
    PATTERN_MAX_BYTES = 64 * 1024,
    NAME_MAX_BYTES = 56,
};

/* Reads up to three numbers, and leaves alone the fields for which there is none. */
static bool scan_fields(const char **cursor, char separator, int64_t fields[3])
{
    for (size_t i = 0; i < 3; i++) {
        if (!text_scan_number(cursor, &fields[i]) || fields[i] > 9999)
            return false;
        if (**cursor != separator || i == 2)
            break;
        ++*cursor;
    }
    return true;
}

/* "+duration", or "[HH[:MM[:SS]]][_MO[/DD[/YY]]]" in local time. */
static bool parse_time(const char *text, int64_t now_ms, int64_t *time_ms)
{
    struct tm today;
    if (*text == '+') {
        bool is_duration = pbs_parse_duration(text + 1, time_ms);
        *time_ms += now_ms;
        return is_duration;
    }
    localtime_r(&(time_t){now_ms / SECOND_MS}, &today);
    int64_t clock[3] = {0};
    int64_t date[3] = {today.tm_mon + 1, today.tm_mday, today.tm_year + 1900};
    if (*text != '_' && !scan_fields(&text, ':', clock))
        return false;
    const char *rest = text + (*text == '_');
    if ((rest != text && !scan_fields(&rest, '/', date)) || *rest)
        return false;
    struct tm asked = {(int)clock[2],    (int)clock[1],
                       (int)clock[0],    (int)date[1],
                       (int)date[0] - 1, (int)(date[2] < 100 ? date[2] + 100 : date[2] - 1900),
                       .tm_isdst = -1};
    *time_ms = mktime(&asked) * SECOND_MS;
    return clock[0] < 24 && clock[1] < 60 && clock[2] < 60 && asked.tm_mday == date[1] &&
           asked.tm_mon == date[0] - 1;
}

static int read_times(struct pbs_session *session, Pb__AdvanceReservation *terms)
{
    const char *start = pbs_option(session, 's');
    const char *end = pbs_option(session, 'e');
    const char *duration = pbs_option(session, 'd');
    int64_t now_ms = clock_wall_ms();
    terms->begin_ms = now_ms;
    terms->end_ms = NEVER_MS;
    if (end && duration)
        return pbs_usage(session, "only one of -e and -d may be given");
    if ((start && !parse_time(start, now_ms, &terms->begin_ms)) ||
        (end && !parse_time(end, now_ms, &terms->end_ms)))
        return pbs_usage(session, "a time is [HH[:MM[:SS]]][_MO[/DD[/YY]]] or +[[[DD:]HH:]MM:]SS");
    if (duration && !pbs_parse_duration(duration, &terms->end_ms))
        return pbs_usage(session, "a duration is [[[DD:]HH:]MM:]SS");
    terms->end_ms += duration ? terms->begin_ms : 0;
    return 0;
}

static char **read_list(struct pbs_session *session, char letter, size_t *count)
{
    struct strings names =
        text_split(&session->arena, text_or(pbs_option(session, letter), ""), ":,");
    *count = names.count;
    return names.items;
}

/* As in Maui, the expression need match only a part of a name. */
static int match_hosts(struct pbs_session *session, const char *operand,
                       Pb__AdvanceReservation *terms)
{
    const Pb__Cluster *cluster = pbs_describe(session, (Pb__Describe){.hosts = true});
    regex_t pattern;
    if (!cluster)
        return EXIT_FAILURE;
    if (strlen(operand) > PATTERN_MAX_BYTES || !pattern_compile(&pattern, operand, REG_ICASE))
        return maui_fail(session,
                         "'%.80s' is no regular expression of up to %d bytes, or too intricate",
                         operand, PATTERN_MAX_BYTES);
    MESSAGE_EACH (host, cluster, hosts)
        if ((*host)->max_slots && !regexec(&pattern, (*host)->name, 0, NULL, 0))
            MESSAGE_PUSH(&session->arena, terms, hosts, (*host)->name);
    regfree(&pattern);
    return terms->n_hosts ? 0 : maui_fail(session, "no nodes match '%s'", operand);
}

static int read_hosts(struct pbs_session *session, Pb__AdvanceReservation *terms)
{
    const char *operand = session->line.operands.items[0];
    bool counts = text_starts(operand, "TASKS==") || text_starts(operand, "TASKS>=");
    if (counts && !text_to_integer(operand + strlen("TASKS=="), 1, INT32_MAX, &terms->slots))
        return pbs_usage(session, "TASKS== takes a number above 0");
    if (!counts && !text_equal(operand, "ALL"))
        return match_hosts(session, operand, terms);
    MESSAGE_PUSH(&session->arena, terms, hosts, field_text("all"));
    return 0;
}

/* The stem is -n, or else the first name in its lists. The number is the lowest that is free. */
static char *choose_name(struct pbs_session *session, const struct bookings *bookings)
{
    const char *stem = NULL;
    for (const char *letter = "nugacQq"; *letter && !stem; letter++)
        stem = pbs_option(session, *letter);
    stem = text_or(stem, "SYSTEM");
    int length = (int)MIN(strcspn(stem, ":,"), NAME_MAX_BYTES);
    for (size_t number = 0;; number++) {
        char *name = arena_printf(&session->arena, "%.*s.%zu", length, stem, number);
        if (!strings_contain((struct strings){bookings->names, bookings->outlook->n_bookings},
                             name))
            return name;
    }
}

static bool amend(struct pbs_session *session, Pb__Amend__Action action, char *name,
                  Pb__AdvanceReservation *terms)
{
    Pb__Amendment amendment = PB__AMENDMENT__INIT;
    Pb__Amend order = PB__AMEND__INIT;
    Pb__Call call = PB__CALL__INIT;
    amendment.name = name;
    amendment.kind_case = PB__AMENDMENT__KIND_RESERVATION;
    amendment.reservation = terms;
    order.action = action;
    order.amendment = &amendment;
    call.kind_case = PB__CALL__KIND_AMEND;
    call.amend = &order;
    return maui_call(session, &call, NULL) != NULL;
}

static void print_created(const struct bookings *bookings, const char *name)
{
    static const Pb__Booking ended = PB__BOOKING__INIT;
    const Pb__Booking *made = &ended;
    int64_t slots = 0;
    MESSAGE_EACH (booking, bookings->outlook, bookings)
        made = text_equal((*booking)->name, name) ? *booking : made;
    MESSAGE_EACH (share, made, hosts)
        slots += (*share)->slots;
    printf("reservation created\n\n\nreservation '%s' created on %zu node%s (%ld tasks)\n", name,
           made->n_hosts, maui_plural((int64_t)made->n_hosts), slots);
    MESSAGE_EACH (share, made, hosts)
        printf("%s:%ld\n", (*share)->host, (*share)->slots);
    putchar('\n');
}

static int run_setres(struct pbs_session *session)
{
    Pb__AdvanceReservation terms = PB__ADVANCE_RESERVATION__INIT;
    struct bookings bookings;
    if (session->line.operands.count != 1)
        return pbs_usage(session, "give one expression for the nodes");
    if (read_times(session, &terms) || read_hosts(session, &terms) ||
        !bookings_fetch(&bookings, session))
        return EXIT_FAILURE;
    terms.open = true;
    terms.outlived = true;
    terms.users = read_list(session, 'u', &terms.n_users);
    terms.groups = read_list(session, 'g', &terms.n_groups);
    terms.projects = read_list(session, 'a', &terms.n_projects);
    terms.queues = read_list(session, 'c', &terms.n_queues);
    terms.service_classes =
        read_list(session, pbs_option(session, 'q') ? 'q' : 'Q', &terms.n_service_classes);
    char *name = choose_name(session, &bookings);
    if (!amend(session, PB__AMEND__ACTION__ADD, name, &terms) ||
        !bookings_fetch(&bookings, session))
        return EXIT_FAILURE;
    print_created(&bookings, name);
    return 0;
}

static int run_releaseres(struct pbs_session *session)
{
    int code = session->line.operands.count ? 0 : pbs_usage(session, "no reservation specified");
    EACH (name, session->line.operands.items, session->line.operands.count) {
        Pb__AdvanceReservation terms = PB__ADVANCE_RESERVATION__INIT;
        if (amend(session, PB__AMEND__ACTION__REMOVE, *name, &terms))
            printf("\n\nreleased User reservation '%s'\n\n", *name);
        else
            code = EXIT_FAILURE;
    }
    return code;
}

const struct pbs_command setres_command = {
    "setres", "a:c:d:e:g:n:q:Q:s:u:",
    "[-s start] [-e end | -d duration] [-n name] [-u users] [-g groups] [-a accounts]\n"
    "              [-c classes] [-Q qos] node_expression | ALL | TASKS==count",
    run_setres, true};
const struct pbs_command releaseres_command = {"releaseres", "", "reservation ...", run_releaseres,
                                               true};
