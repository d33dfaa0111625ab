#include "torque/commands/nodes/node_sheet.h"

#include "base/buffer.h"
#include "base/os/clock.h"
#include "base/units.h"
#include "base/vec.h"
#include "model/resource.h"
#include "torque/commands/query/sheet.h"
#include "torque/server/attributes.h"
#include "torque/words.h"

struct tenancy {
    const char *name; /* The host's. */
    const Pb__HostView *host;
    struct strings ids;
    struct strings cores; /* As "0-3/41.head". */
    int64_t next_core;
};

struct node_survey {
    struct pbs_session *session;
    struct tenancy *hosts; /* In order of name. */
    size_t count;
    struct strings booleans; /* The resources that a job can ask for as properties. */
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct tenancy *)a)->name, ((const struct tenancy *)b)->name);
}

static struct tenancy *find_host(const struct node_survey *survey, const char *name)
{
    return bsearch(&(struct tenancy){name}, survey->hosts, survey->count, sizeof *survey->hosts,
                   compare_names);
}

/* Jobs are not bound to cores, so they are numbered here, in order of job. */
static void seat_job(const struct row *row, void *context)
{
    const struct node_survey *survey = context;
    struct arena *arena = &survey->session->arena;
    const char *id = pbs_job_id(arena, row->job, row->index, survey->session->server->suffix);
    MESSAGE_EACH (each, row->element, holdings) {
        const Pb__Holding *holding = *each;
        struct tenancy *host = find_host(survey, holding->host);
        if (!host || holding->amount < 1 ||
            !text_equal(holding->resource, RESOURCE_NAME(RESOURCE_SLOTS)))
            continue;
        int64_t first = host->next_core;
        host->next_core += holding->amount;
        strings_add(arena, &host->ids, id);
        strings_add(arena, &host->cores,
                    holding->amount > 1
                        ? arena_printf(arena, "%ld-%ld/%s", first, host->next_core - 1, id)
                        : arena_printf(arena, "%ld/%s", first, id));
    }
}

static void seat_view(const Pb__JobView *view, void *context)
{
    rows_visit(view, seat_job, context);
}

static void unseat_all(void *context)
{
    struct node_survey *survey = context;
    EACH (host, survey->hosts, survey->count)
        *host = (struct tenancy){host->name, host->host};
}

bool nodes_survey(struct pbs_session *session)
{
    if (session->nodes)
        return true;
    struct arena *arena = &session->arena;
    const Pb__Cluster *cluster =
        pbs_describe(session, (Pb__Describe){.hosts = true, .resources = true});
    if (!cluster)
        return false;
    struct node_survey *survey = ARENA_NEW(arena, struct node_survey);
    *survey =
        (struct node_survey){session, arena_alloc(arena, cluster->n_hosts, sizeof *survey->hosts)};
    MESSAGE_EACH (host, cluster, hosts)
        survey->hosts[survey->count++] = (struct tenancy){(*host)->name, *host};
    sort_items(survey->hosts, survey->count, sizeof *survey->hosts, compare_names);
    MESSAGE_EACH (resource, cluster, resources)
        if ((*resource)->kind == RESOURCE_BOOLEAN)
            strings_add(arena, &survey->booleans, (*resource)->name);
    Pb__List list = PB__LIST__INIT;
    list.all_users = list.brief = true;
    list.states = STATE_BIT(STATE_RUNNING);
    if (pbs_list(session, &list, &(struct pbs_listing){seat_view, unseat_all, survey}))
        return false;
    session->nodes = survey;
    return true;
}

/* 0 if the host has not reported it. */
static double reading(const Pb__HostView *host, size_t resource)
{
    MESSAGE_EACH (each, host, resources)
        if (text_equal((*each)->name, RESOURCE_NAME(resource)))
            return (*each)->value;
    return 0;
}

static bool is_offline(const Pb__HostView *host)
{
    return host->closed && host->closed->set;
}

static const char *state_of(struct arena *arena, const Pb__HostView *host)
{
    int64_t running = host->n_slots > STATE_RUNNING ? host->slots[STATE_RUNNING] : 0;
    const struct {
        const char *name;
        bool holds;
    } states[] = {
        {"down", !host->connected || *host->ailment},
        {"offline", is_offline(host)},
        {"job-exclusive", host->taken_whole || (running && running >= host->max_slots)},
        {"busy", host->connected && (host->busy || host->outside_windows)},
    };
    struct strings names = {0};
    EACH (state, states, ARRAY_LEN(states))
        if (state->holds)
            strings_add(arena, &names, state->name);
    return text_or(strings_join(arena, names, ","), "free");
}

static const char *properties_of(const struct node_survey *survey, const Pb__PbsObject *node,
                                 const Pb__HostView *host)
{
    struct arena *arena = &survey->session->arena;
    struct strings names = object_list(arena, node, "properties");
    MESSAGE_EACH (resource, host, resources)
        if ((*resource)->value != 0 && strings_contain(survey->booleans, (*resource)->name) &&
            !strings_contain(names, (*resource)->name))
            strings_add(arena, &names, (*resource)->name);
    return strings_join(arena, names, ",");
}

/* As in Torque, availmem and totmem include swap. */
static const char *status_of(struct arena *arena, const struct tenancy *tenancy)
{
    const Pb__HostView *host = tenancy->host;
    double memory = reading(host, RESOURCE_MEMORY);
    double free_bytes = reading(host, RESOURCE_MEMORY_FREE) + reading(host, RESOURCE_SWAP_FREE);
    double total = memory + reading(host, RESOURCE_SWAP);
    if (!host->connected)
        return NULL;
    return arena_printf(arena,
                        "rectime=%ld,jobs=%s,state=%s,loadave=%.2f,ncpus=%.0f,physmem=%.0fkb,"
                        "availmem=%.0fkb,totmem=%.0fkb,opsys=linux%s%s",
                        clock_wall_ms() / SECOND_MS, strings_join(arena, tenancy->ids, " "),
                        host->busy ? "busy" : "free", reading(host, RESOURCE_LOAD_1M),
                        reading(host, RESOURCE_CPUS), memory / KIB, MIN(free_bytes, total) / KIB,
                        total / KIB, *host->ailment ? ",message=ERROR " : "", host->ailment);
}

static const char *count_or(struct arena *arena, int64_t count, const char *fallback)
{
    return count > 0 ? arena_printf(arena, "%ld", count) : fallback;
}

void node_sheet(struct pbs_session *session, const Pb__PbsObject *node, struct pairs *sheet)
{
    static const Pb__HostView unheard = PB__HOST_VIEW__INIT;
    static const struct tenancy nobody = {.host = &unheard};
    struct arena *arena = &session->arena;
    const struct tenancy *tenancy = find_host(session->nodes, node->name);
    tenancy = tenancy ? tenancy : &nobody;
    const Pb__HostView *host = tenancy->host;
    const char *const rows[][2] = {
        {"state", state_of(arena, host)},
        {"power_state", "Running"},
        {"np", count_or(arena, host->max_slots, text_or(object_text(node, "np"), "1"))},
        {"properties", properties_of(session->nodes, node, host)},
        {"ntype", text_or(object_text(node, "ntype"), "cluster")},
        {"jobs", strings_join(arena, tenancy->cores, ",")},
        {"status", status_of(arena, tenancy)},
        {"note",
         text_or(is_offline(host) ? host->closed->comment : NULL, object_text(node, "note"))},
        {"mom_service_port", text_or(object_text(node, "mom_service_port"), "15002")},
        {"mom_manager_port", text_or(object_text(node, "mom_manager_port"), "15003")},
        {"num_node_boards", object_text(node, "num_node_boards")},
        {"numa_board_str", object_text(node, "numa_board_str")},
        {"gpus", count_or(arena, (int64_t)reading(host, RESOURCE_GPUS), object_text(node, "gpus"))},
    };
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        sheet_add(arena, sheet, rows[i][0], rows[i][1]);
}
