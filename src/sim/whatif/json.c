/* json.c - the answer as one JSON object, with nothing left off. */
#include "sim/whatif/comparison.h"

static const char *const effect_keys[EFFECTS] = {
    [EFFECT_REFUSED] = "refused",
    [EFFECT_NEVER_RUNS] = "never_runs",
    [EFFECT_KILLED] = "killed",
    [EFFECT_CUT_SHORT] = "cut_short",
    [EFFECT_RESCUED] = "runs_only_as_proposed",
    [EFFECT_FAILS_EITHER_WAY] = "runs_in_neither",
};

static json_t *contrast_of(struct arena *arena, const struct contrast *contrast)
{
    json_t *object =
        json_pack("{so sI sI sI sI}", "name", json_text_or_null(arena, contrast->name), "submitted",
                  (json_int_t)contrast->submitted, "shorter", (json_int_t)contrast->shorter,
                  "longer", (json_int_t)contrast->longer, "lost", (json_int_t)contrast->lost);
    for (enum side side = 0; side < SIDES; side++) {
        json_t *counts = json_pack("{sI sI}", "finished", (json_int_t)contrast->finished[side],
                                   "preemptions", (json_int_t)contrast->preemptions[side]);
        json_object_set_new(object, side_names[side],
                            json_with_figures(counts, &contrast->sides[side]));
    }
    return object;
}

static json_t *contrasts_of(struct arena *arena, struct contrasts contrasts)
{
    json_t *list = json_array();
    EACH (row, contrasts.rows, contrasts.count)
        json_array_append_new(list, contrast_of(arena, row));
    return list;
}

static json_t *variant_of(struct arena *arena, const struct variant *variant)
{
    json_t *object = json_pack(
        "{so ss? sI sI}", "config", json_text_or_null(arena, variant->config), "policy",
        variant->preset ? variant->preset->name : NULL, "hosts",
        (json_int_t)variant->machine.host_count, "slots", (json_int_t)variant->results.slots);
    return json_with_incidents(object, &variant->results);
}

static json_t *affected_of(struct arena *arena, const struct comparison *comparison)
{
    json_t *list = json_array();
    EACH (group, comparison->affected, comparison->affected_count)
        json_array_append_new(list,
                              json_pack("{ss so so so so}", "effect", effect_keys[group->effect],
                                        "queue", json_text_or_null(arena, group->queue), "reason",
                                        json_text_or_null(arena, group->reason), "first",
                                        json_text_or_null(arena, group->detail), "jobs",
                                        json_texts(arena, group->jobs)));
    return list;
}

static json_t *fidelity_of(const struct fidelity *fidelity)
{
    if (fidelity->likeness == LIKENESS_UNKNOWN)
        return json_pack("{ss}", "verdict", likeness_name(fidelity->likeness));
    return json_pack("{ss sf sf so so}", "verdict", likeness_name(fidelity->likeness),
                     "within_tolerance", fidelity->within_tolerance, "coverage", fidelity->coverage,
                     "real", json_with_figures(json_object(), &fidelity->real), "replayed",
                     json_with_figures(json_object(), &fidelity->replayed));
}

void comparison_print_json(struct study *study, const struct comparison *comparison)
{
    struct arena *arena = &study->arena;
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"format", json_string(study->trace.format)},
        {side_names[SIDE_CURRENT], variant_of(arena, &study->variants[SIDE_CURRENT])},
        {side_names[SIDE_PROPOSED], variant_of(arena, &study->variants[SIDE_PROPOSED])},
        {"notes", json_texts(arena, study->notes)},
        {"fidelity", fidelity_of(&comparison->fidelity)},
        {"overall", contrast_of(arena, &comparison->overall)},
        {"queues", contrasts_of(arena, comparison->queues)},
        {"users", contrasts_of(arena, comparison->users)},
        {"projects", contrasts_of(arena, comparison->projects)},
        {"winners", contrasts_of(arena, comparison->winners)},
        {"losers", contrasts_of(arena, comparison->losers)},
        {"affected", affected_of(arena, comparison)},
    };
    json_t *object = json_object();
    EACH (member, members, ARRAY_LEN(members))
        json_object_set_new(object, member->key, member->value);
    json_print(object);
}
