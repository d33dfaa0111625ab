#include "torque/server/attributes.h"

#include "torque/syntax/resources.h"
#include "torque/syntax/values.h"

#include <ctype.h>

enum {
    VALUE_MAX_BYTES = 256 * 1024,
    LIST_MAX_ITEMS = 10000,
    OBJECT_MAX_ATTRIBUTES = 400,
    SUGGESTION_DISTANCE = 2,
};

static bool is_named(const struct pbs_attribute *attribute, const char *name)
{
    size_t length = strlen(attribute->name);
    for (size_t i = 0; i < length; i++)
        if (tolower((unsigned char)name[i]) != tolower((unsigned char)attribute->name[i]))
            return false;
    return !name[length] || (name[length] == '.' && attribute->type >= TYPE_RESOURCES);
}

const struct pbs_attribute *attribute_named(Pb__PbsObject__Kind kind, const char *name)
{
    EACH (attribute, pbs_attributes, pbs_attribute_count)
        if ((attribute->kinds >> kind & 1) && is_named(attribute, name))
            return attribute;
    return NULL;
}

bool attribute_is_list(const struct pbs_attribute *attribute)
{
    return attribute->type == TYPE_LIST || attribute->type == TYPE_PEOPLE ||
           attribute->type == TYPE_CHOICES;
}

const char *attribute_no_effect(Pb__PbsObject__Kind kind, const char *name)
{
    const struct pbs_attribute *attribute = attribute_named(kind, name);
    const char *dot = strchr(name, '.');
    const struct resource_type *type = dot ? resource_type_named(dot + 1) : NULL;
    if (attribute->no_effect || !type)
        return attribute->no_effect;
    bool counts_nodes = text_equal(type->name, "nodes") || text_equal(type->name, "nodect");
    if (text_equal(attribute->name, "resources_available"))
        return text_equal(type->name, "mem") || (type->shapes && !counts_nodes)
                   ? NULL
                   : "only cores, memory and the site's own resources are totalled";
    if (type->is_inert)
        return "that resource is only stored";
    if (text_equal(attribute->name, "resources_default"))
        return text_equal(type->name, "nodect") || text_equal(type->name, "procct")
                   ? "it is worked out from nodes"
                   : NULL;
    return type->value == VALUE_TEXT && !type->shapes ? "only amounts can be compared" : NULL;
}

static struct refusal refuse_unknown(struct arena *arena, Pb__PbsObject__Kind kind,
                                     const char *name)
{
    const char *stem = arena_copy(arena, name, strcspn(name, "."));
    for (size_t distance = 1; distance <= SUGGESTION_DISTANCE; distance++)
        EACH (attribute, pbs_attributes, pbs_attribute_count)
            if ((attribute->kinds >> kind & 1) && text_distance(attribute->name, stem) == distance)
                return (struct refusal){REFUSED_NO_ATTRIBUTE, name,
                                        arena_printf(arena, "did you mean %s?", attribute->name)};
    return (struct refusal){REFUSED_NO_ATTRIBUTE, name};
}

static const char *choose(struct arena *arena, const struct pbs_attribute *attribute,
                          const char *given)
{
    struct strings choices = text_split(arena, attribute->choices, " ");
    size_t length = attribute->type == TYPE_CHOICE ? strlen(given) : SIZE_MAX;
    EACH (choice, choices.items, *given ? choices.count : 0)
        if (text_equal_nocase(arena_copy(arena, *choice, MIN(length, strlen(*choice))), given))
            return *choice;
    return NULL;
}

/* A default that no job could have would refuse every job that needs it. */
static const char *normalise_resource(struct arena *arena, const struct pbs_attribute *attribute,
                                      const char *resource, const char *given)
{
    const char *value = resource_normalise(arena, resource, given);
    if (!value || !text_equal(attribute->name, "resources_default"))
        return value && (!text_equal(resource, "nodes") ||
                         resource_measure_bound(resource, value, &(int64_t){0}))
                   ? value
                   : NULL;
    struct pairs alone = pairs_with(arena, (struct pairs){0}, resource, value);
    Pb__PbsTerms terms = {.resources = alone.items, .n_resources = alone.count};
    return resources_translate(&(struct translating){arena}, &(Pb__JobSpec){.pbs = &terms}).code
               ? NULL
               : value;
}

/* One value, or one item of a list, as it is stored. NULL if it will not do. */
static const char *normalise(struct arena *arena, const struct pbs_attribute *attribute,
                             const char *name, const char *value)
{
    bool flag;
    int64_t number;
    switch (attribute->type) {
    case TYPE_FLAG:
        if (!pbs_parse_flag(value, &flag))
            return NULL;
        return flag ? "True" : "False";
    case TYPE_COUNT:
    case TYPE_NUMBER:
        return text_to_integer(value, attribute->type == TYPE_COUNT ? 0 : INT32_MIN, INT32_MAX,
                               &number)
                   ? arena_printf(arena, "%ld", number)
                   : NULL;
    case TYPE_PEOPLE:
        value += *value == '+';
        return !strchr("@*+-", *value) && strchr(value, '@') ? value : NULL;
    case TYPE_CHOICE:
    case TYPE_CHOICES:
        return choose(arena, attribute, value);
    case TYPE_RESOURCES:
        return normalise_resource(arena, attribute, strchr(name, '.') + 1, value);
    default:
        return value;
    }
}

static const char *change_list(struct arena *arena, const struct pbs_attribute *attribute,
                               const Pb__PbsChange *change, const char *present)
{
    bool assigns = change->operation == PB__PBS_CHANGE__OPERATION__ASSIGN;
    bool subtracts = change->operation == PB__PBS_CHANGE__OPERATION__SUBTRACT;
    struct strings before = text_split(arena, assigns ? "" : text_or(present, ""), ",");
    struct strings given = text_split(arena, change->value, "," BLANKS);
    struct strings after = {0};
    if (!given.count || before.count + given.count > LIST_MAX_ITEMS)
        return NULL;
    EACH (item, given.items, given.count) {
        *item = (char *)normalise(arena, attribute, change->name, *item);
        if (!*item)
            return NULL;
    }
    EACH (item, before.items, before.count)
        if (!subtracts || !strings_contain(given, *item))
            strings_add(arena, &after, *item);
    EACH (item, given.items, subtracts ? 0 : given.count)
        if (!strings_contain(after, *item))
            strings_add(arena, &after, *item);
    return strings_join(arena, after, ",");
}

static const char *change_single(struct arena *arena, const struct pbs_attribute *attribute,
                                 const Pb__PbsChange *change, const char *present)
{
    const char *value = normalise(arena, attribute, change->name, change->value);
    int64_t before;
    int64_t step;
    if (!value || change->operation == PB__PBS_CHANGE__OPERATION__ASSIGN)
        return value;
    if (attribute->type == TYPE_TEXT || !text_to_integer(value, INT32_MIN, INT32_MAX, &step) ||
        !text_to_integer(text_or(present, "0"), INT32_MIN, INT32_MAX, &before))
        return NULL;
    step = change->operation == PB__PBS_CHANGE__OPERATION__ADD ? step : -step;
    return normalise(arena, attribute, change->name, arena_printf(arena, "%ld", before + step));
}

/* It must survive being printed, and read back. */
static bool is_printable(const char *value)
{
    for (const char *at = value; *at; at++)
        if (iscntrl((unsigned char)*at))
            return false;
    return strlen(value) <= VALUE_MAX_BYTES && !(strchr(value, '"') && strchr(value, '\''));
}

static const char *expectation(struct arena *arena, const struct pbs_attribute *attribute)
{
    static const char *const texts[TYPE_READ_ONLY] = {
        [TYPE_TEXT] = "one line of text, with one kind of quote",
        [TYPE_FLAG] = "True or False",
        [TYPE_COUNT] = "a whole number from 0",
        [TYPE_NUMBER] = "a whole number",
        [TYPE_LIST] = "from 1 to 10000 names",
        [TYPE_PEOPLE] = "names such as ann@head",
        [TYPE_RESOURCES] = "a value as for qsub -l",
    };
    return arena_printf(arena, "it takes %s%s", attribute->choices ? "these: " : "",
                        text_or(attribute->choices, texts[attribute->type]));
}

static struct pairs without(struct arena *arena, struct pairs attributes, const char *name)
{
    struct pairs kept = {0};
    const char *family = arena_printf(arena, "%s.", name);
    EACH (pair, attributes.items, attributes.count)
        if (!text_equal((*pair)->name, name) && !text_starts((*pair)->name, family))
            ARENA_PUSH(arena, kept.items, kept.count, *pair);
    return kept;
}

struct refusal attributes_change(struct arena *arena, Pb__PbsObject__Kind kind,
                                 const Pb__PbsChange *change, struct pairs *attributes)
{
    const struct pbs_attribute *attribute = attribute_named(kind, change->name);
    if (!attribute || !is_printable(change->name) || strpbrk(change->name, BLANKS ",#;\"'="))
        return refuse_unknown(arena, kind, change->name);
    if (attribute->type == TYPE_READ_ONLY)
        return (struct refusal){REFUSED_READ_ONLY, attribute->name};
    char *resource = text_lower(arena, change->name + strlen(attribute->name));
    const char *name = arena_printf(arena, "%s%s", attribute->name, resource);
    if (change->operation == PB__PBS_CHANGE__OPERATION__UNSET) {
        *attributes = without(arena, *attributes, name);
        return (struct refusal){REFUSED_NOTHING};
    }
    if (attribute->type == TYPE_RESOURCES && strlen(resource) < 2)
        return (struct refusal){REFUSED_BAD_VALUE, name, "a dot and a resource must follow it"};
    Pb__PbsChange named = *change;
    named.name = field_text(name);
    const char *value = (attribute_is_list(attribute) ? change_list : change_single)(
        arena, attribute, &named, pairs_get(*attributes, name));
    if (!value || !is_printable(value) || attributes->count > OBJECT_MAX_ATTRIBUTES)
        return (struct refusal){REFUSED_BAD_VALUE, name, expectation(arena, attribute)};
    *attributes = pairs_with(arena, *attributes, name, text_or(value, NULL));
    return (struct refusal){REFUSED_NOTHING};
}

struct pairs attributes_in_order(struct arena *arena, const Pb__PbsObject *object)
{
    struct pairs ordered = {0};
    EACH (attribute, pbs_attributes, pbs_attribute_count)
        MESSAGE_EACH (pair, object, attributes)
            if ((attribute->kinds >> object->kind & 1) && is_named(attribute, (*pair)->name))
                ARENA_PUSH(arena, ordered.items, ordered.count, *pair);
    return ordered;
}

const char *object_text(const Pb__PbsObject *object, const char *name)
{
    return pairs_get(PAIRS_OF(object, attributes), name);
}

bool object_flag(const Pb__PbsObject *object, const char *name, bool fallback)
{
    const char *text = object_text(object, name);
    return text ? text_equal(text, "True") : fallback;
}

int64_t object_number(const Pb__PbsObject *object, const char *name, int64_t fallback)
{
    int64_t number;
    return text_to_integer(text_or(object_text(object, name), ""), INT64_MIN, INT64_MAX, &number)
               ? number
               : fallback;
}

struct strings object_list(struct arena *arena, const Pb__PbsObject *object, const char *name)
{
    return text_split(arena, text_or(object_text(object, name), ""), ",");
}

Pb__PbsObject *object_with(struct arena *arena, const Pb__PbsObject *object, const char *name,
                           const char *value)
{
    Pb__PbsObject *copy = arena_copy(arena, object, sizeof *object);
    struct pairs attributes = pairs_with(arena, PAIRS_OF(object, attributes), name, value);
    copy->attributes = attributes.items;
    copy->n_attributes = attributes.count;
    return copy;
}
