/* manage.c - the commands of qmgr. */
#include "controller/core/amend/amend.h"
#include "torque/syntax/directives.h"
#include "torque/syntax/resources.h"
#include "wire/ties.h"

enum {
    MOST_OBJECTS = 20000,
    MOST_QUEUES = 1000,
    MOST_CHANGES = 100000, /* Of one command: its names times its attributes. */
    OBJECT_MAX_BYTES = 1024 * 1024,
};

struct managing {
    struct core *core;
    struct call *call;
    struct arena *arena;
    const Pb__Manage *order;
    Pb__Reply reply;
    uint64_t first_serial; /* That no object has yet. */
};

static const struct refusal accepted = {REFUSED_NOTHING};

static struct refusal check_new(const struct managing *managing, const char *name)
{
    const struct core *core = managing->core;
    bool is_queue = managing->order->kind == PB__PBS_OBJECT__KIND__QUEUE;
    const struct queue_policy *stated = is_queue ? policy_queue(core->stated, name) : NULL;
    if (stated && stated->origin == QUEUE_FROM_FILE)
        return (struct refusal){REFUSED_EXISTS, name, "lsb.queues defines it"};
    if (is_queue ? objects_find(core->site.queues, name) != NULL
                 : nodes_find(core->site.nodes, name) || node_listed(core->stated, name))
        return (struct refusal){REFUSED_EXISTS, name};
    if (!host_name_is_valid(name) || text_equal(name, "all"))
        return (struct refusal){
            REFUSED_BAD_VALUE, name,
            "a name has up to 64 letters, digits, dots, dashes and underscores"};
    size_t added = managing->order->n_names;
    if (core->site.nodes.count + added > MOST_OBJECTS ||
        (is_queue && core->site.queues.count + added > MOST_QUEUES))
        return (struct refusal){REFUSED_MALFORMED,
                                .detail = "qmgr may hold 1000 queues and 20000 nodes"};
    return accepted;
}

static bool changes_only_switches(const Pb__Manage *order)
{
    MESSAGE_EACH (change, order, changes)
        if (!text_equal_nocase((*change)->name, "enabled") &&
            !text_equal_nocase((*change)->name, "started"))
            return false;
    return order->verb == PB__MANAGE__VERB__CHANGE;
}

static struct refusal check_present(const struct managing *managing, const char *name,
                                    const Pb__PbsObject *object)
{
    const struct core *core = managing->core;
    bool deletes = managing->order->verb == PB__MANAGE__VERB__DELETE;
    bool is_node = managing->order->kind == PB__PBS_OBJECT__KIND__NODE;
    if (!object)
        return (struct refusal){is_node ? REFUSED_NO_HOST : REFUSED_NO_QUEUE, name};
    if (is_node && deletes && !nodes_find(core->site.nodes, name))
        return (struct refusal){REFUSED_READ_ONLY, name,
                                object->from_file
                                    ? "the nodes file defines it"
                                    : "it has joined by itself; sluice revoke shuts it out"};
    if (is_node)
        return accepted;
    if (object->from_file && !changes_only_switches(managing->order))
        return (struct refusal){REFUSED_READ_ONLY, name,
                                policy_queue(core->stated, name)->origin == QUEUE_IMPLIED
                                    ? "nobody has defined this queue; create it first"
                                    : "lsb.queues defines it"};
    if (deletes && engine_find_queue(core->engine, name)->jobs)
        return (struct refusal){REFUSED_IN_USE, name};
    return accepted;
}

static bool sets(const Pb__Manage *order, const char *attribute)
{
    MESSAGE_EACH (change, order, changes)
        if (text_equal_nocase((*change)->name, attribute))
            return true;
    return false;
}

static struct refusal check_resources(const struct managing *managing, const Pb__PbsObject *object)
{
    const struct policy *policy = managing->core->engine->policy;
    MESSAGE_EACH (pair, object, attributes) {
        const char *dot = sets(managing->order, (*pair)->name) ? strchr((*pair)->name, '.') : NULL;
        size_t number = dot ? policy_resource(policy, dot + 1) : NO_RESOURCE;
        if (dot && !resource_type_named(dot + 1) &&
            (number == NO_RESOURCE || !policy->resources[number].consumable))
            return (struct refusal){REFUSED_NOT_CONSUMABLE, dot + 1};
    }
    struct strings properties = object_list(managing->arena, object, "properties");
    EACH (property, properties.items, properties.count) {
        size_t number = policy_resource(policy, *property);
        if (number != NO_RESOURCE && policy->resources[number].kind != RESOURCE_BOOLEAN)
            return (struct refusal){REFUSED_BAD_VALUE, *property,
                                    "a resource of another kind has that name"};
    }
    return accepted;
}

static struct refusal check_whole(const struct managing *managing, const Pb__PbsObject *object)
{
    static const char *const names[] = {"server_name", "job_suffix_alias"};
    const struct engine *engine = managing->core->engine;
    const char *usual =
        sets(managing->order, "default_queue") ? object_text(object, "default_queue") : NULL;
    const struct queue *queue = object->kind == PB__PBS_OBJECT__KIND__QUEUE
                                    ? engine_find_queue(engine, object->name)
                                    : NULL;
    const char *type = text_or(object_text(object, "queue_type"), "");
    if (usual && !policy_queue(engine->policy, usual))
        return (struct refusal){REFUSED_NO_QUEUE, usual};
    if (object_flag(object, "enabled", false) && !*type)
        return (struct refusal){REFUSED_BAD_VALUE, "enabled", "the queue has no queue_type yet"};
    if (queue && queue->jobs && text_equal(type, "Route"))
        return (struct refusal){REFUSED_BAD_VALUE, "queue_type", "the queue has jobs"};
    EACH (name, names, ARRAY_LEN(names))
        if (!host_name_is_valid(text_or(object_text(object, *name), "unset")))
            return (struct refusal){REFUSED_BAD_VALUE, *name, "it takes a host's name"};
    if (pb__pbs_object__get_packed_size(object) > OBJECT_MAX_BYTES)
        return (struct refusal){REFUSED_MALFORMED,
                                .detail = "an object's attributes may take 1 MB"};
    return check_resources(managing, object);
}

static struct refusal apply_changes(struct managing *managing, Pb__PbsObject *object)
{
    struct pairs attributes = PAIRS_OF(object, attributes);
    MESSAGE_EACH (change, managing->order, changes) {
        struct refusal refusal =
            attributes_change(managing->arena, object->kind, *change, &attributes);
        if (refusal.code)
            return refusal;
    }
    object->attributes = attributes.items;
    object->n_attributes = attributes.count;
    return check_whole(managing, object);
}

static uint64_t last_serial(const struct pbs_site *site)
{
    uint64_t serial = 0;
    const struct pbs_objects lists[] = {site->queues, site->nodes};
    EACH (list, lists, ARRAY_LEN(lists))
        EACH (object, list->items, list->count)
            serial = MAX(serial, (*object)->serial);
    return serial;
}

/* What the object is to be. It shares nothing with the present policy. */
static struct refusal draft(struct managing *managing, size_t which, Pb__PbsObject **drafted)
{
    const Pb__Manage *order = managing->order;
    bool is_server = order->kind == PB__PBS_OBJECT__KIND__SERVER;
    const char *name = is_server ? "" : order->names[which];
    const Pb__PbsObject *present = NULL;
    struct refusal refusal = accepted;
    if (order->verb == PB__MANAGE__VERB__CREATE)
        refusal = check_new(managing, name);
    else
        present = object_view(managing->core, order->kind, name, managing->arena);
    if (order->verb != PB__MANAGE__VERB__CREATE && !is_server)
        refusal = check_present(managing, name, present);
    Pb__PbsObject *object = present ? message_copy(managing->arena, &present->base)
                                    : MESSAGE_NEW(managing->arena, pbs_object);
    object->kind = order->kind;
    object->name = field_text(name);
    if (!object->serial || object->from_file)
        object->serial = managing->first_serial + which;
    *drafted = object;
    return refusal.code ? refusal : apply_changes(managing, object);
}

static void warn(struct managing *managing, const char *warning)
{
    MESSAGE_PUSH(managing->arena, &managing->reply, warnings, field_text(warning));
}

static void store(struct managing *managing, const Pb__PbsObject *object, bool deletes)
{
    static const char *const kept_elsewhere[] = {"enabled", "started", "state", "next_job_number"};
    Pb__Amendment terms = PB__AMENDMENT__INIT;
    EACH (name, kept_elsewhere, ARRAY_LEN(kept_elsewhere))
        object = object_with(managing->arena, object, *name, NULL);
    if (object->kind == PB__PBS_OBJECT__KIND__NODE) {
        const Pb__PbsObject *listed = node_listed(managing->core->stated, object->name);
        bool exists_anyway = listed || (managing->order->verb == PB__MANAGE__VERB__CHANGE &&
                                        !nodes_find(managing->core->site.nodes, object->name));
        object = node_difference(managing->arena, object, listed);
        deletes |= exists_anyway && !object->n_attributes;
    }
    terms.name = arena_printf(managing->arena, "%s %s", object_noun(object->kind), object->name);
    terms.kind_case = PB__AMENDMENT__KIND_PBS_OBJECT;
    terms.pbs_object = (Pb__PbsObject *)object;
    terms.pbs_object->from_file = false;
    struct amendment *present = amendment_find(managing->core, terms.kind_case, terms.name);
    if (!deletes)
        amendment_put(managing->core, &terms);
    else if (present)
        amendment_remove(managing->core, present);
}

static void latch_queue(struct engine *engine, const Pb__PbsObject *object)
{
    struct queue *queue = engine_queue(engine, object->name);
    bool closed = !object_flag(object, "enabled", false);
    bool inactive = !object_flag(object, "started", false);
    if (closed != queue->closed.set)
        engine_latch_queue(engine, queue, &queue->closed, closed, NULL);
    if (inactive != queue->inactive.set)
        engine_latch_queue(engine, queue, &queue->inactive, inactive, NULL);
}

static void latch_node(struct managing *managing, const Pb__PbsObject *object)
{
    struct engine *engine = managing->core->engine;
    struct strings states = object_list(managing->arena, object, "state");
    bool closed = strings_contain(states, "offline") || strings_contain(states, "down");
    if (sets(managing->order, "state") || (closed && sets(managing->order, "note")))
        engine_close_host(engine, engine_host(engine, object->name), closed,
                          object_text(object, "note"));
}

static void move_job_numbers(struct managing *managing, const Pb__PbsObject *object)
{
    struct counters *counters = &managing->core->counters;
    int64_t next = object_number(object, "next_job_number", 0);
    if (next > (int64_t)counters->last_job)
        counters->last_job = (uint64_t)next - 1;
    else if (next)
        warn(managing,
             arena_printf(managing->arena, "next_job_number stays %lu, since no id is used twice",
                          counters->last_job + 1));
}

/* The implied queue goes with the first that is made, but its jobs must not be stranded. */
static void adopt_implied_queue(struct managing *managing)
{
    struct core *core = managing->core;
    const Pb__Manage *order = managing->order;
    if (order->kind != PB__PBS_OBJECT__KIND__QUEUE || order->verb != PB__MANAGE__VERB__CREATE ||
        core->site.queues.count || !policy_has_only_implied_queue(core->stated))
        return;
    struct queue *queue = engine_queue(core->engine, core->stated->queues->name);
    if (!queue->jobs ||
        strings_contain((struct strings){order->names, order->n_names}, queue->name))
        return;
    Pb__PbsObject *object = MESSAGE_NEW(managing->arena, pbs_object);
    object->kind = PB__PBS_OBJECT__KIND__QUEUE;
    object->name = queue->name;
    object->serial = managing->first_serial + order->n_names;
    store(managing, object_with(managing->arena, object, "queue_type", "Execution"), false);
    engine_latch_queue(core->engine, queue, &queue->closed, true, NULL);
    warn(managing,
         arena_printf(managing->arena,
                      "queue %s still has jobs, so it stays, disabled, until you delete it",
                      queue->name));
}

static void forget_default_queue(struct managing *managing, const char *deleted)
{
    const Pb__PbsObject *server = managing->core->site.server;
    if (!text_equal(text_or(object_text(server, "default_queue"), ""), deleted))
        return;
    store(managing, object_with(managing->arena, server, "default_queue", NULL), false);
    warn(managing, "that was the default queue, so there is none now");
}

static void carry_out(struct managing *managing, const Pb__PbsObject *object)
{
    struct engine *engine = managing->core->engine;
    bool deletes = managing->order->verb == PB__MANAGE__VERB__DELETE;
    bool is_queue = object->kind == PB__PBS_OBJECT__KIND__QUEUE;
    if (!is_queue || !object->from_file)
        store(managing, object, deletes);
    if (is_queue && deletes)
        forget_default_queue(managing, object->name);
    /* A later queue of that name, such as the implied one, must not find itself shut. */
    if (is_queue && deletes)
        object =
            object_with(managing->arena, object_with(managing->arena, object, "enabled", "True"),
                        "started", "True");
    if (is_queue)
        latch_queue(engine, object);
    else if (object->kind == PB__PBS_OBJECT__KIND__NODE)
        latch_node(managing, object);
    else
        move_job_numbers(managing, object);
}

static void record(struct managing *managing)
{
    static const char *const verbs[] = {"create", "delete", "set"};
    static const char *const signs[] = {" = ", " += ", " -= ", " unset"};
    const Pb__Manage *order = managing->order;
    struct strings lines = {0};
    strings_add(managing->arena, &lines,
                arena_printf(managing->arena, "%s %s %s", verbs[order->verb],
                             object_noun(order->kind),
                             strings_join(managing->arena,
                                          (struct strings){order->names, order->n_names}, ",")));
    MESSAGE_EACH (each, order, changes) {
        const Pb__PbsChange *change = *each;
        const char *why = attribute_no_effect(order->kind, change->name);
        strings_add(managing->arena, &lines,
                    arena_printf(managing->arena, "%s%s%s", change->name, signs[change->operation],
                                 change->value));
        if (why && change->operation != PB__PBS_CHANGE__OPERATION__UNSET)
            warn(managing,
                 arena_printf(managing->arena, "%s has no effect: %s", change->name, why));
    }
    core_audit(managing->core, managing->call, "qmgr", lines);
}

static struct refusal check_order(const struct managing *managing)
{
    const Pb__Manage *order = managing->order;
    bool for_managers = order->verb != PB__MANAGE__VERB__CHANGE;
    if ((unsigned)order->verb > PB__MANAGE__VERB__CHANGE ||
        (unsigned)order->kind > PB__PBS_OBJECT__KIND__NODE ||
        (order->kind == PB__PBS_OBJECT__KIND__SERVER ? for_managers : !order->n_names) ||
        (order->n_names + 1) * (order->n_changes + 1) > MOST_CHANGES)
        return (struct refusal){REFUSED_MALFORMED};
    MESSAGE_EACH (change, order, changes) {
        const struct pbs_attribute *attribute = attribute_named(order->kind, (*change)->name);
        if ((unsigned)(*change)->operation > PB__PBS_CHANGE__OPERATION__UNSET)
            return (struct refusal){REFUSED_MALFORMED};
        /* These run as whoever submits. */
        for_managers |=
            (attribute && attribute->for_managers) || strcasestr((*change)->name, "logue");
    }
    if (for_managers && !caller_is_administrator(managing->core, managing->call, managing->arena))
        return (struct refusal){REFUSED_PERMISSION, .detail = "that is for managers"};
    return accepted;
}

void handle_manage(struct core *core, struct call *call)
{
    struct managing managing = {core, call, &call->arena, call->message->manage, PB__REPLY__INIT};
    managing.first_serial = last_serial(&core->site) + 1;
    size_t count =
        managing.order->kind == PB__PBS_OBJECT__KIND__SERVER ? 1 : managing.order->n_names;
    Pb__PbsObject **objects = arena_alloc(&call->arena, count, sizeof(Pb__PbsObject *));
    struct refusal refusal = check_order(&managing);
    for (size_t i = 0; i < count && !refusal.code; i++)
        refusal = draft(&managing, i, &objects[i]);
    if (refusal.code) {
        call_refuse(core, call, refusal);
        return;
    }
    adopt_implied_queue(&managing);
    EACH (object, objects, count)
        carry_out(&managing, *object);
    amendments_apply(core);
    roster_expect_hosts(core);
    record(&managing);
    core_answer(core, call, &managing.reply);
}
