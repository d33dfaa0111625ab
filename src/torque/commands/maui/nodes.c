/* nodes.c - checknode, and diagnose -n. */
#include "model/resource.h"
#include "torque/commands/maui/maui.h"

static const Pb__ResourceView *resource_of(const Pb__HostView *host, enum builtin_resource which)
{
    static const Pb__ResourceView unknown = PB__RESOURCE_VIEW__INIT;
    MESSAGE_EACH (resource, host, resources)
        if (text_equal((*resource)->name, RESOURCE_NAME(which)))
            return *resource;
    return &unknown;
}

static int64_t capacity_of(const Pb__HostView *host, enum builtin_resource which)
{
    return which == RESOURCE_SLOTS ? host->max_slots : (int64_t)resource_of(host, which)->value;
}

static int64_t dedicated_of(const Pb__HostView *host, enum builtin_resource which)
{
    return resource_of(host, which)->reserved;
}

static int64_t utilized_of(const Pb__HostView *host, enum builtin_resource which)
{
    if (which == RESOURCE_SLOTS)
        return host->slots[STATE_RUNNING];
    const Pb__ResourceView *left = resource_of(host, resource_gauge(which));
    return *left->name ? MAX(capacity_of(host, which) - (int64_t)left->value, 0) : 0;
}

static const char *state_of(const Pb__HostView *host)
{
    int64_t held = dedicated_of(host, RESOURCE_SLOTS);
    if (!host->connected || *host->ailment)
        return "Down";
    if (host->closed && host->closed->set)
        return held ? "Draining" : "Drained";
    if (host->busy || (held && held >= host->max_slots))
        return "Busy";
    return held ? "Running" : "Idle";
}

static const char *features_of(struct arena *arena, const Pb__Cluster *cluster,
                               const Pb__HostView *host)
{
    struct buffer text = {0};
    MESSAGE_EACH (resource, host, resources)
        EACH (known, cluster->resources, (*resource)->value == 1 ? cluster->n_resources : 0)
            if ((*known)->kind == RESOURCE_BOOLEAN && text_equal((*known)->name, (*resource)->name))
                buffer_printf(&text, "[%s]", (*known)->name);
    return text_or(buffer_finish(&text, arena), "[NONE]");
}

static void print_resources(const char *title, const Pb__HostView *host,
                            int64_t (*amount_of)(const Pb__HostView *, enum builtin_resource))
{
    static const char *const labels[] = {[RESOURCE_SLOTS] = "PROCS",
                                         [RESOURCE_MEMORY] = "MEM",
                                         [RESOURCE_SWAP] = "SWAP",
                                         [RESOURCE_SCRATCH] = "DISK"};
    struct buffer text = {0};
    for (enum builtin_resource which = 0; which < ARRAY_LEN(labels); which++) {
        int64_t amount = amount_of(host, which);
        if (!amount)
            continue;
        buffer_separate(&text, "  ");
        if (which == RESOURCE_SLOTS)
            buffer_printf(&text, "%s: %ld", labels[which], amount);
        else
            buffer_printf(&text, "%s: %s", labels[which], maui_size(amount).text);
    }
    printf("%s Resources: %s\n", title, text_or(buffer_text(&text), "[NONE]"));
    buffer_free(&text);
}

static void print_bookings(struct arena *arena, const struct bookings *bookings, const char *host)
{
    const Pb__Outlook *outlook = bookings->outlook;
    size_t count = 0;
    puts("\nReservations:");
    for (size_t i = 0; i < outlook->n_bookings; i++) {
        const Pb__Booking *booking = outlook->bookings[i];
        MESSAGE_EACH (share, booking, hosts) {
            if (!text_equal((*share)->host, host))
                continue;
            printf("  %s '%s'(x%ld)  %s (%s)\n", booking->element ? "Job" : "User",
                   bookings->names[i], (*share)->slots,
                   booking_span(arena, booking, outlook->now_ms), booking_duration(booking).text);
            count++;
        }
    }
    puts(count ? "" : "NOTE:  no reservations on node\n");
}

static double speed_of(const Pb__HostView *host)
{
    double factor = resource_of(host, RESOURCE_CPU_FACTOR)->value;
    return factor ? factor : 1;
}

static void print_node(struct arena *arena, const Pb__Cluster *cluster, const Pb__HostView *host)
{
    int64_t idle = MAX(host->max_slots - dedicated_of(host, RESOURCE_SLOTS), 0);
    printf("\n\nchecking node %s\n\nState:  %8s\n", host->name, state_of(host));
    print_resources("Configured", host, capacity_of);
    print_resources("Utilized  ", host, utilized_of);
    print_resources("Dedicated ", host, dedicated_of);
    printf("Opsys:      %8s  Arch:      %6s\n", "linux",
           pbs_plain(arena, text_or(resource_of(host, RESOURCE_HOST_TYPE)->text, "[NONE]")));
    printf("Speed:    %6.2f  Load:      %6.3f\n", speed_of(host),
           resource_of(host, RESOURCE_LOAD_1M)->value);
    printf("Network:    [DEFAULT]\nFeatures:   %s\nAttributes: [Batch]\nClasses:    ",
           features_of(arena, cluster, host));
    MESSAGE_EACH (queue, cluster, queues)
        printf("[%s %ld:%ld]", (*queue)->name, idle, host->max_slots);
    puts(cluster->n_queues ? "" : "[NONE]");
    const char *note = text_or(host->ailment, host->closed ? host->closed->comment : "");
    if (*note)
        printf("NOTE:  %s\n", pbs_plain(arena, note));
}

static const Pb__HostView *find_host(struct pbs_session *session, const Pb__Cluster *cluster,
                                     const char *name)
{
    MESSAGE_EACH (host, cluster, hosts)
        if (text_equal_nocase((*host)->name, name))
            return *host;
    maui_fail(session, "cannot locate node '%s'", name);
    return NULL;
}

static int run_checknode(struct pbs_session *session)
{
    struct bookings bookings;
    if (session->line.operands.count != 1)
        return pbs_usage(session, "name one node");
    const Pb__Cluster *cluster =
        pbs_describe(session, (Pb__Describe){.hosts = true, .resources = true});
    const Pb__HostView *host =
        cluster ? find_host(session, cluster, session->line.operands.items[0]) : NULL;
    if (!host || !bookings_fetch(&bookings, session))
        return EXIT_FAILURE;
    cluster = pbs_describe(
        session, (Pb__Describe){.queues = true, .resources = true, .for_host = host->name});
    if (!cluster)
        return EXIT_FAILURE;
    print_node(&session->arena, cluster, host);
    print_bookings(&session->arena, &bookings, host->name);
    return 0;
}

static void print_row(struct arena *arena, const Pb__Cluster *cluster, const Pb__HostView *host)
{
    static const enum builtin_resource sizes[] = {RESOURCE_MEMORY, RESOURCE_SCRATCH, RESOURCE_SWAP};
    printf("%-20s %8s %3ld:%-3ld", host->name, state_of(host),
           MAX(host->max_slots - dedicated_of(host, RESOURCE_SLOTS), 0), host->max_slots);
    EACH (which, sizes, ARRAY_LEN(sizes))
        printf(" %6ld:%-6ld", MAX(capacity_of(host, *which) - dedicated_of(host, *which), 0) / MIB,
               capacity_of(host, *which) / MIB);
    printf(" %5.2f %3s %6.2f %s\n", speed_of(host), "DEF",
           resource_of(host, RESOURCE_LOAD_1M)->value, features_of(arena, cluster, host));
}

int diagnose_nodes(struct pbs_session *session, const char *only)
{
    const Pb__Cluster *cluster =
        pbs_describe(session, (Pb__Describe){.hosts = true, .resources = true});
    size_t total = 0;
    size_t idle = 0;
    size_t down = 0;
    if (!cluster || (only && !find_host(session, cluster, only)))
        return EXIT_FAILURE;
    printf("diagnosing node table (%zu slots)\n%-20s %8s %7s %13s %13s %13s %5s %3s %6s %s\n\n",
           cluster->n_hosts, "Name", "State", "Procs", "Memory", "Disk", "Swap", "Speed", "Par",
           "Load", "Features");
    MESSAGE_EACH (host, cluster, hosts) {
        if (only && !text_equal_nocase((*host)->name, only))
            continue;
        print_row(&session->arena, cluster, *host);
        total++;
        idle += text_equal(state_of(*host), "Idle");
        down += text_equal(state_of(*host), "Down") || text_equal(state_of(*host), "Drained");
    }
    printf("\nTotal Nodes: %zu  (Active: %zu  Idle: %zu  Down: %zu)\n", total, total - idle - down,
           idle, down);
    return 0;
}

const struct pbs_command checknode_command = {"checknode", "", "node", run_checknode, true};
