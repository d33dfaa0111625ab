#include "workloads/syntax/requests.h"

#include "base/units.h"
#include "base/vec.h"
#include "model/resource.h"
#include "workloads/syntax/trees.h"

struct reckoning {
    struct arena passing;
    const json_t *pod;
    bool resize_infeasible;
    bool failed;
    struct error *err;
};

bool container_is_sidecar(const json_t *container)
{
    return field_is(container, "restartPolicy", "Always");
}

static struct amounts read_map(struct reckoning *reckoning, const json_t *tree, const char *path)
{
    struct amounts amounts;
    reckoning->failed |=
        !amounts_read(&reckoning->passing, field(tree, path), &amounts, reckoning->err);
    return amounts;
}

/* While a container is being resized, it may have the old amounts or the new. */
static struct amounts of_container(struct reckoning *reckoning, const json_t *container,
                                   const char *statuses)
{
    struct amounts amounts = read_map(reckoning, container, "resources.requests");
    EACH_ITEM (status, field(reckoning->pod, statuses)) {
        if (!field(status.value, "resources") ||
            !field_is(status.value, "name", field_string(container, "name")))
            continue;
        if (reckoning->resize_infeasible)
            amounts = (struct amounts){0};
        amounts_raise(&reckoning->passing, &amounts,
                      read_map(reckoning, status.value, "resources.requests"));
        amounts_raise(&reckoning->passing, &amounts,
                      read_map(reckoning, status.value, "allocatedResources"));
    }
    return amounts;
}

/* A plain init container runs beside only the sidecars that are listed before it. */
static struct amounts of_containers(struct reckoning *reckoning)
{
    struct arena *arena = &reckoning->passing;
    struct amounts lasting = {0};
    struct amounts peak = {0};
    EACH_ITEM (container, field(reckoning->pod, "spec.initContainers")) {
        if (container_is_sidecar(container.value)) {
            amounts_add(arena, &lasting,
                        of_container(reckoning, container.value, "status.initContainerStatuses"));
            continue;
        }
        struct amounts own = read_map(reckoning, container.value, "resources.requests");
        amounts_add(arena, &own, lasting);
        amounts_raise(arena, &peak, own);
    }
    EACH_ITEM (container, field(reckoning->pod, "spec.containers"))
        amounts_add(arena, &lasting,
                    of_container(reckoning, container.value, "status.containerStatuses"));
    amounts_raise(arena, &lasting, peak);
    return lasting;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct amount *)a)->name, ((const struct amount *)b)->name);
}

static struct amounts keep(struct arena *arena, struct amounts all, struct reckoning *reckoning)
{
    struct amounts kept = {
        arena_alloc(arena, MIN(all.count, REQUEST_MAX_AMOUNTS), sizeof *all.items)};
    sort_items(all.items, all.count, sizeof *all.items, compare_names);
    EACH (amount, all.items, all.count) {
        if (!amount->quantity || text_equal(amount->name, RESOURCE_NAME(RESOURCE_SLOTS)))
            continue;
        if (amount->quantity > MOST_REQUESTED || kept.count == REQUEST_MAX_AMOUNTS) {
            reckoning->failed = true;
            error_set(reckoning->err,
                      "its request for %s passes the limits of %d resources, and 64Ti of each",
                      resource_to_kube(amount->name), REQUEST_MAX_AMOUNTS);
        }
        if (kept.count < REQUEST_MAX_AMOUNTS)
            kept.items[kept.count++] =
                (struct amount){arena_string(arena, amount->name),
                                MIN(amount->quantity, MOST_REQUESTED), SCOPE_PER_TASK};
    }
    return kept;
}

bool requests_effective(struct arena *arena, const json_t *pod, struct amounts *requests,
                        struct error *err)
{
    struct reckoning reckoning = {.pod = pod, .err = err};
    EACH_ITEM (condition, field(pod, "status.conditions"))
        reckoning.resize_infeasible |= field_is(condition.value, "type", "PodResizePending") &&
                                       field_is(condition.value, "reason", "Infeasible");
    struct amounts all = of_containers(&reckoning);
    struct amounts whole = read_map(&reckoning, pod, "spec.resources.requests");
    EACH (amount, whole.items, whole.count)
        *amounts_slot(&reckoning.passing, &all, amount->name) = amount->quantity;
    amounts_add(&reckoning.passing, &all, read_map(&reckoning, pod, "spec.overhead"));
    *requests = keep(arena, all, &reckoning);
    arena_free(&reckoning.passing);
    return !reckoning.failed;
}

struct outlay requests_outlay(struct arena *arena, const json_t *pod, const char *kind)
{
    struct reckoning reckoning = {.err = &(struct error){""}};
    struct outlay outlay = {0};
    const json_t *whole = field(field(pod, "spec.resources"), kind);
    EACH_ITEM (container, field(pod, "spec.containers")) {
        const json_t *resources = field(container.value, "resources");
        amounts_add(arena, &outlay.sum, read_map(&reckoning, resources, kind));
        outlay.omits_cpu |= !field(field(resources, kind), CPU) && !field(whole, CPU);
        outlay.omits_memory |= !field(field(resources, kind), "memory") && !field(whole, "memory");
    }
    amounts_raise(arena, &outlay.sum, read_map(&reckoning, field(pod, "spec.resources"), kind));
    arena_free(&reckoning.passing);
    return outlay;
}

void requests_follow_limits(json_t *template)
{
    static const char *const lists[] = {"spec.containers", "spec.initContainers"};
    EACH (list, lists, ARRAY_LEN(lists))
        EACH_ITEM (container, field(template, *list))
            json_object_update_missing(map_at(container.value, "resources.requests"),
                                       field(container.value, "resources.limits"));
}

void requests_add_pods(struct arena *arena, struct amounts *sum, const json_t *template,
                       int64_t count)
{
    if (!count)
        return;
    json_t *pod = json_deep_copy(template);
    struct amounts requests;
    requests_follow_limits(pod);
    requests_effective(arena, pod, &requests, &(struct error){""});
    EACH (each, requests.items, requests.count)
        each->quantity *= MIN(count, AMOUNT_MAX / each->quantity);
    amounts_add(arena, sum, requests);
    json_decref(pod);
}
