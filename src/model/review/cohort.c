#include "model/review/cohort.h"

enum {
    MOST_EXPANDED = 200000, /* Names from range lists. Further lists count as patterns. */
    MATCH_STEPS = 4,
};

/* A group may take in a UNIX group of its own name, so a name can be both. */
struct known_name {
    struct interned interned;
    size_t persona; /* Or NO_BIT. */
    bool is_group;
    const struct cohort *group; /* NULL until its turn, since a group names only earlier ones. */
};

struct known_list {
    struct interned interned;
    struct cohort cohort;
};

static struct known_name *find_name(const struct population *population, const char *name)
{
    return intern_find(&population->names, text_as_bytes(name));
}

static struct known_name *take_name(struct population *population, const char *name)
{
    struct known_name *known = intern_take(&population->names, text_as_bytes(name), sizeof *known);
    if (known->interned.uses == 1)
        known->persona = NO_BIT;
    return known;
}

static void add_persona(struct population *population, const char *name, enum persona_kind kind)
{
    struct known_name *known = take_name(population, name);
    if (known->persona != NO_BIT)
        return;
    known->persona = population->personas.count;
    VEC_PUSH(population->personas, (struct persona){name, kind});
}

void population_add(struct population *population, const char *name)
{
    add_persona(population, name, PERSONA_ONE);
}

static void mention_pattern(struct population *population, const char *pattern)
{
    struct strings names =
        member_name_expand(population->arena, pattern, MOST_EXPANDED - population->expanded);
    population->expanded += names.count;
    EACH (name, names.items, names.count)
        population_add(population, *name);
    if (names.count)
        take_name(population, pattern);
    else
        add_persona(population, pattern, PERSONA_PATTERN);
}

/* The reader has warned that these two add nobody. */
static bool is_placeholder(const char *name)
{
    return text_equal(name, "!") || text_equal(name, "allremote");
}

/* An empty name is what is left of an expression that matches none of the hosts known so far. */
void population_mention_name(struct population *population, const char *name)
{
    if (population->closed || is_placeholder(name) || find_name(population, name))
        return;
    if (member_name_is_pattern(name))
        mention_pattern(population, name);
    else if (!*name || (population->may_be_group && population->may_be_group(name)))
        add_persona(population, name, PERSONA_UNKNOWN_GROUP);
    else
        population_add(population, name);
}

void population_mention(struct population *population, const struct members *list)
{
    EACH (member, list->items, list->count)
        if (member->kind == MEMBER_NAME)
            population_mention_name(population, member->name);
}

void population_mention_groups(struct population *population, const struct groups *groups)
{
    EACH (group, groups->items, groups->count) {
        population_mention(population, &group->members);
        take_name(population, group->name)->is_group = true;
    }
}

/* As large as the population, so that it never grows and can lie in the arena. */
static struct bits new_set(const struct population *population, struct arena *arena)
{
    size_t words = population->personas.count / WORD_BITS + 1;
    effort_spend(population->effort, words * sizeof(uint64_t));
    return (struct bits){{arena_alloc(arena, words, sizeof(uint64_t)), words, words}};
}

static struct cohort new_cohort(const struct population *population, struct arena *arena)
{
    return (struct cohort){new_set(population, arena), new_set(population, arena),
                           new_set(population, arena)};
}

static void unite(struct bits *set, const struct bits *more)
{
    for (size_t i = 0; i < set->words.count; i++)
        set->words.items[i] |= more->words.items[i];
}

static void subtract(struct bits *set, const struct bits *less)
{
    for (size_t i = 0; i < set->words.count; i++)
        set->words.items[i] &= ~less->words.items[i];
}

static void admit(struct cohort *cohort, size_t persona)
{
    bits_put(&cohort->some, persona, true);
    bits_put(&cohort->may, persona, true);
    bits_put(&cohort->must, persona, true);
}

static void admit_all(struct effort *effort, struct cohort *cohort, const struct cohort *more)
{
    effort_spend(effort, cohort->some.words.count);
    unite(&cohort->some, &more->some);
    unite(&cohort->may, &more->may);
    unite(&cohort->must, &more->must);
}

static const char *literal_end(const char *pattern)
{
    const char *end = pattern + strlen(pattern);
    while (end > pattern && !strchr("*]", end[-1]))
        end--;
    return end;
}

static bool patterns_may_meet(const char *a, const char *b)
{
    return strncmp(a, b, MIN(strcspn(a, "*["), strcspn(b, "*["))) == 0 &&
           (text_ends(literal_end(a), literal_end(b)) || text_ends(literal_end(b), literal_end(a)));
}

static bool pattern_covers(const char *pattern, const struct persona *persona)
{
    if (persona->kind == PERSONA_ONE)
        return subject_matches(&(struct subject){persona->name}, pattern);
    return text_equal(pattern, "*") ||
           (persona->kind == PERSONA_PATTERN &&
            (text_equal(pattern, persona->name) ||
             (!strchr(persona->name, '[') && text_glob(pattern, persona->name))));
}

static void admit_matches(struct population *population, struct cohort *cohort, const char *pattern)
{
    bool covers_unnamed = population_find(population, pattern) != NO_BIT;
    if (!effort_spend(population->effort, MATCH_STEPS * population->personas.count))
        return;
    for (size_t i = 0; i < population->personas.count; i++) {
        const struct persona *persona = &population->personas.items[i];
        if (pattern_covers(pattern, persona))
            admit(cohort, i);
        else if (covers_unnamed && persona->kind == PERSONA_PATTERN &&
                 patterns_may_meet(pattern, persona->name))
            bits_put(&cohort->may, i, true);
    }
}

static void admit_named(struct population *population, struct cohort *cohort, const char *name)
{
    const struct known_name *known = find_name(population, name);
    if (known && known->group) {
        admit_all(population->effort, cohort, known->group);
    } else if (member_name_is_pattern(name)) {
        admit_matches(population, cohort, name);
    } else if (known && known->persona != NO_BIT) {
        admit(cohort, known->persona);
        if (bits_has(&population->unknown_groups, known->persona))
            admit_all(population->effort, cohort,
                      &(struct cohort){cohort->some, population->everyone->may, cohort->must});
    }
}

/* Unites the members that are excluded, or those that are not. Returns whether there are any. */
static bool gather(struct population *population, const struct members *list, bool excluded,
                   struct cohort *cohort)
{
    bool any = false;
    EACH (member, list->items, list->count) {
        if (member->excluded != excluded || !effort_spend(population->effort, 1))
            continue;
        any = true;
        if (member->kind == MEMBER_NAME)
            admit_named(population, cohort, member->name);
        else
            admit_all(population->effort, cohort, population->everyone);
    }
    /* Whoever is named may also be in any group whose members are unknown. */
    if (any)
        unite(&cohort->may, &population->unknown_groups);
    return any;
}

static void sum_up(const struct population *population, struct cohort *cohort)
{
    cohort->first = bits_next(&cohort->some, 0);
    cohort->single = cohort->first != NO_BIT &&
                     population->personas.items[cohort->first].kind == PERSONA_ONE &&
                     bits_next(&cohort->some, cohort->first + 1) == NO_BIT;
}

static struct cohort evaluate(struct population *population, const struct members *list)
{
    struct arena scratch = {0};
    struct cohort in = new_cohort(population, population->arena);
    struct cohort out = new_cohort(population, &scratch);
    if (!gather(population, list, false, &in))
        admit_all(population->effort, &in, population->everyone);
    gather(population, list, true, &out);
    subtract(&in.some, &out.must);
    subtract(&in.may, &out.must);
    subtract(&in.must, &out.may);
    sum_up(population, &in);
    arena_free(&scratch);
    return in;
}

const struct cohort *cohort_of(struct population *population, const struct members *list)
{
    if (!list->count || !effort_spend(population->effort, list->count))
        return population->everyone;
    struct buffer key = {0};
    EACH (member, list->items, list->count) {
        buffer_putc(&key, member->excluded ? '~' : '+');
        key_add_text(&key, member->kind == MEMBER_NAME ? member->name : "*");
    }
    struct known_list *known = intern_take(&population->lists, key_bytes(&key), sizeof *known);
    buffer_free(&key);
    if (known->interned.uses == 1)
        known->cohort = evaluate(population, list);
    return &known->cohort;
}

const struct cohort *cohort_named(struct population *population, const char *name)
{
    return cohort_of(population, &(struct members){&(struct member){MEMBER_NAME, name}, 1});
}

void population_complete(struct population *population, const struct groups *groups)
{
    if (!population->closed)
        VEC_PUSH(population->personas, (struct persona){"", PERSONA_STRANGER});
    struct cohort *everyone = ARENA_NEW(population->arena, struct cohort);
    *everyone = new_cohort(population, population->arena);
    population->unknown_groups = new_set(population, population->arena);
    for (size_t i = 0; i < population->personas.count; i++) {
        admit(everyone, i);
        bits_put(&population->unknown_groups, i,
                 population->personas.items[i].kind == PERSONA_UNKNOWN_GROUP);
    }
    sum_up(population, everyone);
    population->everyone = everyone;
    /* Not through cohort_of(): a list that names its own group means something else afterwards. */
    EACH (group, groups->items, groups->count) {
        struct cohort cohort =
            effort_spend(population->effort, 1) ? evaluate(population, &group->members) : *everyone;
        take_name(population, group->name)->group =
            arena_copy(population->arena, &cohort, sizeof cohort);
    }
}

void population_free(struct population *population)
{
    VEC_FREE(population->personas);
    intern_clear(&population->names);
    intern_clear(&population->lists);
}

size_t population_find(const struct population *population, const char *name)
{
    const struct known_name *known = find_name(population, name);
    return known ? known->persona : NO_BIT;
}

bool population_has_group(const struct population *population, const char *name)
{
    const struct known_name *known = find_name(population, name);
    return known && known->is_group;
}

/* Whether the cohort has a persona that is in `set`, or with `flip` all ones, that is not. */
static bool has_any(struct effort *effort, const struct cohort *cohort, const struct bits *set,
                    uint64_t flip)
{
    for (size_t i = cohort->first / WORD_BITS; i < set->words.count; i++) {
        effort_spend(effort, 1);
        if (cohort->some.words.items[i] & (set->words.items[i] ^ flip))
            return true;
    }
    return false;
}

bool cohort_is_within(struct effort *effort, const struct cohort *part, const struct cohort *whole)
{
    return part == whole || !has_any(effort, part, &whole->must, UINT64_MAX);
}

bool cohorts_are_apart(struct effort *effort, const struct cohort *a, const struct cohort *b)
{
    return !has_any(effort, a, &b->may, 0) || !has_any(effort, b, &a->may, 0);
}
