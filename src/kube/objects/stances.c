#include "kube/objects/stances.h"

#include "workloads/syntax/names.h"

struct reader {
    struct arena *arena;
    const json_t *pod;
    struct stances stances;
};

static bool is_heeded(struct reader *reader, size_t number)
{
    reader->stances.cut_short |= number > MOST_TERMS;
    return number <= MOST_TERMS;
}

#define EACH_TERM(term, reader, terms)                                                             \
    EACH_ITEM (term, terms)                                                                        \
        if (is_heeded(reader, (term).next))

/* The API server has merged `matchLabelKeys` into the selector. */
static json_t *scope_of(const struct reader *reader, const json_t *term)
{
    json_t *spaces = field(term, "namespaces");
    json_t *of_spaces = field(term, "namespaceSelector");
    spaces = json_array_size(spaces) || of_spaces
                 ? json_incref(spaces)
                 : json_pack("[s]", field_string(reader->pod, "metadata.namespace"));
    return json_pack("{s:O*, s:o*, s:O*}", "selector", field(term, "labelSelector"), "namespaces",
                     spaces, "namespaceSelector", of_spaces);
}

/* Takes over `scopes`. */
static void add(struct reader *reader, struct stance stance, const json_t *term, json_t *scopes)
{
    json_t *subject =
        json_pack("{s:s, s:o}", "key", field_string(term, "topologyKey"), "all", scopes);
    char *text = json_dumps(subject, JSON_COMPACT | JSON_SORT_KEYS);
    stance.subject = arena_string(reader->arena, text);
    ARENA_PUSH(reader->arena, reader->stances.items, reader->stances.count, stance);
    free(text);
    json_decref(subject);
}

static void add_term(struct reader *reader, struct stance stance, const json_t *term)
{
    add(reader, stance, term, json_pack("[o]", scope_of(reader, term)));
}

/* For each of its terms, only pods that match all of them count. */
static void read_joining(struct reader *reader, const json_t *terms)
{
    json_t *scopes = json_array();
    EACH_TERM (term, reader, terms)
        json_array_append_new(scopes, scope_of(reader, term.value));
    EACH_TERM (term, reader, terms)
        add(reader, (struct stance){STANCE_JOINS}, term.value, json_incref(scopes));
    json_decref(scopes);
}

static void read_leanings(struct reader *reader, const json_t *terms, int sign)
{
    EACH_TERM (term, reader, terms)
        add_term(
            reader,
            (struct stance){STANCE_LEANS, .weight = sign * field_integer(term.value, "weight", 1)},
            field(term.value, "podAffinityTerm"));
}

/* Older API servers leave `matchLabelKeys` to the scheduler. An empty selector counts no pod. */
static json_t *spread_selector(const struct reader *reader, const json_t *constraint)
{
    const json_t *stated = field(constraint, "labelSelector");
    json_t *labels = json_object();
    EACH_ITEM (key, stated ? field(constraint, "matchLabelKeys") : NULL) {
        json_t *own = json_object_get(field(reader->pod, "metadata.labels"), node_text(key.value));
        if (own)
            json_object_set(labels, node_text(key.value), own);
    }
    json_object_update(labels, field(stated, "matchLabels"));
    if (json_object_size(labels) || json_array_size(field(stated, "matchExpressions")))
        return json_pack("{s:o, s:O*}", "matchLabels", labels, "matchExpressions",
                         field(stated, "matchExpressions"));
    json_decref(labels);
    return NULL;
}

static void read_spread(struct reader *reader, const json_t *constraint)
{
    struct stance stance = {
        field_is(constraint, "whenUnsatisfiable", "ScheduleAnyway") ? STANCE_SPREADS_IF_IT_CAN
                                                                    : STANCE_SPREADS,
        .weight = field_integer(constraint, "maxSkew", 1),
        .least_domains = field_integer(constraint, "minDomains", 1),
        .heeds_affinity = !field_is(constraint, "nodeAffinityPolicy", "Ignore"),
        .heeds_taints = field_is(constraint, "nodeTaintsPolicy", "Honor"),
    };
    add(reader, stance, constraint,
        json_pack("[{s:o*, s:[s]}]", "selector", spread_selector(reader, constraint), "namespaces",
                  field_string(reader->pod, "metadata.namespace")));
}

struct stances stances_read(struct arena *arena, const json_t *pod, bool only_lasting)
{
    struct reader reader = {arena, pod};
    const json_t *affinity = field(pod, "spec.affinity");
    EACH_TERM (term, &reader, field(affinity, "podAntiAffinity." AFFINITY_REQUIRED))
        add_term(&reader, (struct stance){STANCE_SHUNS}, term.value);
    if (only_lasting)
        return reader.stances;
    read_joining(&reader, field(affinity, "podAffinity." AFFINITY_REQUIRED));
    read_leanings(&reader, field(affinity, "podAffinity." AFFINITY_PREFERRED), 1);
    read_leanings(&reader, field(affinity, "podAntiAffinity." AFFINITY_PREFERRED), -1);
    EACH_TERM (constraint, &reader, field(pod, "spec.topologySpreadConstraints"))
        read_spread(&reader, constraint.value);
    return reader.stances;
}
