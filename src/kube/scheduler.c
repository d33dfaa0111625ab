#include "kube/scheduler.h"

#include "base/os/clock.h"
#include "base/os/log.h"
#include "base/os/loop.h"

#include <signal.h>

enum {
    GATHER_MS = 2, /* For the events of a burst. */
    MANY_WRITES = 24,
    GATHER_REPLIES_MS = 8,
    LEASE_CHECK_MS = 200,
    FINISH_MS = 5000,
    RELEASE_MS = 2000,
};

static void wake(void *context)
{
    struct scheduler *scheduler = context;
    if (!scheduler->turn_is_near)
        loop_set_timer(scheduler->turn, MAX(scheduler->rested_ms - clock_steady_ms(), GATHER_MS));
    scheduler->turn_is_near = true;
}

static struct cluster *cluster_now(const struct source *source)
{
    cluster_set_time(source->scheduler->cluster, clock_wall_ms());
    return source->scheduler->cluster;
}

static struct controllers *audience_of(const struct source *source)
{
    return source->kind == KIND_POD ? source->scheduler->controllers : NULL;
}

static void on_listing(void *source)
{
    controllers_pods_listing(audience_of(source));
    cluster_begin_list(cluster_now(source), ((struct source *)source)->kind);
}

static void on_put(void *source, json_t *object)
{
    controllers_pod_changed(audience_of(source), object, false);
    cluster_put(cluster_now(source), ((struct source *)source)->kind, object);
}

static void on_deleted(void *source, json_t *object)
{
    controllers_pod_changed(audience_of(source), object, true);
    cluster_delete(cluster_now(source), ((struct source *)source)->kind, object);
}

static void on_listed(void *source)
{
    controllers_pods_listed(audience_of(source));
    cluster_end_list(cluster_now(source), ((struct source *)source)->kind);
}

static void on_stirred(void *source)
{
    wake(((struct source *)source)->scheduler);
}

static void start_feeds(struct scheduler *scheduler)
{
    const struct kube_options *options = scheduler->options;
    const struct object_name only[KINDS] = {
        [KIND_T9K_CONFIG] = {options->t9k_space, "scheduler-config"},
        [KIND_T9K_SHAPES] = {options->t9k_space, "resource-shapes"},
        [KIND_VOLCANO_CONFIG] = options->volcano_config,
    };
    struct arena passing = {0};
    for (enum kind kind = 0; kind < KINDS; kind++) {
        struct source *source = &scheduler->sources[kind];
        const char *path = api_path(&passing, kinds[kind].version, kinds[kind].plural,
                                    text_or(only[kind].space, ""), NULL);
        *source = (struct source){scheduler, kind};
        source->feed = feed_start(
            scheduler->loop, scheduler->api,
            (struct feed_source){path, only[kind].name, kinds[kind].optional, !kinds[kind].changed},
            (struct feed_client){on_listing, on_put, on_deleted, on_listed, on_stirred, source});
    }
    arena_free(&passing);
}

bool scheduler_is_ready(const struct scheduler *scheduler)
{
    EACH (source, scheduler->sources, KINDS)
        if (!source->feed || !feed_has_listed(source->feed))
            return false;
    return true;
}

static void stand_by(struct scheduler *scheduler)
{
    log_line("standing by");
    writer_stand_by(scheduler->writer);
    if (!scheduler->controllers)
        return;
    controllers_halt(scheduler->controllers);
    controllers_destroy(scheduler->controllers);
    scheduler->controllers = NULL;
}

/* The watch may lag behind what the last leader bound, and a list cannot. */
static void follow_lease(struct scheduler *scheduler)
{
    uint64_t tenure = scheduler->lease ? lease_tenure(scheduler->lease) : 1;
    if (tenure == scheduler->tenure)
        return;
    if (scheduler->tenure)
        stand_by(scheduler);
    if (tenure && !scheduler->options->dry_run)
        scheduler->controllers = controllers_start(
            (struct controller_terms){scheduler->loop, scheduler->api, scheduler->options,
                                      scheduler->cluster, wake, scheduler});
    scheduler->tenure = tenure;
    scheduler->leading = false;
    if (tenure && scheduler->sources[KIND_POD].feed)
        feed_restart(scheduler->sources[KIND_POD].feed);
}

static void on_lease_tried(void *context)
{
    struct scheduler *scheduler = context;
    follow_lease(scheduler);
    if (!scheduler->sources->feed)
        start_feeds(scheduler);
    wake(scheduler);
}

static bool sees_the_present(const struct scheduler *scheduler)
{
    return feed_is_current(scheduler->sources[KIND_POD].feed) &&
           feed_is_current(scheduler->sources[KIND_NODE].feed);
}

/* For a question about one pod, which is answered once the pass is complete. */
static int64_t decide_in_silence(struct scheduler *scheduler)
{
    scheduler->cluster->waiting_stale |= !scheduler->leading;
    scheduler->leading = true;
    cluster_decide(scheduler->cluster, true);
    scheduler->done = !scheduler->cluster->engine->interrupted;
    return clock_steady_ms();
}

/* Returns when to take the next turn, by the steady clock. */
static int64_t lead(struct scheduler *scheduler)
{
    struct cluster *cluster = scheduler->cluster;
    int64_t load_ms = load_reader_poll(&scheduler->load);
    if (load_reader_is_awaited(&scheduler->load))
        return NEVER_MS;
    if (scheduler->options->pod.name)
        return decide_in_silence(scheduler);
    if (!scheduler->leading) {
        log_line("%s", scheduler->options->dry_run
                           ? "in a dry run, only reporting what would be done; scheduling"
                           : "scheduling");
        cluster->waiting_stale = true;
    }
    scheduler->leading = true;
    cluster_decide(cluster, true);
    /* A long pass may have outlasted the Lease. */
    follow_lease(scheduler);
    if (!scheduler->leading)
        return NEVER_MS;
    writer_write(scheduler->writer);
    int64_t cluster_ms = cluster_wake_ms(cluster);
    int64_t wake_ms = MIN(writer_wake_ms(scheduler->writer), load_ms);
    if (scheduler->controllers) {
        int64_t jobs_ms = controllers_turn(scheduler->controllers, scheduler->writer->firsts.count);
        wake_ms = MIN(wake_ms, jobs_ms);
    }
    return cluster_ms == NEVER_MS ? wake_ms
                                  : MIN(wake_ms, clock_steady_ms() + cluster_ms - cluster->now_ms);
}

/* If a binding is still unanswered, the next leader had better wait for the Lease to run out. */
static void finish(struct scheduler *scheduler)
{
    bool late = clock_steady_ms() >= scheduler->stop_ms;
    if (scheduler->leading && !writer_finish(scheduler->writer) && !late)
        return;
    bool releases = scheduler->lease && !writer_is_in_doubt(scheduler->writer);
    if (releases && scheduler->tenure) {
        scheduler->stop_ms = clock_steady_ms() + RELEASE_MS;
        scheduler->releasing = true;
        lease_release(scheduler->lease);
        follow_lease(scheduler);
    } else if (!scheduler->releasing || late || lease_is_released(scheduler->lease)) {
        scheduler->done = true;
    }
}

static void take_turn(evutil_socket_t none, short what, void *context)
{
    struct scheduler *scheduler = context;
    int64_t began_ms = clock_steady_ms();
    int64_t wake_ms = NEVER_MS;
    scheduler->turn_is_near = false;
    cluster_set_time(scheduler->cluster, clock_wall_ms());
    follow_lease(scheduler);
    if (scheduler->stop_ms)
        finish(scheduler);
    else if (scheduler_is_ready(scheduler) && scheduler->tenure && sees_the_present(scheduler))
        wake_ms = lead(scheduler);
    else if (scheduler_is_ready(scheduler))
        cluster_decide(scheduler->cluster, false);
    int64_t now_ms = clock_steady_ms();
    scheduler->turns++;
    scheduler->busy_ms += now_ms - began_ms;
    /* So that reading and writing get at least as much time as deciding. */
    scheduler->rested_ms = now_ms + MIN(now_ms - began_ms, LEASE_CHECK_MS);
    if (scheduler->stop_ms || (scheduler->lease && api_in_flight(scheduler->api, CHANNEL_WRITES)))
        wake_ms = MIN(wake_ms, now_ms + LEASE_CHECK_MS);
    if (!scheduler->turn_is_near && wake_ms != NEVER_MS)
        loop_set_timer(scheduler->turn,
                       MAX(MAX(wake_ms, scheduler->rested_ms) - now_ms, GATHER_MS));
}

struct scheduler *scheduler_create(struct event_base *loop, struct api *api,
                                   const struct kube_options *options)
{
    struct scheduler *scheduler = xcalloc(1, sizeof *scheduler);
    struct cluster *cluster =
        cluster_create((struct cluster_terms){options->scheduler_names, options->t9k_space,
                                              kube_options_control(options, "Balancer")},
                       clock_wall_ms());
    *scheduler = (struct scheduler){
        options,
        loop,
        api,
        cluster,
        writer_create(
            cluster, api,
            (struct writer_terms){options->dry_run, options->without_events, wake, scheduler}),
        {api, cluster, wake, scheduler},
        .turn = evtimer_new(loop, take_turn, scheduler)};
    if (options->dry_run || options->without_election)
        on_lease_tried(scheduler);
    else
        scheduler->lease = lease_create(
            loop, api,
            (struct lease_terms){options->lease.space, options->lease.name,
                                 options->lease_s * SECOND_MS, on_lease_tried, scheduler});
    return scheduler;
}

static void on_stop_signal(evutil_socket_t number, short what, void *context)
{
    struct scheduler *scheduler = context;
    if (scheduler->stop_ms)
        scheduler->done = true;
    scheduler->stop_ms = clock_steady_ms() + FINISH_MS;
    wake(scheduler);
}

void scheduler_run(struct scheduler *scheduler)
{
    struct event *stops[] = {evsignal_new(scheduler->loop, SIGTERM, on_stop_signal, scheduler),
                             evsignal_new(scheduler->loop, SIGINT, on_stop_signal, scheduler)};
    EACH (stop, stops, ARRAY_LEN(stops))
        event_add(*stop, NULL);
    while (!scheduler->done) {
        event_base_loop(scheduler->loop, EVLOOP_ONCE);
        /* libcurl visits every transfer each time it is woken, so under load replies may gather. */
        if (api_in_flight(scheduler->api, CHANNEL_WRITES) >= MANY_WRITES)
            clock_sleep_ms(GATHER_REPLIES_MS);
    }
    EACH (stop, stops, ARRAY_LEN(stops))
        event_free(*stop);
}

void scheduler_halt(struct scheduler *scheduler)
{
    EACH (source, scheduler->sources, KINDS)
        if (source->feed)
            feed_stop(source->feed);
    if (scheduler->controllers)
        controllers_halt(scheduler->controllers);
}

void scheduler_destroy(struct scheduler *scheduler)
{
    if (scheduler->lease)
        lease_destroy(scheduler->lease);
    if (scheduler->controllers)
        controllers_destroy(scheduler->controllers);
    load_reader_free(&scheduler->load);
    writer_destroy(scheduler->writer);
    cluster_destroy(scheduler->cluster);
    event_free(scheduler->turn);
    free(scheduler);
}
