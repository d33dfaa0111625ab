/* lab_commands.c - users' commands, as a node relays them. */
#include "controller/lab.h"

#include "engine/world.h"
#include "wire/convert.h"

static struct {
    char *name;
    enum preempt_action when_preempted;
} queues[] = {{"high"}, {"paused"}, {"requeued", PREEMPT_REQUEUE}, {"killed", PREEMPT_KILL}};

/* All the queues share one tree, in which use never fades. */
struct policy *lab_policy(void)
{
    static struct share everyone = {SHARE_EACH_OTHER, .shares = 1};
    static struct share_tree tree = {"all", {&everyone, 1}, .factors = {.cpu_time = 1, .slots = 1}};
    struct policy *policy =
        world_policy((struct world_files){QUEUE("paused", "") QUEUE("requeued", "") QUEUE(
            "killed", "") QUEUE("high", "PRIORITY = 2\nPREEMPTION = PREEMPTIVE")});
    policy->share_trees = &tree;
    policy->share_tree_count = 1;
    EACH (queue, queues, ARRAY_LEN(queues)) {
        policy_queue(policy, queue->name)->preempt_action = queue->when_preempted;
        policy_queue(policy, queue->name)->share_tree = tree.name;
    }
    return policy;
}

static struct lab_command *add_command(struct lab *lab, struct lab_node *node)
{
    struct lab_command *command = ARENA_NEW(&lab->arena, struct lab_command);
    *command = (struct lab_command){PB__CALL__INIT, node};
    VEC_PUSH(lab->commands, command);
    command->call.key = binary_of((struct bytes){
        arena_printf(&lab->arena, "%0*zu", CALL_KEY_BYTES, lab->commands.count), CALL_KEY_BYTES});
    return command;
}

/* An acknowledged job, or NULL. */
static struct lab_job *pick_job(struct lab *lab)
{
    struct lab_job *job = &lab->jobs[random_below(&lab->seed, LAB_JOBS)];
    return job->id ? job : NULL;
}

static Pb__JobSpec *draw_spec(struct lab *lab, struct lab_job *job)
{
    struct arena *arena = &lab->arena;
    struct request request = request_plain(arena);
    request.groups->min_tasks = 1 + random_below(&lab->seed, LAB_SLOTS);
    request.groups->max_tasks = request.groups->min_tasks;
    struct indices indices = {0};
    if (job->elements > 1)
        indices_add(arena, &indices, (struct index_range){1, job->elements, 1});

    Pb__JobSpec *spec = MESSAGE_NEW(arena, job_spec);
    spec->command = arena_printf(arena, "%zu", lab->job_count);
    spec->submit_directory = "/";
    uint32_t queue = random_below(&lab->seed, ARRAY_LEN(queues));
    job->when_preempted = queues[queue].when_preempted;
    job->rerunnable = !random_below(&lab->seed, 4);
    spec->rerun = job->rerunnable ? ANSWER_YES : ANSWER_NO;
    spec->queues = &queues[queue].name;
    spec->n_queues = 1;
    spec->request = request_to_wire(arena, &request);
    spec->indices = indices_to_wire(arena, &indices, &spec->n_indices);
    struct lab_job *earlier = pick_job(lab);
    if (earlier) {
        struct clause ended = {CLAUSE_STATE, STATES_FINISHED, .jobs = &earlier->id, .job_count = 1};
        spec->dependency = condition_to_wire(arena, &(struct condition){&ended, 1}, "ended");
    }
    return spec;
}

bool lab_submit(struct lab *lab, struct lab_node *node)
{
    if (lab->job_count == LAB_JOBS)
        return false;
    struct lab_command *command = add_command(lab, node);
    command->submits = &lab->jobs[lab->job_count];
    command->submits->elements = 1 + random_below(&lab->seed, LAB_ELEMENTS);
    Pb__Submission *submission = MESSAGE_NEW(&lab->arena, submission);
    submission->spec = draw_spec(lab, command->submits);
    command->call.kind_case = PB__CALL__KIND_SUBMIT;
    command->call.submit = MESSAGE_NEW(&lab->arena, submit);
    MESSAGE_PUSH(&lab->arena, command->call.submit, jobs, submission);
    lab->job_count++;
    return true;
}

static bool control(struct lab *lab, struct lab_node *node, struct lab_job *job, enum action action)
{
    if (!job)
        return false;
    struct lab_command *command = add_command(lab, node);
    Pb__Target *target = MESSAGE_NEW(&lab->arena, target);
    target->job = job->id;
    command->call.kind_case = PB__CALL__KIND_CONTROL;
    command->call.control = MESSAGE_NEW(&lab->arena, control);
    command->call.control->action = action;
    MESSAGE_PUSH(&lab->arena, command->call.control, targets, target);
    job->killed |= action == ACTION_KILL;
    return true;
}

bool lab_kill_job(struct lab *lab, struct lab_node *node)
{
    return control(lab, node, pick_job(lab), ACTION_KILL);
}

bool lab_stop_job(struct lab *lab, struct lab_node *node)
{
    return control(lab, node, pick_job(lab),
                   random_below(&lab->seed, 2) ? ACTION_STOP : ACTION_RESUME);
}

void lab_resume_all(struct lab *lab)
{
    EACH (job, lab->jobs, lab->job_count)
        control(lab, lab->nodes, job, ACTION_RESUME);
}

static void relay(struct lab *lab, struct lab_command *command, uint32_t stream)
{
    Pb__Identity caller = PB__IDENTITY__INIT;
    caller.user = "ann";
    lab_send(lab, &command->node->up,
             (struct frame){FRAME_CALLER, stream, message_pack(&lab->arena, &caller.base)});
    lab_send(lab, &command->node->up,
             (struct frame){FRAME_CALL, stream, message_pack(&lab->arena, &command->call.base)});
    command->call.repeated = true;
    command->sent_on = command->node->link;
}

bool lab_call(struct lab *lab, struct lab_node *node)
{
    for (uint32_t i = 0; node->link && i < lab->commands.count; i++) {
        struct lab_command *command = lab->commands.items[i];
        if (command->node == node && !command->answered && command->sent_on != node->link) {
            relay(lab, command, i + 1);
            return true;
        }
    }
    return false;
}

void lab_take_reply(struct lab *lab, const struct frame *frame)
{
    struct lab_command *command = lab->commands.items[frame->stream - 1];
    const Pb__Reply *reply = MESSAGE_UNPACK(&lab->arena, reply, frame->body);
    assert_false(command->answered);
    assert_int_equal(reply->n_results, 1);
    command->answered = true;
    if (command->submits) {
        assert_null(reply->results[0]->refusal);
        command->submits->id = reply->results[0]->job;
    }
}
