/* lease.c - which of several controllers is the active one.
 *
 * The epoch is the key of the lease's one row, and a fenced writer holds that row FOR KEY SHARE. A
 * renewal leaves the key alone, so it passes the writer. A takeover changes it, so it waits. */
#include "base/units.h"
#include "store/copy.h"
#include "store/sql.h"

#define NOW_MS "(extract(epoch FROM clock_timestamp()) * 1000)::bigint"
#define UP_FOR_TAKING "holder <> ?1 AND expiry_ms <= " NOW_MS

/* How a session shows in pg_stat_activity while it may hold a lock on this lease. */
#define LOCKER_NAME "concat('sluice under lease ', 'lease'::regclass::oid)"

#define ADDRESS_MEMORY_MS (30 * DAY_MS)

static void guard_against_freezing(struct store *store)
{
    EXECUTE(store,
            "SELECT set_config('idle_in_transaction_session_timeout', '3s', true),"
            " set_config('tcp_user_timeout', '8s', true),"
            " set_config('application_name', " LOCKER_NAME ", true)",
            NO_PARAMETERS);
}

void lease_admit_writer(struct store *store)
{
    store->locks_out_writers = true;
    if (!store->fence) {
        QUERY_NUMBER(store, LOCK_OUT_WRITERS, NO_PARAMETERS);
        return;
    }
    guard_against_freezing(store);
    bool holds = QUERY_NUMBER(store,
                              "SELECT 1 FROM counters WHERE EXISTS"
                              " (SELECT FROM lease WHERE epoch = ?1 FOR KEY SHARE) FOR UPDATE",
                              NUMBER(store->fence));
    if (!holds)
        sql_fail(store, "another controller has taken over since epoch %lu", store->fence);
}

void store_fence(struct store *store, uint64_t epoch)
{
    INVARIANT(epoch && store_is_shared(store));
    store->fence = epoch;
    payloads_forget(store);
}

static void begin_briefly(struct store *store)
{
    sql_begin(store, STORE_WRITE);
    guard_against_freezing(store);
    EXECUTE(store, "SET LOCAL lock_timeout = '1s'", NO_PARAMETERS);
}

/* The server does not count a client that froze inside a pipeline or a message as idle. The age
 * spares other candidates, who wait less than that for a lock. */
static void end_stale_sessions(struct store *store, const struct candidate *candidate)
{
    EXECUTE(store,
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE EXISTS (SELECT FROM lease WHERE " UP_FOR_TAKING ")"
            " AND datname = current_database() AND application_name = " LOCKER_NAME
            " AND xact_start < now() - interval '1.5s'",
            TEXT(candidate->id));
}

static void take_if_expired(struct store *store, const struct candidate *candidate)
{
    end_stale_sessions(store, candidate);
    /* The wait is a statement of its own, so that the next sees the counters that it waited for. */
    if (QUERY_NUMBER(store, "SELECT 1 FROM lease WHERE " UP_FOR_TAKING " FOR UPDATE",
                     TEXT(candidate->id)))
        EXECUTE(store,
                "UPDATE lease SET holder = ?1,"
                " epoch = greatest(epoch, (SELECT epoch FROM counters)) + 1",
                TEXT(candidate->id));
}

static void read_lease(struct store *store, const struct candidate *candidate, struct arena *arena,
                       struct lease *lease)
{
    QUERY(store,
          "SELECT holder = ?1, epoch, lease.address, controllers.address, version"
          " FROM lease, controllers, sluice_format WHERE seen_ms > " NOW_MS " - ?2"
          " ORDER BY controllers.address",
          TEXT(candidate->id), NUMBER(ADDRESS_MEMORY_MS));
    while (sql_next(store)) {
        lease->held = sql_number(store, 0);
        lease->epoch = (uint64_t)sql_number(store, 1);
        lease->holder_address = sql_bytes(store, 2, arena).data;
        const char *address = sql_bytes(store, 3, arena).data;
        if (*address)
            strings_add(arena, &lease->addresses, address);
        /* A standby can outlast an upgrade of the others. */
        if ((size_t)sql_number(store, 4) > store_latest_format())
            sql_fail(store, "a later release has upgraded the store");
    }
}

bool store_contend(struct store *store, const struct candidate *candidate, struct arena *arena,
                   struct lease *lease, struct error *err)
{
    struct lease found = {0};
    begin_briefly(store);
    take_if_expired(store, candidate);
    EXECUTE(store, "UPDATE lease SET address = ?2, expiry_ms = " NOW_MS " + ?3 WHERE holder = ?1",
            TEXT(candidate->id), TEXT(candidate->address), NUMBER(candidate->duration_ms));
    EXECUTE(store,
            "INSERT INTO controllers VALUES (?1, " NOW_MS ")"
            " ON CONFLICT (address) DO UPDATE SET seen_ms = excluded.seen_ms",
            TEXT(candidate->address));
    read_lease(store, candidate, arena, &found);
    bool committed = store_end(store, err);
    *lease = committed ? found : (struct lease){0};
    return committed;
}

/* If this fails, the lease runs out by itself. */
void store_release_lease(struct store *store, const struct candidate *candidate)
{
    begin_briefly(store);
    EXECUTE(store, "UPDATE lease SET holder = '', expiry_ms = 0 WHERE holder = ?1",
            TEXT(candidate->id));
    store_end(store, &(struct error){0});
}

const char *store_active_controller(struct store *store, struct arena *arena)
{
    if (!store_is_shared(store))
        return NULL;
    QUERY(store, "SELECT address FROM lease WHERE expiry_ms > " NOW_MS, NO_PARAMETERS);
    struct records found = sql_records(store, arena);
    return found.count ? text_or(found.items[0].data, "no network address") : NULL;
}

void lease_lock(struct store *store)
{
    sql_run_script(store, "LOCK TABLE lease IN EXCLUSIVE MODE;" LOCK_OUT_WRITERS);
}

void lease_depose(struct store *store)
{
    struct arena arena = {0};
    const char *active = store_active_controller(store, &arena);
    if (active)
        sql_fail(store, "the controller at %s is using it", active);
    sql_run_script(store, "UPDATE lease SET epoch = epoch + 1, holder = ''");
    arena_free(&arena);
}

void store_begin_takeover(struct store *store)
{
    sql_begin(store, STORE_WRITE);
    lease_lock(store);
    lease_depose(store);
}
