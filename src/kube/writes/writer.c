#include "kube/writes/writer.h"

#include "base/os/clock.h"
#include "base/os/log.h"

#include <stdio.h>

enum {
    SWEEP_PAUSE_MS = 50,
    BUSY_SWEEP_PAUSE_MS = 500, /* While pods are being bound. */
    SWEEP_IDLE_FACTOR = 20,    /* So no sweep takes more than a twentieth of the time. */
};

struct writer *writer_create(struct cluster *cluster, struct api *api, struct writer_terms terms)
{
    struct writer *writer = xcalloc(1, sizeof *writer);
    *writer = (struct writer){cluster, api, outbox_create(api, terms.wake, terms.context), terms};
    return writer;
}

void writer_destroy(struct writer *writer)
{
    binder_clear(writer);
    outbox_destroy(writer->outbox);
    VEC_FREE(writer->unreported);
    free(writer);
}

void writer_print(const char *format, ...)
{
    struct arena passing = {0};
    va_list arguments;
    va_start(arguments, format);
    puts(text_flatten(arena_vprintf(&passing, format, arguments)));
    va_end(arguments);
    fflush(stdout);
    arena_free(&passing);
}

void writer_post(struct writer *writer, struct letter_terms terms, json_t *body)
{
    if (writer->terms.dry_run)
        json_decref(body);
    else
        outbox_post(writer->outbox, terms, body);
}

void writer_warn(struct writer *writer, json_t *reference, const char *reason, const char *text)
{
    if (writer->terms.dry_run)
        json_decref(reference);
    else
        outbox_post_event(writer->outbox, reference, "Warning", reason, text);
}

json_t *pod_reference(const struct pod *pod)
{
    return object_reference("v1", "Pod", pod->space->name, pod->spec.name, pod->spec.uid);
}

char *pod_path(struct arena *arena, const struct pod *pod, const char *subresource)
{
    return arena_printf(arena, "/api/v1/namespaces/%s/pods/%s%s%s", pod->space->name,
                        pod->spec.name, *subresource ? "/" : "", subresource);
}

static int64_t sweep_wake_ms(const struct sweep *sweep, const struct cluster *cluster)
{
    return sweep->changes != cluster->changes ? sweep->next_ms : MAX(sweep->next_ms, sweep->due_ms);
}

bool sweep_begin(struct sweep *sweep, const struct cluster *cluster)
{
    if (sweep_wake_ms(sweep, cluster) > clock_steady_ms())
        return false;
    sweep->changes = cluster->changes;
    sweep->due_ms = NEVER_MS;
    return true;
}

void sweep_await(struct sweep *sweep, const struct cluster *cluster, int64_t wall_ms)
{
    if (wall_ms != NEVER_MS)
        sweep->due_ms = MIN(sweep->due_ms, clock_steady_ms() + wall_ms - cluster->now_ms + 1);
}

void sweep_end(struct sweep *sweep, int64_t began_ms)
{
    int64_t now_ms = clock_steady_ms();
    sweep->next_ms = now_ms + SWEEP_PAUSE_MS + SWEEP_IDLE_FACTOR * (now_ms - began_ms);
}

static void post_complaints(struct writer *writer)
{
    VEC_EACH (complaint, writer->cluster->complaints) {
        const char *space = field_string(complaint->object, "namespace");
        log_line("%s %s%s%s: %s", field_string(complaint->object, "kind"), space, *space ? "/" : "",
                 field_string(complaint->object, "name"), complaint->text);
        writer_warn(writer, complaint->object, complaint->reason, complaint->text);
        free(complaint->text);
    }
    writer->cluster->complaints.count = 0;
}

static bool is_binding(const struct writer *writer)
{
    return writer->firsts.count || writer->unsent;
}

/* Closing a deal may undo others, and what follows reads the cluster only when it is settled. */
void writer_write(struct writer *writer)
{
    evictor_send(writer);
    post_complaints(writer);
    if (!is_binding(writer) || clock_steady_ms() >= writer->swept_ms + BUSY_SWEEP_PAUSE_MS) {
        writer->swept_ms = clock_steady_ms();
        conditions_write(writer);
        statuses_write(writer);
        ages_enforce(writer);
    }
    binder_send(writer);
    binder_close_deals(writer);
    outbox_send(writer->outbox, is_binding(writer));
}

bool writer_is_in_doubt(const struct writer *writer)
{
    return writer->firsts.count || writer->retries.count || writer->resting;
}

bool writer_finish(struct writer *writer)
{
    cluster_decide(writer->cluster, false);
    binder_send(writer);
    outbox_send(writer->outbox, is_binding(writer));
    return !writer->unsent && !writer_is_in_doubt(writer) && outbox_is_idle(writer->outbox);
}

void writer_stand_by(struct writer *writer)
{
    api_abandon(writer->api, CHANNEL_WRITES);
    binder_clear(writer);
    outbox_clear(writer->outbox);
    writer->unreported.count = 0;
    cluster_stand_by(writer->cluster);
}

int64_t writer_wake_ms(const struct writer *writer)
{
    const struct sweep *const sweeps[] = {&writer->of_conditions, &writer->of_statuses,
                                          &writer->of_ages};
    int64_t wake_ms = writer->unreported.count ? writer->of_conditions.next_ms : NEVER_MS;
    EACH (sweep, sweeps, ARRAY_LEN(sweeps))
        wake_ms = MIN(wake_ms, sweep_wake_ms(*sweep, writer->cluster));
    if (is_binding(writer))
        wake_ms = MAX(wake_ms, writer->swept_ms + BUSY_SWEEP_PAUSE_MS);
    wake_ms = MIN(wake_ms, sweep_wake_ms(&writer->of_deals, writer->cluster));
    return MIN(wake_ms, MIN(binder_wake_ms(writer), outbox_wake_ms(writer->outbox)));
}
