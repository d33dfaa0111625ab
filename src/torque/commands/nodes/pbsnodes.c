/* pbsnodes.c - shows nodes, takes them offline and puts notes on them. */
#include "base/vec.h"
#include "torque/commands/commands.h"
#include "torque/commands/nodes/node_sheet.h"
#include "torque/commands/query/sheet.h"
#include "torque/syntax/values.h"

#include <stdio.h>

struct node {
    const char *name;
    struct pairs sheet;
};

struct nodes {
    struct node *items;
    size_t count;
};

/* What may follow -l. The first is meant if nothing does. */
static const struct grouping {
    const char *name;
    const char *states;
    bool lacks; /* It holds the nodes that have none of them. */
} groupings[] = {
    {"", "down,offline"},
    {"all", "", true},
    {"up", "down,offline", true},
    {"active", "job-exclusive,busy"},
    {"busy", "busy"},
    {"free", "free"},
    {"offline", "offline"},
    {"down", "down"},
    {"unknown", "state-unknown"},
};

static bool has_item(struct arena *arena, const struct node *node, const char *attribute,
                     const char *item)
{
    return strings_contain(text_split(arena, text_or(pairs_get(node->sheet, attribute), ""), ","),
                           item);
}

static const struct grouping *take_grouping(struct strings *operands)
{
    EACH (grouping, groupings + 1, operands->count ? ARRAY_LEN(groupings) - 1 : 0) {
        if (text_equal_nocase(grouping->name, operands->items[0])) {
            *operands = (struct strings){operands->items + 1, operands->count - 1};
            return grouping;
        }
    }
    return groupings;
}

static bool is_in(struct arena *arena, const struct node *node, const struct grouping *grouping)
{
    struct strings states = text_split(arena, grouping->states, ",");
    EACH (state, states.items, states.count)
        if (has_item(arena, node, "state", *state))
            return !grouping->lacks;
    return grouping->lacks;
}

/* A name in full wins over one without its domain. */
static size_t add_named(struct arena *arena, struct nodes all, const char *operand,
                        struct nodes *chosen)
{
    size_t before = chosen->count;
    EACH (node, all.items, all.count)
        if (*operand == ':'
                ? text_equal(operand, ":ALL") || has_item(arena, node, "properties", operand + 1)
                : text_equal(node->name, operand))
            ARENA_PUSH(arena, chosen->items, chosen->count, *node);
    EACH (node, all.items, strchr(operand, '*') ? 0 : all.count)
        if (chosen->count == before && pbs_host_matches(operand, node->name))
            ARENA_PUSH(arena, chosen->items, chosen->count, *node);
    return chosen->count - before;
}

/* Hosts join in any order, so they are shown by name: n2 before n10. */
static int compare_nodes(const void *a, const void *b)
{
    return strverscmp(((const struct node *)a)->name, ((const struct node *)b)->name);
}

static int choose(struct pbs_session *session, struct strings operands, struct nodes *chosen)
{
    struct arena *arena = &session->arena;
    bool is_quiet = pbs_option(session, 'q') != NULL;
    struct nodes all = {0};
    if (!pbs_server(session, true) || !nodes_survey(session))
        return EXIT_NO_SERVER;
    MESSAGE_EACH (object, session->server, nodes) {
        struct node node = {(*object)->name};
        sheet_add(arena, &node.sheet, "name", node.name);
        node_sheet(session, *object, &node.sheet);
        ARENA_PUSH(arena, all.items, all.count, node);
    }
    sort_items(all.items, all.count, sizeof *all.items, compare_nodes);
    if (!all.count && !is_quiet)
        complain("%s: No nodes found", session->command->name);
    int code = all.count ? 0 : EXIT_FAILURE;
    *chosen = operands.count ? (struct nodes){0} : all;
    EACH (operand, operands.items, all.count ? operands.count : 0)
        if (!add_named(arena, all, *operand, chosen))
            code = is_quiet ? pbs_exit_code(PBS_UNKNOWN_NODE)
                            : pbs_fail(session, PBS_UNKNOWN_NODE, NULL, *operand);
    return code;
}

static void print_node(struct pbs_session *session, const struct node *node)
{
    struct arena *arena = &session->arena;
    const char *state = pairs_get(node->sheet, "state");
    const char *note = pbs_option(session, 'n') ? pairs_get(node->sheet, "note") : NULL;
    if (pbs_option(session, 'x')) {
        sheet_print_xml(arena, node->sheet, "Node");
    } else if (!pbs_option(session, 'l')) {
        puts(node->name);
        sheet_print(arena, (struct pairs){node->sheet.items + 1, node->sheet.count - 1}, "     ",
                    false);
        putchar('\n');
    } else if (note) {
        printf("%-20s %-26s %s\n", node->name, state, pbs_plain(arena, note));
    } else {
        printf("%-20s %s\n", node->name, state);
    }
}

static int show(struct pbs_session *session)
{
    struct strings operands = session->line.operands;
    const struct grouping *grouping = pbs_option(session, 'l') ? take_grouping(&operands) : NULL;
    struct nodes nodes = {0};
    int code = choose(session, operands, &nodes);
    bool is_xml = pbs_option(session, 'x') && nodes.count;
    fputs(is_xml ? "<Data>" : "", stdout);
    EACH (node, nodes.items, nodes.count)
        if (!grouping || is_in(&session->arena, node, grouping))
            print_node(session, node);
    fputs(is_xml ? "</Data>\n" : "", stdout);
    return code;
}

/* An empty value unsets it. */
static void add_change(struct arena *arena, Pb__Manage *order, const char *name, const char *value)
{
    Pb__PbsChange *change = MESSAGE_NEW(arena, pbs_change);
    change->name = field_text(name);
    change->value = field_text(value);
    change->operation =
        *value ? PB__PBS_CHANGE__OPERATION__ASSIGN : PB__PBS_CHANGE__OPERATION__UNSET;
    MESSAGE_PUSH(arena, order, changes, change);
}

/* With -A, `nodes` is one node. */
static int change_nodes(struct pbs_session *session, struct nodes nodes)
{
    struct arena *arena = &session->arena;
    const char *note = pbs_option(session, 'N');
    const char *addition = pbs_option(session, 'A');
    const char *present = pairs_get(nodes.items->sheet, "note");
    Pb__Manage order = PB__MANAGE__INIT;
    Pb__Call call = PB__CALL__INIT;
    order.verb = PB__MANAGE__VERB__CHANGE;
    order.kind = PB__PBS_OBJECT__KIND__NODE;
    EACH (node, nodes.items, nodes.count)
        MESSAGE_PUSH(arena, &order, names, field_text(node->name));
    if (pbs_given(session, "ocr"))
        add_change(arena, &order, "state", pbs_option(session, 'o') ? "offline" : "free");
    if (note)
        add_change(arena, &order, "note", text_equal(note, "n") ? "" : note);
    if (addition)
        add_change(arena, &order, "note",
                   present ? arena_printf(arena, "%s, %s", present, addition) : addition);
    call.kind_case = PB__CALL__KIND_MANAGE;
    call.manage = &order;
    return pbs_order(session, &call, nodes.count == 1 ? nodes.items->name : NULL);
}

static int change(struct pbs_session *session)
{
    struct nodes nodes = {0};
    if (!session->line.operands.count)
        return pbs_usage(session, "no node specified");
    int result = choose(session, session->line.operands, &nodes);
    size_t step = pbs_option(session, 'A') ? 1 : nodes.count;
    for (size_t at = 0; at < nodes.count; at += step) {
        int code = change_nodes(session, (struct nodes){nodes.items + at, step});
        result = code ? code : result;
    }
    return result;
}

static int run(struct pbs_session *session)
{
    bool changes = pbs_given(session, "ocrNA") > 0;
    EACH (option, session->line.options, session->line.option_count)
        if (strchr("dmp", option->letter))
            return pbs_usage(session, "-%c is not supported", option->letter);
    if (pbs_given(session, "ocr") > 1 || pbs_given(session, "NA") > 1 ||
        (changes && pbs_given(session, "alnx")))
        return pbs_usage(session, "conflicting options");
    if (pbs_option(session, 'n') && !pbs_option(session, 'l'))
        return pbs_usage(session, "-n needs -l");
    return changes ? change(session) : show(session);
}

#define LETTERS "aA:cdlm:nN:opqrs:x"
#define USAGE                                                                                      \
    "[-a] [-x] [-q] [-s server] [node|:property ...]\n"                                            \
    "         or -l [-n] [all|up|active|busy|free|offline|down|unknown] [node|:property ...]\n"    \
    "         or [-o|-c|-r] [-N note|-A note] node|:property ..."

const struct pbs_command pbsnodes_command = {"pbsnodes", LETTERS, USAGE, run};
const struct pbs_command qnodes_command = {"qnodes", LETTERS, USAGE, run};
