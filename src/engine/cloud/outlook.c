/* outlook.c - what borrowing holds out for one job. */
#include "engine/cloud/internal.h"

/* How many hosts of each template a shape needs by itself. 0 if that template will never do. */
struct cloud_needs {
    int64_t version;
    int64_t hosts[];
};

static struct cloud_kind kind_for(const struct job *job, const struct cloud_template *template)
{
    return (struct cloud_kind){template, job_queue(job)->policy->borrowing.account};
}

static void work_out_needs(struct engine *engine, const struct job *job, int64_t *hosts)
{
    const struct cloud_catalogue *catalogue = &engine->cloud->catalogue;
    struct sketch *sketch = sketch_create(engine, false);
    sketch_consider(sketch, job);
    for (size_t i = 0; i < catalogue->count; i++) {
        struct cloud_kind kind = kind_for(job, &catalogue->templates[i]);
        int64_t most = kind_headroom(engine->policy, kind, (struct cloud_lots){0}).hosts;
        bool taken = queue_takes_template(engine, job_queue(job), kind.template);
        hosts[i] = taken ? sketch_hosts_needed(sketch, kind, most) : 0;
    }
    sketch_destroy(sketch);
}

static const int64_t *hosts_needed(struct engine *engine, const struct job *job)
{
    struct cloud_needs **needs = &job->shape->cloud_needs;
    if (!*needs || (*needs)->version != engine->cloud->version) {
        free(*needs);
        *needs = xcalloc(1, sizeof **needs + engine->cloud->catalogue.count * sizeof(int64_t));
        (*needs)->version = engine->cloud->version;
        work_out_needs(engine, job, (*needs)->hosts);
    }
    return (*needs)->hosts;
}

static bool job_may_borrow(const struct engine *engine, const struct job *job)
{
    return queue_may_borrow(engine, job_queue(job)) && !*job->party->charge.reservation;
}

static bool exceeds_a_limit(struct engine *engine, struct job *job, enum outlook outlook)
{
    struct trial trial = hard_trial_for(engine, job, outlook);
    const struct meter *full = trial_full_meter(&trial);
    return full && full->limit->reason != REASON_QUOTA;
}

bool cloud_could_run(struct engine *engine, struct job *job)
{
    if (!job_may_borrow(engine, job) || exceeds_a_limit(engine, job, OUTLOOK_ANY_HOST))
        return false;
    const int64_t *needed = hosts_needed(engine, job);
    EACH (hosts, needed, engine->cloud->catalogue.count)
        if (*hosts)
            return true;
    return engine->cloud->catalogue.incomplete;
}

/* REASON_NONE if those hosts could be asked for. */
static struct reason template_obstacle(const struct engine *engine, struct cloud_kind kind,
                                       int64_t hosts, struct arena *arena)
{
    const struct cloud_template *template = kind.template;
    struct headroom room = kind_headroom(engine->policy, kind, engine->cloud->lots);
    if (template->trouble)
        return (struct reason){REASON_CLOUD_FAILED,
                               .subject = arena_string(arena, template->trouble)};
    if (room.hosts >= hosts)
        return (struct reason){REASON_NONE};
    return (struct reason){REASON_CLOUD_CAP, .capacity = room.most,
                           .subject = arena_printf(arena, "%s %s", room.cap ? "policy" : "template",
                                                   text_or(room.cap, template->name))};
}

/* The obstacles of the templates that would do. */
struct prospect {
    struct reason failure;
    struct reason cap;
    bool is_open; /* Some template has none. */
};

static struct prospect survey_templates(struct engine *engine, const struct job *job,
                                        struct arena *arena)
{
    const struct cloud_catalogue *catalogue = &engine->cloud->catalogue;
    const int64_t *hosts = hosts_needed(engine, job);
    struct prospect prospect = {0};
    if (catalogue->trouble)
        prospect.failure = (struct reason){REASON_CLOUD_FAILED,
                                           .subject = arena_string(arena, catalogue->trouble)};
    for (size_t i = catalogue->count; i-- > 0;) {
        if (!hosts[i])
            continue;
        struct reason obstacle =
            template_obstacle(engine, kind_for(job, &catalogue->templates[i]), hosts[i], arena);
        if (obstacle.code)
            *(obstacle.code == REASON_CLOUD_CAP ? &prospect.cap : &prospect.failure) = obstacle;
        prospect.is_open |= !obstacle.code;
    }
    return prospect;
}

struct reason cloud_reason(struct engine *engine, struct job *job, struct arena *arena)
{
    if (!cloud_could_run(engine, job))
        return (struct reason){REASON_NONE};
    struct prospect prospect = survey_templates(engine, job, arena);
    if (engine_job_awaits_host(engine, job))
        return (struct reason){REASON_CLOUD_COMING, .subject = prospect.failure.subject};
    if (exceeds_a_limit(engine, job, OUTLOOK_NOW))
        return (struct reason){REASON_NONE};
    if (bits_has(&engine->cloud->below_threshold, job_queue(job)->index))
        return (struct reason){REASON_CLOUD_THRESHOLD};
    if (prospect.is_open)
        return (struct reason){REASON_NONE};
    return prospect.failure.code ? prospect.failure : prospect.cap;
}
