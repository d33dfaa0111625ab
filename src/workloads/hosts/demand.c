/* demand.c - what the replicas take, as the terms of a compound requirement. */
#include "base/buffer.h"
#include "base/units.h"
#include "workloads/hosts/hosts.h"
#include "workloads/syntax/requests.h"

static int64_t divide_up(int64_t amount, int64_t parts)
{
    return amount / parts + (amount % parts != 0);
}

static int64_t requested(const json_t *container, const char *resource)
{
    const json_t *request = json_object_get(field(container, "resources.requests"), resource);
    const json_t *limit = json_object_get(field(container, "resources.limits"), resource);
    int64_t amount = 0;
    quantity_read(request ? request : limit, resource_from_kube(resource), &amount);
    return MIN(amount, MOST_REQUESTED);
}

/* Memory is reserved for each slot, in whole megabytes. */
struct demand demand_of(const struct workload *workload, const struct crew *crew)
{
    if (crew->awaits)
        return (struct demand){.host = ""};
    const json_t *container = workload_container(workload, crew->template);
    const json_t *label = json_object_get(field(crew->template, "spec.nodeSelector"), HOST_LABEL);
    int64_t slots = MAX(divide_up(requested(container, CPU), MILLI), 1);
    return (struct demand){
        {slots, divide_up(requested(container, "memory"), slots * MIB) * slots * MIB,
         requested(container, GPU_RESOURCE)},
        text_or(field_string(crew->template, "spec.nodeName"), node_text(label))};
}

static bool gpus_divide(struct demand demand)
{
    return demand.amounts[STOCK_GPUS] % MAX(demand.amounts[STOCK_SLOTS], 1) == 0;
}

static void put_usage(struct buffer *text, struct demand demand)
{
    int64_t slots = demand.amounts[STOCK_SLOTS];
    int64_t memory = demand.amounts[STOCK_MEMORY];
    int64_t gpus = demand.amounts[STOCK_GPUS];
    if (!memory && !gpus)
        return;
    buffer_puts(text, " rusage[");
    if (memory)
        buffer_printf(text, "mem=%ldM/task%s", memory / slots / MIB, gpus ? ":" : "");
    if (gpus && gpus_divide(demand))
        buffer_printf(text, "ngpus_physical=%ld/task", gpus / slots);
    else if (gpus)
        buffer_printf(text, "ngpus_physical=%ld/host", gpus);
    buffer_putc(text, ']');
}

static void put_term(struct buffer *text, struct demand demand, int64_t replicas)
{
    int64_t slots = demand.amounts[STOCK_SLOTS];
    buffer_separate(text, " + ");
    buffer_printf(text, "%ld*{span[%s=%ld]", replicas * slots,
                  gpus_divide(demand) ? "block" : "ptile", slots);
    if (*demand.host)
        buffer_printf(text, " select[hname=='%s']", demand.host);
    put_usage(text, demand);
    buffer_putc(text, '}');
}

/* GPUs that do not divide among a replica's slots can be asked for only by the host. Such a replica
 * shares its host with others only if it has a term of its own, and there are few of those. */
const char *demand_requirement(struct arena *arena, const struct workload *workload)
{
    struct buffer text = {0};
    int64_t spare_terms = REQUEST_MAX_GROUPS - (int64_t)workload->crew_count;
    EACH (crew, workload->crews, workload->crew_count) {
        struct demand demand = demand_of(workload, crew);
        if (!crew->size || !demand.amounts[STOCK_SLOTS])
            continue;
        int64_t terms = !gpus_divide(demand) && crew->size - 1 <= spare_terms ? crew->size : 1;
        spare_terms -= terms - 1;
        for (int64_t i = 0; i < terms; i++)
            put_term(&text, demand, crew->size / terms);
    }
    return buffer_finish(&text, arena);
}
