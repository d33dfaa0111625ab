/* client_settings.c - torque.cfg, which tells qsub how to behave. */
#include "torque/config/config.h"
#include "torque/syntax/values.h"

#define NO_SERVER "commands find the cluster through their own host"

enum {
    SUGGESTION_DISTANCE = 2
};

static const struct parameter {
    const char *name;
    bool is_flag; /* Otherwise a program's path, if it has an effect. */
    const char *no_effect;
} parameters[] = {
    {"SUBMITFILTER"},
    {"RERUNNABLEBYDEFAULT", true},
    {"FAULT_TOLERANT_BY_DEFAULT", true},
    {"SERVERHOST", .no_effect = NO_SERVER},
    {"QSUBHOST", .no_effect = NO_SERVER},
    {"TRQ_IFNAME", .no_effect = NO_SERVER},
    {"HOST_NAME_SUFFIX", .no_effect = NO_SERVER},
    {"CLIENTRETRY", .no_effect = "commands wait out a restart of the controller"},
    {"QSUBSLEEP", .no_effect = "submissions need no slowing down"},
    {"QSUBSENDUID", .no_effect = "the kernel says who the submitter is"},
    {"VALIDATEGROUP", .no_effect = "a job's group is always checked"},
    {"VALIDATEPATH", .no_effect = "the directory of -d is always checked"},
    {"XAUTHPATH", .no_effect = "xauth is found on PATH"},
    {"DEFAULTCKPT", .no_effect = "jobs from qsub are not checkpointed"},
    {"INTERACTIVE_PORT_RANGE", .no_effect = "an interactive job opens no port"},
};

static void enforce(struct torque_config *config, struct place place,
                    const struct parameter *parameter, const char *value)
{
    struct notebook notebook = torque_config_notebook(config);
    struct settings *settings = &config->client_settings;
    if (parameter->is_flag ? !pbs_parse_flag(value, &(bool){0}) : *value != '/') {
        NOTE_ERROR(notebook, place, parameter->name, "it takes %s",
                   parameter->is_flag ? "true or false" : "an absolute path");
        return;
    }
    note(notebook, (struct finding){place, parameter->name, STATUS_ENFORCED}, "%s", "");
    ARENA_PUSH(notebook.arena, settings->items, settings->count,
               (struct setting){arena_printf(notebook.arena, "PBS_%s", parameter->name), value});
}

/* Dropping a misspelt filter would let in the jobs that it is there to refuse. */
static void note_unknown(struct notebook notebook, struct place place, const char *name)
{
    const struct parameter *nearest = NULL;
    EACH (parameter, parameters, ARRAY_LEN(parameters))
        nearest = text_distance(parameter->name, name) <= SUGGESTION_DISTANCE ? parameter : nearest;
    note(notebook,
         (struct finding){place, name, STATUS_UNKNOWN,
                          nearest == parameters ? SEVERITY_ERROR : SEVERITY_WARNING},
         "unknown parameter%s%s%s", nearest ? "; did you mean " : "", nearest ? nearest->name : "",
         nearest ? "?" : "");
}

static void read_line(struct torque_config *config, struct place place, char *line)
{
    struct notebook notebook = torque_config_notebook(config);
    const char *name = strsep(&line, BLANKS "=");
    const char *value = line ? line + strspn(line, BLANKS "=") : "";
    EACH (parameter, parameters, ARRAY_LEN(parameters)) {
        if (!text_equal_nocase(parameter->name, name))
            continue;
        if (parameter->no_effect)
            note(notebook, (struct finding){place, parameter->name, STATUS_NO_EFFECT}, "%s",
                 parameter->no_effect);
        else
            enforce(config, place, parameter, value);
        return;
    }
    note_unknown(notebook, place, name);
}

void client_settings_read(struct torque_config *config, const char *path, const char *text)
{
    torque_config_lines(config, path, text, read_line);
}
