/* numa.c - NUMA policies, by what each node's Numatopology reports.
 * The kubelet picks the processors, so only counts are kept: those reported free in each cell, less
 * what pods are presumed to take that no report has shown yet. */
#include "kube/rules/rules.h"

enum {
    MOST_CELLS = 64
};

struct cells {
    enum numa_policy policy; /* NUMA_UNSET too if its CPU manager is not static. */
    size_t count;
    int64_t total[MOST_CELLS];
    int64_t free[MOST_CELLS];
};

/* Such as "0-3,8". */
static bool set_has(const char *set, int64_t cpu)
{
    for (int64_t first, last; text_scan_number(&set, &first); set += *set == ',') {
        last = first;
        if (*set == '-' && (set++, !text_scan_number(&set, &last)))
            return false;
        if (cpu >= first && cpu <= last)
            return true;
    }
    return false;
}

static bool read_cells(const json_t *spec, struct cells *cells, struct error *err)
{
    const char *free = field_string(spec, "numares.cpu.allocatable");
    if (free[strspn(free, "0123456789,-")] ||
        json_object_size(field(spec, "cpuDetail")) > UNITS_MAX || strlen(free) > 5 * UNITS_MAX)
        return FAIL(err, "spec.numares.cpu.allocatable must be a set of at most %d, such as 0-3,8",
                    UNITS_MAX);
    if (!numa_policy_read(field_string(spec, "policies.TopologyManagerPolicy"), &cells->policy))
        return FAIL(err, "its TopologyManagerPolicy is unknown");
    if (!field_is(spec, "policies.CPUManagerPolicy", "static"))
        cells->policy = NUMA_UNSET;
    EACH_ENTRY (detail, field(spec, "cpuDetail")) {
        int64_t cell = field_integer(detail.value, "numa", 0);
        int64_t cpu;
        if (cell < 0 || cell >= MOST_CELLS || !text_to_integer(detail.key, 0, INT32_MAX, &cpu))
            return FAIL(err, "spec.cpuDetail must give numbered CPUs a cell below %d", MOST_CELLS);
        cells->count = MAX(cells->count, (size_t)cell + 1);
        cells->total[cell]++;
        cells->free[cell] += set_has(free, cpu);
    }
    return true;
}

void cells_changed(struct cluster *cluster, struct record *record)
{
    struct cells *cells = ARENA_NEW(&record->memory, struct cells);
    struct node *node = node_named(cluster, record->name);
    struct error err;
    bool read = record->object && read_cells(field(record->object, "spec"), cells, &err);
    if (record->object && !read)
        record_complain(cluster, record, MALFORMED, err.text);
    record->reading = read ? cells : NULL;
    if (!node)
        return;
    node->cells = record->reading;
    VEC_EACH (pod, node->residents) {
        if ((*pod)->phase == PHASE_PENDING)
            continue;
        free((*pod)->cells);
        (*pod)->cells = NULL;
    }
    cluster_reconsider(cluster);
}

/* Takes from the fullest cell that holds all of it, or else from the roomiest in turn. Returns from
 * how many, or 0 if there is too little. */
static size_t take_from(int64_t *free, size_t count, int64_t cpus)
{
    for (size_t width = 1; width <= count; width++) {
        size_t best = 0;
        for (size_t i = 1; i < count; i++)
            if (free[best] < cpus ? free[i] > free[best] : free[i] >= cpus && free[i] < free[best])
                best = i;
        int64_t taken = MAX(MIN(free[best], cpus), 0);
        free[best] -= taken;
        cpus -= taken;
        if (!cpus)
            return width;
    }
    return 0;
}

static size_t widest_allowed(const struct cells *cells, enum numa_policy policy, int64_t cpus)
{
    struct cells empty = *cells;
    if (policy == NUMA_RESTRICTED)
        return take_from(empty.total, empty.count, cpus);
    return policy == NUMA_SINGLE_NODE ? 1 : cells->count;
}

/* Returns the most cells that any container lies in, or 0 if one does not fit. */
static size_t seat(const struct pod *pod, const struct cells *cells, int64_t *free)
{
    const struct membership *ours = pod->spec.ours;
    size_t widest = 0;
    EACH (cpus, ours->whole_cpus, ours->whole_cpu_count) {
        size_t width = take_from(free, cells->count, *cpus);
        if (!width || width > widest_allowed(cells, ours->numa_policy, *cpus))
            return 0;
        widest = MAX(widest, width);
    }
    return widest;
}

static struct cells cells_left(const struct node *node, enum company company)
{
    struct cells left = *node->cells;
    if (company == COMPANY_NONE)
        memcpy(left.free, left.total, sizeof left.free);
    EACH (pod, node->residents.items, company == COMPANY_NONE ? 0 : node->residents.count)
        for (size_t i = 0; (*pod)->cells && i < left.count; i++)
            left.free[i] -= (*pod)->absent && company == COMPANY_STAYING ? 0 : (*pod)->cells[i];
    return left;
}

void cells_take(struct pod *pod)
{
    const struct node *node = pod->node;
    if (!node->cells || !pod->spec.ours || !pod->spec.ours->whole_cpu_count ||
        pod->phase != PHASE_PENDING)
        return;
    struct cells before = cells_left(node, COMPANY_STAYING);
    struct cells after = before;
    seat(pod, node->cells, after.free);
    pod->cells = xcalloc(MOST_CELLS, sizeof *pod->cells);
    for (size_t i = 0; i < before.count; i++)
        pod->cells[i] = before.free[i] - after.free[i];
}

static size_t width_on(const struct probe *probe, const struct node *node)
{
    struct cells left = cells_left(node, probe->company);
    return seat(probe->pod, node->cells, left.free);
}

const char *cells_objection(const struct probe *probe, const struct node *node)
{
    const struct membership *ours = probe->pod->spec.ours;
    if (!ours->numa_policy || !ours->whole_cpu_count)
        return NULL;
    if (!node->cells || node->cells->policy != ours->numa_policy)
        return "node(s) didn't have the pod's NUMA topology policy";
    return width_on(probe, node) ? NULL : "node(s) didn't have the CPUs in few enough NUMA cells";
}

double cells_liking(const struct probe *probe, const struct node *node)
{
    size_t width = node->cells ? width_on(probe, node) : 0;
    return width ? 1 / (double)width : 0;
}
