/* lab_network.c - what befalls frames on their way, and clocks. */
#include "controller/lab.h"

#include "base/units.h"

#include <stdio.h>

void lab_send(struct lab *lab, struct lab_pipe *pipe, struct frame frame)
{
    frame.body.data = arena_copy(&lab->arena, frame.body.data, frame.body.size);
    VEC_PUSH(pipe->frames, frame);
}

void lab_trace(struct lab *lab, uint64_t link, const struct frame *frame)
{
    if (!getenv("SEED") || frame->kind != FRAME_LINK)
        return;
    const Pb__Link *message = MESSAGE_UNPACK(&lab->arena, link, frame->body);
    printf(
        "link %lu: %s", link,
        protobuf_c_message_descriptor_get_field(&pb__link__descriptor, message->kind_case)->name);
    if (message->kind_case == PB__LINK__KIND_HELLO)
        printf(" from %s, boot %s", message->hello->host, message->hello->boot_id);
    else if (message->kind_case == PB__LINK__KIND_STATUS)
        printf(" of %lu, phase %d", message->status->attempt, message->status->phase);
    else if (message->kind_case == PB__LINK__KIND_ORDER)
        printf(" for %lu, wish %u", message->order->attempt, message->order->wish);
    else if (message->kind_case == PB__LINK__KIND_LAUNCH)
        printf(" of %lu, wish %u, job %lu", message->launch->order->attempt,
               message->launch->order->wish, message->launch->job->id);
    putchar('\n');
    fflush(stdout);
}

/* The node knows at once. The controller may yet hear what was on its way, however late. */
bool lab_break_link(struct lab *lab, struct lab_node *node)
{
    if (!node->link)
        return false;
    VEC_PUSH(lab->dead_links, (struct lab_dead_link){node->link, node->up});
    VEC_FREE(node->down.frames);
    node->link = 0;
    node->up = (struct lab_pipe){0};
    node->down = (struct lab_pipe){0};
    return true;
}

static void bury(struct lab *lab, size_t which)
{
    core_link_lost(lab->core, lab->dead_links.items[which].id);
    VEC_FREE(lab->dead_links.items[which].up.frames);
    VEC_REMOVE(lab->dead_links, which);
}

bool lab_notice_dead_link(struct lab *lab, struct lab_node *node)
{
    if (!lab->core || !lab->dead_links.count)
        return false;
    bury(lab, random_below(&lab->seed, (uint32_t)lab->dead_links.count));
    return true;
}

bool lab_hear_dead_link(struct lab *lab, struct lab_node *node)
{
    if (!lab->core || !lab->dead_links.count)
        return false;
    size_t which = random_below(&lab->seed, (uint32_t)lab->dead_links.count);
    struct lab_dead_link *link = &lab->dead_links.items[which];
    if (link->up.arrived == link->up.frames.count)
        return false;
    const struct frame *frame = &link->up.frames.items[link->up.arrived++];
    lab_trace(lab, link->id, frame);
    if (!core_receive(lab->core, link->id, frame, lab->now_ms))
        bury(lab, which);
    return true;
}

/* Nothing passes for a while, and neither end is told. */
bool lab_partition(struct lab *lab, struct lab_node *node)
{
    node->cut_off = true;
    return true;
}

bool lab_heal(struct lab *lab, struct lab_node *node)
{
    bool was_cut_off = node->cut_off;
    node->cut_off = false;
    return was_cut_off;
}

/* The controller gives up on a link that the node still believes in. */
bool lab_time_out(struct lab *lab, struct lab_node *node)
{
    if (!node->cut_off || !node->link)
        return false;
    core_link_lost(lab->core, node->link);
    return true;
}

/* Statuses, launches, orders and receipts all state the whole of something. A link keeps frames in
 * order, so the copy comes next. */
bool lab_repeat_frame(struct lab *lab, struct lab_node *node)
{
    struct lab_pipe *pipe = random_below(&lab->seed, 2) ? &node->up : &node->down;
    const struct frame *last = pipe->arrived ? &pipe->frames.items[pipe->arrived - 1] : NULL;
    if (!last || last->kind != FRAME_LINK)
        return false;
    const Pb__Link *message = MESSAGE_UNPACK(&lab->arena, link, last->body);
    if (message->kind_case == PB__LINK__KIND_HELLO)
        return false;
    struct frame copy = *last;
    VEC_INSERT(pipe->frames, pipe->arrived, copy);
    return true;
}

static int64_t draw_step_ms(struct lab *lab)
{
    static const int64_t sizes_ms[] = {SECOND_MS, MINUTE_MS, HOUR_MS, DAY_MS};
    int64_t size_ms = sizes_ms[random_below(&lab->seed, ARRAY_LEN(sizes_ms))];
    return random_below(&lab->seed, 2) ? size_ms : -size_ms;
}

bool lab_step_controller_clock(struct lab *lab, struct lab_node *node)
{
    lab->now_ms += draw_step_ms(lab);
    return true;
}

bool lab_step_node_clock(struct lab *lab, struct lab_node *node)
{
    node->skew_ms += draw_step_ms(lab);
    return true;
}
