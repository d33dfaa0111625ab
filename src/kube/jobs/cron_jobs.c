/* cron_jobs.c - the controller of Volcano's CronJobs. Each makes or deletes one Job at a time. */
#include "base/os/clock.h"
#include "base/os/zones.h"
#include "kube/jobs/roster.h"
#include "kube/state/records.h"
#include "workloads/cron/cron.h"

/* It lasts as long as its CronJob, or any Job of that. */
struct cron_file {
    uint64_t key;
    json_t *object; /* Or NULL. */
    json_t *runs;   /* By UID. */
    int64_t latest_ms;
    int64_t wake_ms;

    char *errand;       /* The name of the Job whose write is unanswered, or NULL. */
    char *doomed;       /* Its UID, if that is a deletion. */
    int64_t awaited_ms; /* The minute of the last Job that was asked for. */
    int64_t rests_ms;
    int64_t delay_ms;
    uint64_t written; /* Digests of the last status and the last complaint. */
    uint64_t told;
};

struct crons {
    const struct controller_terms *terms;
    struct feed *cron_feed;
    struct feed *job_feed; /* NULL until there is a CronJob. */
    struct map files;
    int64_t wake_ms;
};

static struct cron_file *stir(struct crons *crons, uint64_t key)
{
    struct cron_file *file = map_get(&crons->files, key);
    if (!file) {
        file = xcalloc(1, sizeof *file);
        *file = (struct cron_file){key, .runs = json_object()};
        map_put(&crons->files, key, file);
    }
    file->wake_ms = 0;
    crons->wake_ms = 0;
    return file;
}

static void file_destroy(struct cron_file *file)
{
    json_decref(file->object);
    json_decref(file->runs);
    free(file->errand);
    free(file->doomed);
    free(file);
}

static void set_object(struct cron_file *file, json_t *object)
{
    json_decref(file->object);
    file->object = json_incref(object);
}

static void on_cron_put(void *crons, json_t *cron)
{
    set_object(stir(crons, job_key(meta_text(cron, "namespace"), meta_text(cron, "uid"))), cron);
}

static void on_cron_deleted(void *crons, json_t *cron)
{
    set_object(stir(crons, job_key(meta_text(cron, "namespace"), meta_text(cron, "uid"))), NULL);
}

static void on_crons_listing(void *context)
{
    struct crons *crons = context;
    EACH (slot, crons->files.slots, crons->files.capacity)
        if (slot->value)
            set_object(stir(crons, slot->key), NULL);
}

/* NULL unless the Job is a CronJob's. */
static struct cron_file *stir_owner(struct crons *crons, const json_t *job)
{
    const json_t *owner = list_find(field(job, "metadata.ownerReferences"), "kind", "CronJob");
    return owner ? stir(crons, job_key(meta_text(job, "namespace"), field_string(owner, "uid")))
                 : NULL;
}

static void on_job_deleted(void *crons, json_t *job)
{
    struct cron_file *file = stir_owner(crons, job);
    if (file)
        json_object_del(file->runs, meta_text(job, "uid"));
}

static void on_job_put(void *crons, json_t *job)
{
    struct cron_file *file = stir_owner(crons, job);
    int64_t minute_ms = cron_minute_ms(meta_text(job, "name"));
    if (!file)
        return;
    if (minute_ms > file->latest_ms && minute_ms <= clock_wall_ms()) {
        file->latest_ms = minute_ms;
        file->rests_ms = minute_ms == file->awaited_ms ? 0 : file->rests_ms;
    }
    if (*meta_text(job, "deletionTimestamp"))
        json_object_del(file->runs, meta_text(job, "uid"));
    else
        json_object_set_new(file->runs, meta_text(job, "uid"), cron_run_of(job));
}

static void on_jobs_listing(void *context)
{
    struct crons *crons = context;
    EACH (slot, crons->files.slots, crons->files.capacity)
        if (slot->value)
            json_object_clear(stir(crons, slot->key)->runs);
}

static void on_stirred(void *context)
{
    const struct crons *crons = context;
    if (crons->wake_ms <= clock_wall_ms())
        crons->terms->wake(crons->terms->context);
}

static void tell(const struct crons *crons, const struct cron_file *file, struct notice notice)
{
    controller_tell(crons->terms, VOLCANO_JOB_VERSION, "CronJob", file->object, notice);
}

static void tell_once(const struct crons *crons, struct cron_file *file, struct notice notice)
{
    uint64_t digest = digest_text(0, notice.text);
    if (file->told != digest)
        tell(crons, file, notice);
    file->told = digest;
}

static void report_errand(const struct crons *crons, struct cron_file *file,
                          const struct reply *reply)
{
    static const char *const words[2][4] = {
        {"SuccessfulCreate", "Created", "FailedCreate", "create"},
        {"SuccessfulDelete", "Deleted", "FailedDelete", "delete"}};
    const char *const *own = words[file->doomed != NULL];
    struct arena passing = {0};
    if (!reply->problem)
        tell(crons, file,
             (struct notice){false, own[0],
                             arena_printf(&passing, "%s Job %s", own[1], file->errand)});
    else if (!reply_is_inconclusive(reply))
        tell_once(crons, file,
                  (struct notice){true, own[2],
                                  arena_printf(&passing, "Cannot %s Job %s: %.800s", own[3],
                                               file->errand, reply->problem)});
    arena_free(&passing);
}

static void on_answer(void *crons, uint64_t key, const struct reply *reply)
{
    struct cron_file *file = stir(crons, key);
    bool was_gone = file->doomed && reply->status == HTTP_MISSING;
    if (file->object && !was_gone)
        report_errand(crons, file, reply);
    if (reply->problem && !was_gone) {
        file->rests_ms = clock_wall_ms() + reply_backoff(reply, &file->delay_ms);
    } else {
        file->delay_ms = 0;
        if (file->doomed)
            json_object_del(file->runs, file->doomed);
    }
    replace_string(&file->errand, NULL);
    replace_string(&file->doomed, NULL);
}

static void send_errand(struct crons *crons, const struct cron_file *file, json_t *body)
{
    struct arena passing = {0};
    const char *path =
        api_path(&passing, VOLCANO_JOB_VERSION, "jobs", meta_text(file->object, "namespace"),
                 file->doomed ? file->errand : NULL);
    outbox_post(crons->terms->outbox,
                (struct letter_terms){URGENCY_ACTION, file->doomed ? "DELETE" : "POST", path,
                                      .answered = on_answer, crons, file->key},
                body);
    arena_free(&passing);
}

/* It rests until the Job is seen, or else the next could be made beside it. */
static void create_job(struct crons *crons, struct cron_file *file, json_t *job)
{
    replace_string(&file->errand, meta_text(job, "name"));
    file->awaited_ms = cron_minute_ms(file->errand);
    file->rests_ms = clock_wall_ms() + UNSEEN_MS;
    send_errand(crons, file, job);
}

static void delete_job(struct crons *crons, struct cron_file *file, const json_t *run)
{
    replace_string(&file->errand, field_string(run, "name"));
    replace_string(&file->doomed, field_string(run, "uid"));
    send_errand(crons, file, deletion_of(file->doomed));
}

static void tell_of_endings(const struct crons *crons, const struct cron_file *file)
{
    struct arena passing = {0};
    EACH_ITEM (active, field(file->object, "status.active")) {
        const json_t *run = json_object_get(file->runs, field_string(active.value, "uid"));
        if (cron_run_has_ended(run))
            tell(crons, file,
                 (struct notice){false, "SawCompletedJob",
                                 arena_printf(&passing, "Job %s ended as %s",
                                              field_string(run, "name"),
                                              field_string(run, "phase"))});
    }
    arena_free(&passing);
}

static void store_status(struct crons *crons, struct cron_file *file, json_t *status)
{
    const json_t *cron = file->object;
    uint64_t digest = digest_tree(digest_text(0, meta_text(cron, "resourceVersion")), status);
    if (file->written == digest)
        return;
    struct arena passing = {0};
    const char *path =
        api_path(&passing, VOLCANO_JOB_VERSION, "cronjobs", meta_text(cron, "namespace"),
                 arena_printf(&passing, "%s/status", meta_text(cron, "name")));
    file->written = digest;
    tell_of_endings(crons, file);
    outbox_post(crons->terms->outbox,
                (struct letter_terms){URGENCY_STATUS, "PATCH", path, JSON_PATCH},
                json_pack("[{s:s, s:s, s:s}, {s:s, s:s, s:O}]", "op", "test", "path",
                          "/metadata/uid", "value", meta_text(cron, "uid"), "op", "add", "path",
                          "/status", "value", status));
    arena_free(&passing);
}

/* Returns when to attend to it again. */
static int64_t attend(struct crons *crons, struct cron_file *file, int64_t now_ms)
{
    if (!file->object || file->errand || *meta_text(file->object, "deletionTimestamp"))
        return NEVER_MS;
    if (file->rests_ms > now_ms)
        return file->rests_ms;
    struct zone_visit visit;
    bool known = zone_enter(field_string(file->object, "spec.timeZone"), &visit);
    struct cron_plan plan = cron_decide(
        &(struct cron_scene){file->object, file->runs, file->latest_ms, now_ms, !known});
    zone_leave(&visit);
    if (plan.reason)
        tell_once(crons, file, (struct notice){plan.warns, plan.reason, plan.why.text});
    if (plan.status)
        store_status(crons, file, plan.status);
    if (plan.job)
        create_job(crons, file, plan.job);
    if (plan.doomed)
        delete_job(crons, file, plan.doomed);
    json_decref(plan.status);
    return plan.wake_ms;
}

static struct feed *follow(const struct crons *crons, const char *plural, bool fleeting,
                           struct feed_client client)
{
    struct arena passing = {0};
    struct feed *feed =
        feed_start(crons->terms->loop, crons->terms->api,
                   (struct feed_source){api_path(&passing, VOLCANO_JOB_VERSION, plural, "", NULL),
                                        .optional = true, fleeting},
                   client);
    arena_free(&passing);
    return feed;
}

static void *start(const struct controller_terms *terms)
{
    if (!kube_options_control(terms->options, "CronJob"))
        return NULL;
    struct crons *crons = xcalloc(1, sizeof *crons);
    *crons = (struct crons){terms, .wake_ms = NEVER_MS};
    crons->cron_feed = follow(crons, "cronjobs", false,
                              (struct feed_client){on_crons_listing, on_cron_put, on_cron_deleted,
                                                   on_stirred, on_stirred, crons});
    return crons;
}

static void attend_all(struct crons *crons, int64_t now_ms)
{
    VEC(struct cron_file *) empty = {0};
    crons->wake_ms = NEVER_MS;
    EACH (slot, crons->files.slots, crons->files.capacity) {
        struct cron_file *file = slot->value;
        if (!file)
            continue;
        if (file->wake_ms <= now_ms)
            file->wake_ms = attend(crons, file, now_ms);
        crons->wake_ms = MIN(crons->wake_ms, file->wake_ms);
        if (!file->object && !file->errand && !json_object_size(file->runs))
            VEC_PUSH(empty, file);
    }
    VEC_EACH (file, empty) {
        map_remove(&crons->files, (*file)->key);
        file_destroy(*file);
    }
    VEC_FREE(empty);
}

static int64_t turn(void *self)
{
    struct crons *crons = self;
    if (crons->files.count && !crons->job_feed)
        crons->job_feed = follow(crons, "jobs", true,
                                 (struct feed_client){on_jobs_listing, on_job_put, on_job_deleted,
                                                      on_stirred, on_stirred, crons});
    if (crons->wake_ms > clock_wall_ms())
        return crons->wake_ms;
    if (!crons->job_feed || !feed_is_current(crons->job_feed) || !feed_is_current(crons->cron_feed))
        return NEVER_MS;
    attend_all(crons, clock_wall_ms());
    return crons->wake_ms;
}

static void halt(void *self)
{
    struct crons *crons = self;
    feed_stop(crons->cron_feed);
    if (crons->job_feed)
        feed_stop(crons->job_feed);
}

static void destroy(void *self)
{
    struct crons *crons = self;
    EACH (slot, crons->files.slots, crons->files.capacity)
        if (slot->value)
            file_destroy(slot->value);
    map_free(&crons->files);
    free(crons);
}

const struct controller_class cron_controller = {start, turn, halt, destroy};
