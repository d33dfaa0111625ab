/* variables.c - the environment that goes with a job: all, none, or as -env lists it. */
#include "base/buffer.h"
#include "lsf/commands/submit/submit.h"
#include "lsf/syntax/values.h"
#include "wire/frame.h"

#include <unistd.h>

#define BAD_LIST "Bad argument for option -env"

struct variable {
    const char *name;
    const char *value; /* NULL: the job is not to have it. */
};

struct wishes {
    bool everything;
    bool has_basis; /* It says more than what to drop. */
    struct variable *variables;
    size_t count;
};

/* An item ends at a comma, unless that is inside a quoted value. NULL if the quote stays open. */
static const char *item_end(const char *item)
{
    const char *end = item + strcspn(item, "=,");
    const char *value = *end == '=' ? text_skip_blanks(end + 1) : "";
    if (*value == '\'' || *value == '"')
        end = strchr(value + 1, *value);
    return end ? end + strcspn(end, ",") : NULL;
}

static bool read_item(struct draft *draft, char *item, struct wishes *wishes)
{
    bool all = text_equal_nocase(item, "all");
    bool dropped = *item == '~';
    wishes->everything |= all;
    wishes->has_basis |= !dropped;
    if (all || text_equal_nocase(item, "none"))
        return true;
    char *value = item + dropped;
    struct variable variable = {text_trim(strsep(&value, "="))};
    if (!*variable.name || strpbrk(variable.name, BLANKS) || (dropped && value))
        return OBJECT(draft, BAD_LIST,
                      "Its items are NAME, NAME=value or ~NAME, with commas between them.");
    if (wishes->count == NAMED_VARIABLES_MAX)
        return OBJECT(draft, BAD_LIST,
                      arena_printf(draft->arena, "It may name %d variables.", NAMED_VARIABLES_MAX));
    if (!dropped)
        variable.value = value ? lsf_unquote(text_trim(value)) : getenv(variable.name);
    ARENA_PUSH(draft->arena, wishes->variables, wishes->count, variable);
    return true;
}

static bool read_list(struct draft *draft, const char *text, struct wishes *wishes)
{
    while (*text) {
        const char *end = item_end(text);
        if (!end)
            return OBJECT(draft, BAD_LIST, "A quote is not closed.");
        char *item = text_trim(arena_copy(draft->arena, text, (size_t)(end - text)));
        if (*item && !read_item(draft, item, wishes))
            return false;
        text = end + (*end == ',');
    }
    return true;
}

/* Whether an item from `first` on sets or drops the variable of "NAME" or "NAME=value". */
static bool is_overridden(const struct wishes *wishes, size_t first, const char *assignment)
{
    size_t length = strcspn(assignment, "=");
    for (size_t i = first; i < wishes->count; i++) {
        const char *name = wishes->variables[i].name;
        if (strncmp(name, assignment, length) == 0 && !name[length])
            return true;
    }
    return false;
}

static struct strings grant(struct arena *arena, struct wishes wishes, struct strings settings)
{
    struct strings granted = {0};
    EACH (setting, settings.items, settings.count) {
        char *value = arena_string(arena, *setting);
        const char *name = strsep(&value, "=");
        ARENA_PUSH(arena, wishes.variables, wishes.count, (struct variable){name, value});
    }
    for (char **inherited = environ; wishes.everything && *inherited; inherited++)
        if (!is_overridden(&wishes, 0, *inherited))
            strings_add(arena, &granted, *inherited);
    for (size_t i = 0; i < wishes.count; i++) {
        const struct variable *variable = &wishes.variables[i];
        if (variable->value && !is_overridden(&wishes, i + 1, variable->name))
            strings_add(arena, &granted,
                        arena_printf(arena, "%s=%s", variable->name, variable->value));
    }
    return granted;
}

char **environment_with(struct arena *arena, struct strings settings)
{
    struct strings granted = grant(arena, (struct wishes){.everything = true}, settings);
    strings_add(arena, &granted, NULL);
    return granted.items;
}

bool draft_environment(struct draft *draft, struct bytes *environment)
{
    struct wishes wishes = {.everything = !draft->variables.count};
    EACH (text, draft->variables.items, draft->variables.count)
        if (!read_list(draft, *text, &wishes))
            return false;
    if (!wishes.everything && !wishes.has_basis)
        return OBJECT(draft, BAD_LIST,
                      "Name what to pass: all, none or variables, as in \"all, ~NAME\".");
    struct buffer out = {0};
    struct strings granted = grant(draft->arena, wishes, draft->settings);
    EACH (variable, granted.items, granted.count)
        buffer_append(&out, *variable, strlen(*variable) + 1);
    environment->size = out.size;
    environment->data = buffer_finish(&out, draft->arena);
    return environment->size <= PAYLOAD_MAX_BYTES ||
           OBJECT(draft, "The environment is too large", "It may have 12 MB.");
}
