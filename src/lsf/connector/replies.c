/* replies.c - what each script prints, checked and put into the controller's terms. */
#include "base/units.h"
#include "lsf/connector/connector.h"
#include "lsf/syntax/clauses.h"
#include "lsf/syntax/select.h"
#include "lsf/syntax/values.h"
#include "model/resource.h"

enum {
    NAME_MAX_BYTES = 1024,
    MESSAGE_MAX_BYTES = 300,
    MOST_TEMPLATES = 2000,
    MOST_ATTRIBUTES = 200,
    MOST_ITEMS = 100000,
};

struct reply {
    struct arena *arena;
    struct error *err;
};

/* Adds one item of a list to `into`. */
typedef bool item_reader(const struct reply *reply, json_t *item, void *into);

static json_t *member(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static char *one_line(struct arena *arena, const char *text)
{
    char *line =
        arena_printf(arena, "%.*s", MESSAGE_MAX_BYTES, text_skip_blanks(text_or(text, "")));
    return text_trim(text_flatten(text_to_utf8(arena, line)));
}

static char *message_of(struct arena *arena, const json_t *object)
{
    const char *error = json_string_value(member(object, "error"));
    return one_line(arena, text_or(json_string_value(member(object, "message")), error));
}

/* One that is absent is empty. */
static bool read_name(const struct reply *reply, const json_t *object, const char *key, char **name)
{
    const json_t *value = member(object, key);
    if (value && (!json_is_string(value) || json_string_length(value) > NAME_MAX_BYTES))
        return FAIL(reply->err, "\"%s\" is not a string of up to %d bytes", key, NAME_MAX_BYTES);
    *name = text_flatten(arena_string(reply->arena, text_or(json_string_value(value), "")));
    return true;
}

static bool require_name(const struct reply *reply, const json_t *object, const char *key,
                         char **name)
{
    return read_name(reply, object, key, name) &&
           (**name || FAIL(reply->err, "\"%s\" is missing", key));
}

static bool read_word(const struct reply *reply, const json_t *object, const char *key,
                      const char *words, int *index)
{
    char *word;
    return require_name(reply, object, key, &word) &&
           (lsf_parse_choice(word, words, index, reply->err) ||
            FAIL(reply->err, "\"%s\": %s", key, reply->err->text));
}

/* One that is absent is 0. */
static bool read_whole(const struct reply *reply, const json_t *object, const char *key,
                       int64_t least, int64_t *number)
{
    return !member(object, key) || connector_integer(member(object, key), least, number) ||
           FAIL(reply->err, "\"%s\" is not a whole number%s", key, least ? "" : " from 0 up");
}

static bool read_list(const struct reply *reply, const json_t *object, const char *key,
                      item_reader *read, void *into)
{
    const json_t *list = member(object, key);
    if (!json_is_array(list) || json_array_size(list) > MOST_ITEMS)
        return FAIL(reply->err, "\"%s\" is %s", key, list ? "not a list, or too long" : "missing");
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *item = json_array_get(list, i);
        if (!json_is_object(item))
            return FAIL(reply->err, "%s[%zu] is not an object", key, i);
        if (!read(reply, item, into))
            return FAIL(reply->err, "%s[%zu]: %s", key, i, reply->err->text);
    }
    return true;
}

static bool read_any(const struct reply *reply, const json_t *object, const char *key,
                     item_reader *read, void *into)
{
    return !member(object, key) || read_list(reply, object, key, read, into);
}

static bool read_amount(const json_t *value, double *number)
{
    *number = json_is_true(value) ? 1 : json_number_value(value);
    if (json_is_string(value))
        return lsf_parse_number(json_string_value(value), number);
    return json_is_number(value) || json_is_boolean(value);
}

/* As ["Numeric", "4"]. Sizes are in MB. */
static bool read_attribute(const struct reply *reply, const char *name, const json_t *pair,
                           Pb__Attribute *attribute)
{
    const char *kind = text_or(json_string_value(json_array_get(pair, 0)), "");
    const json_t *value = json_array_get(pair, 1);
    const char *own = text_equal(name, "ngpus") ? RESOURCE_NAME(RESOURCE_GPUS) : name;
    attribute->resource = one_line(reply->arena, lsf_resource_name(own));
    const struct resource *builtin = builtin_resource_named(attribute->resource);
    bool takes_text = !builtin || builtin->kind == RESOURCE_STRING;
    bool takes_number = !builtin || builtin->kind != RESOURCE_STRING;
    if (takes_text && text_equal_nocase(kind, "String") && json_is_string(value)) {
        attribute->text = one_line(reply->arena, json_string_value(value));
        return true;
    }
    bool numeric = text_equal_nocase(kind, "Numeric") || text_equal_nocase(kind, "Boolean");
    if (!takes_number || !numeric || !read_amount(value, &attribute->number) ||
        (builtin && attribute->number < 0))
        return FAIL(reply->err, "attribute %.64s is not like [\"%s\"]", name,
                    takes_number ? "Numeric\", \"4" : "String\", \"text");
    attribute->number *= builtin && builtin->in_bytes ? MIB : 1;
    return true;
}

static const Pb__Attribute *attribute_named(const Pb__Template *template, const char *name)
{
    MESSAGE_EACH (attribute, template, attributes)
        if (text_equal((*attribute)->resource, name))
            return *attribute;
    return NULL;
}

/* A host has a slot for each processor. */
static void add_slots(struct arena *arena, Pb__Template *template)
{
    const Pb__Attribute *processors = attribute_named(template, RESOURCE_NAME(RESOURCE_CPUS));
    if (attribute_named(template, RESOURCE_NAME(RESOURCE_SLOTS)))
        return;
    Pb__Attribute *slots = MESSAGE_NEW(arena, attribute);
    slots->resource = field_text(RESOURCE_NAME(RESOURCE_SLOTS));
    slots->number = processors ? processors->number : 1;
    MESSAGE_PUSH(arena, template, attributes, slots);
}

static bool read_attributes(const struct reply *reply, json_t *attributes, Pb__Template *template)
{
    const char *name;
    json_t *pair;
    if (!json_is_object(attributes) || json_object_size(attributes) > MOST_ATTRIBUTES)
        return FAIL(reply->err, "\"attributes\" is not an object of up to %d", MOST_ATTRIBUTES);
    json_object_foreach(attributes, name, pair)
    {
        Pb__Attribute *attribute = MESSAGE_NEW(reply->arena, attribute);
        if (!read_attribute(reply, name, pair, attribute))
            return false;
        MESSAGE_PUSH(reply->arena, template, attributes, attribute);
    }
    add_slots(reply->arena, template);
    return true;
}

static bool read_template(const struct reply *reply, json_t *item, void *into)
{
    Pb__ScriptAnswer *answer = into;
    Pb__Template *template = MESSAGE_NEW(reply->arena, template);
    if (answer->n_templates == MOST_TEMPLATES)
        return FAIL(reply->err, "there may be %d", MOST_TEMPLATES);
    if (!require_name(reply, item, "templateId", &template->name) ||
        !(member(item, "maxNumber") || FAIL(reply->err, "\"maxNumber\" is missing")) ||
        !read_whole(reply, item, "maxNumber", 0, &template->most) ||
        !read_whole(reply, item, "priority", INT32_MIN, &template->priority) ||
        !read_attributes(reply, member(item, "attributes"), template))
        return false;
    MESSAGE_EACH (other, answer, templates)
        if (text_equal((*other)->name, template->name))
            return FAIL(reply->err, "an earlier template is called %s too", template->name);
    MESSAGE_PUSH(reply->arena, answer, templates, template);
    return true;
}

/* NULL on failure. It is known by its name if it has no id. */
static Pb__MachineNews *read_machine(const struct reply *reply, const json_t *item,
                                     const char *name_key)
{
    Pb__MachineNews *machine = MESSAGE_NEW(reply->arena, machine_news);
    if (!read_name(reply, item, "machineId", &machine->id) ||
        !read_name(reply, item, name_key, &machine->name) ||
        !read_whole(reply, item, "gracePeriod", INT32_MIN, &machine->grace_ms))
        return NULL;
    machine->id = *machine->id ? machine->id : machine->name;
    machine->grace_ms = MAX(machine->grace_ms, 0) * SECOND_MS;
    machine->message = message_of(reply->arena, item);
    return machine;
}

static bool read_listed_machine(const struct reply *reply, json_t *item, void *into)
{
    Pb__ScriptAnswer *answer = into;
    Pb__MachineNews *machine =
        read_machine(reply, item, member(item, "machine") ? "machine" : "name");
    if (!machine)
        return false;
    MESSAGE_PUSH(reply->arena, answer, machines, machine);
    return *machine->id || FAIL(reply->err, "it has neither a machineId nor a name");
}

/* One that is still being made may have neither an id nor a name. */
static bool read_requested_machine(const struct reply *reply, json_t *item, void *into)
{
    Pb__RequestNews *request = into;
    Pb__MachineNews *machine = read_machine(reply, item, "name");
    int result;
    if (!machine || !read_word(reply, item, "result", "executing succeed fail", &result))
        return false;
    machine->result = (Pb__MachineNews__Result)result;
    if (*machine->id)
        MESSAGE_PUSH(reply->arena, request, machines, machine);
    return true;
}

static bool read_request(const struct reply *reply, json_t *item, void *into)
{
    Pb__ScriptAnswer *answer = into;
    Pb__RequestNews *request = MESSAGE_NEW(reply->arena, request_news);
    int status;
    if (!require_name(reply, item, "requestId", &request->id) ||
        !read_word(reply, item, "status", "running complete complete_with_error", &status))
        return false;
    request->status = (Pb__RequestNews__Status)status;
    request->message = message_of(reply->arena, item);
    MESSAGE_PUSH(reply->arena, answer, requests, request);
    return read_any(reply, item, "machines", read_requested_machine, request);
}

static bool has_status(const json_t *root, const char *status)
{
    return text_equal(text_or(json_string_value(member(root, "status")), ""), status);
}

static bool read_root(const struct reply *reply, Pb__Script script, const json_t *root,
                      Pb__ScriptAnswer *answer)
{
    bool is_done = script == PB__SCRIPT__RETURN_MACHINES && has_status(root, "complete");
    switch (script) {
    case PB__SCRIPT__LIST_TEMPLATES:
        return read_list(reply, root, "templates", read_template, answer);
    case PB__SCRIPT__SHOW_REQUESTS:
        return read_list(reply, root, "requests", read_request, answer);
    case PB__SCRIPT__LIST_RECLAIMED:
        return (!has_status(root, "complete_with_error") || FAIL(reply->err, "it failed")) &&
               read_any(reply, root, "requests", read_listed_machine, answer);
    case PB__SCRIPT__LIST_MACHINES:
        return read_any(reply, root, "machines", read_listed_machine, answer);
    default:
        return (is_done ? read_name : require_name)(reply, root, "requestId", &answer->request_id);
    }
}

bool connector_read_reply(struct arena *arena, Pb__Script script, const char *text,
                          Pb__ScriptAnswer *answer, struct error *err)
{
    json_t *root = connector_parse(text, err);
    if (!root)
        return false;
    bool read = read_root(&(struct reply){arena, err}, script, root, answer);
    const char *message = message_of(arena, root);
    if (!read)
        error_set(err, "its reply is wrong: %s%s%s", err->text, *message ? "; it says: " : "",
                  message);
    json_decref(root);
    return read;
}

/* Of a stack trace or a log, the last line says the most. */
const char *connector_complaint(struct arena *arena, const char *text)
{
    json_t *root = connector_parse(text, &(struct error){0});
    const char *message = message_of(arena, root);
    const char *whole = text_trim(arena_string(arena, text));
    const char *last_break = root ? NULL : strrchr(whole, '\n');
    json_decref(root);
    return *message ? message : one_line(arena, last_break ? last_break : whole);
}
