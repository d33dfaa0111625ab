#include "lsf/commands/cluster/cloud.h"

#include "base/os/clock.h"
#include "base/units.h"

#include <stdio.h>

#define TIME_LAYOUT "%b %e %H:%M:%S"
#define MACHINE_ROW "%-20s %-10s %-12s %-18s %-10s %-20s %s"
#define TEMPLATE_ROW "  %-20s %8s %6s %6s %6s  %s"

static const Pb__Reply *fetch(struct session *session)
{
    Pb__Call call = PB__CALL__INIT;
    call.kind_case = PB__CALL__KIND_SHOW_CLOUD;
    call.show_cloud = true;
    return session_call(session, &call);
}

static const Pb__Machine *machine_in(const Pb__CloudRecord *record)
{
    return record->kind_case == PB__CLOUD_RECORD__KIND_MACHINE ? record->machine : NULL;
}

static const Pb__CloudRequest *request_in(const Pb__CloudRecord *record)
{
    return record->kind_case == PB__CLOUD_RECORD__KIND_REQUEST ? record->request : NULL;
}

static const char *setbacks_text(struct arena *arena, const Pb__Setbacks *setbacks)
{
    if (!*setbacks->trouble || setbacks->due_ms <= clock_wall_ms())
        return setbacks->trouble;
    return arena_printf(arena, "%s (next try at %s)", setbacks->trouble,
                        units_format_time(arena, TIME_LAYOUT, setbacks->due_ms));
}

static void print_machine(struct arena *arena, const Pb__Machine *machine)
{
    static const char *const states[] = {"coming",   "stray",     "serving",
                                         "draining", "returning", "returned"};
    const Pb__Origin *origin = machine->origin;
    const char *trouble = setbacks_text(arena, machine->setbacks);
    puts(text_trim(arena_printf(
        arena, MACHINE_ROW "%s%s", text_or(machine->host, text_or(machine->name, machine->id)),
        (size_t)machine->state < ARRAY_LEN(states) ? states[machine->state] : "unknown",
        origin->provider, text_or(origin->template_name, "-"), text_or(origin->account, "-"),
        text_or(machine->id, "-"), machine->why, *trouble ? "; " : "", trouble)));
}

static void print_machines(struct arena *arena, const Pb__CloudView *view, bool heading)
{
    bool any = false;
    MESSAGE_EACH (record, view, records) {
        if (!machine_in(*record))
            continue;
        if (!any && heading)
            printf(MACHINE_ROW "\n", "HOST_NAME", "RC_STATUS", "PROVIDER", "TEMPLATE", "ACCOUNT",
                   "MACHINE_ID", "NOTE");
        print_machine(arena, machine_in(*record));
        any = true;
    }
    if (!any)
        puts("No host is borrowed.");
}

int list_borrowed_hosts(struct session *session)
{
    const Pb__Reply *reply = fetch(session);
    if (reply)
        print_machines(&session->arena, reply->cloud, !option_given(&session->line, "noheader"));
    return reply ? 0 : LSF_FAILURE;
}

struct tally {
    int64_t coming;
    int64_t here;
};

static bool is_of(const Pb__Origin *origin, const Pb__Provider *provider,
                  const Pb__Template *template)
{
    return text_equal(origin->provider, provider->name) &&
           text_equal(origin->template_name, template->name);
}

static struct tally tally_template(const Pb__CloudView *view, const Pb__Provider *provider,
                                   const Pb__Template *template)
{
    struct tally tally = {0};
    MESSAGE_EACH (record, view, records) {
        const Pb__Machine *machine = machine_in(*record);
        const Pb__CloudRequest *request = request_in(*record);
        if (request && !request->overdue && is_of(request->origin, provider, template))
            tally.coming += MAX(request->count - (int64_t)request->n_named, 0);
        if (machine && !machine->stillborn && is_of(machine->origin, provider, template))
            ++*(machine->state == PB__MACHINE__STATE__COMING ? &tally.coming : &tally.here);
    }
    return tally;
}

static const char *number(struct arena *arena, int64_t value)
{
    return arena_printf(arena, "%ld", value);
}

static void print_request(struct arena *arena, const Pb__CloudRequest *request)
{
    const Pb__Origin *origin = request->origin;
    const char *trouble = setbacks_text(arena, request->setbacks);
    const char *purpose = request->returns
                              ? arena_printf(arena, "to return %ld", request->count)
                              : arena_printf(arena, "for %ld of %s, for account %s", request->count,
                                             origin->template_name, origin->account);
    printf("  Request %s %s, made at %s%s%s%s\n", text_or(request->id, "(no id yet)"), purpose,
           units_format_time(arena, TIME_LAYOUT, origin->asked_ms),
           request->overdue ? ", is overdue" : "", *trouble ? ": " : "", trouble);
}

static void print_provider(struct arena *arena, const Pb__CloudView *view,
                           const Pb__Provider *provider)
{
    printf("Provider %s%s\n", provider->name, provider->dropped ? " (no longer configured)" : "");
    MESSAGE_EACH (poll, provider, polls)
        if (*(*poll)->trouble)
            printf("  Error: %s\n", setbacks_text(arena, *poll));
    if (provider->n_templates)
        printf(TEMPLATE_ROW "\n", "TEMPLATE", "PRIORITY", "MAX", "COMING", "HERE", "LAST_ERROR");
    MESSAGE_EACH (each, provider, templates) {
        const Pb__Template *template = *each;
        struct tally tally = tally_template(view, provider, template);
        printf(TEMPLATE_ROW "\n", template->name, number(arena, template->priority),
               number(arena, template->most), number(arena, tally.coming),
               number(arena, tally.here), text_or(setbacks_text(arena, template->setbacks), "-"));
    }
    MESSAGE_EACH (record, view, records)
        if (request_in(*record) && text_equal((*record)->request->origin->provider, provider->name))
            print_request(arena, (*record)->request);
    putchar('\n');
}

static int show_status(struct session *session)
{
    const Pb__Reply *reply = fetch(session);
    if (!reply)
        return LSF_FAILURE;
    if (!reply->cloud->n_records)
        puts("No provider is configured.");
    MESSAGE_EACH (record, reply->cloud, records)
        if ((*record)->kind_case == PB__CLOUD_RECORD__KIND_PROVIDER)
            print_provider(&session->arena, reply->cloud, (*record)->provider);
    print_machines(&session->arena, reply->cloud, true);
    MESSAGE_EACH (warning, reply, warnings)
        printf("Warning: %s\n", *warning);
    return 0;
}

static int forget_host(struct session *session, char *name)
{
    Pb__Call call = PB__CALL__INIT;
    call.kind_case = PB__CALL__KIND_FORGET_MACHINE;
    call.forget_machine = name;
    if (!session_call(session, &call))
        return LSF_FAILURE;
    printf("Host <%s> is forgotten. Make sure that its provider has ended it.\n", name);
    return 0;
}

int administer_cloud(struct session *session, struct strings words)
{
    if (words.count == 1 && text_equal(words.items[0], "status"))
        return show_status(session);
    if (words.count == 2 && text_equal(words.items[0], "forget"))
        return forget_host(session, words.items[1]);
    return complain("Usage: badmin rc status | forget host");
}
