/* queues.c - one order, with its backfill, placement and preemption, over the queues that
 * lsb.queues does not define. */
#include "base/units.h"
#include "torque/config/maui/lay/lay.h"

static double global_number(const struct maui *maui, const char *key, double fallback)
{
    return maui_number(maui_global(maui, key), fallback);
}

static void add_term(struct policy *policy, struct placement *placement, struct host_term term)
{
    if (term.resource == NO_RESOURCE)
        term.resource = policy_resource(policy, MAUI_NODE_PRIORITY);
    if (term.resource != NO_RESOURCE)
        ARENA_PUSH(&policy->arena, placement->terms, placement->term_count, term);
}

static struct placement placement_of(struct policy *policy, const struct maui *maui,
                                     enum maui_allocation allocation)
{
    static const struct {
        enum maui_allocation allocation;
        struct host_term term;
    } rows[] = {
        {MAUI_SMALLEST, {HOST_TERM_VALUE, RESOURCE_SLOTS, -1e9}},
        {MAUI_SMALLEST, {HOST_TERM_VALUE, RESOURCE_MEMORY, -1.0 / MIB}},
        {MAUI_SMALLEST, {HOST_TERM_FREE, RESOURCE_SLOTS, -1e-3}},
        {MAUI_FIRST, {HOST_TERM_NUMBER, RESOURCE_SLOTS, -1}},
        {MAUI_FULLEST, {HOST_TERM_FREE, RESOURCE_SLOTS, -1}},
        {MAUI_IDLEST, {HOST_TERM_VALUE, RESOURCE_SLOTS, 1}},
        {MAUI_IDLEST, {HOST_TERM_VALUE, RESOURCE_LOAD_1M, -1}},
        {MAUI_FASTEST, {HOST_TERM_VALUE, RESOURCE_CPU_FACTOR, 1}},
        {MAUI_BY_FORMULA, {HOST_TERM_VALUE, NO_RESOURCE, 1}},
    };
    const struct maui_setting *formula = maui_own(maui, MAUI_NODE, MAUI_DEFAULT, "PRIORITYF");
    struct placement placement = {0};
    if (formula && allocation == MAUI_BY_FORMULA) {
        EACH (term, formula->terms, formula->term_count)
            add_term(policy, &placement, *term);
        return placement;
    }
    size_t place = policy_resource(policy, MAUI_NODE_PLACE);
    if (allocation == MAUI_FIRST && place != NO_RESOURCE)
        add_term(policy, &placement, (struct host_term){HOST_TERM_VALUE, place, 1e9});
    EACH (row, rows, ARRAY_LEN(rows))
        if (row->allocation == allocation)
            add_term(policy, &placement, row->term);
    return placement;
}

static void lay_timing(const struct maui *maui, struct queue_policy *queue)
{
    double reserving = global_number(maui, "RESERVATIONPOLICY", MAUI_CURRENT_HIGHEST);
    queue->backfills = global_number(maui, "BACKFILLPOLICY", true) != 0;
    queue->strict = !queue->backfills;
    queue->reserving = (struct reserving){
        .depth = reserving == MAUI_NEVER ? 0 : (int64_t)global_number(maui, "RESERVATIONDEPTH", 1),
        .overtakable = reserving == MAUI_CURRENT_HIGHEST};
}

/* A job from bsub is then rerunnable unless it says not, as one from qsub is. */
static void lay_preemption(const struct maui *maui, unsigned flags, struct queue_policy *queue)
{
    queue->preempts_above_soft = flags & FLAG_PREEMPTIBLE_ABOVE_SOFT;
    queue->preempts_within = WITHIN_BY_FLAGS;
    queue->preempt_action = (int)global_number(maui, "PREEMPTPOLICY", PREEMPT_REQUEUE);
    if (queue->preempt_action == PREEMPT_REQUEUE)
        queue->rerun = ANSWER_YES;
}

static void lay_placement(struct policy *policy, const struct maui *maui,
                          struct queue_policy *queue)
{
    const struct maui_setting *allocation = maui_global(maui, "NODEALLOCATIONPOLICY");
    if (allocation)
        queue->placement = placement_of(policy, maui, (int)allocation->number);
    if (global_number(maui, "NODEACCESSPOLICY", MAUI_SHARED) != MAUI_ONE_JOB)
        return;
    if (!queue->request.group_count)
        queue->request = request_plain(&policy->arena);
    queue->request.exclusive = true;
}

/* Among the queues of lsb.queues, they all stand where the highest of them would. */
static const struct queue_policy *head_of_pool(const struct policy *policy)
{
    const struct queue_policy *head = NULL;
    EACH (queue, policy->queues, policy->queue_count)
        if (queue->origin != QUEUE_FROM_FILE && (!head || queue->priority > head->priority))
            head = queue;
    return head;
}

static void lay_queues(struct policy *policy, const struct maui *maui)
{
    const struct queue_policy *head = head_of_pool(policy);
    struct formula *formula = ARENA_NEW(&policy->arena, struct formula);
    unsigned flags = maui_all_flags(maui);
    *formula = maui_formula(maui);
    EACH (queue, policy->queues, policy->queue_count) {
        const struct maui_setting *hosts =
            maui_own_or_usual(maui, MAUI_CLASS, queue->name, "HOSTLIST");
        if (hosts) {
            queue->hosts = maui_hosts(policy, hosts->words);
            queue->cited[TOPIC_HOSTS] = cite(&policy->arena, hosts->place, hosts->typed);
        }
        if (queue->origin == QUEUE_FROM_FILE)
            continue;
        queue->served_with = head->name;
        queue->pooled = true;
        queue->order = ORDER_BY_FORMULA;
        queue->formula = formula;
        lay_timing(maui, queue);
        lay_placement(policy, maui, queue);
        if ((flags & FLAG_PREEMPTS) && (flags & MAUI_FLAGS_OF_VICTIMS))
            lay_preemption(maui, flags, queue);
    }
}

static void lay_people(struct policy *policy, const struct maui_setting *list,
                       struct strings *people)
{
    EACH (name, list ? list->words.items : NULL, list ? list->words.count : 0)
        strings_add(&policy->arena, people, *name);
}

void maui_lay(struct policy *policy, const struct maui *maui)
{
    maui_lay_credentials(policy, maui);
    maui_lay_limits(policy, maui);
    maui_lay_nodes(policy, maui);
    maui_lay_reservations(policy, maui);
    lay_queues(policy, maui);
    policy->one_user_per_host =
        global_number(maui, "NODEACCESSPOLICY", MAUI_SHARED) == MAUI_ONE_USER;
    lay_people(policy, maui_global(maui, "ADMIN1"), &policy->managers);
    lay_people(policy, maui_global(maui, "ADMIN2"), &policy->operators);
    lay_people(policy, maui_global(maui, "ADMIN3"), &policy->observers);
}
