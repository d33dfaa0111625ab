/* cautions.c - signs that the question asked is not the one that was meant. */
#include "sim/whatif/study.h"

void study_caution(struct study *study, const char *text)
{
    strings_add(&study->arena, &study->notes, text);
    strings_add(&study->arena, &study->cautions, text);
}

static void doubt_empty_folder(struct study *study, const char *path,
                               const struct configuration *files)
{
    if (path && !files->torque && !files->lsf->findings.count)
        study_caution(study,
                      arena_printf(&study->arena,
                                   "%s holds no settings, so its replay uses the defaults.", path));
}

static size_t count_warnings(struct findings findings)
{
    size_t count = 0;
    EACH (finding, findings.items, findings.count)
        count += finding->severity != SEVERITY_NONE;
    return count;
}

static size_t warnings_of(const struct configuration *files)
{
    return (files->lsf ? count_warnings(files->lsf->findings) : 0) +
           (files->torque ? count_warnings(files->torque->findings) : 0);
}

static void doubt_new_warnings(struct study *study)
{
    if (warnings_of(&study->variants[SIDE_PROPOSED].files) >
        warnings_of(&study->variants[SIDE_CURRENT].files))
        study_caution(study, "The proposed files have more warnings than the current ones, so a "
                             "change may have had no effect. sluice check lists them.");
}

static void doubt_new_host_names(struct study *study)
{
    const struct variant *current = &study->variants[SIDE_CURRENT];
    const struct variant *proposed = &study->variants[SIDE_PROPOSED];
    struct strings before = first_policy(current)->host_names;
    struct strings after = first_policy(proposed)->host_names;
    struct labels known = {0};
    EACH (name, before.items, before.count)
        labels_add(&known, *name);
    EACH (host, proposed->machine.hosts, proposed->machine.host_count)
        labels_add(&known, host->name);
    const char *stranger = NULL;
    EACH (name, after.items, after.count)
        stranger = stranger || labels_find(&known, *name) ? stranger : *name;
    labels_free(&known);
    if (stranger && !study->question.purchase_count)
        study_caution(study, arena_printf(&study->arena,
                                          "Hosts that only the proposed files name, such as %s, "
                                          "are not in the replay. Add them with --add-hosts.",
                                          stranger));
}

static void doubt_default_queue(struct study *study)
{
    size_t rerouted = study->variants[SIDE_PROPOSED].results.incidents[INCIDENT_OTHER_QUEUE];
    if (study->question.options.config && rerouted > study->trace.jobs.count / 2)
        study_caution(study, "Most jobs went to the default queue, as the proposed files lack "
                             "theirs. --move OLD=NEW sends them elsewhere.");
}

void study_find_cautions(struct study *study)
{
    const struct question *question = &study->question;
    doubt_empty_folder(study, question->current, &study->variants[SIDE_CURRENT].files);
    doubt_empty_folder(study, question->options.config, &study->variants[SIDE_PROPOSED].files);
    doubt_new_warnings(study);
    doubt_new_host_names(study);
    doubt_default_queue(study);
}
