/* status.c - sluice status: the cluster on one screen, or all of the same as JSON. */
#include "cli/overview/status.h"

#include "base/os/clock.h"
#include "cli/cli.h"

static json_t *counts_as_json(struct workload_counts counts)
{
    return json_pack("{sI sI sI}", "running", (json_int_t)counts.running, "pending",
                     (json_int_t)counts.pending, "suspended", (json_int_t)counts.suspended);
}

static json_t *hosts_as_json(const struct cluster_status *status)
{
    json_t *hosts = json_pack("{sI}", "total", (json_int_t)status->host_count);
    for (enum host_health health = 0; health < HEALTHS; health++)
        json_object_set_new(hosts, health_names[health],
                            json_integer((json_int_t)status->hosts[health]));
    return hosts;
}

static json_t *status_as_json(struct arena *arena, const struct cluster_status *status)
{
    json_t *resources = json_array();
    json_t *queues = json_array();
    json_t *users = json_array();
    json_t *troubled = json_array();
    EACH (use, status->resources, status->resource_count)
        json_array_append_new(resources,
                              json_pack("{so sf sf}", "name", json_text(arena, use->name), "used",
                                        use->used, "total", use->total));
    EACH (queue, status->queues, status->queue_count)
        json_array_append_new(
            queues, json_pack("{so ss sI so}", "name", json_text(arena, queue->name), "state",
                              queue->state, "priority", (json_int_t)queue->priority, "slots",
                              counts_as_json(queue->slots)));
    EACH (user, status->users, status->user_count)
        json_array_append_new(users, json_pack("{so so so}", "name", json_text(arena, user->name),
                                               "jobs", counts_as_json(user->jobs), "slots",
                                               counts_as_json(user->slots)));
    EACH (host, status->troubled, status->troubled_count)
        json_array_append_new(
            troubled, json_pack("{so ss sI so}", "name", json_text(arena, host->name), "state",
                                health_names[host->health], "slots", (json_int_t)host->slots,
                                "note", json_text(arena, host->note)));
    return json_pack("{so so sI so so so so so so}", "cluster", json_text(arena, status->name),
                     "controller", json_text(arena, status->controller), "time_ms",
                     (json_int_t)status->time_ms, "hosts", hosts_as_json(status), "jobs",
                     counts_as_json(status->jobs), "resources", resources, "queues", queues,
                     "users", users, "troubled_hosts", troubled);
}

int run_overview(struct arena *arena, struct strings words)
{
    bool json = take_flag(&words, "--json");
    if (has_option(words) || words.count)
        return EXIT_USAGE;
    Pb__Describe wanted = PB__DESCRIBE__INIT;
    wanted.hosts = wanted.queues = wanted.tallies = true;
    const Pb__Reply *reply =
        call_cluster(arena, (Pb__Call){.kind_case = PB__CALL__KIND_DESCRIBE, .describe = &wanted});
    Pb__Tend show = PB__TEND__INIT;
    Pb__Call for_roster = {.kind_case = PB__CALL__KIND_SHOW_HOSTS, .show_hosts = &show};
    const Pb__Reply *members = reply ? call_cluster(arena, for_roster) : NULL;
    if (!members)
        return EXIT_TROUBLE;
    struct cluster_status status =
        status_sum_up(arena, reply->cluster, members->roster, clock_wall_ms());
    if (json)
        print_json(status_as_json(arena, &status));
    else
        status_print_screen(arena, &status);
    return 0;
}
