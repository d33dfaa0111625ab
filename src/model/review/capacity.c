/* capacity.c - what hosts have, as far as the policy's rules and the running cluster say. */
#include "model/review/internal.h"

static struct population *hosts_of(struct policy_review *review)
{
    return &review->populations[CONSUMER_HOST];
}

/* The files do not say whether a row is for a host, a type or a model. */
static bool may_be_sort(struct policy_review *review, const char *name)
{
    return !member_name_is_pattern(name) && !population_has_group(hosts_of(review), name) &&
           population_find(hosts_of(review), name) == NO_BIT;
}

/* A row for `default`, a type or `h*` shows that the site has hosts which it does not name. */
void capacity_prepare(struct policy_review *review)
{
    const struct policy *policy = review->policy;
    bool any = false;
    bool wide = review->circumstances->dynamic_hosts;
    EACH (rule, policy->host_rules, policy->host_rule_count) {
        if (!text_equal(rule->attribute.resource, RESOURCE_NAME(RESOURCE_SLOTS)))
            continue;
        any = true;
        wide |= rule->selector == SELECT_EVERY_HOST || strchr(rule->name, '*') ||
                may_be_sort(review, rule->name);
    }
    review->rules_name_all_hosts = any && !wide;
    review->host_values =
        arena_alloc(&review->scratch, policy->resource_count, sizeof(struct value *));
}

static struct value *reported_values(struct policy_review *review, size_t number)
{
    const struct resource *resource = &review->policy->resources[number];
    size_t count = hosts_of(review)->personas.count;
    struct value *values = arena_alloc(&review->scratch, count, sizeof *values);
    effort_spend(&review->effort, count * sizeof *values);
    if (resource->reported || resource->measured)
        return values;
    /* Only the files give a host one of the site's own resources, unless that is a device. */
    bool from_files = number >= BUILTIN_RESOURCES && !resource->variable;
    EACH (value, values, count)
        value->known = from_files;
    EACH (host, review->circumstances->hosts, from_files ? 0 : review->circumstances->host_count) {
        struct value *value = &values[population_find(hosts_of(review), host->name)];
        value->known = host->connected;
        EACH (attribute, host->attributes, host->attribute_count)
            if (text_equal(attribute->resource, resource->name))
                *value = (struct value){true, attribute->number, attribute->text};
    }
    return values;
}

static const struct value *values_of(struct policy_review *review, size_t resource);

struct ruling {
    const struct host_rule *rule;
    const struct value *reported;
    struct value *values;
};

static void set_value(const struct ruling *ruling, size_t host)
{
    const struct attribute *attribute = &ruling->rule->attribute;
    ruling->values[host] = ruling->rule->as_reported
                               ? ruling->reported[host]
                               : (struct value){true, attribute->number, attribute->text};
}

static void apply_to_sort(struct policy_review *review, const struct ruling *ruling)
{
    const struct value *sorts =
        values_of(review, ruling->rule->selector == SELECT_BY_TYPE ? RESOURCE_HOST_TYPE
                                                                   : RESOURCE_HOST_MODEL);
    size_t count = hosts_of(review)->personas.count;
    for (size_t host = 0; host < count && effort_spend(&review->effort, 1); host++) {
        if (!sorts[host].known)
            ruling->values[host].known = false;
        else if (text_equal(text_or(sorts[host].text, ""), ruling->rule->name))
            set_value(ruling, host);
    }
}

static void apply_to_cohort(struct policy_review *review, const struct ruling *ruling,
                            const struct cohort *hosts)
{
    for (size_t host = bits_next(&hosts->may, 0);
         host != NO_BIT && effort_spend(&review->effort, 1);
         host = bits_next(&hosts->may, host + 1)) {
        if (bits_has(&hosts->must, host))
            set_value(ruling, host);
        else
            ruling->values[host].known = false;
    }
}

static void apply(struct policy_review *review, const struct ruling *ruling)
{
    const struct host_rule *rule = ruling->rule;
    struct population *hosts = hosts_of(review);
    if (rule->selector == SELECT_EVERY_HOST) {
        apply_to_cohort(review, ruling, hosts->everyone);
    } else if (rule->selector != SELECT_BY_NAME) {
        if (may_be_sort(review, rule->name))
            apply_to_sort(review, ruling);
    } else if (member_name_is_pattern(rule->name) || population_has_group(hosts, rule->name)) {
        apply_to_cohort(review, ruling, cohort_named(hosts, rule->name));
    } else if (population_find(hosts, rule->name) != NO_BIT) {
        set_value(ruling, population_find(hosts, rule->name));
    }
}

/* The rules go in the engine's order, but one at a time over all hosts, since most name one. */
static const struct value *values_of(struct policy_review *review, size_t resource)
{
    const struct policy *policy = review->policy;
    if (review->host_values[resource])
        return review->host_values[resource];
    const struct value *reported = reported_values(review, resource);
    struct value *values =
        arena_copy(&review->scratch, reported, hosts_of(review)->personas.count * sizeof *values);
    review->host_values[resource] = values;
    for (enum host_selector selector = 0; selector < HOST_SELECTORS; selector++)
        EACH (rule, policy->host_rules, policy->host_rule_count)
            if (rule->selector == selector &&
                text_equal(rule->attribute.resource, policy->resources[resource].name))
                apply(review, &(struct ruling){rule, reported, values});
    return values;
}

static int64_t amount_on(struct policy_review *review, size_t resource, size_t host)
{
    const struct value *value = &values_of(review, resource)[host];
    bool is_group = hosts_of(review)->personas.items[host].kind == PERSONA_UNKNOWN_GROUP;
    return value->known && !is_group ? (int64_t)MIN(value->number, (double)AMOUNT_MAX)
                                     : UNKNOWN_AMOUNT;
}

/* One amount that is known is enough to bound the number of packages. */
static int64_t units_on(struct policy_review *review, size_t host, const struct amount *package,
                        size_t package_count)
{
    if (!package_count)
        return amount_on(review, RESOURCE_SLOTS, host) != 0;
    int64_t units = UNLIMITED;
    EACH (amount, package, package_count) {
        size_t resource = policy_resource(review->policy, amount->name);
        int64_t stock = resource == NO_RESOURCE ? 0 : amount_on(review, resource, host);
        if (stock != UNKNOWN_AMOUNT)
            units = MIN(units, stock / MAX(amount->quantity, 1));
    }
    return units == UNLIMITED ? UNKNOWN_AMOUNT : units;
}

static bool has_counter(const struct policy *policy, const char *resource)
{
    EACH (counter, policy->counters, policy->counter_count)
        if (text_equal(counter->resource, resource))
            return true;
    return false;
}

static int64_t units_on_counters(const struct policy *policy, const struct amount *amount)
{
    int64_t stock = 0;
    if (policy->resources[policy_resource(policy, amount->name)].reported)
        return UNKNOWN_AMOUNT;
    EACH (rule, policy->host_rules, policy->host_rule_count)
        if (text_equal(rule->attribute.resource, amount->name))
            return UNKNOWN_AMOUNT;
    EACH (counter, policy->counters, policy->counter_count)
        if (text_equal(counter->resource, amount->name))
            stock = MIN(stock + counter->capacity, AMOUNT_MAX);
    return stock / MAX(amount->quantity, 1);
}

int64_t capacity_in_units(struct policy_review *review, const struct cohort *hosts,
                          const struct amount *package, size_t package_count)
{
    EACH (amount, package, package_count)
        if (has_counter(review->policy, amount->name))
            return package_count == 1 ? units_on_counters(review->policy, amount) : UNKNOWN_AMOUNT;
    int64_t total = 0;
    for (size_t host = hosts->first; host != NO_BIT; host = bits_next(&hosts->some, host + 1)) {
        enum persona_kind kind = hosts_of(review)->personas.items[host].kind;
        /* It comes last. Files that name only hosts without room have plainly left some out. */
        if (kind == PERSONA_STRANGER && review->rules_name_all_hosts && total)
            break;
        int64_t units = kind == PERSONA_ONE && effort_spend(&review->effort, 1 + package_count)
                            ? units_on(review, host, package, package_count)
                            : UNKNOWN_AMOUNT;
        if (units == UNKNOWN_AMOUNT)
            return UNKNOWN_AMOUNT;
        total = MIN(total + units, AMOUNT_MAX);
    }
    return total;
}

int64_t capacity_in_all(struct policy_review *review, const struct cohort *hosts,
                        const char *resource)
{
    return capacity_in_units(review, hosts, &(struct amount){resource, 1}, 1);
}

int64_t capacity_of_largest(struct policy_review *review, const struct cohort *hosts)
{
    int64_t largest = 0;
    for (size_t host = hosts->first; host != NO_BIT; host = bits_next(&hosts->some, host + 1)) {
        int64_t slots = amount_on(review, RESOURCE_SLOTS, host);
        if (slots == UNKNOWN_AMOUNT || !effort_spend(&review->effort, 1))
            return UNKNOWN_AMOUNT;
        largest = MAX(largest, slots);
    }
    return largest;
}

const char *capacity_basis(const struct policy_review *review)
{
    return review->circumstances->host_count ? "going by the files and the running cluster"
                                             : "going by the files";
}
