#include "workloads/syntax/quantity.h"

#include "base/units.h"
#include "model/resource.h"

#include <ctype.h>
#include <stdio.h>

enum {
    MOST_RESOURCES = 1000, /* In one map. */
};

/* digits * 10^exponent * 2^shift */
struct decimal {
    unsigned __int128 digits;
    int64_t exponent;
    int shift;
};

static const struct suffix {
    const char *text;
    int exponent;
    int shift;
} suffixes[] = {
    {"Ei", 0, 60}, {"Pi", 0, 50}, {"Ti", 0, 40}, {"Gi", 0, 30}, {"Mi", 0, 20}, {"Ki", 0, 10},
    {"E", 18},     {"P", 15},     {"T", 12},     {"G", 9},      {"M", 6},      {"k", 3},
    {"", 0},       {"m", -3},     {"u", -6},     {"n", -9},
};

/* Digits beyond the seventeenth only round it up, which leaves room to scale and shift it. */
static bool scan_digits(const char **cursor, struct decimal *number)
{
    const uint64_t most = UINT64_C(10000000000000000);
    bool any = false;
    bool fraction = false;
    bool lost = false;
    for (; isdigit((unsigned char)**cursor) || (**cursor == '.' && !fraction); ++*cursor) {
        fraction |= **cursor == '.';
        if (**cursor == '.')
            continue;
        any = true;
        bool kept = number->digits < most;
        number->digits = kept ? number->digits * 10 + (unsigned)(**cursor - '0') : number->digits;
        number->exponent += !kept - fraction;
        lost |= !kept && **cursor != '0';
    }
    number->digits += lost;
    return any;
}

static bool read_suffix(const char *text, struct decimal *number)
{
    EACH (suffix, suffixes, ARRAY_LEN(suffixes)) {
        if (!text_equal(text, suffix->text))
            continue;
        number->exponent += suffix->exponent;
        number->shift = suffix->shift;
        return true;
    }
    int64_t exponent;
    if (tolower((unsigned char)*text) != 'e' || !text_to_integer(text + 1, -999, 999, &exponent))
        return false;
    number->exponent += exponent;
    return true;
}

bool quantity_parse(const char *text, int64_t scale, int64_t *amount)
{
    struct decimal number = {0};
    text += *text == '+';
    if (!scan_digits(&text, &number) || !read_suffix(text, &number))
        return false;
    unsigned __int128 value = number.digits * (uint64_t)scale << number.shift;
    for (; number.exponent < 0 && value > 1; number.exponent++)
        value = (value + 9) / 10;
    for (; number.exponent > 0 && value < AMOUNT_MAX; number.exponent--)
        value *= 10;
    *amount = (int64_t)MIN(value, AMOUNT_MAX);
    return true;
}

bool quantity_read(const json_t *node, const char *resource, int64_t *amount)
{
    char number[32];
    if (json_is_number(node))
        snprintf(number, sizeof number, "%.15g", json_number_value(node));
    return quantity_parse(json_is_number(node) ? number : node_text(node),
                          text_equal(resource, CPU) ? MILLI : 1, amount);
}

static bool is_in_bytes(const char *resource)
{
    return text_equal(resource, RESOURCE_NAME(RESOURCE_MEMORY)) || text_ends(resource, "storage") ||
           text_starts(resource, "hugepages-");
}

char *quantity_text(struct arena *arena, const char *resource, int64_t amount)
{
    if (text_equal(resource, CPU))
        return amount % MILLI ? arena_printf(arena, "%ldm", amount)
                              : arena_printf(arena, "%ld", amount / MILLI);
    EACH (suffix, suffixes, amount && is_in_bytes(resource) ? ARRAY_LEN(suffixes) : 0) {
        int64_t unit = INT64_C(1) << suffix->shift;
        for (int i = 0; i < suffix->exponent; i++)
            unit *= 10;
        if (amount % unit == 0)
            return arena_printf(arena, "%ld%s", amount / unit, suffix->text);
    }
    return arena_printf(arena, "%ld", amount);
}

static const struct {
    const char *name;
    enum builtin_resource builtin;
} renamed[] = {{"memory", RESOURCE_MEMORY}, {"pods", RESOURCE_SLOTS}};

const char *resource_from_kube(const char *name)
{
    EACH (each, renamed, ARRAY_LEN(renamed))
        if (text_equal(each->name, name))
            return RESOURCE_NAME(each->builtin);
    return builtin_resource_named(name) ? NULL : name;
}

const char *resource_to_kube(const char *name)
{
    EACH (each, renamed, ARRAY_LEN(renamed))
        if (text_equal(RESOURCE_NAME(each->builtin), name))
            return each->name;
    return name;
}

const struct amount *amounts_find(struct amounts amounts, const char *resource)
{
    EACH (amount, amounts.items, amounts.count)
        if (text_equal(amount->name, resource))
            return amount;
    return NULL;
}

int64_t amounts_get(struct amounts amounts, const char *resource)
{
    const struct amount *amount = amounts_find(amounts, resource);
    return amount ? amount->quantity : 0;
}

int64_t *amounts_slot(struct arena *arena, struct amounts *amounts, const char *resource)
{
    struct amount *amount = (struct amount *)amounts_find(*amounts, resource);
    if (amount)
        return &amount->quantity;
    ARENA_PUSH(arena, amounts->items, amounts->count,
               (struct amount){arena_string(arena, resource), 0, SCOPE_PER_TASK});
    return &amounts->items[amounts->count - 1].quantity;
}

void amounts_add(struct arena *arena, struct amounts *sum, struct amounts more)
{
    EACH (amount, more.items, more.count) {
        int64_t *slot = amounts_slot(arena, sum, amount->name);
        *slot = MIN(*slot + amount->quantity, AMOUNT_MAX);
    }
}

void amounts_raise(struct arena *arena, struct amounts *most, struct amounts other)
{
    EACH (amount, other.items, other.count) {
        int64_t *slot = amounts_slot(arena, most, amount->name);
        *slot = MAX(*slot, amount->quantity);
    }
}

bool amounts_read(struct arena *arena, const json_t *map, struct amounts *amounts,
                  struct error *err)
{
    bool read = !map || json_is_object(map) || FAIL(err, "it must map resources to quantities");
    *amounts = (struct amounts){0};
    EACH_ENTRY (entry, (json_t *)map) {
        const char *resource = resource_from_kube(entry.key);
        int64_t amount;
        if (amounts->count == MOST_RESOURCES)
            return FAIL(err, "it names more than %d resources", MOST_RESOURCES);
        if (!resource)
            read = FAIL(err, "%s is not the name of a resource", entry.key);
        else if (!quantity_read(entry.value, resource, &amount))
            read = FAIL(err, "%s must be a quantity from 0 up, such as 2, 500m or 4Gi", entry.key);
        else
            *amounts_slot(arena, amounts, resource) = amount;
    }
    return read;
}

json_t *amounts_to_json(struct amounts amounts)
{
    struct arena passing = {0};
    json_t *map = json_object();
    EACH (amount, amounts.items, amounts.count)
        json_object_set_new(map, resource_to_kube(amount->name),
                            json_string(quantity_text(&passing, amount->name, amount->quantity)));
    arena_free(&passing);
    return map;
}

uint64_t amounts_digest(struct amounts amounts)
{
    uint64_t digest = 0;
    EACH (amount, amounts.items, amounts.count)
        digest = digest_number(digest_text(digest, amount->name), (uint64_t)amount->quantity);
    return digest;
}
