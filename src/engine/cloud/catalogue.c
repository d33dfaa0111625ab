/* catalogue.c - the templates that can be asked for, and the caps on them. */
#include "engine/cloud/internal.h"

static struct cloud_template copy_template(struct arena *arena, struct cloud_template template)
{
    template.provider = arena_string(arena, template.provider);
    template.name = arena_string(arena, template.name);
    template.trouble = arena_string(arena, template.trouble);
    template.attributes = attributes_copy(arena, template.attributes, template.attribute_count);
    return template;
}

/* Equals stay in the order in which they were given. */
static void insert_by_priority(struct cloud_catalogue *catalogue, struct cloud_template template)
{
    size_t at = catalogue->count++;
    for (; at && catalogue->templates[at - 1].priority < template.priority; at--)
        catalogue->templates[at] = catalogue->templates[at - 1];
    catalogue->templates[at] = template;
}

void engine_set_catalogue(struct engine *engine, struct cloud_catalogue catalogue)
{
    if (!engine->cloud)
        engine->cloud = xcalloc(1, sizeof *engine->cloud);
    struct cloud *cloud = engine->cloud;
    struct arena *memory = &cloud->memory;
    arena_free(memory);
    cloud->version++;
    cloud->catalogue =
        (struct cloud_catalogue){arena_alloc(memory, catalogue.count, sizeof *catalogue.templates),
                                 0, catalogue.incomplete, arena_string(memory, catalogue.trouble)};
    EACH (template, catalogue.templates, catalogue.count)
        insert_by_priority(&cloud->catalogue, copy_template(memory, *template));
}

void cloud_destroy(struct cloud *cloud)
{
    if (!cloud)
        return;
    arena_free(&cloud->memory);
    arena_free(&cloud->reckoned_memory);
    map_free(&cloud->awaiting);
    bits_free(&cloud->below_threshold);
    free(cloud);
}

struct loan kind_loan(struct cloud_kind kind)
{
    return (struct loan){kind.account, kind.template->attributes, kind.template->attribute_count};
}

struct cloud_lot kind_lot(struct cloud_kind kind)
{
    return (struct cloud_lot){{kind.template->provider, kind.template->name, kind.account}};
}

bool queue_may_borrow(const struct engine *engine, const struct queue *queue)
{
    return queue->borrows && engine->cloud;
}

bool queue_takes_template(const struct engine *engine, const struct queue *queue,
                          const struct cloud_template *template)
{
    struct loan loan = kind_loan((struct cloud_kind){template, queue->policy->borrowing.account});
    struct strings kinds = engine->policy->cloud.kinds;
    return queue_takes_loan(queue, &loan) && (!kinds.count || loan_has_kind(&loan, kinds));
}

static bool agree_before(const struct cloud_lot *a, const struct cloud_lot *b, enum cloud_trait end)
{
    for (enum cloud_trait trait = 0; trait < end; trait++)
        if (!text_equal(a->traits[trait], b->traits[trait]))
            return false;
    return true;
}

struct cloud_lot *cloud_lots_find(struct cloud_lots lots, const struct cloud_lot *like)
{
    EACH (lot, lots.items, lots.count)
        if (agree_before(lot, like, CLOUD_TRAITS))
            return lot;
    return NULL;
}

void cloud_lots_add(struct arena *arena, struct cloud_lots *lots, struct cloud_lot lot)
{
    struct cloud_lot *like = cloud_lots_find(*lots, &lot);
    if (!like) {
        ARENA_PUSH(arena, lots->items, lots->count, lot);
        return;
    }
    like->count += lot.count;
    like->coming += lot.coming;
}

static bool cap_covers(const struct cloud_cap *cap, const struct cloud_lot *lot)
{
    for (enum cloud_trait trait = 0; trait < CLOUD_TRAITS; trait++)
        if (cap->lists[trait].count && !strings_contain(cap->lists[trait], lot->traits[trait]))
            return false;
    return true;
}

struct headroom kind_headroom(const struct policy *policy, struct cloud_kind kind,
                              struct cloud_lots lots)
{
    const struct cloud_policy *terms = &policy->cloud;
    struct cloud_lot own = kind_lot(kind);
    int64_t most = kind.template->most;
    if (terms->most_of_template)
        most = MIN(most, terms->most_of_template);
    struct headroom least = {most, most};
    EACH (lot, lots.items, lots.count)
        least.hosts -= agree_before(lot, &own, TRAIT_ACCOUNT) ? lot->count : 0;
    EACH (cap, terms->sources.caps, terms->sources.cap_count) {
        struct headroom left = {cap->most, cap->most, cap->name};
        EACH (lot, lots.items, lots.count)
            left.hosts -= cap_covers(cap, lot) ? lot->count : 0;
        if (cap_covers(cap, &own) && left.hosts < least.hosts)
            least = left;
    }
    least.hosts = MAX(least.hosts, 0);
    return least;
}

static int64_t slots_of(const struct cloud_template *template)
{
    EACH (attribute, template->attributes, template->attribute_count)
        if (text_equal(attribute->resource, RESOURCE_NAME(RESOURCE_SLOTS)))
            return (int64_t)MIN(attribute->number, REQUEST_MAX_TASKS);
    return 0;
}

int64_t cloud_slots_for(const struct engine *engine, const struct queue *queue)
{
    if (!queue_may_borrow(engine, queue))
        return 0;
    const struct cloud_catalogue *catalogue = &engine->cloud->catalogue;
    int64_t slots = catalogue->incomplete ? AMOUNT_MAX : 0;
    EACH (template, catalogue->templates, catalogue->count)
        if (queue_takes_template(engine, queue, template))
            slots = MIN(slots + slots_of(template) * MIN(template->most, INT32_MAX), AMOUNT_MAX);
    return slots;
}
