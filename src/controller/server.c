/* server.c - the cycle of flush, commit and send, and what happens when a commit fails. */
#include "controller/server.h"

#include "base/os/clock.h"
#include "base/os/log.h"
#include "base/os/random.h"
#include "base/units.h"
#include "controller/accounting/accountant.h"
#include "controller/backup/upgrade.h"
#include "controller/cloud/connector.h"
#include "controller/lobby.h"
#include "controller/storage/storage.h"
#include "wire/channel.h"
#include "wire/home.h"

#include <unistd.h>

/* How often a store that failed is tried again. */
#define PROBE_INTERVAL_MS (2 * SECOND_MS)

/* During a long commit, passes go on at this interval. */
#define AHEAD_MS 20

/* Every time zone moves its clocks at a multiple of this, and time windows move with them. */
#define ZONE_CHANGE_MS (15 * MINUTE_MS)

int64_t server_tell_time(struct server *server)
{
    struct engine *engine = server->core->engine;
    int64_t now_ms = clock_wall_ms();
    int64_t offset_ms = window_utc_offset_ms(now_ms);
    engine_set_time(engine, now_ms);
    if (offset_ms != engine->utc_offset_ms)
        engine_set_utc_offset(engine, offset_ms);
    return now_ms;
}

void server_poke_within(struct server *server, int64_t delay_ms)
{
    server->hurried |= !delay_ms;
    if (server->stopping || !server->core)
        return;
    errands_start(server);
    if (server->committing && !server->hurried)
        return;
    if (server->committing) {
        delay_ms = AHEAD_MS;
    } else if (server->hurried) {
        /* Activated, not called, so that all the events of this instant share one pass. */
        event_active(server->flush_due, 0, 0);
        return;
    }
    int64_t due_ms = clock_steady_ms() + delay_ms;
    if (evtimer_pending(server->flush_due, NULL) && server->flush_ms <= due_ms)
        return;
    server->flush_ms = due_ms;
    loop_set_timer(server->flush_due, delay_ms);
}

void server_poke(struct server *server)
{
    server_poke_within(server, 0);
}

/* Forgets whatever is not in the store, exactly as a restart would. */
static bool load_core(struct server *server, struct error *err)
{
    peers_drop_all(server);
    connector_drop_all(server->connector);
    if (server->core)
        core_destroy(server->core);
    server->core =
        core_create(server->policy, geteuid(), server->options.host_name, clock_wall_ms());
    server_tell_time(server);
    core_set_front(server->core, server->front);
    server->core->draw_digits = random_hexadecimal;
    if (!storage_recover(server->store, server->core, err))
        return FAIL(err, "cannot load the store: %s", err->text);
    if (server->keeper)
        server->core->counters.epoch = server->lease_epoch;
    dials_wake(server);
    return true;
}

void server_give_up(struct server *server, const char *why)
{
    if (server->stopping)
        return;
    log_line("%s", why);
    server->stop = server->keeper ? STOP_TO_STAND_BY : STOP_FOR_GOOD;
    server->stopping = true;
    peers_stop_listening(server);
    peers_drop_all(server);
    event_base_loopbreak(server->loop);
}

static void restart(struct server *server, const char *trouble)
{
    struct error err;
    if (!load_core(server, &err))
        server_give_up(server, err.text);
    replace_string(&server->core->store_trouble, trouble);
    server->core->round->must_write = !trouble;
    if (trouble)
        loop_set_timer(server->probe_timer, PROBE_INTERVAL_MS);
}

static void on_probe_due(evutil_socket_t none, short what, void *context)
{
    struct server *server = context;
    server->core->round->must_write = true;
    server_poke(server);
}

static void commit_round(struct errand *errand, size_t thread)
{
    struct server *server = CONTAINER_OF(errand, struct server, commit);
    struct round *round = server->committing;
    store_begin(server->store, round_writes(round) ? STORE_WRITE : STORE_READ);
    storage_commit(server->store, round, &server->commit_failure);
    accountant_write(server->accountant, server->store, round);
    server->committed = store_end(server->store, &server->commit_failure);
}

static void after_failure(struct server *server, struct round *round)
{
    /* Another controller may have better luck, and commands wait for whichever does. */
    if (server->keeper) {
        log_line("cannot write to the store (%s)", server->commit_failure.text);
        server_give_up(server, "no longer the active controller");
        round_destroy(round);
        return;
    }
    /* A probe changes nothing, so there is nothing to reload and no listing need be cut off. */
    if (server->core->store_trouble) {
        if (round->outgoing.count || round->inquiries.count)
            peers_drop_all(server);
        round_destroy(round);
        loop_set_timer(server->probe_timer, PROBE_INTERVAL_MS);
        return;
    }
    log_line("cannot write to the store (%s); refusing changes until that works again",
             server->commit_failure.text);
    peers_drop_all(server);
    round_destroy(round);
    restart(server, server->commit_failure.text);
}

static void after_success(struct server *server, struct round *round)
{
    bool mended = server->core->store_trouble && round->must_write;
    VEC_EACH (outgoing, round->outgoing)
        peers_send(server, outgoing);
    VEC_EACH (link, round->severed)
        peers_dismiss(server, *link);
    VEC_EACH (call, round->scripts)
        connector_start(server->connector, *call);
    core_settle(server->core, round, clock_wall_ms());
    accountant_note_commit(server->accountant);
    if (mended)
        log_line("the store works again");
    if (!server->stopping && (mended || server->restart_after_commit))
        restart(server, NULL);
}

static void flush(evutil_socket_t none, short what, void *context);

static void finish_round(struct errand *errand)
{
    struct server *server = CONTAINER_OF(errand, struct server, commit);
    struct round *round = server->committing;
    server->committing = NULL;
    server->hurried |= round->inquiries.count > 0;
    (server->committed ? after_success : after_failure)(server, round);
    /* Before the frames are written, so that the writer has its next round meanwhile. */
    if (server->hurried && server->core)
        flush(-1, 0, server);
    server_poke_within(server, UNHURRIED_MS);
}

static void flush(evutil_socket_t none, short what, void *context)
{
    struct server *server = context;
    server->hurried = server->committing != NULL;
    if (server->stopping)
        return;
    event_del(server->flush_due);
    int64_t now_ms = server_tell_time(server);
    if (server->committing) {
        core_schedule(server->core, now_ms);
        return;
    }
    server->committing = core_flush(server->core, now_ms);
    if (server->committing) {
        server->restart_after_commit = server->restart_wanted;
        server->restart_wanted = false;
        accountant_prepare(server->accountant, server->committing);
        server->commit = (struct errand){commit_round, finish_round};
        workers_give(server->writer, &server->commit);
    }
    lobby_wake(server->lobby);
    loop_set_timer(server->wake_timer, MIN(core_wake_ms(server->core) - now_ms,
                                           ZONE_CHANGE_MS - now_ms % ZONE_CHANGE_MS));
}

static bool open_stores(struct server *server, const char *path, bool *is_hopeless,
                        struct error *err)
{
    server->store = upgrade_open(server->options.home, path, is_hopeless, err);
    if (!server->store)
        return false;
    EACH (store, server->reader_stores, READER_THREADS) {
        *store = store_open(path, STORE_READ, err);
        if (!*store)
            return false;
    }
    server->accountant = accountant_create(server, path);
    return true;
}

bool server_take_charge(struct server *server, struct error *err)
{
    if (server->keeper)
        store_fence(server->store, server->lease_epoch);
    if ((server->keeper || server->options.listen) && !front_load_key(server, true, err))
        return false;
    front_update(server, server->front.controllers);
    /* Nodes that call while the store is loaded wait to be accepted, and not for their next try. */
    if (!peers_listen(server, err) || !load_core(server, err))
        return false;
    struct arena arena = {0};
    char *news = arena_printf(&arena, "sluiced " SLUICE_VERSION " is serving, in epoch %lu",
                              server->core->counters.epoch);
    log_line("%s", news);
    core_audit(server->core, NULL, "start", (struct strings){&news, 1});
    arena_free(&arena);
    accountant_wake(server->accountant);
    server_poke(server);
    return true;
}

bool server_start(struct server *server, struct error *err)
{
    struct arena arena = {0};
    server->loop = loop_create();
    server->flush_due = evtimer_new(server->loop, flush, server);
    server->wake_timer = evtimer_new(server->loop, flush, server);
    server->probe_timer = evtimer_new(server->loop, on_probe_due, server);
    server->lobby = lobby_create(server);
    server->writer = workers_create(server->loop, 1);
    server->readers = workers_create(server->loop, READER_THREADS);
    server->directory = directory_open(server->loop);
    server->connector = connector_create(server);
    const char *location =
        configuration_load(server, err) ? home_store(&arena, server->options.home, err) : NULL;
    bool is_hopeless = false;
    bool opened = location && open_stores(server, location, &is_hopeless, err);
    /* Its ties show that the store has worked, so this host has only booted sooner, or been
     * upgraded sooner than the active controller. */
    if (location && !opened && !is_hopeless &&
        access(home_path(&arena, server->options.home, HOME_TIES), F_OK) == 0)
        server->stop = STOP_TO_STAND_BY;
    bool started = opened && (store_is_shared(server->store) ? lease_start(server, location, err)
                                                             : server_take_charge(server, err));
    arena_free(&arena);
    return started;
}

void server_stop(struct server *server)
{
    server->stopping = true;
    peers_stop_listening(server);
    workers_destroy(server->writer);
    peers_drop_all(server);
    dials_stop(server);
    accountant_destroy(server->accountant);
    connector_destroy(server->connector);
    lease_stop(server);
    directory_close(server->directory);
    lobby_destroy(server->lobby);
    workers_destroy(server->readers);
    configuration_close(server);
    if (server->core)
        core_destroy(server->core);
    policy_destroy(server->policy);
    torque_config_destroy(server->torque);
    front_close(server);
    EACH (store, server->reader_stores, READER_THREADS)
        store_close(*store);
    store_close(server->store);
    event_free(server->flush_due);
    event_free(server->wake_timer);
    event_free(server->probe_timer);
    loop_destroy(server->loop);
}
