#include "torque/words.h"

#include "base/buffer.h"
#include "model/reason.h"
#include "model/resource.h"
#include "wire/convert.h"
#include "wire/variables.h"

#include <signal.h>

char *pbs_plain(struct arena *arena, const char *text)
{
    return text_flatten(arena_string(arena, text_or(text, "")));
}

uint32_t pbs_index(const Pb__JobSpec *spec, uint32_t index)
{
    return index - (spec->pbs ? spec->pbs->index_shift : 0);
}

char *pbs_job_id(struct arena *arena, const Pb__JobRecord *job, uint32_t index, const char *suffix)
{
    const Pb__JobSpec *spec = job->spec;
    const char *member = index ? arena_printf(arena, "[%u]", pbs_index(spec, index)) : "[]";
    suffix = spec->pbs ? spec->pbs->server : suffix;
    return arena_printf(arena, "%lu%s%s%s", job->id, spec->n_indices ? member : "",
                        *suffix ? "." : "", suffix);
}

static const char *with_index(struct arena *arena, const char *text, const Pb__JobSpec *spec,
                              uint32_t index)
{
    return index ? arena_printf(arena, "%s-%u", text, pbs_index(spec, index)) : text;
}

/* Tables are read by splitting them at blanks. */
const char *pbs_job_name(struct arena *arena, const Pb__JobSpec *spec, uint32_t index)
{
    enum {
        NAME_MAX_BYTES = 256
    };
    const char *given = text_or(spec->name, text_or(spec->command, "STDIN"));
    char *name = text_flatten(arena_copy(arena, given, strnlen(given, NAME_MAX_BYTES)));
    for (char *blank = name; (blank = strchr(blank, ' '));)
        *blank = '_';
    return with_index(arena, name, spec, index);
}

const char *pbs_account(const Pb__JobSpec *spec)
{
    return text_equal(spec->project, "default") ? NULL : text_or(spec->project, NULL);
}

const char *pbs_group(const Pb__JobRecord *job)
{
    return text_or(job->spec->user_group, job->owner->n_groups ? job->owner->groups[0] : "nogroup");
}

const char *pbs_output_path(struct arena *arena, const Pb__JobRecord *job, uint32_t index,
                            bool of_errors)
{
    const Pb__JobSpec *spec = job->spec;
    const Pb__Redirection *asked = of_errors ? spec->errors : spec->output;
    const char *path = asked ? asked->path : arena_printf(arena, "%s/", spec->submit_directory);
    if (spec->pbs && (of_errors ? spec->pbs->keeps_errors : spec->pbs->keeps_output))
        path = arena_printf(arena, "%s/", job->owner->home);
    if (text_equal(path, "/dev/null"))
        return path;
    if (text_ends(path, "/")) {
        const char *name = pbs_job_name(arena, spec, 0);
        const char *slash = strrchr(name, '/');
        path = arena_printf(arena, "%s%s.%c%lu", text_equal(path, "//") ? "/" : path,
                            slash ? slash + 1 : name, of_errors ? 'e' : 'o', record_home_id(job));
    }
    return with_index(arena, path, spec, index);
}

struct strings pbs_variables(struct arena *arena, const Pb__JobRecord *job,
                             struct bytes environment)
{
    const Pb__PbsTerms *terms = job->spec->pbs;
    struct strings variables = {0};
    strings_add(arena, &variables,
                arena_printf(arena, "PBS_O_QUEUE=%s",
                             terms && terms->n_route ? terms->route[0] : job->queue));
    struct strings exported = variables_unpack(arena, environment);
    EACH (variable, exported.items, exported.count)
        strings_add(arena, &variables, *variable);
    strings_add(
        arena, &variables,
        arena_printf(arena, "PBS_O_WORKDIR=%s",
                     text_or(terms ? terms->work_directory : NULL, job->spec->submit_directory)));
    strings_add(arena, &variables, arena_printf(arena, "PBS_O_HOST=%s", job->submit_host));
    return variables;
}

const char *pbs_exec_host(struct arena *arena, Pb__Holding *const *holdings, size_t count)
{
    struct buffer text = {0};
    EACH (each, holdings, count) {
        const Pb__Holding *holding = *each;
        if (!text_equal(holding->resource, RESOURCE_NAME(RESOURCE_SLOTS)) || holding->amount < 1)
            continue;
        buffer_separate(&text, "+");
        buffer_printf(&text, "%s/0", holding->host);
        if (holding->amount > 1)
            buffer_printf(&text, "-%ld", holding->amount - 1);
    }
    return buffer_finish(&text, arena);
}

char pbs_state(const struct row *row)
{
    static const char letters[JOB_STATES] = {
        [STATE_PENDING] = 'Q', [STATE_HELD] = 'H', [STATE_RUNNING] = 'R', [STATE_SUSPENDED] = 'S',
        [STATE_STOPPED] = 'S', [STATE_DONE] = 'C', [STATE_FAILED] = 'C',
    };
    static const char of_obstacles[REASON_CODES] = {
        [REASON_BARRED] = 'H',        [REASON_DEPENDENCY] = 'H', [REASON_DEPENDENCY_NEVER] = 'H',
        [REASON_AWAITED_LINKS] = 'H', [REASON_BEGIN_TIME] = 'W',
    };
    uint32_t obstacle = row->view->obstacle;
    if (row->state == STATE_PENDING && obstacle < REASON_CODES && of_obstacles[obstacle])
        return of_obstacles[obstacle];
    if (state_in(row->state, STATES_STARTED) && row->element->ending != ENDING_NATURAL)
        return 'E';
    return letters[row->state];
}

int pbs_exit_status(const Pb__Element *element)
{
    enum {
        SIGNAL_BASE = 256
    };
    static const int of_endings[ENDINGS] = {
        [ENDING_MEMORY_LIMIT] = -10, [ENDING_SWAP_LIMIT] = -10, [ENDING_RUN_LIMIT] = -11,
        [ENDING_CPU_LIMIT] = -12,    [ENDING_PREPARATION] = -2, [ENDING_NO_DIRECTORY] = -2,
        [ENDING_LOST] = -4,
    };
    int special = element->ending < ENDINGS ? of_endings[element->ending] : 0;
    if (special)
        return special;
    if (element->status && element->status->fatal_signal)
        return SIGNAL_BASE + element->status->fatal_signal;
    /* It was ended before its script began, or without its host's word. */
    if (element->exit_code == NO_EXIT_CODE && element->ending != ENDING_NATURAL)
        return SIGNAL_BASE + SIGTERM;
    return element->exit_code;
}
