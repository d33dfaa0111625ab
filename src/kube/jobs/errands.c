/* errands.c - a job's writes, and what follows from their answers. */
#include "base/os/clock.h"
#include "base/os/log.h"
#include "kube/jobs/roster.h"
#include "kube/state/records.h"

enum verb {
    VERB_CREATE,
    VERB_UPDATE,
    VERB_DELETE,
    VERB_LOG, /* A write to the job itself. */
};

struct errand {
    enum verb verb;
    uint64_t file;
    uint64_t holding;
    json_t *object; /* An accessory that may turn out to exist, a logbook's notices, or NULL. */
};

static char *job_path(struct arena *arena, const struct job_file *file)
{
    return api_path(arena, file->kind->version, file->kind->plural,
                    meta_text(file->object, "namespace"), meta_text(file->object, "name"));
}

static char *holding_path(struct arena *arena, const struct job_file *file, enum holding_kind kind,
                          const char *name)
{
    return api_path(arena, holding_kinds[kind].version, holding_kinds[kind].plural,
                    meta_text(file->object, "namespace"), name);
}

void errand_tell(struct roster *roster, const struct job_file *file, struct notice notice)
{
    controller_tell(roster->terms, file->kind->version, file->kind->name, file->object, notice);
}

/* Many writes fail together, and they count as one try. */
static void rest(struct job_file *file, const struct reply *reply)
{
    if (file->rests_ms <= clock_wall_ms())
        file->rests_ms = clock_wall_ms() + reply_backoff(reply, &file->delay_ms);
    file->equipped = false;
}

/* A webhook or a policy may let it in tomorrow. The schema never will. */
static bool is_final(const struct reply *reply)
{
    return (reply->status == HTTP_INVALID || reply->status == HTTP_MALFORMED ||
            reply->status == HTTP_TOO_LARGE) &&
           !strstr(reply->problem, "denied");
}

static void complain(struct roster *roster, struct job_file *file, const struct holding *holding,
                     enum verb verb, const struct reply *reply)
{
    struct arena passing = {0};
    const char *kind = holding_kinds[holding->kind].name;
    const char *text =
        text_to_utf8(&passing, arena_printf(&passing, "Cannot %s %s %s: %.800s",
                                            verb == VERB_CREATE ? "create" : "take over or update",
                                            kind, holding->name, reply->problem));
    if (verb == VERB_CREATE && is_final(reply)) {
        replace_string(&file->rejection, text_or(file->rejection, text));
    } else if (!file->trouble && !reply_is_inconclusive(reply)) {
        replace_string(&file->trouble, text);
        errand_tell(roster, file, (struct notice){true, "FailedCreate", text});
    }
    arena_free(&passing);
}

/* The name of one that is not watched has the job's UID in it, so what exists is the job's. */
static void after_making(struct roster *roster, struct job_file *file, struct holding *holding,
                         const struct errand *errand, const struct reply *reply)
{
    bool exists = errand->verb == VERB_CREATE && reply->status == HTTP_CONFLICT;
    if (exists && errand->object) {
        errand_update(roster, file, json_incref(errand->object));
    } else if (holding->kind >= WATCHED_HOLDINGS && (exists || !reply->problem)) {
        replace_string((char **)&holding->sighting.uid, "unwatched");
    } else if (!reply->problem) {
        holding->expected_until_ms = holding->sighting.uid ? 0 : clock_wall_ms() + UNSEEN_MS;
    } else {
        holding->sighting.gone |= !holding->sighting.uid;
        replace_string(&holding->digest, NULL);
        complain(roster, file, holding, errand->verb, reply);
        rest(file, reply);
    }
}

/* Whether it succeeded or met a later version, the next version that is seen is the truth. */
static void after_logging(struct roster *roster, struct job_file *file, const json_t *notices,
                          const struct reply *reply)
{
    EACH_ITEM (notice, reply->problem ? NULL : notices)
        errand_tell(roster, file,
                    (struct notice){field_flag(notice.value, "warns", false),
                                    field_string(notice.value, "reason"),
                                    field_string(notice.value, "text")});
    if (!reply->problem || reply->status == HTTP_CONFLICT || reply->status == HTTP_MISSING)
        return;
    if (!file->delay_ms)
        log_line("cannot write to job %s/%s: %s", meta_text(file->object, "namespace"),
                 meta_text(file->object, "name"), reply->problem);
    replace_string(&file->outdated, NULL);
    rest(file, reply);
}

static void conclude(struct roster *roster, struct job_file *file, const struct errand *errand,
                     const struct reply *reply)
{
    struct holding *holding = map_get(&file->holdings, errand->holding);
    roster_stir(roster, file);
    if (errand->verb == VERB_LOG) {
        after_logging(roster, file, errand->object, reply);
        return;
    }
    holding->in_flight = false;
    if (errand->verb != VERB_DELETE) {
        after_making(roster, file, holding, errand, reply);
    } else if (reply->problem && reply->status != HTTP_MISSING && reply->status != HTTP_CONFLICT) {
        holding->sighting.leaving = holding->sighting.gone;
        rest(file, reply);
    }
}

static void on_answer(void *context, uint64_t subject, const struct reply *reply)
{
    struct roster *roster = context;
    struct errand *errand = map_get(&roster->errands, subject);
    struct job_file *file = map_get(&roster->files, errand->file);
    map_remove(&roster->errands, subject);
    if (file && file->object &&
        (errand->verb == VERB_LOG || map_get(&file->holdings, errand->holding)))
        conclude(roster, file, errand, reply);
    json_decref(errand->object);
    free(errand);
}

static void run(struct roster *roster, struct errand errand, struct letter_terms terms,
                json_t *body)
{
    terms.answered = on_answer;
    terms.context = roster;
    terms.curt = true;
    terms.subject = ++roster->last_errand;
    map_put(&roster->errands, terms.subject,
            memcpy(xcalloc(1, sizeof errand), &errand, sizeof errand));
    outbox_post(roster->terms->outbox, terms, body);
}

static struct holding *begin_making(struct job_file *file, const json_t *object)
{
    struct holding *holding =
        holding_take(file, holding_kind_of(object), field_string(object, "metadata.name"));
    holding->in_flight = true;
    holding->wanted = true;
    replace_string(&holding->digest, object_annotation(object, DIGEST_ANNOTATION));
    return holding;
}

void errand_create(struct roster *roster, struct job_file *file, json_t *object,
                   enum urgency urgency)
{
    struct arena passing = {0};
    struct holding *holding = begin_making(file, object);
    enum holding_kind kind = holding->kind;
    text_to_integer(object_annotation(object, ATTEMPT_ANNOTATION), 0, MOST_ATTEMPTS,
                    &holding->sighting.attempt);
    if (kind == HOLDING_SECRET)
        secret_add_keys(object);
    run(roster,
        (struct errand){VERB_CREATE, file->key, holding_key(kind, holding->name),
                        holding_kinds[kind].body ? json_incref(object) : NULL},
        (struct letter_terms){urgency, "POST", holding_path(&passing, file, kind, NULL)}, object);
    arena_free(&passing);
}

static void add_step(json_t *patch, const char *operation, const char *path, json_t *value)
{
    json_array_append_new(
        patch, json_pack("{s:s, s:s, s:O}", "op", operation, "path", path, "value", value));
}

/* It fails unless the object is the job's, as one is that another controller made for it. */
void errand_update(struct roster *roster, struct job_file *file, json_t *object)
{
    struct arena passing = {0};
    struct holding *holding = begin_making(file, object);
    const char *body = holding_kinds[holding->kind].body;
    json_t *patch = json_array();
    add_step(patch, "test", "/metadata/ownerReferences/0/uid", field(file->object, "metadata.uid"));
    add_step(patch, "add", "/metadata/labels", field(object, "metadata.labels"));
    add_step(patch, "add", "/metadata/annotations", field(object, "metadata.annotations"));
    EACH_ENTRY (entry, field(object, body))
        add_step(patch, "add", arena_printf(&passing, "/%s/%s", body, entry.key), entry.value);
    run(roster, (struct errand){VERB_UPDATE, file->key, holding_key(holding->kind, holding->name)},
        (struct letter_terms){URGENCY_ACTION, "PATCH",
                              holding_path(&passing, file, holding->kind, holding->name),
                              JSON_PATCH},
        patch);
    json_decref(object);
    arena_free(&passing);
}

void errand_delete(struct roster *roster, struct job_file *file, struct holding *holding)
{
    struct arena passing = {0};
    holding->in_flight = true;
    holding->sighting.leaving = true;
    run(roster, (struct errand){VERB_DELETE, file->key, holding_key(holding->kind, holding->name)},
        (struct letter_terms){URGENCY_ACTION, "DELETE",
                              holding_path(&passing, file, holding->kind, holding->name)},
        deletion_of(holding->sighting.uid));
    arena_free(&passing);
}

void errand_store_logbook(struct roster *roster, struct job_file *file, const char *text,
                          json_t *notices)
{
    struct arena passing = {0};
    replace_string(&file->outdated, meta_text(file->object, "resourceVersion"));
    run(roster, (struct errand){VERB_LOG, file->key, .object = notices},
        (struct letter_terms){URGENCY_ACTION, "PATCH", job_path(&passing, file), MERGE_PATCH},
        json_pack("{s:{s:s, s:{s:s?}}}", "metadata", "resourceVersion", file->outdated,
                  "annotations", LOGBOOK_ANNOTATION, text_or(text, NULL)));
    arena_free(&passing);
}

/* A status that is refused holds up no pod. */
static void on_status_answer(void *context, uint64_t key, const struct reply *reply)
{
    struct roster *roster = context;
    struct job_file *file = map_get(&roster->files, key);
    if (!file)
        return;
    if (!reply->problem || reply->status == HTTP_MISSING) {
        file->status_delay_ms = 0;
        return;
    }
    if (!file->status_delay_ms && !reply_is_inconclusive(reply))
        log_line("cannot write the status of job %s/%s: %s", meta_text(file->object, "namespace"),
                 meta_text(file->object, "name"), reply->problem);
    json_decref(file->status);
    file->status = NULL;
    file->status_rests_ms = clock_wall_ms() + reply_backoff(reply, &file->status_delay_ms);
    roster_wake_at(roster, file, file->status_rests_ms);
}

void errand_store_status(struct roster *roster, struct job_file *file, json_t *status)
{
    struct arena passing = {0};
    json_t *patch = json_array();
    add_step(patch, "test", "/metadata/uid", field(file->object, "metadata.uid"));
    add_step(patch, "add", "/status", status);
    outbox_post(roster->terms->outbox,
                (struct letter_terms){URGENCY_STATUS, "PATCH",
                                      arena_printf(&passing, "%s/status", job_path(&passing, file)),
                                      JSON_PATCH, on_status_answer, roster, file->key,
                                      .curt = true},
                patch);
    json_decref(file->status);
    file->status = status;
    arena_free(&passing);
}

void errand_delete_job(struct roster *roster, struct job_file *file)
{
    struct arena passing = {0};
    replace_string(&file->outdated, meta_text(file->object, "resourceVersion"));
    run(roster, (struct errand){VERB_LOG, file->key},
        (struct letter_terms){URGENCY_ACTION, "DELETE", job_path(&passing, file)},
        deletion_of(meta_text(file->object, "uid")));
    arena_free(&passing);
}

void errands_free(struct roster *roster)
{
    EACH (slot, roster->errands.slots, roster->errands.capacity) {
        struct errand *errand = slot->value;
        if (errand)
            json_decref(errand->object);
        free(errand);
    }
    map_free(&roster->errands);
}
