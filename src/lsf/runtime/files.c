/* files.c - an LSF job's lists of hosts, and the patterns in its paths. */
#include "base/os/files.h"
#include "lsf/runtime/runtime.h"
#include "lsf/runtime/words.h"
#include "model/resource.h"
#include "wire/convert.h"
#include "wire/granted.h"

static struct host_slots hosts_of(const struct lsf_job *job)
{
    return lsf_host_slots(job->arena, job->launch->holdings, job->launch->n_holdings);
}

char *lsf_host_file(const struct lsf_job *job)
{
    return arena_printf(job->arena, "%s\n", lsf_join_hosts(job->arena, hosts_of(job), "\n", false));
}

char *lsf_affinity_file(const struct lsf_job *job)
{
    struct buffer lines = {0};
    MESSAGE_EACH (each, job->launch, holdings) {
        const Pb__Holding *task = *each;
        if (task->n_units && text_equal(task->resource, RESOURCE_NAME(RESOURCE_CPUS)))
            buffer_printf(&lines, "%s %s\n", task->host,
                          granted_list(job->arena, task->units, task->n_units));
    }
    return buffer_finish(&lines, job->arena);
}

/* Files know only %J and %I. */
static char *expand(const struct lsf_job *job, const char *path, bool for_directory)
{
    const Pb__JobRecord *record = job->launch->job;
    const char *id = arena_printf(job->arena, "%lu", record_home_id(record));
    const char *index = arena_printf(job->arena, "%u", job->index);
    const struct {
        const char *pattern;
        const char *value;
        bool for_files;
    } patterns[] = {
        {"%JG", record->spec->job_group + (*record->spec->job_group == '/')},
        {"%J", id, true},
        {"%I", index, true},
        {"%EJ", arena_printf(job->arena, "%lu", record->id)},
        {"%EI", index},
        {"%P", record->spec->project},
        {"%U", record->owner->user},
        {"%G", record->spec->user_group},
        {"%H", job->launch->holdings[0]->host},
    };
    struct buffer expanded = {0};
    while (*path) {
        size_t i = 0;
        while (i < ARRAY_LEN(patterns) && !((for_directory || patterns[i].for_files) &&
                                            text_starts(path, patterns[i].pattern)))
            i++;
        if (i < ARRAY_LEN(patterns)) {
            buffer_puts(&expanded, patterns[i].value);
            path += strlen(patterns[i].pattern);
        } else {
            buffer_putc(&expanded, *path++);
        }
    }
    return buffer_finish(&expanded, job->arena);
}

char *lsf_working_directory(const struct lsf_job *job, bool *create)
{
    const Pb__JobSpec *spec = job->launch->job->spec;
    const char *asked = text_or(spec->directory, job->rules->directory);
    const char *expanded = expand(job, asked, true);
    *create = !text_equal(expanded, asked);
    return file_resolve(job->arena, spec->submit_directory,
                        text_or(expanded, spec->submit_directory));
}

const char *lsf_output_directory(const struct lsf_job *job, const char *directory)
{
    const Pb__JobSpec *spec = job->launch->job->spec;
    if (!spec->conduct || !*spec->conduct->output_directory)
        return directory;
    return file_resolve(job->arena, spec->submit_directory,
                        expand(job, spec->conduct->output_directory, true));
}

const char *lsf_checkpoint_folder(const struct lsf_job *job)
{
    const Pb__JobRecord *record = job->launch->job;
    const char *directory = job->rules->usual->checkpoint_directory;
    if (!*directory)
        return NULL;
    const char *element = job->index ? arena_printf(job->arena, ".%u", job->index) : "";
    return arena_printf(job->arena, "%s/%lu%s",
                        file_resolve(job->arena, record->spec->submit_directory, directory),
                        record_home_id(record), element);
}

const char *lsf_site_programs(const struct lsf_job *job)
{
    const Pb__Briefing *briefing = job->launch->briefing;
    return text_or(briefing ? briefing->site_programs : NULL, job->program_directory);
}

static char *file_named(const struct lsf_job *job, job_id id, const char *folder,
                        const char *extension)
{
    const char *element = job->index ? arena_printf(job->arena, ".%u", job->index) : "";
    return file_resolve(job->arena, folder,
                        arena_printf(job->arena, "%lu%s.%s", id, element, extension));
}

char *lsf_file_in(const struct lsf_job *job, const char *folder, const char *extension)
{
    return file_named(job, job->launch->job->id, folder, extension);
}

char *lsf_file_path(const struct lsf_job *job, const char *directory, const char *path,
                    const char *extension)
{
    const char *base =
        text_equal(extension, "in") ? directory : lsf_output_directory(job, directory);
    char *full = file_resolve(job->arena, base, expand(job, path, false));
    return text_ends(path, "/") ? file_named(job, record_home_id(job->launch->job), full, extension)
                                : full;
}
