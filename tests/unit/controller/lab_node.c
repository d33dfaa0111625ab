/* lab_node.c - a node daemon's shell, its spool, and supervisors that keep agent.h's rules. */
#include "controller/lab.h"

#include "base/units.h"
#include "wire/convert.h"

int lab_exit_code(size_t job_number, uint32_t position)
{
    return (int)((job_number + position) % 4);
}

static struct lab_attempt *find_record(const struct lab_node *node, uint64_t id)
{
    VEC_EACH (attempt, node->attempts)
        if ((*attempt)->status.attempt == id && !(*attempt)->removed)
            return *attempt;
    return NULL;
}

static void tell_controller(void *world, const Pb__Link *message)
{
    struct lab_node *node = world;
    struct bytes body = message_pack(&node->lab->arena, &message->base);
    if (node->link)
        lab_send(node->lab, &node->up, (struct frame){FRAME_LINK, 0, body});
}

static void tell_supervisor(void *world, void *supervisor, const Pb__Link *message)
{
    struct lab_attempt *attempt = supervisor;
    if (message->kind_case == PB__LINK__KIND_ORDER && attempt->order.wish != WISH_END)
        attempt->order = *message->order;
}

static bool start(void *world, const Pb__Launch *launch, struct error *err)
{
    struct lab_node *node = world;
    struct arena *arena = &node->lab->arena;
    assert_null(find_record(node, launch->order->attempt));
    struct lab_attempt *attempt = ARENA_NEW(arena, struct lab_attempt);
    *attempt = (struct lab_attempt){
        .launch = MESSAGE_UNPACK(arena, launch, message_pack(arena, &launch->base)),
        .status = PB__STATUS__INIT,
        .locked = true,
        .order = *launch->order,
        .told = launch->order->wish,
    };
    attempt->status.attempt = launch->order->attempt;
    attempt->status.exit_code = NO_EXIT_CODE;
    VEC_PUSH(node->attempts, attempt);
    return true;
}

static struct record_state inspect(void *world, uint64_t id, struct arena *arena)
{
    const struct lab_attempt *attempt = find_record(world, id);
    assert_non_null(attempt);
    return (struct record_state){attempt->locked, attempt->noted ? &attempt->status : NULL};
}

static void remove_record(void *world, uint64_t id)
{
    struct lab_attempt *attempt = find_record(world, id);
    assert_non_null(attempt);
    attempt->removed = true;
}

bool lab_start_node(struct lab *lab, struct lab_node *node)
{
    static const struct agent_ports ports = {tell_controller, tell_supervisor, start, inspect,
                                             remove_record};
    if (node->agent)
        return false;
    node->agent = agent_create(&ports, node);
    VEC_EACH (attempt, node->attempts)
        if (!(*attempt)->removed)
            agent_adopt(node->agent, (*attempt)->status.attempt);
    return true;
}

bool lab_connect(struct lab *lab, struct lab_node *node)
{
    if (node->link || node->cut_off || !node->agent || !lab->core)
        return false;
    Pb__Hello hello = PB__HELLO__INIT;
    hello.host = field_text(node->name);
    hello.boot_id = arena_printf(&lab->arena, "%d", node->boot);
    hello.load = MESSAGE_NEW(&lab->arena, load);
    hello.load->attributes =
        attributes_to_wire(&lab->arena, &(struct attribute){"slots", LAB_SLOTS}, 1);
    hello.load->n_attributes = 1;
    agent_fill_hello(node->agent, &hello, &lab->arena);
    Pb__Link message = PB__LINK__INIT;
    message.kind_case = PB__LINK__KIND_HELLO;
    message.hello = &hello;
    node->link = ++lab->last_link;
    core_open_own_link(lab->core, node->link);
    tell_controller(node, &message);
    return true;
}

static void note_wish(const struct lab_node *node, const Pb__Link *message)
{
    bool launches = message->kind_case == PB__LINK__KIND_LAUNCH;
    if (!launches && message->kind_case != PB__LINK__KIND_ORDER)
        return;
    const Pb__Order *order = launches ? message->launch->order : message->order;
    struct lab_attempt *attempt = find_record(node, order->attempt);
    if (attempt && attempt->told != WISH_END)
        attempt->told = order->wish;
    lab_check_node(node);
}

bool lab_hear_controller(struct lab *lab, struct lab_node *node)
{
    if (node->cut_off || node->down.arrived == node->down.frames.count)
        return false;
    const struct frame *frame = &node->down.frames.items[node->down.arrived++];
    lab_trace(lab, node->link, frame);
    if (frame->kind == FRAME_REPLY) {
        lab_take_reply(lab, frame);
        return true;
    }
    const Pb__Link *message = MESSAGE_UNPACK(&lab->arena, link, frame->body);
    if (message->kind_case != PB__LINK__KIND_WELCOME)
        assert_true(agent_from_controller(node->agent, message));
    note_wish(node, message);
    return true;
}

bool lab_audit(struct lab *lab, struct lab_node *node)
{
    size_t said = node->up.frames.count;
    if (node->agent)
        agent_audit(node->agent);
    return node->up.frames.count > said;
}

/* One of the node's living supervisors, or NULL. */
static struct lab_attempt *pick_supervisor(struct lab *lab, const struct lab_node *node)
{
    struct lab_attempt *picked = NULL;
    uint32_t seen = 0;
    VEC_EACH (attempt, node->attempts)
        if ((*attempt)->locked && !random_below(&lab->seed, ++seen))
            picked = *attempt;
    return picked;
}

static void leave(struct lab_node *node, struct lab_attempt *attempt)
{
    attempt->locked = false;
    if (attempt->in_touch)
        agent_supervisor_gone(node->agent, attempt, attempt->status.attempt);
    attempt->in_touch = false;
}

/* Only being told to make way allows another start. With its host gone, nobody can tell whether
 * the order arrived. */
static void note_start(const struct lab *lab, struct lab_job *job, uint32_t position)
{
    int earlier = job->starts[position]++;
    bool may_repeat = job->rerunnable || job->when_preempted == PREEMPT_REQUEUE;
    if (!(may_repeat && lab->hosts_fail) &&
        earlier != (job->when_preempted == PREEMPT_REQUEUE ? job->evictions[position] : 0))
        fail_msg("started twice: job %lu, at position %u", job->id, position);
}

/* The phase that the attempt goes on to, with whatever then really happens. */
static Pb__Phase act(struct lab *lab, const struct lab_node *node, struct lab_attempt *attempt)
{
    Pb__Status *status = &attempt->status;
    size_t number = strtoul(attempt->launch->job->spec->command, NULL, 10);
    uint32_t position = attempt->launch->position;
    if (status->phase == PB__PHASE__STARTING) {
        note_start(lab, &lab->jobs[number], position);
        status->start_ms = lab->now_ms + node->skew_ms;
        status->usage = MESSAGE_NEW(&lab->arena, usage);
        status->usage->cpu_ms = LAB_CPU_MS / 2;
        return PB__PHASE__STARTED;
    }
    if (status->usage && (attempt->order.wish == WISH_END || attempt->order.wish == WISH_RUN))
        status->usage->cpu_ms = LAB_CPU_MS;
    if (attempt->order.wish == WISH_END) {
        lab->jobs[number].evictions[position] +=
            status->start_ms && attempt->order.ending == ENDING_PREEMPTED;
        status->ending = attempt->order.ending;
        return PB__PHASE__FINISHED;
    }
    if (attempt->order.wish != WISH_RUN)
        return status->phase;
    if (status->phase == PB__PHASE__PREPARING)
        return PB__PHASE__STARTING;
    lab->jobs[number].completed[position] = true;
    status->exit_code = lab_exit_code(number, position);
    return PB__PHASE__FINISHED;
}

/* Acting and telling the node are separate steps, and the last word is often only in the record. */
bool lab_supervise(struct lab *lab, struct lab_node *node)
{
    struct lab_attempt *attempt = pick_supervisor(lab, node);
    if (!attempt)
        return false;
    if (node->agent && random_below(&lab->seed, 3)) {
        attempt->in_touch = true;
        agent_from_supervisor(node->agent, attempt, &attempt->status);
    } else if (attempt->status.phase == PB__PHASE__FINISHED) {
        leave(node, attempt);
    } else {
        attempt->status.phase = act(lab, node, attempt);
        attempt->status.end_ms = lab->now_ms + node->skew_ms;
        attempt->noted = true;
    }
    return true;
}

bool lab_crash_node(struct lab *lab, struct lab_node *node)
{
    if (!node->agent)
        return false;
    lab_break_link(lab, node);
    agent_destroy(node->agent);
    node->agent = NULL;
    VEC_EACH (attempt, node->attempts)
        (*attempt)->in_touch = false;
    return true;
}

/* As when the launcher cannot fork. */
bool lab_refuse_launch(struct lab *lab, struct lab_node *node)
{
    struct lab_attempt *attempt = pick_supervisor(lab, node);
    if (!attempt || attempt->status.phase != PB__PHASE__PREPARING)
        return false;
    leave(node, attempt);
    return true;
}

bool lab_kill_supervisor(struct lab *lab, struct lab_node *node)
{
    struct lab_attempt *attempt = pick_supervisor(lab, node);
    if (attempt)
        leave(node, attempt);
    return attempt != NULL;
}

/* Records are not synced, so each may come back whole, empty or not at all. */
bool lab_reboot(struct lab *lab, struct lab_node *node)
{
    lab_crash_node(lab, node);
    node->boot++;
    VEC_EACH (attempt, node->attempts) {
        (*attempt)->locked = false;
        (*attempt)->noted &= random_below(&lab->seed, 3) != 0;
        (*attempt)->removed |= random_below(&lab->seed, 3) == 0;
    }
    return true;
}
