#include "workloads/syntax/selector.h"

enum test {
    TEST_IN,
    TEST_NOT_IN,
    TEST_EXISTS,
    TEST_ABSENT,
    TEST_GREATER, /* These two are only for nodes. */
    TEST_LESS,
    TESTS,
};

static const char *const test_names[TESTS] = {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"};

struct requirement {
    const char *key; /* NULL for the node's name. */
    enum test test;
    struct strings values;
    int64_t bound;
};

struct labels labels_read(struct arena *arena, const json_t *map)
{
    struct labels labels = {arena_alloc(arena, json_object_size(map), sizeof *labels.items)};
    EACH_ENTRY (entry, (json_t *)map)
        labels.items[labels.count++] = (struct label){arena_string(arena, entry.key),
                                                      arena_string(arena, node_text(entry.value))};
    return labels;
}

const char *labels_get(struct labels labels, const char *key)
{
    EACH (label, labels.items, labels.count)
        if (text_equal(label->key, key))
            return label->value;
    return NULL;
}

void selector_require(struct arena *arena, struct selector *selector, struct label label)
{
    struct requirement requirement = {arena_string(arena, label.key), TEST_IN};
    strings_add(arena, &requirement.values, arena_string(arena, label.value));
    ARENA_PUSH(arena, selector->items, selector->count, requirement);
}

static bool check_values(struct requirement *requirement, struct error *err)
{
    const char *name = test_names[requirement->test];
    if (requirement->test <= TEST_NOT_IN)
        return requirement->values.count || FAIL(err, "the operator %s needs values", name);
    if (requirement->test <= TEST_ABSENT)
        return !requirement->values.count || FAIL(err, "the operator %s takes no values", name);
    return (requirement->values.count == 1 &&
            text_to_integer(*requirement->values.items, -INT64_MAX, INT64_MAX,
                            &requirement->bound)) ||
           FAIL(err, "the operator %s takes one whole number", name);
}

static bool add_requirement(struct arena *arena, const json_t *tree, enum test end,
                            struct selector *selector, struct error *err)
{
    struct requirement requirement = {arena_string(arena, field_string(tree, "key"))};
    while (requirement.test < end && !field_is(tree, "operator", test_names[requirement.test]))
        requirement.test++;
    if (requirement.test == end)
        return FAIL(err, "there is no operator \"%s\"", field_string(tree, "operator"));
    EACH_ITEM (value, field(tree, "values"))
        strings_add(arena, &requirement.values, arena_string(arena, node_text(value.value)));
    if (!check_values(&requirement, err))
        return false;
    ARENA_PUSH(arena, selector->items, selector->count, requirement);
    return true;
}

static bool add_requirements(struct arena *arena, const json_t *list, enum test end,
                             struct selector *selector, struct error *err)
{
    bool read = !list || json_is_array(list) || FAIL(err, "matchExpressions must be a list");
    EACH_ITEM (item, list)
        read = read && add_requirement(arena, item.value, end, selector, err);
    selector->matches_nothing |= !read;
    return read;
}

bool selector_read(struct arena *arena, const json_t *tree, struct selector *selector,
                   struct error *err)
{
    *selector = (struct selector){.matches_nothing = !json_is_object(tree)};
    if (tree && !json_is_object(tree))
        return FAIL(err, "it must have matchLabels or matchExpressions");
    EACH_ENTRY (entry, field(tree, "matchLabels"))
        selector_require(arena, selector, (struct label){entry.key, node_text(entry.value)});
    return add_requirements(arena, field(tree, "matchExpressions"), TEST_GREATER, selector, err);
}

bool node_term_read(struct arena *arena, const json_t *tree, struct selector *term,
                    struct error *err)
{
    *term = (struct selector){0};
    bool read = add_requirements(arena, field(tree, "matchFields"), TEST_EXISTS, term, err);
    EACH (requirement, term->items, term->count) {
        if (!text_equal(requirement->key, "metadata.name"))
            read = FAIL(err, "matchFields knows no field %s", requirement->key);
        requirement->key = NULL;
    }
    read = read && add_requirements(arena, field(tree, "matchExpressions"), TESTS, term, err);
    term->matches_nothing = !read || !term->count;
    return read;
}

static bool is_met(const struct requirement *requirement, const char *value)
{
    int64_t number;
    switch (requirement->test) {
    case TEST_IN:
    case TEST_NOT_IN:
        return (value && strings_contain(requirement->values, value)) ==
               (requirement->test == TEST_IN);
    case TEST_EXISTS:
    case TEST_ABSENT:
        return (value != NULL) == (requirement->test == TEST_EXISTS);
    default:
        return value && text_to_integer(value, -INT64_MAX, INT64_MAX, &number) &&
               COMPARE(number, requirement->bound) == (requirement->test == TEST_GREATER ? 1 : -1);
    }
}

bool node_term_matches(const struct selector *term, const char *name, struct labels labels)
{
    EACH (requirement, term->items, term->count)
        if (!is_met(requirement, requirement->key ? labels_get(labels, requirement->key) : name))
            return false;
    return !term->matches_nothing;
}

bool selector_matches(const struct selector *selector, struct labels labels)
{
    return node_term_matches(selector, NULL, labels);
}

bool node_selector_read(struct arena *arena, const json_t *tree, struct node_selector *selector,
                        struct error *err)
{
    bool read = true;
    *selector = (struct node_selector){.stated = tree};
    EACH_ITEM (item, field(tree, "nodeSelectorTerms")) {
        struct selector term;
        read &= node_term_read(arena, item.value, &term, err);
        ARENA_PUSH(arena, selector->terms, selector->count, term);
    }
    return read;
}

bool node_selector_matches(const struct node_selector *selector, const char *name,
                           struct labels labels)
{
    EACH (term, selector->terms, selector->count)
        if (node_term_matches(term, name, labels))
            return true;
    return !selector->stated;
}
