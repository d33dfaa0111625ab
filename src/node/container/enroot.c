/* enroot.c - what Enroot is told. It starts a container by having $SHELL run a script. The image's
 * own would run its entry point, so Sluice gives another. That first runs a line from a variable,
 * which does what no option can. */
#include "base/buffer.h"
#include "node/container/container.h"

#define SET_UP "SLUICE_SET_UP"
#define LINE_END "SLUICE_LINE_END"

const char enroot_script[] = LINE_END "='\n'\n"
                                      "eval \"$" SET_UP "\"\n"
                                      "unset " SET_UP "\n"
                                      "exec \"$@\"\n";

/* Enroot keeps variables in a file, one a line, and takes off quotes that surround a value. */
static bool would_be_altered(const char *variable)
{
    const char *value = strchr(variable, '=') + 1;
    return strchr(value, '\n') || strspn(value, "\\'\"");
}

static void put_on_one_line(struct buffer *set_up, const char *text)
{
    buffer_putc(set_up, '\'');
    for (; *text; text++) {
        if (*text == '\n')
            buffer_puts(set_up, "'\"$" LINE_END "\"'");
        else if (*text == '\'')
            buffer_puts(set_up, "'\\''");
        else
            buffer_putc(set_up, *text);
    }
    buffer_putc(set_up, '\'');
}

static void add_option(struct arena *arena, struct strings *line, const char *option,
                       const char *value)
{
    strings_add(arena, line, option);
    strings_add(arena, line, value);
}

/* A name alone passes a variable on, and keeps its value out of the list of processes. */
static void pass_variable(struct arena *arena, const char *variable, struct strings *line,
                          struct buffer *set_up)
{
    const char *name = container_variable_name(arena, variable);
    if (name && (would_be_altered(variable) || text_equal(name, "SHELL"))) {
        buffer_puts(set_up, "; command export ");
        put_on_one_line(set_up, variable);
        buffer_puts(set_up, " 2>/dev/null");
    } else if (name) {
        add_option(arena, line, "--env", name);
    }
}

/* The script runs after a login, which may change the directory and the umask. */
void enroot_begin(const struct job_context *job, struct cargo *cargo, struct strings *line)
{
    struct arena *arena = job->lsf.arena;
    struct strings environment = {0};
    struct buffer set_up = {0};
    strings_add(arena, line, "start");
    add_option(arena, line, "--rc", job->runtime_file);
    add_option(arena, line, "--env", "SHELL=/bin/sh");
    add_option(arena, line, "--env", SET_UP);
    buffer_printf(&set_up, SET_UP "=umask %o; cd ", job->lsf.launch->job->spec->umask & 0777);
    put_on_one_line(&set_up, cargo->directory);
    buffer_printf(&set_up, " || exit %d", EXIT_CANNOT_RUN);
    for (char **variable = cargo->environment; *variable; variable++) {
        pass_variable(arena, *variable, line, &set_up);
        strings_add(arena, &environment, *variable);
    }
    strings_add(arena, &environment, buffer_finish(&set_up, arena));
    strings_add(arena, &environment, NULL);
    cargo->environment = environment.items;
}
