/* remedies.c - a cure, as the command that its job's owner would type. */
#include "base/units.h"
#include "lsf/commands/query/rows.h"
#include "lsf/commands/why/why.h"
#include "lsf/syntax/placing.h"
#include "lsf/syntax/requirement.h"

static const char *quoted(struct arena *arena, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.=:/";
    return word[strspn(word, plain)] ? text_shell_quote(arena, word) : word;
}

static const char *requirement_option(struct arena *arena, const struct request *request)
{
    const char *requirement = lsf_restate_requirement(arena, request);
    return *requirement ? arena_printf(arena, "-R %s", quoted(arena, requirement)) : "-Rn";
}

/* As "3*{...}" does. */
static bool counts_its_tasks(const Pb__JobSpec *spec)
{
    MESSAGE_EACH (text, spec, request_texts)
        if (strchr(*text, '{'))
            return true;
    return false;
}

/* -R replaces the whole requirement, so all changes to it give the same option. */
static const char *option_for(struct arena *arena, const struct change *change,
                              const struct request *request)
{
    if (change_is_of_gpu_count(change, request))
        return arena_printf(arena, "-gpu %s",
                            quoted(arena, lsf_format_gpus(arena, &request->gpus)));
    switch (change->kind) {
    case CHANGE_TASKS:
        return arena_printf(arena, "-n %ld", change->value);
    case CHANGE_RUN_LIMIT:
        return arena_printf(arena, "-W %ld", change->value / MINUTE_MS);
    case CHANGE_QUEUE:
        return arena_printf(arena, "-q %s", quoted(arena, change->subject));
    case CHANGE_ANY_HOST:
        return "-mn";
    case CHANGE_SHARED_HOSTS:
        return "-xn";
    default:
        return requirement_option(arena, request);
    }
}

/* The rest of qsub's resource list does not map back from a request. */
static const char *torque_command(const struct row *row, const struct cure *cure)
{
    const struct change *change = cure->changes;
    if (cure->change_count > 1 || row->index)
        return "";
    if (change->kind == CHANGE_QUEUE)
        return arena_printf(row->arena, "qmove %s %lu", quoted(row->arena, change->subject),
                            row->job->id);
    return change->kind == CHANGE_RUN_LIMIT
               ? arena_printf(row->arena, "qalter -l walltime=%ld:%02ld:00 %lu",
                              change->value / HOUR_MS, change->value / MINUTE_MS % 60, row->job->id)
               : "";
}

const char *why_command_for(const struct row *row, const struct cure *cure)
{
    struct arena *arena = row->arena;
    struct strings options = {0};
    if (row->spec->pbs)
        return torque_command(row, cure);
    EACH (change, cure->changes, cure->change_count) {
        const char *option = option_for(arena, change, cure->request);
        if (!strings_contain(options, option))
            strings_add(arena, &options, option);
    }
    const char *requirement = requirement_option(arena, cure->request);
    if (cure->request->group_count == 1 && counts_its_tasks(row->spec) &&
        !strings_contain(options, requirement))
        strings_add(arena, &options, requirement);
    return text_flatten(arena_printf(arena, "bmod %s %s", strings_join(arena, options, " "),
                                     quoted(arena, row_id(row))));
}
