/* nodes.c - the nodes file: "name[:ts] [np=N] [gpus=N] [property ...]". */
#include "base/vec.h"
#include "model/resource.h"
#include "torque/config/config.h"
#include "torque/server/attributes.h"
#include "wire/ties.h"

enum {
    MOST_NODES = 100000,
    MOST_WORDS = 200,
};

struct reading {
    struct torque_config *config;
    struct arena *arena;
    struct notebook notebook;
    struct place place;
};

static void note_change(const struct reading *reading, const char *name, struct refusal refusal)
{
    const char *why = refusal.code ? NULL : attribute_no_effect(PB__PBS_OBJECT__KIND__NODE, name);
    if (refusal.code == REFUSED_NO_ATTRIBUTE)
        NOTE_WARNING(reading->notebook, reading->place, name, STATUS_UNKNOWN,
                     "unknown attribute%s%s", refusal.detail ? "; " : "",
                     text_or(refusal.detail, ""));
    else if (refusal.code)
        NOTE_ERROR(reading->notebook, reading->place, name, "%s",
                   text_or(refusal.detail, "it cannot be set"));
    else
        note(reading->notebook,
             (struct finding){reading->place, name, why ? STATUS_NO_EFFECT : STATUS_ENFORCED}, "%s",
             text_or(why, ""));
}

static void read_word(const struct reading *reading, char *word, struct pairs *attributes)
{
    Pb__PbsChange change = PB__PBS_CHANGE__INIT;
    char *name = strsep(&word, "=");
    change.name = word ? name : field_text("properties");
    change.operation = word ? PB__PBS_CHANGE__OPERATION__ASSIGN : PB__PBS_CHANGE__OPERATION__ADD;
    change.value = word ? word : name;
    if (!word && builtin_resource_named(name))
        NOTE_ERROR(reading->notebook, reading->place, name, "a built-in resource has this name");
    else if (text_equal_nocase(change.name, "state"))
        NOTE_WARNING(reading->notebook, reading->place, name, STATUS_NO_EFFECT,
                     "pbsnodes sets a node's state");
    else
        note_change(
            reading, change.name,
            attributes_change(reading->arena, PB__PBS_OBJECT__KIND__NODE, &change, attributes));
}

static void add_node(const struct reading *reading, char *name, struct pairs attributes)
{
    struct pbs_objects *nodes = &reading->config->nodes;
    Pb__PbsObject *node = MESSAGE_NEW(reading->arena, pbs_object);
    node->kind = PB__PBS_OBJECT__KIND__NODE;
    node->name = name;
    node->attributes = attributes.items;
    node->n_attributes = attributes.count;
    node->serial = (uint64_t)reading->place.line;
    node->from_file = true;
    ARENA_PUSH(reading->arena, nodes->items, nodes->count, node);
}

/* One name, or a range such as n[01-16], which keeps its padding. */
static bool add_nodes(const struct reading *reading, char *pattern, struct pairs attributes)
{
    const char *bracket = strchr(pattern, '[');
    const char *rest = bracket ? bracket + 1 : "";
    int digits = (int)strcspn(rest, "-");
    int64_t first = 0;
    int64_t last = 0;
    if (bracket && (!text_scan_number(&rest, &first) || *rest++ != '-' ||
                    !text_scan_number(&rest, &last) || *rest++ != ']' || first > last))
        return false;
    if (last - first >= MOST_NODES - (int64_t)reading->config->nodes.count)
        return false;
    for (int64_t step = 0; step <= last - first; step++) {
        char *name = bracket ? arena_printf(reading->arena, "%.*s%0*ld%s", (int)(bracket - pattern),
                                            pattern, digits, first + step, rest)
                             : pattern;
        if (!host_name_is_valid(name))
            return false;
        add_node(reading, name, attributes);
    }
    return true;
}

static void read_line(struct torque_config *config, struct place place, char *line)
{
    const struct reading *reading =
        &(struct reading){config, &config->arena, torque_config_notebook(config), place};
    struct strings words = text_split(reading->arena, line, BLANKS);
    char *name = words.items[0];
    struct pairs attributes = {0};
    if (text_ends(name, ":ts")) {
        *strrchr(name, ':') = '\0';
        read_word(reading, arena_string(reading->arena, "ntype=time-shared"), &attributes);
    }
    for (size_t i = 1; i < MIN(words.count, MOST_WORDS); i++)
        read_word(reading, words.items[i], &attributes);
    if (!pairs_get(attributes, "np"))
        attributes = pairs_with(reading->arena, attributes, "np", "1");
    if (words.count > MOST_WORDS || !add_nodes(reading, name, attributes))
        NOTE_ERROR(reading->notebook, reading->place, name,
                   "a line has a host's name or a range such as n[01-16], and up to %d words; "
                   "there may be %d nodes",
                   MOST_WORDS, MOST_NODES);
}

static int compare_nodes(const void *first, const void *second)
{
    const Pb__PbsObject *a = *(const Pb__PbsObject *const *)first;
    const Pb__PbsObject *b = *(const Pb__PbsObject *const *)second;
    int order = strcmp(a->name, b->name);
    return order ? order : COMPARE(a->serial, b->serial);
}

static struct pbs_objects sorted_copy(struct arena *arena, struct pbs_objects nodes)
{
    nodes.items = arena_copy(arena, nodes.items, nodes.count * sizeof(Pb__PbsObject *));
    sort_items(nodes.items, nodes.count, sizeof(Pb__PbsObject *), compare_nodes);
    return nodes;
}

static void refuse_repeats(struct torque_config *config, const char *path)
{
    const Pb__PbsObject **sorted = config->nodes_by_name.items;
    for (size_t i = 1; i < config->nodes_by_name.count; i++) {
        struct place place = {path, (int)sorted[i]->serial};
        if (text_equal(sorted[i]->name, sorted[i - 1]->name))
            NOTE_ERROR(torque_config_notebook(config), place, sorted[i]->name,
                       "it stands on line %lu too", sorted[i - 1]->serial);
    }
}

void nodes_read(struct torque_config *config, const char *path, const char *text)
{
    torque_config_lines(config, path, text, read_line);
    config->nodes_by_name = sorted_copy(&config->arena, config->nodes);
    refuse_repeats(config, path);
}
