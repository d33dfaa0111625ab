/* metrics.c - what is served without a token. It names no user, host or job. */
#include "base/os/clock.h"
#include "model/resource.h"
#include "web/api/api.h"

#include <pthread.h>

#define PLAIN_TEXT "text/plain; version=0.0.4; charset=utf-8"

enum {
    FRESH_MS = 1000,
    HEALTH_PATIENCE_MS = 2000,
};

/* Anyone may ask, and describing every host costs the controller, so one answer serves a while. */
static struct {
    pthread_mutex_t lock;
    bool in_making;
    int64_t made_ms;
    struct buffer page;
} latest = {PTHREAD_MUTEX_INITIALIZER};

static void put_heading(struct buffer *page, const char *name, const char *help)
{
    buffer_printf(page, "# HELP sluice_%s %s\n# TYPE sluice_%s %s\n", name, help, name,
                  text_ends(name, "_total") ? "counter" : "gauge");
}

static void put_metric(struct buffer *page, const char *name, const char *help, int64_t value)
{
    put_heading(page, name, help);
    buffer_printf(page, "sluice_%s %ld\n", name, value);
}

static const char *label_text(struct arena *arena, const char *text)
{
    struct buffer escaped = {0};
    for (const char *at = text_flatten(text_to_utf8(arena, text)); *at; at++)
        buffer_printf(&escaped, "%s%c", strchr("\\\"", *at) ? "\\" : "", *at);
    return buffer_finish(&escaped, arena);
}

static void put_hosts(struct buffer *page, const Pb__Cluster *cluster)
{
    int64_t counts[HOST_STATES] = {0};
    MESSAGE_EACH (host, cluster, hosts)
        counts[host_state(*host)]++;
    put_heading(page, "hosts", "Hosts, by state.");
    for (enum host_state state = 0; state < HOST_STATES; state++)
        buffer_printf(page, "sluice_hosts{state=\"%s\"} %ld\n", host_state_word(state),
                      counts[state]);
}

static void put_stocks(struct buffer *page, const Pb__Cluster *cluster)
{
    static const struct {
        size_t resource;
        const char *names[2];
    } kinds[] = {
        {RESOURCE_SLOTS, {"slots", "used_slots"}},
        {RESOURCE_MEMORY, {"memory_bytes", "used_memory_bytes"}},
        {RESOURCE_GPUS, {"gpus", "used_gpus"}},
    };
    EACH (kind, kinds, ARRAY_LEN(kinds)) {
        struct stock sum = {0};
        MESSAGE_EACH (host, cluster, hosts) {
            struct stock stock = host_stock(*host, kind->resource);
            sum.total += (*host)->connected ? stock.total : 0;
            sum.used += (*host)->connected ? stock.used : 0;
        }
        put_metric(page, kind->names[0], "What the hosts that are in touch have.", sum.total);
        put_metric(page, kind->names[1], "How much of that is given to jobs.", sum.used);
    }
}

static void put_queues(struct buffer *page, const Pb__Cluster *cluster, struct arena *arena)
{
    put_heading(page, "queue_slots", "Slots of a queue's unfinished jobs, by their state.");
    MESSAGE_EACH (queue, cluster, queues)
        for (enum job_state state = 0; state < MIN((*queue)->n_slots, STATE_DONE); state++)
            buffer_printf(page, "sluice_queue_slots{queue=\"%s\",state=\"%s\"} %ld\n",
                          label_text(arena, (*queue)->name), state_word(state),
                          (*queue)->slots[state]);
    put_heading(page, "queue_open", "1 while a queue takes jobs.");
    MESSAGE_EACH (queue, cluster, queues)
        buffer_printf(page, "sluice_queue_open{queue=\"%s\"} %d\n",
                      label_text(arena, (*queue)->name), !(*queue)->closed->set);
    put_heading(page, "queue_active", "1 while a queue starts jobs.");
    MESSAGE_EACH (queue, cluster, queues)
        buffer_printf(page, "sluice_queue_active{queue=\"%s\"} %d\n",
                      label_text(arena, (*queue)->name), queue_is_active(*queue));
}

static void make_page(struct visit *visit, struct buffer *page)
{
    visit->session.client.max_tries = 1;
    const Pb__Cluster *cluster =
        visit_describe(visit, (Pb__Describe){.hosts = true, .queues = true});
    put_metric(page, "up", "1 if the controller answers.", cluster != NULL);
    if (!cluster)
        return;
    put_metric(page, "jobs_submitted_total", "The latest job's id.", (int64_t)cluster->last_job);
    put_metric(page, "job_starts_total", "Jobs and elements of arrays that were given hosts.",
               (int64_t)cluster->last_attempt);
    put_hosts(page, cluster);
    put_stocks(page, cluster);
    put_queues(page, cluster, &visit->session.arena);
}

static void answer_text(struct visit *visit, int status, const char *text)
{
    visit->status = status;
    visit->type = PLAIN_TEXT;
    buffer_truncate(&visit->text, 0);
    buffer_puts(&visit->text, text);
}

/* While one request waits for the controller, the others get the last page. */
void serve_metrics(struct visit *visit)
{
    pthread_mutex_lock(&latest.lock);
    bool is_due =
        !latest.page.size || (!latest.in_making && clock_steady_ms() > latest.made_ms + FRESH_MS);
    latest.in_making |= is_due;
    if (is_due) {
        struct buffer page = {0};
        pthread_mutex_unlock(&latest.lock);
        make_page(visit, &page);
        pthread_mutex_lock(&latest.lock);
        buffer_free(&latest.page);
        latest.page = page;
        latest.made_ms = clock_steady_ms();
        latest.in_making = false;
    }
    answer_text(visit, HTTP_OK, buffer_text(&latest.page));
    pthread_mutex_unlock(&latest.lock);
}

void serve_health(struct visit *visit)
{
    visit->session.client.deadline_ms = clock_steady_ms() + HEALTH_PATIENCE_MS;
    visit->session.client.max_tries = 1;
    if (visit_describe(visit, (Pb__Describe){0}))
        answer_text(visit, HTTP_OK, "ok\n");
    else
        answer_text(visit, HTTP_SERVUNAVAIL, "the cluster does not answer\n");
}
