/* flows.c - the partners, and the queues that send and receive, as commands show them. */
#include "controller/core/partners/partners.h"

static Pb__PartnerView *view_partner(const struct core *core, const struct partner *partner,
                                     struct arena *arena)
{
    Pb__PartnerView *view = MESSAGE_NEW(arena, partner_view);
    view->name = partner->terms->name;
    view->key = partner->terms->key;
    view->linked = partner->greeted;
    view->rejected = partner->rejected;
    view->trouble = field_text(partner_trouble(partner, arena));
    view->sent = trips_to(core, partner, arena).count;
    EACH (slot, partner->visits.slots, partner->visits.capacity)
        view->received += slot->value && visit_job(core, slot->value);
    return view;
}

static Pb__FlowView *add_flow(const struct core *core, Pb__Partnerships *all,
                              const struct queue *queue, const char *cluster, struct arena *arena)
{
    const char *trouble = partner_trouble(partner_find(core, cluster), arena);
    Pb__FlowView *flow = MESSAGE_NEW(arena, flow_view);
    flow->queue = queue->name;
    flow->cluster = field_text(cluster);
    flow->trouble = field_text(trouble);
    flow->status = trouble ? PB__FLOW_VIEW__STATUS__DISCONNECTED : PB__FLOW_VIEW__STATUS__OK;
    MESSAGE_PUSH(arena, all, flows, flow);
    return flow;
}

static void add_sending(const struct core *core, Pb__Partnerships *all, const struct queue *queue,
                        struct arena *arena)
{
    VEC_EACH (each, queue->outlets) {
        const struct outlet *outlet = *each;
        Pb__FlowView *flow = add_flow(core, all, queue, destination_cluster(outlet->name), arena);
        flow->remote_queue = destination_queue(arena, outlet->name);
        if (flow->status == PB__FLOW_VIEW__STATUS__OK && outlet->trouble) {
            flow->status = PB__FLOW_VIEW__STATUS__REJECTED;
            flow->trouble = outlet->trouble;
        }
    }
}

/* A cluster that is named and not paired is shown too, since that is a mistake to be noticed. */
static void add_receiving(const struct core *core, Pb__Partnerships *all, const struct queue *queue,
                          struct arena *arena)
{
    const struct receiving *receiving = &queue->policy->receiving;
    VEC_EACH (partner, core->partners.all)
        if (receiving_admits(receiving, (*partner)->terms->name))
            add_flow(core, all, queue, (*partner)->terms->name, arena);
    EACH (member, receiving->clusters.items, receiving->clusters.count)
        if (member->kind == MEMBER_NAME && !member->excluded && !partner_find(core, member->name))
            add_flow(core, all, queue, member->name, arena);
}

void handle_show_partners(struct core *core, struct call *call)
{
    struct arena *arena = &call->arena;
    Pb__Partnerships all = PB__PARTNERSHIPS__INIT;
    all.cluster = field_text(core->engine->policy->cluster_name);
    VEC_EACH (partner, core->partners.all)
        MESSAGE_PUSH(arena, &all, partners, view_partner(core, *partner, arena));
    VEC_EACH (queue, core->engine->queues_by_priority) {
        add_sending(core, &all, *queue, arena);
        add_receiving(core, &all, *queue, arena);
    }
    Pb__Reply reply = PB__REPLY__INIT;
    reply.partnerships = &all;
    core_answer(core, call, &reply);
}
