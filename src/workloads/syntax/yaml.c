#include "workloads/syntax/yaml.h"

#include <yaml.h>

/* Aliases let a short document stand for a huge or endless one. */
enum {
    MOST_DEPTH = 64,
    MOST_NODES = 200000,
    MOST_TEXT_MB = 32,
    MOST_ANCHORS = 1000,
};

struct conversion {
    yaml_document_t document;
    size_t nodes;
    size_t text_bytes;
    struct arena *arena;
    struct strings *repeated;
    struct error *err;
};

static json_t *convert(struct conversion *conversion, int index, int depth);

static bool count_text(struct conversion *conversion, const yaml_node_t *scalar)
{
    conversion->text_bytes += scalar->data.scalar.length;
    return conversion->text_bytes <= (size_t)MOST_TEXT_MB << 20 ||
           FAIL(conversion->err, "with its aliases it has more than %d MB of text", MOST_TEXT_MB);
}

static json_t *convert_scalar(const yaml_node_t *node)
{
    const char *text = (const char *)node->data.scalar.value;
    bool is_null = node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                   (!*text || text_equal(text, "~") || text_equal_nocase(text, "null"));
    return is_null ? json_null() : json_string(text);
}

static json_t *convert_sequence(struct conversion *conversion, const yaml_node_t *node, int depth)
{
    json_t *list = json_array();
    for (const int *item = node->data.sequence.items.start; item < node->data.sequence.items.top;
         item++) {
        if (json_array_append_new(list, convert(conversion, *item, depth + 1)) == 0)
            continue;
        json_decref(list);
        return NULL;
    }
    return list;
}

/* `<<` takes a map, or a list of them in which the earlier prevail. Anything else is a plain value.
 */
static bool merge(json_t *inherited, json_t *value)
{
    bool maps = json_is_object(value) || json_is_array(value);
    EACH_ITEM (item, value)
        maps &= json_is_object(item.value);
    if (!maps)
        return false;
    json_object_update_missing(inherited, value);
    EACH_ITEM (item, value)
        json_object_update_missing(inherited, item.value);
    json_decref(value);
    return true;
}

static bool add_pair(struct conversion *conversion, json_t *map, json_t *inherited,
                     yaml_node_pair_t pair, int depth)
{
    const yaml_node_t *key = yaml_document_get_node(&conversion->document, pair.key);
    if (key->type != YAML_SCALAR_NODE)
        return FAIL(conversion->err, "line %zu: a key must be text", key->start_mark.line + 1);
    if (!count_text(conversion, key))
        return false;
    const char *name = (const char *)key->data.scalar.value;
    json_t *value = convert(conversion, pair.value, depth + 1);
    if (text_equal(name, "<<") && merge(inherited, value))
        return true;
    if (json_object_get(map, name))
        strings_add(conversion->arena, conversion->repeated,
                    arena_printf(conversion->arena,
                                 "line %zu: %s stands twice, and the last counts",
                                 key->start_mark.line + 1, name));
    return json_object_set_new(map, name, value) == 0;
}

static json_t *convert_mapping(struct conversion *conversion, const yaml_node_t *node, int depth)
{
    json_t *map = json_object();
    json_t *inherited = json_object();
    bool valid = true;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         valid && pair < node->data.mapping.pairs.top; pair++)
        valid = add_pair(conversion, map, inherited, *pair, depth);
    json_object_update_missing_new(map, inherited);
    if (valid)
        return map;
    json_decref(map);
    return NULL;
}

static json_t *convert(struct conversion *conversion, int index, int depth)
{
    const yaml_node_t *node = yaml_document_get_node(&conversion->document, index);
    if (!node)
        return json_null();
    if (depth > MOST_DEPTH || ++conversion->nodes > MOST_NODES) {
        error_set(conversion->err, "it is nested more than %d deep, or has more than %d values",
                  MOST_DEPTH, MOST_NODES);
        return NULL;
    }
    if (node->type == YAML_SCALAR_NODE)
        return count_text(conversion, node) ? convert_scalar(node) : NULL;
    return node->type == YAML_SEQUENCE_NODE ? convert_sequence(conversion, node, depth)
                                            : convert_mapping(conversion, node, depth);
}

static void describe_problem(const yaml_parser_t *parser, const char *text, struct error *err)
{
    bool indented_by_tab = strstr(text, "\n\t") || *text == '\t';
    error_set(err, "line %zu: %s%s", parser->problem_mark.line + 1, parser->problem,
              indented_by_tab ? " (YAML does not allow tabs for indenting)" : "");
}

static bool has_anchor(const yaml_event_t *event)
{
    return (event->type == YAML_SCALAR_EVENT && event->data.scalar.anchor) ||
           (event->type == YAML_SEQUENCE_START_EVENT && event->data.sequence_start.anchor) ||
           (event->type == YAML_MAPPING_START_EVENT && event->data.mapping_start.anchor);
}

/* libyaml takes time in the square of the depth, and of the anchors, so those are looked at before
 * it loads anything. */
static bool is_modest(const char *text, size_t size, struct error *err)
{
    yaml_parser_t parser;
    yaml_event_t event;
    int depth = 0;
    int anchors = 0;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);
    for (bool more = true; more && depth <= MOST_DEPTH && yaml_parser_parse(&parser, &event);) {
        depth += event.type == YAML_SEQUENCE_START_EVENT || event.type == YAML_MAPPING_START_EVENT;
        depth -= event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT;
        anchors += has_anchor(&event);
        more = event.type != YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    if (anchors > MOST_ANCHORS)
        return FAIL(err, "it has more than %d anchors", MOST_ANCHORS);
    return depth <= MOST_DEPTH || FAIL(err, "it is nested more than %d deep", MOST_DEPTH);
}

json_t *yaml_decode_sized(const char *text, size_t size, struct arena *arena,
                          struct strings *repeated, struct error *err)
{
    struct conversion conversion = {.arena = arena, .repeated = repeated, .err = err};
    yaml_parser_t parser;
    json_t *tree = NULL;
    if (!is_modest(text, size, err))
        return NULL;
    error_set(err, "it is not valid UTF-8");
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);
    if (yaml_parser_load(&parser, &conversion.document)) {
        tree = convert(&conversion, 1, 0);
        yaml_document_delete(&conversion.document);
    } else {
        describe_problem(&parser, text, err);
    }
    yaml_parser_delete(&parser);
    return tree;
}

json_t *yaml_decode(const char *text, struct arena *arena, struct strings *repeated,
                    struct error *err)
{
    return yaml_decode_sized(text, strlen(text), arena, repeated, err);
}
