#include "kube/objects/wishes.h"

#include "workloads/syntax/names.h"

/* A name without a tag means the latest. */
uint64_t image_digest(const char *name)
{
    static const char latest[] = ":latest";
    struct arena passing = {0};
    size_t size = strlen(name) - (text_ends(name, latest) ? strlen(latest) : 0);
    uint64_t digest = digest_text(0, arena_copy(&passing, name, size));
    arena_free(&passing);
    return digest;
}

static uint64_t digest_wishes(const json_t *spec)
{
    static const char *const paths[] = {"nodeSelector", "affinity.nodeAffinity", "tolerations"};
    uint64_t digest = 0;
    EACH (path, paths, ARRAY_LEN(paths))
        digest = digest_tree(digest, field(spec, *path));
    EACH_ITEM (container, field(spec, "containers"))
        digest = digest_text(digest, field_string(container.value, "image"));
    return digest;
}

static void read_tolerations(struct wishes *wishes, const json_t *list)
{
    struct arena *arena = &wishes->memory;
    EACH_ITEM (item, list) {
        const char *test = text_or(field_string(item.value, "operator"), "Equal");
        struct toleration toleration = {{arena_string(arena, field_string(item.value, "key")),
                                         arena_string(arena, field_string(item.value, "value")),
                                         arena_string(arena, field_string(item.value, "effect"))},
                                        text_equal(test, "Exists")};
        if (!toleration.any_value && !text_equal(test, "Equal"))
            wishes->flaw = arena_printf(arena, "a toleration with the operator %s", test);
        ARENA_PUSH(arena, wishes->tolerations, wishes->toleration_count, toleration);
    }
}

static void read_preferences(struct wishes *wishes, const json_t *list)
{
    double sum = 0;
    EACH_ITEM (item, list) {
        struct preference preference = {.weight = (double)field_integer(item.value, "weight", 1)};
        node_term_read(&wishes->memory, field(item.value, "preference"), &preference.term,
                       &(struct error){""});
        ARENA_PUSH(&wishes->memory, wishes->preferences, wishes->preference_count, preference);
        sum += preference.weight;
    }
    EACH (preference, wishes->preferences, wishes->preference_count)
        preference->weight /= MAX(sum, 1);
}

/* One term that can be evaluated is enough, as it is for the stock scheduler. */
static void read_affinity(struct wishes *wishes, const json_t *tree)
{
    struct error err;
    bool hopeless = !node_selector_read(&wishes->memory, tree, &wishes->affinity, &err);
    EACH (term, wishes->affinity.terms, wishes->affinity.count)
        hopeless &= term->matches_nothing;
    if (hopeless)
        wishes->flaw = arena_printf(&wishes->memory, "its node affinity: %s", err.text);
}

struct wishes *wishes_take(struct intern_table *table, const json_t *spec)
{
    uint64_t digest = digest_wishes(spec);
    struct wishes *wishes =
        intern_take(table, (struct bytes){&digest, sizeof digest}, sizeof *wishes);
    if (wishes->interned.uses > 1)
        return wishes;
    wishes->digest = digest;
    EACH_ENTRY (entry, field(spec, "nodeSelector"))
        selector_require(&wishes->memory, &wishes->labels,
                         (struct label){entry.key, node_text(entry.value)});
    read_affinity(wishes, field(spec, "affinity.nodeAffinity." AFFINITY_REQUIRED));
    read_preferences(wishes, field(spec, "affinity.nodeAffinity." AFFINITY_PREFERRED));
    read_tolerations(wishes, field(spec, "tolerations"));
    EACH_ITEM (container, field(spec, "containers"))
        ARENA_PUSH(&wishes->memory, wishes->images, wishes->image_count,
                   image_digest(field_string(container.value, "image")));
    return wishes;
}

void wishes_drop(struct intern_table *table, struct wishes *wishes)
{
    if (!wishes || !intern_drop(table, &wishes->interned))
        return;
    arena_free(&wishes->memory);
    free(wishes);
}

bool wishes_tolerate(const struct wishes *wishes, const struct taint *taint)
{
    EACH (toleration, wishes->tolerations, wishes->toleration_count) {
        const struct taint *own = &toleration->taint;
        if ((!*own->effect || text_equal(own->effect, taint->effect)) &&
            (!*own->key || text_equal(own->key, taint->key)) &&
            (toleration->any_value || text_equal(own->value, taint->value)))
            return true;
    }
    return false;
}
