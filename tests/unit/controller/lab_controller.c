/* lab_controller.c - the controller's shell, with a pause between flushing, committing and sending.
 */
#include "controller/lab.h"

#include "controller/storage/storage.h"

bool lab_start_controller(struct lab *lab, struct lab_node *node)
{
    struct error err;
    if (lab->core)
        return false;
    lab->core = core_create(lab->policy, 0, "h0", lab->now_ms);
    if (!storage_recover(lab->store, lab->core, &err))
        fail_msg("%s", err.text);
    return true;
}

bool lab_hear_node(struct lab *lab, struct lab_node *node)
{
    if (node->cut_off || !node->link)
        return false;
    if (!core_has_link(lab->core, node->link))
        return lab_break_link(lab, node);
    if (node->up.arrived == node->up.frames.count)
        return false;
    const struct frame *frame = &node->up.frames.items[node->up.arrived++];
    lab_trace(lab, node->link, frame);
    assert_true(core_receive(lab->core, node->link, frame, lab->now_ms));
    return true;
}

static void send_round(struct lab *lab)
{
    VEC_EACH (outgoing, lab->round->outgoing)
        EACH (node, lab->nodes, LAB_NODES)
            if (node->link == outgoing->link)
                lab_send(lab, &node->down, outgoing->frame);
    core_settle(lab->core, lab->round, lab->now_ms);
    lab->round = NULL;
}

static bool advance_round(struct lab *lab)
{
    struct error err;
    if (!lab->round) {
        lab->round = lab->core ? core_flush(lab->core, lab->now_ms) : NULL;
        lab->committed = false;
        return lab->round != NULL;
    }
    if (lab->committed)
        send_round(lab);
    else if (storage_commit(lab->store, lab->round, &err))
        lab_check_commit(lab, lab->round);
    else
        fail_msg("%s", err.text);
    lab->committed = true;
    return true;
}

bool lab_advance_round(struct lab *lab, struct lab_node *node)
{
    bool advanced = advance_round(lab);
    if (advanced && ++lab->boundaries == lab->crash_at)
        lab_crash_controller(lab, node);
    return advanced;
}

bool lab_crash_controller(struct lab *lab, struct lab_node *node)
{
    if (!lab->core)
        return false;
    EACH (each, lab->nodes, LAB_NODES)
        lab_break_link(lab, each);
    while (lab_notice_dead_link(lab, node))
        continue;
    round_destroy(lab->round);
    core_destroy(lab->core);
    lab->round = NULL;
    lab->core = NULL;
    return true;
}
