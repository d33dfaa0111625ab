/* share_tree.c - which account of a share tree a user's jobs are charged to. */
#include "engine/order/order.h"

enum {
    MAX_DEPTH = 32
};

/* A search from a tree's shares, through those of groups, down to one user. */
struct route {
    const struct policy *policy;
    const struct subject *user;
    const char *through; /* A group that the route must pass, or NULL. */
    struct {
        const char *name;
        int64_t shares;
    } steps[MAX_DEPTH];
    size_t length;

    /* A group's shares may name any group, even itself. So each is entered only once before
     * `through` is passed, and once after. */
    struct bits entered;
};

static bool descend(struct route *route, struct shares shares, size_t depth, bool passed);

static bool end_route(struct route *route, size_t depth, const char *name, int64_t shares)
{
    route->steps[depth].name = name;
    route->steps[depth].shares = shares;
    route->length = depth + 1;
    return true;
}

static bool follow(struct route *route, const struct share *share, size_t depth, bool passed)
{
    const char *user = route->user->name;
    passed |= route->through && text_equal(share->name, route->through);
    if (share->kind == SHARE_EACH_MEMBER || text_equal(share->name, user))
        return passed && end_route(route, depth, user, share->shares);
    const struct group_shares *inner = policy_group_shares(route->policy, share->name);
    end_route(route, depth, share->name, share->shares);
    if (!inner || !inner->shares.count)
        return passed;
    size_t entry = 2 * (size_t)(inner - route->policy->group_shares) + passed;
    if (depth + 1 == MAX_DEPTH || bits_has(&route->entered, entry))
        return false;
    bits_put(&route->entered, entry, true);
    return descend(route, inner->shares, depth + 1, passed);
}

static bool is_for_the_rest(const struct share *share)
{
    return share->kind == SHARE_EACH_OTHER || share->kind == SHARE_OTHERS;
}

/* The most shares go first, and equals as they are listed. */
static bool goes_before(const struct share *share, const struct share *other)
{
    return share->shares != other->shares ? share->shares > other->shares : share < other;
}

/* The next entry that names the user, after `tried` unless that is NULL; or NULL. */
static const struct share *next_share(const struct subject *user, struct shares shares,
                                      const struct share *tried)
{
    const struct share *next = NULL;
    EACH (share, shares.items, shares.count)
        if (!is_for_the_rest(share) && (!tried || goes_before(tried, share)) &&
            (!next || goes_before(share, next)) && subject_matches(user, share->name))
            next = share;
    return next;
}

static bool descend(struct route *route, struct shares shares, size_t depth, bool passed)
{
    for (const struct share *share = NULL; (share = next_share(route->user, shares, share));)
        if (follow(route, share, depth, passed))
            return true;
    const struct share *rest = NULL;
    EACH (share, shares.items, shares.count)
        rest = is_for_the_rest(share) ? share : rest;
    return rest && passed &&
           end_route(route, depth, rest->kind == SHARE_OTHERS ? "others" : route->user->name,
                     rest->shares);
}

static bool find_route(struct route *route, const struct share_tree *tree, const char *through)
{
    route->through = through;
    bool found = descend(route, tree->shares, 0, !through);
    bits_free(&route->entered);
    return found;
}

bool share_tree_admits(const struct policy *policy, const struct share_tree *tree,
                       const struct subject *user)
{
    return find_route(&(struct route){policy, user}, tree, NULL);
}

static struct share_node *take_node(struct engine *engine, const void *above, const char *name)
{
    struct buffer *key = order_key(engine);
    key_add_address(key, above);
    key_add_text(key, name);
    return intern_take(&engine->order->share_nodes, key_bytes(key), sizeof(struct share_node));
}

struct share_node *share_root(struct engine *engine, const struct share_tree *tree)
{
    struct share_node *root = take_node(engine, tree, "");
    root->tree = tree;
    return root;
}

static struct share_node *child_of(struct engine *engine, struct share_node *parent,
                                   const char *name, int64_t shares)
{
    struct arena *memory = &engine->order->bound_memory;
    struct share_node *node = take_node(engine, parent, name);
    if (node->tree)
        return node;
    node->tree = parent->tree;
    node->parent = parent;
    node->shares = shares;
    node->path = parent->path ? arena_printf(memory, "%s/%s", parent->path, name)
                              : arena_string(memory, name);
    node->ended = ledger_of(engine, arena_printf(memory, "share/%s", node->tree->name), node->path);
    /* Those that have never been served go in the order in which they came. */
    node->served = ++engine->order->last_served;
    shares_note_change(engine, node);
    if (node->tree->by_dominant_resource)
        node->held = arena_alloc(memory, engine->policy->resource_count, sizeof *node->held);
    node->priority_at_tick = share_priority(engine, node);
    return node;
}

/* Or NULL. An account that is reached through `group` comes first. */
static struct share_node *share_find(struct engine *engine, struct share_node *root,
                                     const struct subject *user, const char *group)
{
    struct route route = {engine->policy, user};
    if (!(text_or(group, NULL) && find_route(&route, root->tree, group)) &&
        !find_route(&route, root->tree, NULL))
        return NULL;
    struct share_node *node = root;
    EACH (step, route.steps, route.length)
        node = child_of(engine, node, step->name, step->shares);
    return node;
}

struct share_node *share_take(struct engine *engine, struct share_node *root,
                              const struct subject *user, const struct charge *charge)
{
    if (!root->tree->of_jobs)
        return share_find(engine, root, user, charge->user_group);
    struct buffer *key = order_key(engine);
    key_add_address(key, root);
    buffer_append(key, &charge->seniority, sizeof charge->seniority);
    struct share_node *node =
        intern_take(&engine->order->share_nodes, key_bytes(key), sizeof *node);
    if (node->tree)
        return node;
    node->tree = root->tree;
    node->parent = root;
    node->shares = 1;
    node->path = "the job";
    node->served = charge->seniority;
    node->held = xcalloc(engine->policy->resource_count, sizeof *node->held);
    return node;
}

void share_drop(struct engine *engine, struct share_node *node)
{
    struct order *order = engine->order;
    if (!node || !node->tree->of_jobs || !intern_drop(&order->share_nodes, &node->interned))
        return;
    for (size_t i = order->stale_shares.count; node->stale && i-- > 0;) {
        if (order->stale_shares.items[i] != node)
            continue;
        order->stale_shares.items[i] = order->stale_shares.items[--order->stale_shares.count];
        node->stale = false;
    }
    free(node->held);
    free(node);
}

static int compare_views(const void *a, const void *b)
{
    return strcmp(((const struct share_view *)a)->path, ((const struct share_view *)b)->path);
}

struct share_views engine_view_shares(struct engine *engine, const struct queue *queue,
                                      struct arena *arena)
{
    struct share_views views = {0};
    INTERN_EACH (share_node, node, engine->order->share_nodes) {
        if (!queue->shares || node->tree != queue->shares->tree || !node->parent)
            continue;
        double priority = share_priority(engine, node);
        ARENA_PUSH(arena, views.items, views.count,
                   (struct share_view){arena_string(arena, node->path), node->shares,
                                       node->held ? 0 - priority : priority, node->started_slots,
                                       node->reserved_slots, share_hours(engine, node, USE_CPU),
                                       share_hours(engine, node, USE_RUN)});
    }
    sort_items(views.items, views.count, sizeof *views.items, compare_views);
    return views;
}
