/* report.c - sluice report: its options, and the listing that it sums up. */
#include "cli/overview/report.h"

#include "base/units.h"
#include "cli/cli.h"
#include "lsf/commands/session.h"
#include "torque/server/attributes.h"

struct reporting {
    struct usage_report report;
    struct memory_customs customs;
    bool refused;
};

static bool add_facet(struct breakdown *breakdown, const char *name)
{
    enum facet wanted = 0;
    while (wanted < FACETS && !text_equal(facet_names[wanted], name))
        wanted++;
    EACH (facet, breakdown->facets, breakdown->facet_count)
        if (*facet == wanted)
            return false;
    if (wanted < FACETS)
        breakdown->facets[breakdown->facet_count++] = wanted;
    return wanted < FACETS;
}

static bool add_breakdown(struct arena *arena, const char *facets, struct usage_report *report)
{
    struct breakdown *breakdown = &report->breakdowns[report->breakdown_count++];
    breakdown->name = facets;
    for (char *rest = arena_string(arena, facets); rest;)
        if (!add_facet(breakdown, strsep(&rest, ",")))
            return false;
    return true;
}

static bool choose_breakdowns(struct arena *arena, const char *by, struct usage_report *report)
{
    if (by && !add_breakdown(arena, by, report)) {
        trouble("--by takes any of user, queue, project and name, each once and with commas "
                "between, not \"%s\"",
                by);
        return false;
    }
    for (enum facet facet = 0; !by && facet <= FACET_PROJECT; facet++)
        add_breakdown(arena, facet_names[facet], report);
    report->breakdowns[report->breakdown_count++].name = "total";
    return true;
}

static bool read_edge(const char *option, const char *text, int64_t *time_ms)
{
    return time_option_read((struct time_option){option, -1, "7d, 9:00, 2027-01-31"}, text,
                            time_ms);
}

static bool repeats_option(struct strings words)
{
    static const char *const options[] = {"--by", "--since", "--until"};
    EACH (option, options, ARRAY_LEN(options)) {
        int count = 0;
        EACH (word, words.items, words.count)
            count += text_starts(*word, *option);
        if (count > 1)
            return trouble("%s may be given only once", *option);
    }
    return false;
}

static bool learn_customs(struct arena *arena, struct reporting *reporting)
{
    Pb__Describe describe = PB__DESCRIBE__INIT;
    Pb__ShowServer show = PB__SHOW_SERVER__INIT;
    describe.settings = true;
    const Pb__Reply *reply = call_cluster(
        arena, (Pb__Call){.kind_case = PB__CALL__KIND_DESCRIBE, .describe = &describe});
    if (!reply)
        return false;
    MESSAGE_EACH (setting, reply->cluster, settings)
        if (text_equal((*setting)->key, "RESOURCE_RESERVE_PER_TASK"))
            reporting->customs.per_task = text_equal((*setting)->value, "Y");
    reply = call_cluster(arena,
                         (Pb__Call){.kind_case = PB__CALL__KIND_SHOW_SERVER, .show_server = &show});
    reporting->report.own_jobs_only = reply && !reply->server->caller_operates &&
                                      !object_flag(reply->server->server, "query_other_jobs", true);
    return reply;
}

static void take_row(const struct row *row, void *context)
{
    struct reporting *reporting = context;
    struct usage_report *report = &reporting->report;
    if (row->element->end_ms < report->since_ms || row->element->end_ms >= report->until_ms)
        return;
    struct consumption job = consumption_of(row, reporting->customs);
    EACH (breakdown, report->breakdowns, report->breakdown_count)
        breakdown_add(breakdown, &job);
}

static void take_slice(const Pb__Reply *reply, void *context)
{
    struct reporting *reporting = context;
    if (reply->refusal) {
        print_refusal(reply->refusal);
        reporting->refused = true;
    }
    MESSAGE_EACH (view, reply, jobs)
        rows_visit(*view, take_row, reporting);
}

static void forget_rows(void *context)
{
    struct reporting *reporting = context;
    EACH (breakdown, reporting->report.breakdowns, reporting->report.breakdown_count)
        breakdown_clear(breakdown);
}

static bool sum_up_history(struct reporting *reporting)
{
    Pb__List list = PB__LIST__INIT;
    list.scope = PB__SCOPE__ALL_HISTORY;
    list.states = STATES_FINISHED;
    list.all_users = true;
    list.since_ms = reporting->report.since_ms;
    Pb__Call call = PB__CALL__INIT;
    call.kind_case = PB__CALL__KIND_LIST;
    call.list = &list;
    struct session session;
    struct error err;
    session_open(&session);
    reporting->customs.unit_bytes = session_unit(&session);
    bool answered = client_stream(&session.client, &call,
                                  &(struct receiver){take_slice, forget_rows, reporting}, &err);
    session_close(&session);
    if (!answered)
        trouble("%s", err.text);
    EACH (breakdown, reporting->report.breakdowns, reporting->report.breakdown_count)
        breakdown_finish(breakdown);
    return answered && !reporting->refused;
}

int run_report(struct arena *arena, struct strings words)
{
    if (repeats_option(words))
        return EXIT_USAGE;
    bool csv = take_flag(&words, "--csv");
    bool json = take_flag(&words, "--json");
    const char *by = take_value(&words, "--by");
    const char *since = take_value(&words, "--since");
    const char *until = take_value(&words, "--until");
    if (has_option(words) || words.count || (csv && json))
        return EXIT_USAGE;
    struct reporting reporting = {.report.until_ms = NEVER_MS};
    struct usage_report *report = &reporting.report;
    if (!choose_breakdowns(arena, by, report) || !read_edge("--since", since, &report->since_ms) ||
        !read_edge("--until", until, &report->until_ms))
        return EXIT_TROUBLE;
    report->since_ms = MAX(report->since_ms, 0);
    if (report->since_ms >= report->until_ms)
        return trouble("the period is empty: --until must come after --since");
    bool complete = learn_customs(arena, &reporting) && sum_up_history(&reporting);
    if (complete && report->own_jobs_only)
        trouble("warning: this cluster shows you only your own jobs");
    if (complete)
        (json ? usage_print_json : csv ? usage_print_csv : usage_print_table)(arena, report);
    forget_rows(&reporting);
    return complete ? 0 : EXIT_TROUBLE;
}
