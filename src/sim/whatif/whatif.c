/* whatif.c - `sluice whatif`: from the question to the answer. */
#include "sim/command.h"
#include "sim/whatif/show/document.h"

static void note_simplifications(struct study *study)
{
    static const enum incident worth_noting[] = {INCIDENT_OTHER_QUEUE, INCIDENT_PLAINER_REQUEST};
    EACH (omission, study->real.omissions, study->real.omission_count)
        study_note(study, "%s", omission_text(&study->arena, omission));
    if (study->trace.damaged_lines)
        study_note(study, "Damaged lines: %zu", study->trace.damaged_lines);
    EACH (incident, worth_noting, ARRAY_LEN(worth_noting)) {
        size_t current = study->variants[SIDE_CURRENT].results.incidents[*incident];
        size_t proposed = study->variants[SIDE_PROPOSED].results.incidents[*incident];
        if (current || proposed)
            study_note(study, "%s: %zu current, %zu proposed", incident_names[*incident], current,
                       proposed);
    }
    study_note(study, "Every job keeps the time at which it came, and runs as long as it did.");
    if (study_is_of_history(study)) {
        study_note(
            study,
            "A job waits from when its holds, dependency and begin time really let it start.");
        study_note(study, "The hosts are today's, all open and without load.");
    } else {
        study_note(study, "The hosts are worked out from the log, and are never down.");
    }
}

static bool give_answer(struct study *study, struct error *err)
{
    const struct question *question = &study->question;
    struct comparison comparison = {.fidelity = fidelity_measure(study)};
    comparison_contrast(study, &comparison);
    if (!comparison.overall.finished[SIDE_CURRENT] && !comparison.overall.finished[SIDE_PROPOSED]) {
        command_warn_of_omissions(&study->variants[SIDE_CURRENT].results);
        return FAIL(err, "no job finishes in either replay");
    }
    comparison_find_affected(study, &comparison);
    study_find_cautions(study);
    note_simplifications(study);
    struct document document = document_compose(study, &comparison);
    if (question->options.json)
        comparison_print_json(study, &comparison);
    else
        document_print(&study->arena, &document);
    return command_flush(err) &&
           (!question->html ||
            document_write_page(study, &comparison, &document, question->html, err));
}

int whatif_run(int argc, char **argv, struct error *err)
{
    struct study study = {.progress = progress_create()};
    int code = 0;
    if (!question_parse(&study.arena, argc, argv, &study.question, err)) {
        error_set(err, "%s; see sluice whatif --help", err->text);
        code = EXIT_USAGE;
    } else if (!study_prepare(&study, err) || !study_replay(&study, err) ||
               !give_answer(&study, err)) {
        code = EXIT_TROUBLE;
    }
    study_free(&study);
    return code;
}
