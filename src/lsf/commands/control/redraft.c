#include "lsf/commands/control/redraft.h"

#include "lsf/syntax/values.h"

#include <math.h>

/* Far beyond any formula's value, and still exact in whole numbers. */
#define PRIORITY_MAX 1e15

/* For the job's history, which everyone can read. */
static char *describe(struct arena *arena, const struct command_line *line)
{
    struct strings words = {0};
    EACH (use, line->uses, line->use_count)
        strings_add(
            arena, &words,
            arena_printf(arena, "-%s%s%.200s", use->name, *use->value ? " " : "", use->value));
    return arena_printf(arena, "%.4000s", strings_join(arena, words, " "));
}

bool redraft_job(struct draft *draft, const struct command_line *line, Pb__Redraft *order)
{
    struct command_line rest = options_without(draft->arena, line, "q a");
    order->queue = field_text(option_value(line, "q"));
    order->new_command = option_given(line, "Z");
    order->new_dependency = option_given(line, "w") || option_given(line, "wn");
    order->text = describe(draft->arena, line);
    return draft_apply_options(draft, &rest);
}

bool redraft_priority(const char *text, Pb__SetPriority *order)
{
    bool system = text_starts(text, "system=");
    double *value = system ? &order->system : &order->added;
    return (system || text_starts(text, "admin=")) &&
           lsf_parse_number(strchr(text, '=') + 1, value) && fabs(*value) <= PRIORITY_MAX &&
           (!system || *value > 0);
}
