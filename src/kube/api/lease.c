#include "kube/api/lease.h"

#include "base/os/clock.h"
#include "base/os/log.h"
#include "base/os/loop.h"
#include "base/os/random.h"
#include "workloads/syntax/times.h"

#include <limits.h>
#include <unistd.h>

struct lease {
    struct api *api;
    struct lease_terms terms;
    struct arena memory;
    const char *identity;
    const char *collection;
    const char *path;
    struct event *timer;
    bool busy;
    int64_t began_ms; /* This attempt. */

    uint64_t seen;   /* A digest of its spec, */
    int64_t seen_ms; /* and when that last changed. */
    int64_t held_until_ms;
    uint64_t tenure;
    bool releasing;
    bool released;
    char *news; /* As last logged. */
};

static void attempt(struct lease *lease);

static void tell(struct lease *lease, const char *what, const char *detail)
{
    struct arena passing = {0};
    const char *news = arena_printf(&passing, "the Lease %s/%s %s%s", lease->terms.space,
                                    lease->terms.name, what, detail);
    if (!text_equal(text_or(lease->news, ""), news))
        log_line("%s", news);
    replace_string(&lease->news, news);
    arena_free(&passing);
}

static void end_attempt(struct lease *lease, bool gave_up)
{
    lease->busy = false;
    lease->released = gave_up;
    if (!gave_up)
        loop_set_timer(lease->timer, lease->releasing ? 0 : lease->terms.duration_ms * 2 / 15);
    lease->terms.tried(lease->terms.context);
}

static void on_given_up(void *lease, const struct reply *reply)
{
    end_attempt(lease, true);
}

static void on_written(void *context, const struct reply *reply)
{
    struct lease *lease = context;
    if (!reply->problem) {
        lease->tenure += clock_steady_ms() >= lease->held_until_ms;
        lease->held_until_ms = lease->began_ms + lease->terms.duration_ms * 2 / 3;
        tell(lease, "is ours, as ", lease->identity);
    } else if (reply->status != HTTP_CONFLICT) {
        tell(lease, "cannot be written: ", reply->problem);
    }
    end_attempt(lease, false);
}

static void send_call(struct lease *lease, struct call call)
{
    call.channel = CHANNEL_LEASE;
    call.timeout_ms = lease->terms.duration_ms / 3;
    call.once = true;
    call.context = lease;
    api_send(lease->api, &call);
}

/* `found` is NULL if there is no Lease yet. */
static void write_record(struct lease *lease, const json_t *found)
{
    struct timestamp now = timestamp_in_microseconds(clock_wall_ms());
    bool ours = field_is(found, "spec.holderIdentity", lease->identity);
    json_t *record =
        json_pack("{s:s, s:s, s:{s:s, s:s}, s:{s:s, s:I, s:s, s:s, s:I}}", "apiVersion",
                  "coordination.k8s.io/v1", "kind", "Lease", "metadata", "name", lease->terms.name,
                  "resourceVersion", field_string(found, "metadata.resourceVersion"), "spec",
                  "holderIdentity", lease->releasing ? "" : lease->identity, "leaseDurationSeconds",
                  (json_int_t)(lease->terms.duration_ms / SECOND_MS), "acquireTime",
                  ours ? text_or(field_string(found, "spec.acquireTime"), now.text) : now.text,
                  "renewTime", now.text, "leaseTransitions",
                  (json_int_t)field_integer(found, "spec.leaseTransitions", 0) + (found && !ours));
    char *body = json_dumps(record, JSON_COMPACT);
    send_call(lease, (struct call){.method = found ? "PUT" : "POST",
                                   .path = found ? lease->path : lease->collection,
                                   .body = body,
                                   .answered = lease->releasing ? on_given_up : on_written});
    free(body);
    json_decref(record);
}

/* A Lease that has been deleted may have had a holder, who then makes it again in time. */
static bool is_another_holding(struct lease *lease, const json_t *found)
{
    const char *holder = field_string(found, "spec.holderIdentity");
    if (!found)
        return lease->seen && clock_steady_ms() < lease->seen_ms + lease->terms.duration_ms;
    bool foreign = *holder && !text_equal(holder, lease->identity);
    uint64_t seen = foreign ? digest_tree(0, field(found, "spec")) : 0;
    if (seen != lease->seen)
        lease->seen_ms = clock_steady_ms();
    lease->seen = seen;
    if (!foreign)
        return false;
    lease->held_until_ms = 0;
    tell(lease, "is held by ", holder);
    int64_t duration_s =
        MIN(MAX(field_integer(found, "spec.leaseDurationSeconds", 0), 0), INT32_MAX);
    return clock_steady_ms() < lease->seen_ms + duration_s * SECOND_MS;
}

static void on_read(void *context, const struct reply *reply)
{
    struct lease *lease = context;
    json_t *found = reply->problem ? NULL : reply_decode(reply);
    if (!found && reply->status != HTTP_MISSING) {
        tell(lease, "cannot be read: ", text_or(reply->problem, "it is no JSON"));
        end_attempt(lease, lease->releasing);
    } else if (lease->releasing ? !field_is(found, "spec.holderIdentity", lease->identity)
                                : is_another_holding(lease, found)) {
        end_attempt(lease, lease->releasing);
    } else {
        write_record(lease, found);
    }
    json_decref(found);
}

static void attempt(struct lease *lease)
{
    lease->busy = true;
    lease->began_ms = clock_steady_ms();
    send_call(lease, (struct call){.path = lease->path, .answered = on_read});
}

static void on_timer(evutil_socket_t none, short what, void *lease)
{
    attempt(lease);
}

struct lease *lease_create(struct event_base *loop, struct api *api, struct lease_terms terms)
{
    char machine[HOST_NAME_MAX + 1] = "";
    gethostname(machine, HOST_NAME_MAX);
    struct lease *lease = xcalloc(1, sizeof *lease);
    struct arena *memory = &lease->memory;
    *lease = (struct lease){api, terms, .timer = evtimer_new(loop, on_timer, lease)};
    lease->identity = arena_printf(memory, "%s_%s", text_to_utf8(memory, machine),
                                   random_hexadecimal(memory, 12));
    lease->collection =
        arena_printf(memory, "/apis/coordination.k8s.io/v1/namespaces/%s/leases", terms.space);
    lease->path = arena_printf(memory, "%s/%s", lease->collection, terms.name);
    attempt(lease);
    return lease;
}

void lease_destroy(struct lease *lease)
{
    event_free(lease->timer);
    free(lease->news);
    arena_free(&lease->memory);
    free(lease);
}

uint64_t lease_tenure(const struct lease *lease)
{
    return !lease->releasing && clock_steady_ms() < lease->held_until_ms ? lease->tenure : 0;
}

void lease_release(struct lease *lease)
{
    if (!lease->releasing && !lease->busy)
        loop_set_timer(lease->timer, 0);
    lease->releasing = true;
}

bool lease_is_released(const struct lease *lease)
{
    return lease->released;
}
