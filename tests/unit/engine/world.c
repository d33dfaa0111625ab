#include "engine/world.h"

#include "base/os/files.h"
#include "base/units.h"
#include "engine/mutation.h"
#include "lsf/syntax/dependency.h"
#include "lsf/syntax/placing.h"
#include "lsf/syntax/requirement.h"
#include "lsf/syntax/values.h"
#include "wire/convert.h"
#include "wire/explain.h"

#include <stdio.h>

#define START_MS (1000 * DAY_MS)

/* Not file_replace(), which waits for the disk. */
static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

struct policy *world_policy(struct world_files files)
{
    static const char *folder;
    const char *const texts[][2] = {
        {"lsb.queues", files.queues},
        {"lsb.params",
         arena_printf(scratch, SECTION("Parameters", "%s"), text_or(files.params, ""))},
        {"lsb.hosts", files.hosts},
        {"lsb.users", files.users},
        {"lsb.resources", files.resources},
        {"lsb.applications", files.applications},
        {"lsb.serviceclasses", files.classes},
        {"lsf.shared", files.shared},
        {"lsf.conf", files.conf},
        {"lsf.cluster.test", files.cluster},
    };
    folder = folder ? folder : scratch_folder();
    for (size_t i = 0; i < ARRAY_LEN(texts); i++)
        write_file(file_resolve(scratch, folder, texts[i][0]),
                   mutation_apply(texts[i][0], text_or(texts[i][1], "")));

    struct lsf_config *config = lsf_config_read(folder);
    mutation_report(config);
    EACH (finding, config->findings.items, config->findings.count)
        if (finding->status >= STATUS_UNSUPPORTED)
            fail_msg("%s", finding_text(scratch, finding));
    struct policy *policy = lsf_config_policy(config, files.week_minute);
    lsf_config_destroy(config);
    return policy;
}

struct world *world_create(struct world_hosts hosts, struct world_files files)
{
    struct world *world = ARENA_NEW(scratch, struct world);
    world->policy = world_policy(files);
    world->engine = engine_create(world->policy, START_MS);
    const struct attribute attributes[] = {{"slots", hosts.slots},
                                           {"mem", (double)(hosts.memory_gb * GIB)}};
    for (int i = 1; i <= hosts.count; i++) {
        struct host *host = engine_host(world->engine, arena_printf(scratch, "h%d", i));
        engine_describe_host(world->engine, host, attributes, ARRAY_LEN(attributes));
        engine_connect_host(world->engine, host, "boot");
    }
    return world;
}

void world_reconfigure(struct world *world, struct world_files files)
{
    struct policy *policy = world_policy(files);
    engine_configure(world->engine, policy);
    policy_destroy(world->policy);
    world->policy = policy;
}

void world_destroy(struct world *world)
{
    engine_destroy(world->engine);
    policy_destroy(world->policy);
}

static struct request request_of(const struct job_spec *spec)
{
    struct requirement parsed = {request_plain(scratch)};
    struct error err;
    parsed.request.groups->min_tasks = MAX(spec->slots, 1);
    parsed.request.groups->max_tasks = MAX(spec->max_slots, parsed.request.groups->min_tasks);
    if (!lsf_parse_requirement(scratch, text_or(spec->requirement, ""), MIB, &parsed, &err) ||
        !lsf_parse_members(scratch, text_or(spec->hosts, ""), &parsed.request.hosts, &err))
        fail_msg("%s", err.text);
    if (spec->gpus &&
        !lsf_parse_gpus(scratch, spec->gpus, MIB, &parsed.request.gpus, &parsed.unsupported, &err))
        fail_msg("%s", err.text);
    parsed.request.exclusive = spec->exclusive;
    return spec->request ? *spec->request : parsed.request;
}

static void depend(struct world *world, struct job *job, const char *text)
{
    struct condition condition;
    struct error err;
    assert_true(lsf_parse_dependency(scratch, text, &condition, &err));
    engine_depend(world->engine, job, &condition);
}

enum refusal_code world_offer(struct world *world, struct job_spec spec)
{
    struct request request = request_of(&spec);
    struct indices indices = {0};
    if (spec.indices)
        assert_int_equal(indices_parse(scratch, spec.indices, &indices), INDICES_OK);
    struct application application = {
        .charge = {text_or(spec.user, "ann"), .user_group = spec.group, .project = spec.project,
                   .application = spec.application, .service_class = spec.service_class},
        .priority = spec.priority,
        .queues = text_split(scratch, text_or(spec.queue, ""), " "),
        .request = &request,
        .elements = indices_count(&indices),
        .run_limit_ms = spec.limit_s * SECOND_MS,
        .memory_limit_bytes = spec.memory_limit_mb * MIB,
        .rerun = spec.rerun,
        .interactive = spec.interactive,
        .sized = spec.slots > 0,
    };
    struct admission admission = engine_admit(world->engine, &application, scratch);
    if (admission.refusal.code)
        return admission.refusal.code;

    struct job_terms terms = {
        .id = ++world->last_job,
        .charge = admission.charge,
        .run_limit_ms = admission.run_limit_ms,
        .estimate_ms = spec.estimate_s * SECOND_MS,
        .priority = spec.priority,
        .leader = spec.leader,
        .rerunnable = admission.rerunnable,
        .queue = admission.queue,
        .request = &admission.request,
        .indices = indices,
        .running_limit = spec.running_limit,
        .submit_ms = world->engine->now_ms,
    };
    struct job *job = engine_add_job(world->engine, &terms);
    engine_pin(job);
    if (spec.after)
        depend(world, job, spec.after);
    return REFUSED_NOTHING;
}

job_id world_submit(struct world *world, struct job_spec spec)
{
    assert_int_equal(world_offer(world, spec), REFUSED_NOTHING);
    return world->last_job;
}

struct run *world_run(struct world *world, job_id job)
{
    struct run *run = engine_find_job(world->engine, job)->runs;
    assert_non_null(run);
    return run;
}

void world_end(struct world *world, job_id job, int exit_code)
{
    struct run *run = world_run(world, job);
    engine_run_ended(world->engine, run,
                     &(struct outcome){run->ending, exit_code, world->engine->now_ms});
}

enum refusal_code world_control(struct world *world, job_id job, enum action action, enum role role)
{
    return engine_control(world->engine, engine_find_job(world->engine, job), &(struct indices){0},
                          &(struct command){action, role, .administrator = role == ROLE_ADMIN});
}

void world_schedule(struct world *world)
{
    struct engine *engine = world->engine;
    engine_schedule(engine);
    VEC_EACH (queue, engine->queues)
        for (struct run *run = (*queue)->runs; run; run = run->queue_next)
            if (engine_wish(run) == WISH_RUN)
                engine_run_started(engine, run, engine->now_ms);
    engine_clear_changes(engine);
}

void world_wait(struct world *world, int64_t seconds)
{
    struct engine *engine = world->engine;
    int64_t until_ms = engine->now_ms + seconds * SECOND_MS;
    for (world_schedule(world); engine_wake_ms(engine) < until_ms; world_schedule(world))
        engine_set_time(engine, engine_wake_ms(engine));
    engine_set_time(engine, until_ms);
}

const char *world_states(struct world *world)
{
    struct buffer letters = {0};
    world_schedule(world);
    for (job_id id = 1; id <= world->last_job; id++) {
        const struct job *job = engine_find_job(world->engine, id);
        EACH (mark, job->marks, indices_count(&job->indices))
            buffer_putc(&letters, "PHRSUDF"[mark->state]);
    }
    return buffer_finish(&letters, scratch);
}

const char *world_placement(struct world *world, job_id job)
{
    struct buffer text = {0};
    world_schedule(world);
    const struct run *run = engine_find_job(world->engine, job)->runs;
    EACH (holding, run ? run->holdings : NULL, run ? run->holding_count : 0) {
        if (!text_equal(holding->resource, "slots"))
            continue;
        buffer_separate(&text, " ");
        if (holding->amount > 1)
            buffer_printf(&text, "%ld*", holding->amount);
        buffer_puts(&text, holding->host->name);
    }
    return buffer_finish(&text, scratch);
}

const char *world_units(struct world *world, job_id job)
{
    struct buffer text = {0};
    world_schedule(world);
    const struct run *run = world_run(world, job);
    EACH (pick, run->picks ? run->picks->items : NULL, run->picks ? run->picks->count : 0) {
        buffer_separate(&text, " ");
        EACH (unit, pick->units, pick->count)
            buffer_printf(&text, "%s%u", unit == pick->units ? "" : ",", *unit);
    }
    EACH (holding, run->holdings, text.size ? 0 : run->holding_count)
        buffer_puts(&text, holding->amount ? "" : "none");
    return buffer_finish(&text, scratch);
}

static const char *sentences_of(struct reasons reasons)
{
    size_t count;
    Pb__Reason **wire = reasons_to_wire(scratch, reasons, &count);
    struct strings sentences = {0};
    EACH (reason, wire, count)
        strings_add(scratch, &sentences, explain_reason_in_full(scratch, *reason));
    return strings_join(scratch, sentences, " | ");
}

const char *world_why(struct world *world, job_id id)
{
    world_schedule(world);
    struct job *job = engine_find_job(world->engine, id);
    struct reasons reasons =
        job->counts[STATE_PENDING] || job->counts[STATE_HELD]
            ? engine_why_waiting(world->engine, job, indices_count(&job->indices) - 1, scratch)
            : engine_why_paused(world->engine, world_run(world, id), scratch);
    return sentences_of(reasons);
}

const char *world_warning(struct world *world, job_id id)
{
    world_schedule(world);
    return sentences_of(
        engine_why_impossible(world->engine, engine_find_job(world->engine, id), scratch));
}

const char *world_prospects(struct world *world, job_id id)
{
    world_schedule(world);
    return sentences_of(
        engine_prospects(world->engine, engine_find_job(world->engine, id), scratch));
}

struct admission world_admit_anywhere(struct plea *plea, struct queue *queue,
                                      const struct request *request, int64_t run_limit_ms,
                                      struct arena *arena)
{
    return (struct admission){.queue = queue,
                              .charge = plea->job->party->charge,
                              .run_limit_ms = run_limit_ms ? run_limit_ms : UNLIMITED,
                              .request = *request};
}
