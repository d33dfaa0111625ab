/* lsf.c - the jobs of lsb.acct. */
#include "lsf/accounting/finish.h"
#include "lsf/runtime/words.h"
#include "lsf/syntax/requirement.h"
#include "sim/traces/format.h"

/* The log says nothing of what hosts have, so only span[] and memory are of use. A requirement that
 * Sluice cannot parse does not make the record damaged: the job then goes without.
 * Returns whether the job keeps all that decides where it fits. */
static bool read_requirement(struct arena *arena, const char *text, struct trace_job *job)
{
    struct requirement parsed = {request_plain(arena)};
    struct error err;
    if (!lsf_parse_requirement(arena, text, MIB, &parsed, &err))
        return false;
    const struct task_group *group = parsed.request.groups;
    const struct amount *memory = group_amount(group, "mem");
    job->spread = group->spread;
    job->tile = group->tile;
    job->memory_bytes = memory ? memory->quantity : 0;
    job->memory_scope = memory ? memory->scope : SCOPE_DEFAULT;
    return !parsed.unsupported && !parsed.request.predicate.term_count &&
           !parsed.request.same.count && !parsed.request.locality.wanted &&
           group->amount_count == (memory != NULL);
}

void lsf_read_requirement(struct arena *arena, const Pb__JobSpec *spec, struct trace_job *job)
{
    const char *text = spec->n_request_texts ? spec->request_texts[0] : "";
    job->is_plainer = !read_requirement(arena, text, job);
}

static bool add_finish(struct reading *reading, const struct finish *finish, struct error *err)
{
    const Pb__JobRecord *record = finish->job;
    const Pb__JobSpec *spec = record->spec;
    const Pb__Element *element = finish->element;
    MESSAGE_EACH (holding, element, holdings)
        if (!reading_add_share(reading, (*holding)->host, (*holding)->amount, err))
            return false;
    struct trace_job job = {.slots = reading_merge_shares(reading),
                            .limit_ms = record->run_limit_ms,
                            .cpu_ms = finish->knows_cpu_time ? element->status->usage->cpu_ms : -1};
    struct job_names names = {lsf_element_id(&reading->scratch, record->id, finish->index),
                              record->owner->user, record->queue, .project = spec->project};
    struct job_times times = {record->submit_ms / SECOND_MS, spec->begin_ms / SECOND_MS,
                              element->start_ms / SECOND_MS, element->end_ms / SECOND_MS,
                              finish->run_ms / SECOND_MS};
    lsf_read_requirement(&reading->scratch, spec, &job);
    return reading_add_finished(reading, job, names, times, err);
}

static bool read_line(struct reading *reading, char *line, struct error *err)
{
    struct finish finish;
    if (!finish_is_in_log(line))
        return FAIL(err, "expected a kind of record, such as \"JOB_FINISH\"");
    return !finish_is_on(line) || (finish_read(&reading->scratch, line, &finish, err) &&
                                   add_finish(reading, &finish, err));
}

const struct format lsf_format = {"lsb.acct", finish_is_in_log, read_line};
