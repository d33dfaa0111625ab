/* jobs.c - the one controller of every kind of job: its feeds, and whose turn it is. */
#include "base/os/clock.h"
#include "kube/jobs/roster.h"
#include "kube/state/records.h"
#include "workloads/syntax/names.h"

enum {
    MOST_BACKLOG = 96, /* So earlier jobs get their pods before later ones get anything. */
    SLICE_MS = 20,
};

struct job_source {
    struct jobs *jobs;
    const struct workload_kind *kind; /* NULL for one of holdings. */
    enum holding_kind holding;
    struct feed *feed; /* NULL if it is not needed. */
    uint64_t listing;
};

struct jobs {
    struct roster roster;
    struct job_source kinds[WORKLOAD_KINDS];
    struct job_source holdings[WATCHED_HOLDINGS]; /* The pods' feed is the scheduler's. */
};

static uint64_t key_of(const json_t *job)
{
    return job_key(field_string(job, "metadata.namespace"), field_string(job, "metadata.uid"));
}

static void take_job(struct job_source *source, json_t *object)
{
    struct job_file *file = roster_take(&source->jobs->roster, key_of(object));
    json_object_del(field(object, "metadata.annotations"), LAST_APPLIED);
    tree_restore_integers(object);
    if (!json_equal(field(object, "metadata.generation"),
                    field(file->object, "metadata.generation")))
        file->equipped = false;
    if (!field_is(object, "metadata.resourceVersion", text_or(file->outdated, "")))
        replace_string(&file->outdated, NULL);
    json_decref(file->object);
    file->object = json_incref(object);
    file->kind = source->kind;
    file->listing = source->listing;
    roster_stir(&source->jobs->roster, file);
}

static void on_put(void *context, json_t *object)
{
    struct job_source *source = context;
    if (source->kind)
        take_job(source, object);
    else
        roster_see(&source->jobs->roster, source->holding, object, source->listing, false);
}

static void on_deleted(void *context, json_t *object)
{
    struct job_source *source = context;
    struct roster *roster = &source->jobs->roster;
    if (source->kind)
        roster_drop(roster, roster_take(roster, key_of(object)));
    else
        roster_see(roster, source->holding, object, source->listing, true);
}

static void on_listing(void *source)
{
    ((struct job_source *)source)->listing++;
}

static void on_listed(void *context)
{
    struct job_source *source = context;
    struct roster *roster = &source->jobs->roster;
    VEC(struct job_file *) missing = {0};
    if (!source->kind)
        roster_sweep(roster, source->holding, source->listing);
    EACH (slot, roster->files.slots, source->kind ? roster->files.capacity : 0) {
        struct job_file *file = slot->value;
        if (file && file->kind == source->kind && file->listing != source->listing)
            VEC_PUSH(missing, file);
    }
    VEC_EACH (file, missing)
        roster_drop(roster, *file);
    VEC_FREE(missing);
}

static void on_stirred(void *source)
{
    const struct controller_terms *terms = ((struct job_source *)source)->jobs->roster.terms;
    terms->wake(terms->context);
}

static void start_feed(struct job_source *source, const char *version, const char *plural,
                       const char *labels)
{
    const struct controller_terms *terms = source->jobs->roster.terms;
    struct arena passing = {0};
    source->feed = feed_start(
        terms->loop, terms->api,
        (struct feed_source){api_path(&passing, version, plural, "", NULL), .optional = true,
                             .fleeting = !source->kind, .labels = labels},
        (struct feed_client){on_listing, on_put, on_deleted, on_listed, on_stirred, source});
    arena_free(&passing);
}

static bool is_needed(const struct jobs *jobs, enum holding_kind holding)
{
    EACH (source, jobs->kinds, WORKLOAD_KINDS) {
        bool of_volcano = workload_kind_is_volcano(source->kind);
        const bool needs[WATCHED_HOLDINGS] = {[HOLDING_BATCH_JOB] =
                                                  text_equal(source->kind->name, "BeamJob"),
                                              [HOLDING_T9K_GROUP] = !of_volcano,
                                              [HOLDING_VOLCANO_GROUP] = of_volcano,
                                              [HOLDING_SERVICE] = true,
                                              [HOLDING_CONFIG_MAP] = true,
                                              [HOLDING_COMMAND] = of_volcano};
        if (source->feed && needs[holding])
            return true;
    }
    return false;
}

static void *start(const struct controller_terms *terms)
{
    struct jobs *jobs = xcalloc(1, sizeof *jobs);
    bool any = false;
    jobs->roster = (struct roster){terms, .wake_ms = NEVER_MS};
    for (size_t i = 0; i < WORKLOAD_KINDS; i++) {
        const struct workload_kind *kind = &workload_kinds[i];
        jobs->kinds[i] = (struct job_source){jobs, kind};
        if (kube_options_control(terms->options, kind->name))
            start_feed(&jobs->kinds[i], kind->version, kind->plural, NULL);
        any |= jobs->kinds[i].feed != NULL;
    }
    for (enum holding_kind kind = 0; any && kind < WATCHED_HOLDINGS; kind++) {
        jobs->holdings[kind] = (struct job_source){jobs, .holding = kind};
        if (is_needed(jobs, kind))
            start_feed(&jobs->holdings[kind], holding_kinds[kind].version,
                       holding_kinds[kind].plural, kind == HOLDING_COMMAND ? NULL : JOB_LABEL);
    }
    if (!any)
        free(jobs);
    return any ? jobs : NULL;
}

static void wake_sleepers(struct roster *roster, int64_t now_ms)
{
    if (roster->wake_ms > now_ms)
        return;
    roster->wake_ms = NEVER_MS;
    EACH (slot, roster->files.slots, roster->files.capacity) {
        struct job_file *file = slot->value;
        if (file && file->wake_ms <= now_ms) {
            file->wake_ms = NEVER_MS;
            roster_stir(roster, file);
        }
        roster->wake_ms = MIN(roster->wake_ms, file ? file->wake_ms : NEVER_MS);
    }
}

static void attend(struct roster *roster, struct job_file *file)
{
    file->stirred = false;
    if (file->object && !file->outdated && !field(file->object, "metadata.deletionTimestamp"))
        job_reconcile(roster, file);
    if (file->object)
        return;
    holdings_forget(file);
    if (!file->holdings.count)
        roster_drop(roster, file);
}

static bool has_room(const struct roster *roster)
{
    return outbox_backlog(roster->terms->outbox, URGENCY_ACTION) < MOST_BACKLOG;
}

static int64_t turn(void *self)
{
    struct jobs *jobs = self;
    struct roster *roster = &jobs->roster;
    int64_t now_ms = clock_wall_ms();
    size_t done = 0;
    EACH (source, jobs->holdings, WATCHED_HOLDINGS)
        if (source->feed && !feed_is_current(source->feed))
            return NEVER_MS;
    wake_sleepers(roster, now_ms);
    while (done < roster->stirred.count && has_room(roster) &&
           clock_wall_ms() < now_ms + SLICE_MS) {
        struct job_file *file = map_get(&roster->files, roster->stirred.items[done++]);
        if (file)
            attend(roster, file);
    }
    roster->stirred.count -= done;
    if (done)
        memmove(roster->stirred.items, roster->stirred.items + done,
                roster->stirred.count * sizeof *roster->stirred.items);
    return roster->stirred.count && has_room(roster) ? now_ms : roster->wake_ms;
}

static void halt(void *self)
{
    struct jobs *jobs = self;
    EACH (source, jobs->kinds, WORKLOAD_KINDS)
        if (source->feed)
            feed_stop(source->feed);
    EACH (source, jobs->holdings, WATCHED_HOLDINGS)
        if (source->feed)
            feed_stop(source->feed);
}

static void destroy(void *self)
{
    roster_clear(&((struct jobs *)self)->roster);
    free(self);
}

static void pods_listing(void *self)
{
    on_listing(&((struct jobs *)self)->holdings[HOLDING_POD]);
}

static void pod_changed(void *self, const json_t *pod, bool deleted)
{
    struct jobs *jobs = self;
    roster_see(&jobs->roster, HOLDING_POD, pod, jobs->holdings[HOLDING_POD].listing, deleted);
}

static void pods_listed(void *self)
{
    on_listed(&((struct jobs *)self)->holdings[HOLDING_POD]);
}

const struct controller_class job_controller = {start,        turn,        halt,       destroy,
                                                pods_listing, pod_changed, pods_listed};
