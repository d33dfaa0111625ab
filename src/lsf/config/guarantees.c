/* guarantees.c - the GuaranteedResourcePool sections of lsb.resources. */
#include "lsf/config/common.h"

enum {
    UNIT_SLOTS,
    UNIT_HOSTS,
    UNIT_PACKAGE,
    UNIT_RESOURCE,
    UNIT_KINDS,
};

/* The amounts in one unit, as parse_amounts() takes them. */
static const char *package_text(struct arena *arena, const struct clause *kinds)
{
    const char *package = kinds[UNIT_PACKAGE].body;
    if (kinds[UNIT_RESOURCE].body)
        return arena_printf(arena, "%s=1", kinds[UNIT_RESOURCE].body);
    if (package && strstr(package, "slots="))
        return package;
    return arena_printf(arena, "slots=1:%s", text_or(package, ""));
}

static bool read_type(struct builder *builder, const struct key *key, const struct entry *entry,
                      void *field, struct error *err)
{
    struct guarantee *guarantee = field;
    struct clause kinds[UNIT_KINDS] = {0};
    struct amounts amounts = {0};
    int stated = 0;
    bool well_formed = lsf_parse_clauses(&builder->scratch, entry->value,
                                         "slots hosts package resource", kinds, err);
    for (int kind = 0; kind < UNIT_KINDS; kind++) {
        stated += kinds[kind].word != NULL;
        well_formed &= !kinds[kind].word || (kinds[kind].body != NULL) == (kind >= UNIT_PACKAGE);
    }
    if (!well_formed || stated != 1)
        return FAIL(
            err,
            "expected slots, hosts, package[slots=N:mem=M] or resource[name], but found \"%s\"",
            entry->value);
    if (!kinds[UNIT_HOSTS].word &&
        !parse_amounts(builder, package_text(&builder->scratch, kinds), &amounts, err))
        return false;
    EACH (amount, amounts.items, amounts.count)
        if (amount->quantity)
            ARENA_PUSH(builder->arena, guarantee->package, guarantee->package_count, *amount);
    return guarantee->package_count || !amounts.count || FAIL(err, "the package is empty");
}

static bool read_selection(struct builder *builder, const struct key *key,
                           const struct entry *entry, void *field, struct error *err)
{
    struct request request = {0};
    struct request compound;
    if (!take_requirement(builder, entry, &request, &compound, err))
        return false;
    const struct task_group *group = request.groups;
    if (!group || group->amount_count || group->spread || request.order_count ||
        request.same.count || request.locality.wanted)
        return FAIL(err, "expected only a selection, such as select[type==X86_64]");
    predicate_bind(&request.predicate, &builder->policy);
    *(struct predicate *)field = request.predicate;
    return true;
}

static bool parse_entitlement(struct pair pair, struct entitlement *entitlement, struct error *err)
{
    const char *rest = pair.value;
    *entitlement = (struct entitlement){pair.name, .is_percent = text_ends(rest, "%")};
    double *units = &entitlement->units;
    return (units_scan_decimal(&rest, units) && *units <= INT32_MAX &&
            (entitlement->is_percent ? text_equal(rest, "%") : !*rest && *units == (int)*units)) ||
           FAIL(err, "expected a whole number or a percentage for %s, but found \"%s\"", pair.name,
                pair.value);
}

static bool read_distribution(struct builder *builder, const struct key *key,
                              const struct entry *entry, void *field, struct error *err)
{
    struct guarantee *guarantee = field;
    struct pairs pairs;
    double percent = 0;
    if (!lsf_parse_pairs(builder->arena, entry->value, &pairs, err))
        return false;
    EACH (pair, pairs.items, pairs.count) {
        struct entitlement entitlement;
        struct name *name = names_entry(&builder->names[NAME_SERVICE_CLASS], pair->name);
        if (!parse_entitlement(*pair, &entitlement, err))
            return false;
        if (name->item == guarantee)
            return FAIL(err, "%s stands twice", pair->name);
        name->item = guarantee;
        percent += entitlement.is_percent ? entitlement.units : 0;
        refer_to(builder, NAME_SERVICE_CLASS, entry, pair->name);
        ARENA_PUSH(builder->arena, guarantee->entitlements, guarantee->entitlement_count,
                   entitlement);
    }
    guarantee->cited = cite(builder->arena, entry->place, entry->key);
    /* The margin is for sums such as 33.3 + 33.3 + 33.4. */
    return percent <= 100 + 1e-9 || FAIL(err, "the percentages add up to %g", percent);
}

enum {
    LOAN_QUEUES,
    LOAN_DURATION,
    LOAN_CLOSE_ON_DEMAND,
    LOAN_RETAIN,
    LOAN_CLAUSES,
};

static bool read_loans(struct builder *builder, const struct key *key, const struct entry *entry,
                       void *field, struct error *err)
{
    struct guarantee *guarantee = field;
    struct clause clauses[LOAN_CLAUSES] = {0};
    int64_t minutes = 0;
    if (!lsf_parse_clauses(&builder->scratch, entry->value,
                           "QUEUES DURATION CLOSE_ON_DEMAND RETAIN", clauses, err))
        return false;
    if (text_ends(text_or(clauses[LOAN_RETAIN].body, ""), "%")) {
        WARN_ABOUT(builder, entry, STATUS_UNSUPPORTED,
                   "a percentage in RETAIN is unsupported, so every idle unit may be lent");
        clauses[LOAN_RETAIN].word = NULL;
    }
    if (!parse_clause_count(&clauses[LOAN_DURATION], 1, &minutes, err) ||
        !parse_clause_count(&clauses[LOAN_RETAIN], 0, &guarantee->retained_units, err) ||
        !check_bare_clause(&clauses[LOAN_CLOSE_ON_DEMAND], err))
        return false;
    guarantee->lends = true;
    guarantee->loan_duration_ms = minutes * MINUTE_MS;
    guarantee->closes_on_demand = clauses[LOAN_CLOSE_ON_DEMAND].word;
    return parse_clause_list(builder, NAME_QUEUE, entry, &clauses[LOAN_QUEUES],
                             &guarantee->loan_queues, err);
}

static void finish_guarantee(struct builder *builder, void *draft, struct place place)
{
    static const char *const required[] = {"TYPE", "DISTRIBUTION"};
    const struct guarantee *guarantee = draft;
    struct policy *policy = &builder->policy;
    EACH (key, required, ARRAY_LEN(required))
        if (!section_entry(&builder->section, *key))
            NOTE_ERROR(builder->notebook, place, *key, "this pool has none");
    if (claim_name(builder, NAME_GUARANTEE, guarantee->name))
        ARENA_PUSH(builder->arena, policy->guarantees, policy->guarantee_count, *guarantee);
}

#define FIELD(name) offsetof(struct guarantee, name)

static const struct key keys[] = {
    {"NAME", read_name, FIELD(name), .doc = "The pool's name. Required."},
    {"TYPE", read_type,
     .doc = "The unit: slots, hosts, package[slots=N:mem=M] or resource[name]. Required."},
    {"HOSTS", read_hosts, FIELD(hosts), .doc = "The hosts in the pool. Unset: all."},
    {"RES_SELECT", read_selection, FIELD(predicate),
     .doc = "A test that its hosts must also pass."},
    {"DISTRIBUTION", read_distribution,
     .doc = "[class, units] or [class, N%] ...: what is kept for each service class. Required."},
    {"LOAN_POLICIES", read_loans,
     .doc = "Lends idle units, under any of QUEUES[list] DURATION[minutes] CLOSE_ON_DEMAND "
            "RETAIN[units]."},
    {"DESCRIPTION", .doc = "It is for readers of the file."},
};

const struct section_kind guarantee_section = {
    FILE_RESOURCES,
    "GuaranteedResourcePool",
    BODY_PAIRS,
    KEYS(keys),
    "ADMINISTRATORS",
    .draft_size = sizeof(struct guarantee),
    .finish = finish_guarantee,
};
