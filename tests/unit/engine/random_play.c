#include "engine/random_play.h"

#include "base/units.h"
#include "engine/invariants.h"

#define START_MS (1000 * DAY_MS)

struct play *play_create(uint64_t seed, bool calm, bool without_shortcuts)
{
    struct play *play = xcalloc(1, sizeof *play);
    play->site = (struct random_site){seed, calm, seed % 3 == 0};
    play->hosts_seed = draw(&play->site, UINT32_MAX);
    play->policy = random_policy(&play->site);
    play->engine = engine_create(play->policy, START_MS);
    play->engine->without_shortcuts = without_shortcuts;
    random_hosts(play->engine, play->hosts_seed);
    return play;
}

void play_destroy(struct play *play)
{
    engine_destroy(play->engine);
    policy_destroy(play->policy);
    arena_free(&play->memory);
    buffer_free(&play->decisions);
    VEC_FREE(play->jobs);
    free(play);
}

void play_submit(struct play *play, job_id id, const struct random_job *job)
{
    struct job_terms terms = job->terms;
    terms.id = id;
    terms.queue = engine_find_queue(play->engine, job->queue);
    terms.submit_ms = play->engine->now_ms;
    engine_pin(engine_add_job(play->engine, &terms));
}

/* Half are like an earlier one, but for their owner and limit, so that refusals get shared. */
static void submit(struct play *play)
{
    struct random_site *site = &play->site;
    struct random_job *job = random_job(site, &play->memory);
    if (play->jobs.count && one_in(site, 2)) {
        const struct random_job *like = play->jobs.items[draw(site, (uint32_t)play->jobs.count)];
        job->queue = like->queue;
        job->request = like->request;
    }
    if (play->jobs.count && !site->calm && one_in(site, 20))
        job->terms.leader = play->jobs.count;
    VEC_PUSH(play->jobs, job);
    play_submit(play, play->jobs.count, job);
}

static void command(struct play *play, job_id id, enum action action)
{
    engine_control(play->engine, engine_find_job(play->engine, id), &(struct indices){0},
                   &(struct command){action, ROLE_OWNER});
}

static void control(struct play *play)
{
    job_id id = 1 + draw(&play->site, (uint32_t)play->jobs.count);
    command(play, id, draw(&play->site, ACTION_SIGNAL));
}

static void move(struct play *play)
{
    struct random_site *site = &play->site;
    struct job *job = engine_find_job(play->engine, 1 + draw(site, (uint32_t)play->jobs.count));
    job = job_member_at(job, draw(site, indices_count(&job->indices)));
    size_t position = 1 + draw(site, 4);
    bool from_bottom = one_in(site, 2);
    if (job->counts[STATE_PENDING])
        engine_move_job(play->engine, job, position, from_bottom, one_in(site, 2));
}

static struct job_terms terms_of(const struct play *play, job_id id)
{
    struct job_terms terms = play->jobs.items[id - 1]->terms;
    terms.queue = engine_find_queue(play->engine, play->jobs.items[id - 1]->queue);
    return terms;
}

/* It takes another job's queue and run limit. */
static void modify(struct play *play)
{
    job_id id = 1 + draw(&play->site, (uint32_t)play->jobs.count);
    const struct random_job *other =
        play->jobs.items[draw(&play->site, (uint32_t)play->jobs.count)];
    struct job *job = engine_find_job(play->engine, id);
    if (job->end_ms)
        return;
    play->jobs.items[id - 1]->queue = other->queue;
    play->jobs.items[id - 1]->terms.run_limit_ms = other->terms.run_limit_ms;
    struct job_terms terms = terms_of(play, id);
    engine_modify_job(play->engine, job, &terms);
}

/* Its last element goes to another job's queue by itself. */
static void divide(struct play *play)
{
    job_id id = 1 + draw(&play->site, (uint32_t)play->jobs.count);
    const char *queue = play->jobs.items[draw(&play->site, (uint32_t)play->jobs.count)]->queue;
    struct job *job = engine_find_job(play->engine, id);
    struct stretch last = {indices_count(&job->indices) - 1, 1, 1};
    struct job_terms terms = terms_of(play, id);
    if (job->end_ms || job_family(job) || !last.first)
        return;
    struct job *offshoot = engine_split_off(play->engine, job, &terms);
    engine_divide(play->engine, job, &last, 1);
    terms.queue = engine_find_queue(play->engine, queue);
    engine_modify_job(play->engine, offshoot, &terms);
}

static void requeue(struct play *play)
{
    job_id id = 1 + draw(&play->site, (uint32_t)play->jobs.count);
    struct job *job = engine_find_job(play->engine, id);
    struct job_terms terms = terms_of(play, id);
    if (job->end_ms && terms.leader)
        return;
    EACH_MEMBER (member, job)
        if (member->end_ms)
            engine_reopen(play->engine, member, &terms);
    engine_control(play->engine, job, &(struct indices){0},
                   &(struct command){ACTION_REQUEUE, ROLE_OWNER, .states = STATES_ALL});
    engine_relink(play->engine);
}

static void close_or_open_host(struct play *play)
{
    struct host *host =
        play->engine->hosts.items[draw(&play->site, (uint32_t)play->engine->hosts.count)];
    engine_close_host(play->engine, host, !host->closed.set && one_in(&play->site, 2), NULL);
}

/* Its last attribute is its load. */
static void report(struct engine *engine, struct host *host, double busy)
{
    struct arena arena = {0};
    size_t count = host->reported_count;
    struct attribute *attributes = arena_copy(&arena, host->reported, count * sizeof *attributes);
    attributes[count - 1].number = busy;
    engine_describe_host(engine, host, attributes, count);
    arena_free(&arena);
}

static struct host *early_host(struct play *play)
{
    return play->engine->hosts
        .items[draw(&play->site, (uint32_t)MIN(play->engine->hosts.count, 5))];
}

static void report_load(struct play *play)
{
    struct host *host = early_host(play);
    report(play->engine, host, draw(&play->site, 4) / 3.0);
}

static void drain_or_restore_host(struct play *play)
{
    struct host *host = early_host(play);
    engine_drain_host(play->engine, host,
                      host->drain_ms ? 0 : play->engine->now_ms + 10 * MINUTE_MS);
}

void play_report_idle(struct play *play)
{
    VEC_EACH (host, play->engine->hosts)
        report(play->engine, *host, 0);
}

static void reconfigure(struct play *play)
{
    struct policy *policy = random_policy(&play->site);
    engine_configure(play->engine, policy);
    policy_destroy(play->policy);
    play->policy = policy;
}

void play_event(struct play *play)
{
    static const struct {
        uint32_t one_in;
        void (*happen)(struct play *);
    } upsets[] = {{80, reconfigure},
                  {20, close_or_open_host},
                  {6, control},
                  {6, report_load},
                  {60, drain_or_restore_host},
                  {20, move},
                  {15, modify},
                  {25, requeue},
                  {6, divide}};
    EACH (upset, upsets, play->site.calm || !play->jobs.count ? 0 : ARRAY_LEN(upsets)) {
        if (one_in(&play->site, upset->one_in)) {
            upset->happen(play);
            return;
        }
    }
    submit(play);
}

/* The same in every play, whatever the order of asking. */
static uint32_t fate(const struct run *run, uint64_t aspect, uint32_t bound)
{
    uint64_t seed = run->attempt * 8 + aspect;
    return random_below(&seed, bound);
}

/* Those that are told to end take their time over it. */
static int64_t end_ms(const struct run *run)
{
    if (run->ending != ENDING_NATURAL)
        return run->state_since_ms + fate(run, 0, 3) * 10 * SECOND_MS;
    if (run->state != STATE_RUNNING || !run->start_ms)
        return NEVER_MS;
    int64_t length_ms = (1 + fate(run, 1, 900)) * SECOND_MS;
    return run->dispatch_ms + run->paused_ms + MIN(length_ms, run->job->run_limit_ms);
}

static int64_t halt_ms(const struct run *run)
{
    return run->state == STATE_RUNNING || run->halted ? NEVER_MS
                                                      : run->state_since_ms + 2 * SECOND_MS;
}

int64_t play_next_ms(const struct play *play)
{
    int64_t next_ms = engine_wake_ms(play->engine);
    EACH_RUN (run, play->engine)
        next_ms = MIN(next_ms, MIN(end_ms(run), halt_ms(run)));
    return MAX(next_ms, play->engine->now_ms);
}

static void report_from_hosts(struct play *play)
{
    struct engine *engine = play->engine;
    VEC(struct run *) over = {0};
    EACH_RUN (run, engine) {
        if (halt_ms(run) <= engine->now_ms)
            engine_run_halted(run, true);
        if (end_ms(run) <= engine->now_ms)
            VEC_PUSH(over, run);
    }
    VEC_EACH (run, over) {
        engine_run_used(engine, *run, fate(*run, 2, 600000));
        struct sequel sequel = {play->site.calm || fate(*run, 4, 8) ? SEQUEL_NONE
                                                                    : fate(*run, 5, SEQUEL_KINDS),
                                .goes_last = fate(*run, 6, 2)};
        sequel.avoids_host = sequel.kind == SEQUEL_MOVE;
        engine_run_ended(engine, *run,
                         &(struct outcome){(*run)->ending, 0, engine->now_ms, .sequel = sequel});
    }
    VEC_FREE(over);
}

static void note_decisions(struct play *play)
{
    struct buffer *text = &play->decisions;
    buffer_truncate(text, 0);
    VEC_EACH (event, play->engine->changes.events)
        buffer_printf(text, "event %d of %lu[%u] for %lu\n", event->kind, event->job, event->first,
                      event->other.job);
    VEC_EACH (run, play->engine->changes.runs)
        EACH (holding, (*run)->holdings, (*run)->holding_count)
            buffer_printf(text, "%lu: %ld %s on %s\n", (*run)->job->id, holding->amount,
                          holding->resource, holding->host->name);
    VEC_EACH (run, play->engine->changes.runs)
        EACH (pick, (*run)->picks ? (*run)->picks->items : NULL,
              (*run)->picks ? (*run)->picks->count : 0)
            EACH (unit, pick->units, pick->count)
                buffer_printf(text, "%lu: %s %u\n", (*run)->job->id, pick->resource, *unit);
    for (const struct reservation *each = play->engine->reservations; each; each = each->next)
        VEC_EACH (holding, each->holdings)
            buffer_printf(text, "%lu reserves %ld on %s at %ld\n", each->job->id, holding->amount,
                          holding->host->name, each->start_ms - START_MS);
}

static void launch(struct play *play)
{
    struct engine *engine = play->engine;
    struct run *failed = NULL;
    EACH_RUN (run, engine) {
        if (run->start_ms || engine_wish(run) != WISH_RUN)
            continue;
        expect_room_really_free(engine, run);
        if (!failed && !play->site.calm && !fate(run, 3, 30))
            failed = run;
        else
            engine_run_started(engine, run, engine->now_ms);
    }
    if (failed)
        engine_run_refused(engine, failed, "by chance");
}

void play_carry_out(struct play *play)
{
    note_decisions(play);
    if (getenv("SEED"))
        print_message("-- %ld\n%s", play->engine->now_ms - START_MS, buffer_text(&play->decisions));
    expect_invariants(play->engine);
    engine_clear_changes(play->engine);
    launch(play);
}

void play_schedule(struct play *play, int64_t time_ms)
{
    engine_set_time(play->engine, time_ms);
    report_from_hosts(play);
    engine_schedule(play->engine);
    play_carry_out(play);
}

void play_open_all(struct play *play)
{
    VEC_EACH (host, play->engine->hosts) {
        engine_close_host(play->engine, *host, false, NULL);
        engine_drain_host(play->engine, *host, 0);
    }
    for (job_id id = 1; id <= play->jobs.count; id++)
        command(play, id, ACTION_RESUME);
}
