#include "sim/command.h"

#include <stdio.h>

void command_warn(const char *text)
{
    struct arena arena = {0};
    fprintf(stderr, "%s\n", text_printable(&arena, text));
    arena_free(&arena);
}

void command_warn_of_omissions(const struct results *results)
{
    struct arena arena = {0};
    EACH (omission, results->omissions, results->omission_count)
        command_warn(omission_text(&arena, omission));
    arena_free(&arena);
}

static void warn_of(struct arena *arena, struct findings findings)
{
    EACH (finding, findings.items, findings.count)
        if (finding->severity != SEVERITY_NONE)
            command_warn(finding_text(arena, finding));
}

bool command_read_configuration(const char *path, struct configuration *files, struct error *err)
{
    files->lsf = path && !torque_config_claims(path) ? lsf_config_read(path) : NULL;
    files->torque = path ? torque_config_read(path) : NULL;
    if (files->lsf)
        warn_of(&files->lsf->arena, files->lsf->findings);
    if (files->torque)
        warn_of(&files->torque->arena, files->torque->findings);
    return ((!files->lsf || files->lsf->loads) && (!files->torque || files->torque->loads)) ||
           FAIL(err, "the configuration in %s does not load", path);
}

void command_free_configuration(struct configuration *files)
{
    lsf_config_destroy(files->lsf);
    torque_config_destroy(files->torque);
}

bool command_read_logs(struct strings paths, struct trace *trace, struct progress *progress,
                       struct error *err)
{
    bool read = trace_read(trace, paths, progress, err);
    progress_clear(progress);
    EACH (damage, trace->damage.items, trace->damage.count)
        command_warn(*damage);
    if (trace->damaged_lines > trace->damage.count)
        fprintf(stderr, "Further damaged lines: %zu\n", trace->damaged_lines - trace->damage.count);
    return read;
}

bool command_flush(struct error *err)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) || FAIL(err, "cannot write the output: %m");
}
