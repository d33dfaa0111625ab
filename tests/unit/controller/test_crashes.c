/* Seeded crashes, partitions, clock steps, and messages that are lost, late or repeated. */
#include "controller/lab.h"

#include "base/units.h"
#include "controller/storage/storage.h"

#define START_MS (10000 * DAY_MS)

enum {
    SEEDS = 250,
    BOUNDARY_SEEDS = 2,
    FAULTY_STEPS = 4000,
    MAX_CALM_ROUNDS = 20000,
};

struct weighted_move {
    lab_move *move;
    uint32_t weight;
    enum {
        PROGRESS,
        DISTURBANCE,
        HOST_FAILURE, /* It may cost a job its result, but must never start one twice. */
    } kind;
};

static const struct weighted_move moves[] = {
    {lab_start_controller, 40},
    {lab_start_node, 40},
    {lab_connect, 60},
    {lab_call, 100},
    {lab_hear_node, 400},
    {lab_hear_controller, 300},
    {lab_notice_dead_link, 10},
    {lab_advance_round, 150},
    {lab_supervise, 300},
    {lab_audit, 20},
    {lab_submit, 12},
    {lab_heal, 25},
    {lab_hear_dead_link, 40},
    {lab_partition, 5, DISTURBANCE},
    {lab_time_out, 15, DISTURBANCE},
    {lab_repeat_frame, 30, DISTURBANCE},
    {lab_step_controller_clock, 3, DISTURBANCE},
    {lab_step_node_clock, 3, DISTURBANCE},
    {lab_crash_controller, 4, DISTURBANCE},
    {lab_crash_node, 8, DISTURBANCE},
    {lab_break_link, 12, DISTURBANCE},
    {lab_refuse_launch, 10, DISTURBANCE},
    {lab_kill_job, 2, DISTURBANCE},
    {lab_stop_job, 6, DISTURBANCE},
    {lab_kill_supervisor, 5, HOST_FAILURE},
    {lab_reboot, 3, HOST_FAILURE},
};

static void make_random_move(struct lab *lab)
{
    const struct weighted_move *picked = moves;
    uint32_t total = 0;
    EACH (move, moves, ARRAY_LEN(moves)) {
        total += move->weight;
        picked = random_below(&lab->seed, total) < move->weight ? move : picked;
    }
    lab->now_ms += random_below(&lab->seed, 100);
    if (lab->hosts_fail || picked->kind != HOST_FAILURE)
        picked->move(lab, &lab->nodes[random_below(&lab->seed, LAB_NODES)]);
}

static bool all_answered(const struct lab *lab)
{
    VEC_EACH (command, lab->commands)
        if (!(*command)->answered)
            return false;
    return lab->job_count == LAB_JOBS;
}

static bool all_tidied(const struct lab *lab)
{
    EACH (node, lab->nodes, LAB_NODES)
        VEC_EACH (attempt, node->attempts)
            if (!(*attempt)->removed)
                return false;
    return all_answered(lab) && lab->core && !lab->core->engine->jobs.count && !lab->round;
}

static void run_calmly_until(struct lab *lab, bool (*reached)(const struct lab *lab))
{
    for (int round = 0; !reached(lab); round++) {
        if (round == MAX_CALM_ROUNDS)
            fail_msg("lost or stuck: the cluster never comes to rest");
        /* A clock that was set back has that much to make up. */
        lab->now_ms += round < MAX_CALM_ROUNDS / 20 ? 100 : 10 * MINUTE_MS;
        EACH (move, moves, ARRAY_LEN(moves))
            EACH (node, lab->nodes, LAB_NODES)
                if (move->kind == PROGRESS)
                    move->move(lab, node);
    }
}

static void check_element(const struct lab_job *job, size_t number, const Pb__Element *element,
                          uint32_t position, bool hosts_fail)
{
    assert_true(state_in(element->state, STATES_FINISHED));
    if (hosts_fail && element->exit_code == NO_EXIT_CODE &&
        (job->killed || element->ending == ENDING_LOST))
        return;
    bool evicted = job->when_preempted == PREEMPT_KILL && element->ending == ENDING_PREEMPTED;
    if (hosts_fail && evicted)
        return;
    if (!job->completed[position] && !job->killed && !evicted)
        fail_msg("wrong result: job %lu was ended, and nobody had asked for that", job->id);
    assert_int_equal(element->exit_code,
                     job->completed[position] ? lab_exit_code(number, position) : NO_EXIT_CODE);
    assert_int_equal(element->state, element->exit_code ? STATE_FAILED : STATE_DONE);
}

static void check_history(struct lab *lab, const struct lab_job *job, const Pb__Element *element,
                          uint32_t position)
{
    int counts[EVENT_KINDS] = {0};
    struct records rows =
        store_read_events(lab->store, job->id, position, position + 1, &lab->arena);
    EACH (row, rows.items, rows.count)
        counts[((Pb__Event *)MESSAGE_UNPACK(&lab->arena, event, *row))->kind]++;
    assert_int_equal(counts[EVENT_FINISHED], element->attempt != 0);
    assert_int_equal(counts[EVENT_DISPATCHED], counts[EVENT_REQUEUED] + counts[EVENT_FINISHED]);
    int reruns = job->rerunnable ? counts[EVENT_HOST_LOST] : 0;
    assert_in_range(job->starts[position], 0, counts[EVENT_EVICTED] + reruns + 1);
    if (!lab->hosts_fail)
        assert_int_equal(counts[EVENT_STARTED], job->starts[position]);
    lab->requeues += MAX(job->starts[position] - 1, 0);
}

static void check_store(struct lab *lab)
{
    struct error err;
    store_begin(lab->store, STORE_READ);
    if (store_read_counters(lab->store).last_job != LAB_JOBS)
        fail_msg("lost or doubled: the store has not one job for each that was acknowledged");
    for (size_t number = 0; number < LAB_JOBS; number++) {
        const struct lab_job *job = &lab->jobs[number];
        struct job_image image;
        if (!image_read_job(lab->store, job->id, &lab->arena, &image) || !image.end_ms)
            fail_msg("lost: job %lu was acknowledged, and never finished", job->id);
        assert_int_equal(strtoul(image.record->spec->command, NULL, 10), number);
        image_read_elements(lab->store, 0, UINT32_MAX, &lab->arena, &image);
        uint32_t position = 0;
        EACH (element, image.elements, image.element_count) {
            assert_int_equal((*element)->first, position);
            for (uint32_t i = 0; i < (*element)->count; i++, position++) {
                check_element(job, number, *element, position, lab->hosts_fail);
                check_history(lab, job, *element, position);
            }
        }
        assert_int_equal(position, job->elements);
    }
    assert_true(store_end(lab->store, &err));
}

/* After one more crash, so that only the store can know. */
static void check_usage(struct lab *lab)
{
    int64_t starts = 0;
    EACH (job, lab->jobs, LAB_JOBS)
        EACH (count, job->starts, LAB_ELEMENTS)
            starts += *count;
    lab_crash_controller(lab, NULL);
    lab_start_controller(lab, NULL);
    struct engine *engine = lab->core->engine;
    struct request request = request_plain(&lab->arena);
    struct job_terms terms = {LAB_JOBS + 1, .charge.user = "ann",
                              .queue = engine_find_queue(engine, "high"), .request = &request};
    engine_add_job(engine, &terms);
    struct share_views shares = engine_view_shares(engine, terms.queue, &lab->arena);
    assert_int_equal(shares.count, 1);
    assert_int_equal((int64_t)(shares.items->cpu_hours * HOUR_MS + 0.5), starts * LAB_CPU_MS);
}

static void close_lab(struct lab *lab)
{
    lab_crash_controller(lab, NULL);
    EACH (node, lab->nodes, LAB_NODES) {
        lab_crash_node(lab, node);
        VEC_FREE(node->attempts);
    }
    store_close(lab->store);
    VEC_FREE(lab->dead_links);
    VEC_FREE(lab->commands);
    arena_free(&lab->arena);
}

static void open_lab(struct lab *lab, const struct policy *policy, uint64_t seed)
{
    struct error err;
    *lab = (struct lab){seed, .now_ms = START_MS, .policy = policy,
                        .store = store_open(":memory:", STORE_WRITE, &err)};
    for (int i = 0; i < LAB_NODES; i++)
        lab->nodes[i] = (struct lab_node){lab, arena_printf(&lab->arena, "h%d", i)};
}

static void finish_and_check(struct lab *lab)
{
    run_calmly_until(lab, all_answered);
    lab_resume_all(lab);
    run_calmly_until(lab, all_tidied);
    check_store(lab);
    if (!lab->hosts_fail)
        check_usage(lab);
    close_lab(lab);
}

/* Giving up on a host costs jobs, so only a lab whose hosts fail ever does. */
static struct policy *policy_for(bool hosts_fail)
{
    struct policy *policy = lab_policy();
    policy->tolerance.silence_ms = hosts_fail ? 5 * SECOND_MS : START_MS;
    return policy;
}

static void run_seeds(bool hosts_fail)
{
    struct policy *policy = policy_for(hosts_fail);
    uint64_t times = strtoull(text_or(getenv("SEEDS"), "1"), NULL, 10);
    int requeues = 0;
    for (uint64_t seed = 0; next_seed(&seed, SEEDS * times);) {
        struct lab lab;
        open_lab(&lab, policy, seed);
        lab.hosts_fail = hosts_fail;
        for (int step = 0; step < FAULTY_STEPS; step++)
            make_random_move(&lab);
        finish_and_check(&lab);
        requeues += lab.requeues;
    }
    assert_true(requeues > 0 || getenv("SEED"));
    policy_destroy(policy);
}

/* The same run again and again, with one crash, each time at the next boundary. */
static void a_crash_at_any_boundary_of_any_commit_loses_nothing(void **state)
{
    struct policy *policy = policy_for(false);
    for (uint64_t seed = 0; next_seed(&seed, BOUNDARY_SEEDS);) {
        struct lab lab = {.boundaries = 1};
        for (int boundary = 1; boundary <= lab.boundaries; boundary++) {
            open_lab(&lab, policy, seed);
            lab.crash_at = boundary;
            finish_and_check(&lab);
        }
        assert_true(lab.boundaries > 3 * LAB_JOBS);
    }
    policy_destroy(policy);
}

static void every_acknowledged_job_runs_once_and_keeps_its_exit_code(void **state)
{
    run_seeds(false);
}

static void no_job_starts_twice_when_hosts_reboot_and_supervisors_die(void **state)
{
    run_seeds(true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_acknowledged_job_runs_once_and_keeps_its_exit_code),
        TEST(no_job_starts_twice_when_hosts_reboot_and_supervisors_die),
        TEST(a_crash_at_any_boundary_of_any_commit_loses_nothing),
    };
    return RUN_SUITE(tests);
}
