/* qmgr.c - changing and showing the server, its queues and its nodes. */
#include "base/os/files.h"
#include "base/units.h"
#include "client/script.h"
#include "model/reason.h"
#include "torque/commands/commands.h"
#include "torque/commands/manage/show.h"
#include "torque/commands/query/report.h"
#include "torque/server/attributes.h"

#include <stdio.h>
#include <unistd.h>

#define SCRIPT_MAX_BYTES (64 * MIB)

enum outcome {
    OUTCOME_DONE,
    OUTCOME_BAD_SYNTAX,
    OUTCOME_REFUSED,
    OUTCOME_NO_SERVER,
    OUTCOME_QUIT,
};

struct manager {
    struct pbs_session *session;
    struct strings active[PB__PBS_OBJECT__KIND__NODE + 1];
    int code;
    bool stops;
};

static const char help[] =
    "create queue|node NAME[,NAME...] [ATTRIBUTE = VALUE[,...]]\n"
    "delete queue|node NAME[,NAME...]\n"
    "set server|queue|node [NAME[,NAME...]] ATTRIBUTE[.RESOURCE] =|+=|-= VALUE[,...]\n"
    "unset server|queue|node [NAME[,NAME...]] ATTRIBUTE[,...]\n"
    "list|print server|queue|node [NAME[,NAME...]] [ATTRIBUTE[,...]]\n"
    "active queue|node NAME[,NAME...]\n"
    "quit";

static void tell(const struct manager *manager, const char *text)
{
    if (!pbs_option(manager->session, 'z'))
        complain("%s", text);
}

static enum outcome refuse(const struct manager *manager, const char *object, enum pbs_error error,
                           const char *detail)
{
    tell(manager, arena_printf(&manager->session->arena, "qmgr obj=%s svr=default: %s%s%s", object,
                               pbs_error_text(error), detail ? " MSG=" : "", text_or(detail, "")));
    return OUTCOME_REFUSED;
}

static const Pb__PbsServer *fresh_server(struct pbs_session *session, Pb__PbsObject__Kind kind)
{
    session->server = NULL;
    return pbs_server(session, kind == PB__PBS_OBJECT__KIND__NODE);
}

static Pb__PbsObject **objects_of(const Pb__PbsServer *server, Pb__PbsObject__Kind kind,
                                  size_t *count)
{
    *count = kind == PB__PBS_OBJECT__KIND__NODE ? server->n_nodes : server->n_queues;
    return kind == PB__PBS_OBJECT__KIND__NODE ? server->nodes : server->queues;
}

static enum outcome show_objects(const struct manager *manager, const struct directive *directive,
                                 const char *name)
{
    struct pbs_session *session = manager->session;
    __auto_type show = directive->verb == VERB_LIST ? object_list_out : object_print_out;
    bool found = !*name;
    size_t count;
    Pb__PbsObject **objects = objects_of(session->server, directive->kind, &count);
    EACH (object, objects, count) {
        if (*name && !text_equal((*object)->name, name))
            continue;
        show(session, *object, directive);
        found = true;
    }
    return found ? OUTCOME_DONE
                 : refuse(manager, name,
                          directive->kind == PB__PBS_OBJECT__KIND__NODE ? PBS_UNKNOWN_NODE
                                                                        : PBS_UNKNOWN_QUEUE,
                          NULL);
}

/* After "server", one word is an attribute if it can be, and otherwise the server's name. */
static void show_server(struct pbs_session *session, struct directive directive)
{
    EACH (name, directive.names.items, directive.names.count) {
        if (!attribute_named(directive.kind, *name))
            continue;
        Pb__PbsChange *change = MESSAGE_NEW(&session->arena, pbs_change);
        change->name = *name;
        ARENA_PUSH(&session->arena, directive.changes, directive.change_count, change);
    }
    (directive.verb == VERB_LIST ? object_list_out
                                 : object_print_out)(session, session->server->server, &directive);
}

static enum outcome show(const struct manager *manager, const struct directive *directive)
{
    enum outcome outcome = OUTCOME_DONE;
    EACH (change, directive->changes, directive->change_count)
        if (!attribute_named(directive->kind, (*change)->name))
            return refuse(manager, "", PBS_NO_ATTRIBUTE, (*change)->name);
    if (!fresh_server(manager->session, directive->kind) ||
        (directive->verb == VERB_LIST && !reports_prepare(manager->session, directive->kind)))
        return OUTCOME_NO_SERVER;
    if (directive->kind == PB__PBS_OBJECT__KIND__SERVER) {
        show_server(manager->session, *directive);
        return outcome;
    }
    if (directive->verb == VERB_PRINT)
        printf("#\n# Create %ss and set their attributes.\n#\n", object_noun(directive->kind));
    for (size_t i = 0; i < MAX(directive->names.count, 1); i++) {
        enum outcome one = show_objects(manager, directive,
                                        directive->names.count ? directive->names.items[i] : "");
        outcome = one ? one : outcome;
    }
    return outcome;
}

static bool name_objects(struct pbs_session *session, const struct directive *directive,
                         Pb__Manage *order)
{
    EACH (name, directive->names.items,
          order->kind == PB__PBS_OBJECT__KIND__SERVER ? 0 : directive->names.count) {
        size_t count = 0;
        if (!**name && !fresh_server(session, order->kind))
            return false;
        Pb__PbsObject **all = **name ? NULL : objects_of(session->server, order->kind, &count);
        EACH (object, all, count)
            MESSAGE_PUSH(&session->arena, order, names, (*object)->name);
        if (**name)
            MESSAGE_PUSH(&session->arena, order, names, *name);
    }
    return true;
}

static enum outcome change(const struct manager *manager, const struct directive *directive)
{
    struct pbs_session *session = manager->session;
    Pb__Manage order = PB__MANAGE__INIT;
    Pb__Call call = PB__CALL__INIT;
    order.verb =
        directive->verb == VERB_CREATE ? PB__MANAGE__VERB__CREATE : PB__MANAGE__VERB__CHANGE;
    order.verb = directive->verb == VERB_DELETE ? PB__MANAGE__VERB__DELETE : order.verb;
    order.kind = directive->kind;
    order.changes = directive->changes;
    order.n_changes = directive->change_count;
    call.kind_case = PB__CALL__KIND_MANAGE;
    call.manage = &order;
    const Pb__Reply *reply =
        name_objects(session, directive, &order) ? pbs_call(session, &call) : NULL;
    if (!reply)
        return OUTCOME_NO_SERVER;
    MESSAGE_EACH (warning, reply, warnings)
        tell(manager, arena_printf(&session->arena, "qmgr: warning: %s", *warning));
    if (!reply->refusal)
        return OUTCOME_DONE;
    const char *names = strings_join(&session->arena, directive->names, ",");
    const char *detail = pbs_detail_of(&session->arena, reply->refusal);
    bool node_exists =
        reply->refusal->code == REFUSED_EXISTS && order.kind == PB__PBS_OBJECT__KIND__NODE;
    return refuse(manager, names, node_exists ? PBS_NODE_EXISTS : pbs_error_of(reply->refusal),
                  detail && text_equal(detail, names) ? NULL : detail);
}

static enum outcome obey(struct manager *manager, const char *text)
{
    struct pbs_session *session = manager->session;
    bool has_active[ARRAY_LEN(manager->active)];
    struct directive directive;
    struct error err;
    for (size_t kind = 0; kind < ARRAY_LEN(has_active); kind++)
        has_active[kind] = manager->active[kind].count;
    if (!directive_parse(&session->arena, text, has_active, &directive, &err)) {
        tell(manager, text_flatten(arena_printf(&session->arena, "qmgr: %s", err.text)));
        return OUTCOME_BAD_SYNTAX;
    }
    if (directive.verb == VERB_HELP)
        puts(help);
    if (directive.verb == VERB_ACTIVE)
        manager->active[directive.kind] = directive.names;
    if (directive.verb >= VERB_ACTIVE || pbs_option(session, 'n'))
        return directive.verb >= VERB_QUIT ? OUTCOME_QUIT : OUTCOME_DONE;
    directive.names = directive.names.count ? directive.names : manager->active[directive.kind];
    if (directive.verb >= VERB_LIST)
        return show(manager, &directive);
    if (directive.kind == PB__PBS_OBJECT__KIND__SERVER ? directive.verb < VERB_SET
                                                       : !directive.names.count)
        return refuse(manager, "", PBS_BAD_REQUEST, "name a queue or a node");
    return change(manager, &directive);
}

static void run_script(struct manager *manager, const char *script)
{
    enum {
        EXIT_REFUSED = 2,
        EXIT_UNREACHABLE = 3,
    };
    struct pbs_session *session = manager->session;
    bool aborts = pbs_option(session, 'a');
    int line = 0;
    for (const char *text;
         !manager->stops && (text = directive_take(&session->arena, &script, &line));) {
        if (*text && pbs_option(session, 'e'))
            puts(text);
        enum outcome outcome = *text ? obey(manager, text) : OUTCOME_DONE;
        const int codes[] = {[OUTCOME_BAD_SYNTAX] = aborts ? EXIT_FAILURE : EXIT_REFUSED,
                             [OUTCOME_REFUSED] = EXIT_REFUSED,
                             [OUTCOME_NO_SERVER] = EXIT_UNREACHABLE,
                             [OUTCOME_QUIT] = 0};
        manager->code = codes[outcome] ? codes[outcome] : manager->code;
        manager->stops = outcome >= OUTCOME_NO_SERVER || (outcome && aborts);
    }
}

static void converse(struct manager *manager)
{
    struct buffer text = {0};
    char *line = NULL;
    size_t room = 0;
    while (!manager->stops && fputs(text.size ? "Qmgr< " : "Qmgr: ", stdout) >= 0 &&
           fflush(stdout) == 0 && getline(&line, &room, stdin) > 0) {
        buffer_puts(&text, line);
        if (!text_ends(line, "\\\n"))
            run_script(manager, buffer_finish(&text, &manager->session->arena));
    }
    buffer_free(&text);
    free(line);
}

static int run_input(struct manager *manager)
{
    struct buffer text = {0};
    bool read = file_read_fd(STDIN_FILENO, SCRIPT_MAX_BYTES, &text);
    if (!read)
        complain("qmgr: cannot read the commands: %m");
    else if (!(read = strlen(buffer_text(&text)) == text.size))
        complain("qmgr: the commands hold NUL bytes; save them as UTF-8, not UTF-16");
    else
        run_script(manager, script_normalise(&manager->session->arena, buffer_bytes(&text)).data);
    buffer_free(&text);
    return read ? manager->code : EXIT_BAD_USAGE;
}

static int run(struct pbs_session *session)
{
    struct manager manager = {session};
    const char *given = pbs_option(session, 'c');
    if (session->line.operands.count > 1)
        return pbs_usage(session, "a cluster has one server; quote the command after -c");
    if (!given && !isatty(STDIN_FILENO))
        return run_input(&manager);
    if (!given)
        converse(&manager);
    EACH (option, session->line.options, session->line.option_count)
        if (option->letter == 'c')
            run_script(&manager,
                       script_normalise(&session->arena, text_as_bytes(option->value)).data);
    return given || manager.stops ? manager.code : 0;
}

const struct pbs_command qmgr_command = {"qmgr", "ac:enz",
                                         "[-a] [-e] [-n] [-z] [-c command] [server]", run};
