/* bhosts.c - hosts, as a table or at length. */
#include "base/os/clock.h"
#include "base/units.h"
#include "lsf/commands/cluster/cloud.h"
#include "lsf/commands/cluster/hosts.h"
#include "lsf/commands/cluster/policy/policy.h"
#include "lsf/runtime/words.h"
#include "lsf/syntax/values.h"

#include <stdio.h>

static int64_t slots_held(const Pb__HostView *host)
{
    return sum_over(host->slots, STATES_STARTED);
}

/* A reservation also covers slots that jobs have yet to leave. */
static int64_t slots_kept_idle(const Pb__HostView *host)
{
    return MIN(host->reserved_slots, MAX(host->max_slots - slots_held(host), 0));
}

const char *host_closure(const Pb__HostView *host)
{
    if (host->withheld)
        return "closed_RC";
    if (host->closed->set || *host->ailment ||
        (host->drain_ms && host->drain_ms <= clock_wall_ms()))
        return "closed_Adm";
    if (host->outside_windows)
        return "closed_Wind";
    if (host->busy)
        return "closed_Busy";
    if (host->taken_whole)
        return "closed_Excl";
    return slots_held(host) < host->max_slots ? NULL : "closed_Full";
}

static const char *status(const Pb__HostView *host, bool spelled_out)
{
    if (!host->connected)
        return "unavail";
    if (!host_closure(host))
        return "ok";
    return spelled_out ? host_closure(host) : "closed";
}

static void print_counts(struct arena *arena, const Pb__HostView *host)
{
    printf("%5s %6ld %6ld %6ld %6ld %6ld %6ld", lsf_slot_limit_text(arena, host->user_slot_limit),
           host->max_slots, slots_held(host), host->slots[STATE_RUNNING],
           host->slots[STATE_SUSPENDED], host->slots[STATE_STOPPED], slots_kept_idle(host));
}

static const char *windows_text(struct arena *arena, const Pb__HostView *host)
{
    struct strings texts = {0};
    MESSAGE_EACH (each, host, windows) {
        struct window window = {(*each)->period, (*each)->begin, (*each)->end};
        strings_add(arena, &texts, lsf_format_window(arena, window));
    }
    return texts.count ? strings_join(arena, texts, " ") : "-";
}

static const char *scheduling_cell(struct arena *arena, const Pb__HostView *host, const char *name,
                                   bool reserved)
{
    const Pb__ResourceView *resource = host_resource(host, name);
    if (!resource || (reserved && text_equal(name, RESOURCE_NAME(RESOURCE_SLOTS))))
        return "-";
    double held = (double)resource->reserved;
    double left = resource->consumable ? MAX(resource->value - held, 0) : resource->value;
    return load_cell(arena, name, reserved ? held : left);
}

static void print_load(struct arena *arena, const Pb__HostView *host, struct strings names)
{
    static const char *const labels[] = {"", "Total", "Reserved"};
    for (size_t line = 0; line < ARRAY_LEN(labels); line++) {
        printf(" %-13s", labels[line]);
        EACH (name, names.items, names.count)
            printf(" %*s", (int)MAX(strlen(*name), 5),
                   line ? scheduling_cell(arena, host, *name, line == 2) : *name);
        putchar('\n');
    }
}

static double factor_of(const Pb__HostView *host)
{
    const Pb__ResourceView *factor = host_resource(host, RESOURCE_NAME(RESOURCE_CPU_FACTOR));
    return factor ? factor->value : 1;
}

static void print_details(struct arena *arena, const Pb__HostView *host)
{
    printf("HOST  %s\n"
           "STATUS           CPUF  JL/U    MAX  NJOBS    RUN  SSUSP  USUSP    RSV DISPATCH_WINDOW\n"
           "%-14s %6.2f ",
           host->name, status(host, true), factor_of(host));
    print_counts(arena, host);
    printf(" %6s\n\n CURRENT LOAD USED FOR SCHEDULING:\n", windows_text(arena, host));
    print_load(arena, host, text_split(arena, LOAD_INDICES " slots", " "));
    struct strings others = {0};
    MESSAGE_EACH (each, host, resources) {
        const Pb__ResourceView *resource = *each;
        bool gpus = text_equal(resource->name, RESOURCE_NAME(RESOURCE_GPUS)) && resource->value > 0;
        bool counted = resource->consumable || (resource->measured && !*resource->text);
        if (gpus || (counted && !builtin_resource_named(resource->name)))
            strings_add(arena, &others, resource->name);
    }
    if (others.count) {
        putchar('\n');
        print_load(arena, host, others);
    }
    puts("\n LOAD THRESHOLD USED FOR SCHEDULING:");
    print_thresholds(arena, host->thresholds, host->n_thresholds);
    if (*host->closed->comment)
        printf("\n ADMIN ACTION COMMENT: \"%s\"\n", host->closed->comment);
    if (*host->ailment)
        printf("\n NOT FIT FOR JOBS: \"%s\"\n", text_flatten(host->ailment));
    if (host->drain_ms)
        printf("\n DRAINING: to be empty by %s\n",
               units_format_time(arena, LSF_TIME_FULL, host->drain_ms));
    putchar('\n');
}

static void print_row(struct arena *arena, const Pb__HostView *host, bool wide)
{
    printf(wide ? "%-18s %-11s " : "%-18.18s %-11s ", host->name, status(host, wide));
    print_counts(arena, host);
    putchar('\n');
}

static const char *number(const struct cell *cell, int64_t value)
{
    return value == INT64_MAX ? NULL : arena_printf(cell->arena, "%ld", value);
}

enum portion {
    PORTION_ALL,
    PORTION_RESERVED,
    PORTION_LEFT,
};

static const char *portion(const struct cell *cell, enum builtin_resource which)
{
    const Pb__ResourceView *resource = host_resource(cell->item, RESOURCE_NAME(which));
    if (!resource)
        return NULL;
    double held = (double)resource->reserved;
    const double amounts[] = {resource->value, held, MAX(resource->value - held, 0)};
    double amount = amounts[cell->column->field->which];
    return resource->in_bytes ? size_cell(cell->arena, amount)
                              : arena_printf(cell->arena, "%.0f", amount);
}

static const char *memory(const struct cell *cell)
{
    return portion(cell, RESOURCE_MEMORY);
}

static const char *devices(const struct cell *cell)
{
    return portion(cell, RESOURCE_GPUS);
}

#define VALUE(name, expression)                                                                    \
    static const char *name(const struct cell *cell)                                               \
    {                                                                                              \
        const Pb__HostView *host = cell->item;                                                     \
        return expression;                                                                         \
    }

/* clang-format off */
VALUE(host_name, host->name)
VALUE(full_status, status(host, true))
VALUE(cpu_factor, arena_printf(cell->arena, "%.2f", factor_of(host)))
VALUE(user_limit, number(cell, host->user_slot_limit))
VALUE(capacity, number(cell, host->max_slots))
VALUE(slots, number(cell, sum_over(host->slots, (unsigned)cell->column->field->which)))
VALUE(kept_idle, number(cell, slots_kept_idle(host)))
VALUE(windows, host->n_windows ? windows_text(cell->arena, host) : NULL)
VALUE(comment, text_or(host->closed->comment, host->ailment))
/* clang-format on */

static const struct field fields[] = {
    {"HOST_NAME", "hname", 20, host_name},
    {"STATUS", "stat", 15, full_status},
    {"CPUF", NULL, 10, cpu_factor},
    {"JL_U", "jlu", 8, user_limit},
    {"MAX", NULL, 8, capacity},
    {"NJOBS", NULL, 8, slots, STATES_STARTED},
    {"RUN", NULL, 8, slots, STATE_BIT(STATE_RUNNING)},
    {"SSUSP", NULL, 8, slots, STATE_BIT(STATE_SUSPENDED)},
    {"USUSP", NULL, 8, slots, STATE_BIT(STATE_STOPPED)},
    {"RSV", NULL, 8, kept_idle},
    {"DISPATCH_WINDOW", "dispwin", 50, windows},
    {"NGPUS", "ng", 8, devices, PORTION_ALL},
    {"NGPUS_ALLOC", "ngu", 11, devices, PORTION_RESERVED},
    {"AVAILABLE_MEM", NULL, 15, memory, PORTION_LEFT},
    {"RESERVED_MEM", NULL, 15, memory, PORTION_RESERVED},
    {"TOTAL_MEM", NULL, 15, memory, PORTION_ALL},
    {"COMMENTS", NULL, 128, comment},
};

static void print_hosts(struct session *session, const Pb__Cluster *cluster)
{
    const struct command_line *line = &session->line;
    struct arena *arena = &session->arena;
    bool gpus = option_given(line, "gpu");
    bool bindings = option_given(line, "aff");
    bool at_length = option_given(line, "l");
    bool wide = option_given(line, "w");
    bool heading = !option_given(line, "noheader");
    if (heading && !at_length && !gpus && !bindings)
        puts("HOST_NAME          STATUS       JL/U    MAX  NJOBS    RUN  SSUSP  USUSP    RSV");
    MESSAGE_EACH (host, cluster, hosts) {
        if (at_length)
            print_details(arena, *host);
        if (bindings)
            print_topology(arena, *host, true);
        if (!at_length && !gpus && !bindings)
            print_row(arena, *host, wide);
    }
    if (gpus)
        print_gpus(arena, cluster, heading, wide || at_length);
}

static int list_only_borrowed(struct session *session)
{
    if (session->line.operands.count)
        return complain("Hosts cannot be named with -rconly.");
    return layout_excludes(session, "rconly", "l gpu aff R") ? list_borrowed_hosts(session)
                                                             : LSF_FAILURE;
}

static int run(struct session *session)
{
    const struct command_line *line = &session->line;
    struct format format = {fields, ARRAY_LEN(fields)};
    if (!layout_excludes(session, "json", "rc") ||
        !format_choose(session, "LSB_BHOSTS_FORMAT", "l s gpu aff rconly", &format))
        return LSF_FAILURE;
    if (option_given(line, "s"))
        return list_shared(session, SHARED_ALL);
    if (option_given(line, "rconly"))
        return list_only_borrowed(session);
    bool with_units = option_given(line, "gpu") || option_given(line, "aff");
    const Pb__Cluster *cluster = hosts_describe(session, (Pb__Describe){.units = with_units});
    if (!cluster)
        return LSF_FAILURE;
    if (format.column_count)
        format_print(session, &format, "bhosts", "HOSTS", (void **)cluster->hosts,
                     cluster->n_hosts);
    else
        print_hosts(session, cluster);
    if (!option_given(line, "rc"))
        return 0;
    putchar('\n');
    return list_borrowed_hosts(session);
}

/* -X turns off the condensing of host groups, which Sluice does not do. Counts are always of the
 * slots allocated, as -alloc asks. */
const struct lsf_command bhosts_command = {
    "bhosts", OPTIONS("w l X R: s gpu aff o: json alloc noheader rc rconly", "a e x attr cname"),
    "[-w | -l | " FORMAT_USAGE "] [-gpu] [-aff] [-R res_req] [-noheader]\n"
    "              [host | host_group ...]\n"
    "       bhosts [-w] -rc | -rconly\n"
    "       bhosts -s [resource ...]",
    run};
