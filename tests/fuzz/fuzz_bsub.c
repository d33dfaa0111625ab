/* A script with #BSUB lines. The same text is also taken as a line of options, followed by what an
 * esub has written. */
#include "fuzz.h"
#include "lsf/commands/submit/submit.h"

static void make_job(struct draft draft, const struct command_line *line)
{
    if (!draft_make_remote(&draft, line, fence_folder())) {
        INVARIANT(draft.objection.words);
        return;
    }
    message_pack(draft.arena, &draft.spec->base);
    filter_parameters(&draft, line);
}

static void take_option_line(struct draft draft, const char *text)
{
    struct command_line line = {0};
    struct strings words;
    struct error err;
    if (split_words(draft.arena, arena_copy(draft.arena, text, strcspn(text, "\n")), &words,
                    &err) != SPLIT_COMPLETE ||
        !options_parse(draft.arena, &bsub_syntax, words, &line, &err))
        return;
    make_job(draft, &line);
    EACH (use, line.uses, line.use_count)
        if (text_equal(use->name, "env"))
            strings_add(draft.arena, &draft.variables, use->value);
    draft.spec = MESSAGE_NEW(draft.arena, job_spec);
    draft_environment(&draft, &(struct bytes){0});
    filter_take_variables(&draft, text + strcspn(text, "\n"));
    if (filter_take_changes(&draft, text + strcspn(text, "\n"), &line))
        make_job((struct draft){draft.session, draft.arena}, &line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    /* With its hosts known, a session has nothing to ask a controller. */
    struct session session = {.hosts = MESSAGE_NEW(&arena, cluster)};
    struct bytes script = script_normalise(&arena, (struct bytes){data, size});
    make_job((struct draft){&session, &arena, .script = script}, &(struct command_line){0});
    take_option_line((struct draft){&session, &arena}, script.data);
    session_close(&session);
    arena_free(&arena);
    return 0;
}
