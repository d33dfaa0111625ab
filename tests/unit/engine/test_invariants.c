/* Seeded properties. Every play also checks all of invariants.h after each pass. SEEDS=N in the
 * environment runs N times as many, SEED=N prints the decisions of one, and ONLY=PATTERN picks
 * tests. */
#include "base/units.h"
#include "engine/internal.h"
#include "engine/invariants.h"
#include "engine/random_play.h"
#include "engine/world.h"

enum {
    EVENTS = 80,
    MOST_STEPS_IN_AN_INSTANT = 60,
    SPELL_HOURS = 6,
    MOST_FRUITLESS_SPELLS = 10,
};

static uint64_t seeds(uint64_t usual)
{
    const char *times = getenv("SEEDS");
    return usual * (times ? strtoull(times, NULL, 10) : 1);
}

static int64_t next_event_ms(struct play *play)
{
    return play->engine->now_ms + (one_in(&play->site, 2) ? 0 : draw(&play->site, 90) * SECOND_MS);
}

/* Calls `check` after each step. An instant that never ends would be a loop of preemptions. */
static void play_until(struct play *play, int64_t until_ms, void (*check)(struct play *))
{
    int steps = 0;
    for (int64_t time_ms; (time_ms = play_next_ms(play)) <= until_ms;) {
        steps = time_ms == play->engine->now_ms ? steps + 1 : 0;
        assert_in_range(steps, 0, MOST_STEPS_IN_AN_INSTANT);
        play_schedule(play, time_ms);
        if (check)
            check(play);
    }
    engine_set_time(play->engine, until_ms);
}

static void play_events(struct play *play, void (*check)(struct play *))
{
    for (int i = 0; i < EVENTS; i++) {
        play_event(play);
        play_until(play, next_event_ms(play), check);
    }
}

/* Both pass at every step, since one may know of a reason to wake that the other has ruled out. */
static void step_both(struct play *quick, struct play *plain, int64_t time_ms)
{
    quick->engine->pass_due = true;
    plain->engine->pass_due = true;
    play_schedule(quick, time_ms);
    play_schedule(plain, time_ms);
    const char *got = buffer_text(&quick->decisions);
    const char *want = buffer_text(&plain->decisions);
    for (size_t line = 0; *got || *want; got += line, want += line) {
        line = strcspn(got, "\n") + 1;
        if (strncmp(got, want, line) != 0)
            fail_msg("with shortcuts: %.*s; without: %.*s", (int)line - 1, got,
                     (int)strcspn(want, "\n"), want);
    }
}

static void shortcuts_change_no_decision(void **state)
{
    for (uint64_t seed = 0; next_seed(&seed, seeds(300));) {
        struct play *quick = play_create(seed, seed % 5 == 0, false);
        struct play *plain = play_create(seed, seed % 5 == 0, true);
        for (int i = 0; i < EVENTS; i++) {
            play_event(quick);
            play_event(plain);
            int64_t until_ms = next_event_ms(quick);
            assert_int_equal(next_event_ms(plain), until_ms);
            do
                step_both(quick, plain,
                          MIN(MIN(play_next_ms(quick), play_next_ms(plain)), until_ms));
            while (quick->engine->now_ms < until_ms);
        }
        play_destroy(quick);
        play_destroy(plain);
    }
}

/* "New" is what remains when nothing is found to stop a job. A request that can fit better in less
 * room is looked at again only when something else happens. */
static void expect_wait_explained(struct play *play, struct job *job)
{
    if (!job->counts[STATE_PENDING] || job->alarm.place || job->shape->fickle ||
        job_request(job)->group_count != 1 || !one_in(&play->site, 8))
        return;
    struct engine *engine = play->engine;
    struct arena arena = {0};
    uint32_t position = 0;
    while (job->marks[position].state != STATE_PENDING || job_member_at(job, position) != job)
        position++;
    engine_prospects(engine, job, &arena);
    if (engine_why_waiting(engine, job, position, &arena).items->code == REASON_NEW &&
        !engine->pass_due)
        fail_msg("job %lu could start", job->id);
    arena_free(&arena);
}

static void expect_every_wait_explained(struct play *play)
{
    for (job_id id = 1; id <= play->jobs.count && !play->engine->pass_due; id++)
        EACH_MEMBER (member, engine_find_job(play->engine, id))
            expect_wait_explained(play, member);
}

static void no_job_waits_without_a_reason(void **state)
{
    for (uint64_t seed = 0; next_seed(&seed, seeds(150));) {
        struct play *play = play_create(seed, false, false);
        play_events(play, expect_every_wait_explained);
        play_destroy(play);
    }
}

/* Earlier preemptions can cost an interruptible job its right to gaps, which may be all the room
 * that it would ever get. */
static void inherit_preemptions(struct engine *engine, struct job *heir, struct job *job)
{
    const struct setback *past =
        job->counts[STATE_PENDING] ? job_setback(job, job_first_pending(job)) : NULL;
    if (!past)
        return;
    struct setback setback = {0, past->preemptions, past->preempted_ms};
    engine_restore_standing(engine, heir, &(struct standing){.setbacks = {&setback, 1}});
    engine_restore_done(engine, heir, 0);
}

/* Windows come round every hour. */
static bool starts_alone(const struct play *play, job_id id)
{
    struct play alone = {.engine = engine_create(play->policy, play->engine->now_ms)};
    random_hosts(alone.engine, play->hosts_seed);
    play_submit(&alone, 1, play->jobs.items[id - 1]);
    inherit_preemptions(alone.engine, engine_find_job(alone.engine, 1),
                        engine_find_job(play->engine, id));
    play_until(&alone, alone.engine->now_ms + 2 * HOUR_MS, NULL);
    bool started = alone.engine->last_attempt;
    engine_destroy(alone.engine);
    buffer_free(&alone.decisions);
    return started;
}

static size_t elements_finished(const struct play *play)
{
    size_t finished = 0;
    for (job_id id = 1; id <= play->jobs.count; id++) {
        const uint32_t *counts = job_whole_counts(engine_find_job(play->engine, id));
        finished += counts[STATE_DONE] + counts[STATE_FAILED];
    }
    return finished;
}

static bool is_possible(struct engine *engine, struct job *job)
{
    struct arena arena = {0};
    bool possible = !engine_why_impossible(engine, job, &arena).count;
    arena_free(&arena);
    return possible;
}

/* CLOSE_ON_DEMAND heeds a job that fits the hosts, even if no window is ever long enough for it. */
static bool loans_are_closed(struct engine *engine)
{
    for (size_t i = 0; i < engine->policy->guarantee_count; i++)
        if (engine->policy->guarantees[i].closes_on_demand)
            VEC_EACH (queue, engine->queues)
                for (struct job *job = (*queue)->jobs; job; job = job->next)
                    if (job->party->service_class && job->bucket && is_possible(engine, job))
                        return true;
    return false;
}

/* An offshoot may have gone to a queue in which it cannot run. */
static bool has_own_work_left(const struct job *job)
{
    for (enum job_state state = 0; state < JOB_STATES; state++)
        if (job->counts[state] && !state_in(state, STATES_FINISHED))
            return true;
    return false;
}

/* A job that can never run keeps its place within a limit on eligible jobs. */
static bool is_crowded_out_for_good(const struct engine *engine, job_id id)
{
    bool crowded_out = false;
    EACH_MEMBER (member, engine_find_job(engine, id))
        crowded_out |= member->crowded_out;
    VEC_EACH (queue, engine->queues)
        for (const struct job *job = (*queue)->jobs; job; job = job->next)
            if (job->eligible)
                return crowded_out;
    return false;
}

static void play_idle_hours(struct play *play, int hours)
{
    for (int hour = 0; hour < hours; hour++) {
        play_report_idle(play);
        play_until(play, play->engine->now_ms + HOUR_MS, NULL);
    }
}

/* An extendable run limit requeues all but the shortest attempts, and a target that blocks allows
 * only two in an hour. So while attempts still begin, an end is waited for much longer. */
static void play_out(struct play *play)
{
    for (int fruitless = 0; fruitless < MOST_FRUITLESS_SPELLS;) {
        size_t finished = elements_finished(play);
        uint64_t last_attempt = play->engine->last_attempt;
        play_idle_hours(play, SPELL_HOURS);
        fruitless = elements_finished(play) > finished ? 0 : fruitless + 1;
        if (fruitless && play->engine->last_attempt == last_attempt)
            return;
    }
}

/* Jobs that went on preempting each other would never finish. */
static void every_job_that_can_run_does_in_the_end(void **state)
{
    for (uint64_t seed = 0; next_seed(&seed, seeds(150));) {
        struct play *play = play_create(seed, false, false);
        play_events(play, NULL);
        play_open_all(play);
        play_out(play);
        EACH_RUN (run, play->engine)
            fail_msg("job %lu never ends", run->job->id);
        VEC_EACH (job, play->jobs) {
            job_id id = 1 + (job_id)(job - play->jobs.items);
            if (has_own_work_left(engine_find_job(play->engine, id)) && !(*job)->terms.leader &&
                !loans_are_closed(play->engine) && !is_crowded_out_for_good(play->engine, id) &&
                starts_alone(play, id))
                fail_msg("job %lu never runs", id);
        }
        play_destroy(play);
    }
}

static struct job_terms terms_after(const struct engine *engine, struct job_terms terms,
                                    const struct job *job, const struct cure *cure)
{
    terms.queue = job_queue(job);
    terms.charge = job->party->charge;
    terms.run_limit_ms = job->run_limit_ms;
    terms.request = cure->request;
    EACH (change, cure->changes, cure->change_count) {
        if (change->kind == CHANGE_QUEUE)
            terms.queue = engine_find_queue(engine, change->subject);
        if (change->kind == CHANGE_RUN_LIMIT)
            terms.run_limit_ms = change->value;
    }
    return terms;
}

struct cure_counts {
    size_t taken;
    size_t started;
};

static void take_cure(struct play *play, struct job *job, struct cure_counts *counts,
                      struct arena *arena)
{
    struct engine *engine = play->engine;
    if (!job->counts[STATE_PENDING] || job->standing || job->runs)
        return;
    struct plea plea = {job, &job->shape->asked,
                        job->run_limit_ms == NEVER_MS ? 0 : job->run_limit_ms, CHANGES_OF_ANY_KIND,
                        world_admit_anywhere};
    struct advice advice = engine_advise(engine, &plea, arena);
    if (!advice.cure_count)
        return;
    const struct cure *cure = &advice.cures[draw(&play->site, (uint32_t)advice.cure_count)];
    struct job_terms terms = terms_after(engine, play->jobs.items[job->id - 1]->terms, job, cure);
    engine_modify_job(engine, job, &terms);
    engine_schedule(engine);
    counts->taken++;
    counts->started += job->runs != NULL;
    play_carry_out(play);
}

/* The change can also move the job in the order, or free others that it held up, and one of those
 * may then be first to the room. */
static void nearly_every_cure_starts_its_job(void **state)
{
    struct cure_counts counts = {0};
    for (uint64_t seed = 0; next_seed(&seed, seeds(300));) {
        struct play *play = play_create(seed, false, false);
        struct arena arena = {0};
        play_events(play, NULL);
        for (job_id id = 1; id <= play->jobs.count; id++) {
            engine_gained(play->engine);
            play_until(play, play->engine->now_ms, NULL);
            take_cure(play, engine_find_job(play->engine, id), &counts, &arena);
        }
        arena_free(&arena);
        play_destroy(play);
    }
    print_message("%zu of %zu cures start their job\n", counts.started, counts.taken);
    assert_true(getenv("SEED") ||
                (counts.taken > 250 && counts.started * 100 >= counts.taken * 99));
}

static struct {
    int64_t serial;
    int64_t start_ms;
    size_t kept;
} promise;

/* Later reservations may be moved by earlier ones that start ahead of time. The oldest may not. */
static void expect_promise_kept(struct play *play)
{
    const struct reservation *oldest = play->engine->reservations;
    bool same = oldest && oldest->serial == promise.serial;
    if (promise.serial && !same) {
        assert_true(play->engine->now_ms <= promise.start_ms);
        promise.kept++;
    }
    if (same && oldest->start_ms > promise.start_ms)
        fail_msg("job %lu is delayed", oldest->job->id);
    promise.serial = oldest ? oldest->serial : 0;
    promise.start_ms = oldest ? oldest->start_ms : 0;
}

static void backfill_delays_no_reservation(void **state)
{
    size_t backfills = 0;
    for (uint64_t seed = 0; next_seed(&seed, seeds(300));) {
        struct play *play = play_create(seed, true, false);
        promise.serial = 0;
        play_events(play, expect_promise_kept);
        VEC_EACH (queue, play->engine->queues)
            backfills += (*queue)->backfills;
        play_destroy(play);
    }
    assert_true(getenv("SEED") || (backfills > 300 && promise.kept > 300));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(shortcuts_change_no_decision),           TEST(no_job_waits_without_a_reason),
        TEST(every_job_that_can_run_does_in_the_end), TEST(nearly_every_cure_starts_its_job),
        TEST(backfill_delays_no_reservation),
    };
    cmocka_set_test_filter(getenv("ONLY"));
    return RUN_SUITE(tests);
}
