/* dumps.c - checking input for qmgr, such as what "print server" gave on another cluster. */
#include "torque/config/config.h"
#include "torque/server/attributes.h"
#include "torque/syntax/directives.h"

static void check_change(struct notebook notebook, struct place place, Pb__PbsObject__Kind kind,
                         const Pb__PbsChange *change)
{
    Pb__PbsChange alone = *change;
    if (alone.operation == PB__PBS_CHANGE__OPERATION__SUBTRACT)
        alone.operation = PB__PBS_CHANGE__OPERATION__ADD;
    struct refusal refusal = attributes_change(notebook.arena, kind, &alone, &(struct pairs){0});
    const char *why = refusal.code ? NULL : attribute_no_effect(kind, change->name);
    if (refusal.code == REFUSED_NO_ATTRIBUTE)
        note(notebook, (struct finding){place, change->name, STATUS_UNKNOWN, SEVERITY_ERROR},
             "a %s has no such attribute%s%s", object_noun(kind), refusal.detail ? "; " : "",
             text_or(refusal.detail, ""));
    else if (refusal.code)
        NOTE_ERROR(notebook, place, change->name, "%s",
                   text_or(refusal.detail, "it cannot be set"));
    else
        note(notebook,
             (struct finding){place, change->name, why ? STATUS_NO_EFFECT : STATUS_ENFORCED}, "%s",
             text_or(why, ""));
}

void directives_check(struct torque_config *config, const char *path, const char *text)
{
    struct notebook notebook = torque_config_notebook(config);
    bool has_active[PB__PBS_OBJECT__KIND__NODE + 1] = {false};
    int line = 1;
    for (;;) {
        struct place place = {path, line};
        const char *command = directive_take(notebook.arena, &text, &line);
        struct directive directive = {VERB_HELP};
        struct error err;
        if (!command)
            return;
        if (*command && !directive_parse(notebook.arena, command, has_active, &directive, &err)) {
            NOTE_ERROR(notebook, place, "", "%s", err.text);
            continue;
        }
        has_active[directive.kind] |= directive.verb == VERB_ACTIVE;
        EACH (change, directive.changes, directive.verb < VERB_LIST ? directive.change_count : 0)
            check_change(notebook, place, directive.kind, *change);
    }
}
