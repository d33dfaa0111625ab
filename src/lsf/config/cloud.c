/* cloud.c - the values of the resource connector's keys. */
#include "lsf/config/cloud.h"

#include "lsf/syntax/clauses.h"
#include "lsf/syntax/values.h"

#define LONGEST_MS (366 * DAY_MS)

static bool parse_time(const char *text, int64_t unit_ms, int64_t least_ms, int64_t *time_ms)
{
    double number;
    if (!lsf_parse_number(text, &number))
        return false;
    double exact_ms = number * (double)unit_ms;
    if (exact_ms < (double)least_ms || exact_ms > (double)LONGEST_MS)
        return false;
    *time_ms = exact_ms > 0 ? MAX((int64_t)exact_ms, 1) : 0;
    return true;
}

bool read_fractional_time(struct builder *builder, const struct key *key, const struct entry *entry,
                          void *field, struct error *err)
{
    return parse_time(entry->value, key->scale, key->min, field) ||
           FAIL(err, "expected a number of %s from %.2g up to a year, but found \"%s\"",
                key->scale == MINUTE_MS ? "minutes" : "seconds",
                (double)key->min / (double)key->scale, entry->value);
}

bool read_host_kinds(struct builder *builder, const struct key *key, const struct entry *entry,
                     void *field, struct error *err)
{
    struct borrowing *borrowing = field;
    struct strings words = text_split(builder->arena, entry->value, BLANKS);
    bool all = strings_contain(words, "all");
    bool keyword = all || strings_contain(words, "none");
    if (keyword && words.count > 1)
        return FAIL(err, "all and none must stand alone");
    borrowing->any_kind = all;
    borrowing->kinds = keyword ? (struct strings){0} : words;
    if (borrowing_is_on(borrowing) && builder->whole_cluster &&
        !builder->policy.cloud.sources.provider_count)
        WARN_ABOUT(builder, entry, STATUS_ENFORCED,
                   "nothing is borrowed until resource_connector/hostProviders.json names a "
                   "provider");
    return true;
}

bool read_demand_policy(struct builder *builder, const struct key *key, const struct entry *entry,
                        void *field, struct error *err)
{
    struct borrowing *borrowing = field;
    struct clause clause = {0};
    struct pairs pairs;
    if (!lsf_parse_clauses(&builder->scratch, entry->value, "THRESHOLD", &clause, err) ||
        !lsf_parse_pairs(&builder->scratch, clause.body, &pairs, err))
        return FAIL(err, "expected THRESHOLD[[jobs, minutes] ...], but found \"%s\"", entry->value);
    struct demand_threshold *thresholds =
        arena_alloc(builder->arena, pairs.count, sizeof *thresholds);
    for (size_t i = 0; i < pairs.count; i++) {
        const struct pair *pair = &pairs.items[i];
        if (!text_to_integer(pair->name, 0, INT32_MAX, &thresholds[i].jobs) ||
            !parse_time(pair->value, MINUTE_MS, 0, &thresholds[i].waited_ms))
            return FAIL(err, "expected [jobs, minutes], but found [%s, %s]", pair->name,
                        pair->value);
    }
    borrowing->thresholds = thresholds;
    borrowing->threshold_count = pairs.count;
    return true;
}
