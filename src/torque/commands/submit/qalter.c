/* qalter.c - changes a job by the options of qsub. */
#include "base/os/files.h"
#include "model/reason.h"
#include "torque/commands/commands.h"
#include "torque/commands/control/holds.h"
#include "torque/commands/submit/submit.h"
#include "torque/syntax/resources.h"

/* A job from bsub has no resources to translate, and nowhere to keep what only Torque knows. */
static int alter_foreign(struct pbs_draft *draft)
{
    const char *walltime = pairs_get(draft->resources, "walltime");
    draft->spec->pbs->depend = field_text(NULL);
    draft->spec->pbs->mail_points = field_text(NULL);
    if (draft->resources.count > (walltime != NULL) ||
        pb__pbs_terms__get_packed_size(draft->spec->pbs))
        return pbs_fail(draft->session, PBS_READ_ONLY,
                        "bsub submitted the job, so bmod changes that", NULL);
    if (walltime)
        resource_measure("walltime", walltime, &draft->spec->run_limit_ms);
    return 0;
}

static int redraft(struct pbs_session *session, Pb__Redraft *order, struct job_links *links)
{
    struct arena *arena = &session->arena;
    struct pbs_draft draft = {session,     arena, text_or(file_working_directory(arena), "/"),
                              order->spec, true,  PAIRS_OF(order->spec->pbs, resources)};
    bool is_foreign = !order->spec->pbs;
    draft_begin_terms(&draft);
    int code = draft_take_options(&draft, &session->line);
    code = code ? code : links_prepare(&draft, links);
    order->new_dependency = draft.depend != NULL;
    draft_print_warnings(&draft);
    if (code || is_foreign)
        return code ? code : alter_foreign(&draft);
    return draft.has_new_resources ? draft_finish_resources(&draft) : 0;
}

static int alter(struct pbs_session *session, const struct pbs_job *job)
{
    struct arena *arena = &session->arena;
    struct job_links links = {0};
    struct strings typed = {0};
    EACH (option, session->line.options, session->line.option_count)
        strings_add(arena, &typed,
                    arena_printf(arena, "-%c %.200s", option->letter, option->value));
    Pb__Call *call = pbs_modify_call(arena, job, strings_join(arena, typed, " "));
    MESSAGE_EACH (draft, call->modify, drafts) {
        int code = redraft(session, *draft, &links);
        if (code)
            return code;
    }
    const Pb__Reply *reply = pbs_call(session, call);
    if (!reply)
        return EXIT_NO_SERVER;
    MESSAGE_EACH (warning, reply, warnings)
        complain("qalter: warning: %s", *warning);
    if (reply->refusal && reply->refusal->code == REFUSED_STARTED)
        return pbs_fail(session, PBS_RUNNING, NULL, job->text);
    if (reply->refusal && reply->refusal->code == REFUSED_NO_JOB)
        return pbs_fail(session, PBS_BAD_DEPENDENCY, pbs_detail_of(arena, reply->refusal),
                        job->text);
    return reply->refusal ? pbs_refuse(session, reply->refusal, job->text)
                          : links_complete(session, &links, job->id, job->text);
}

/* "-h uo" sets those holds and lifts the others, as far as the job has them. */
static int set_holds(struct pbs_session *session, const struct pbs_job *job, const char *letters)
{
    bool is_held = (job->states & STATE_BIT(STATE_HELD)) || (job->bars & BAR_USER);
    const char *lifted =
        arena_printf(&session->arena, "%s%s%s", is_held && !strchr(letters, 'u') ? "u" : "",
                     (job->bars & BAR_OPERATOR) && !strchr(letters, 'o') ? "o" : "",
                     (job->bars & BAR_SYSTEM) && !strchr(letters, 's') ? "s" : "");
    int code = text_equal(letters, "n") ? 0 : holds_set(session, job, letters);
    return code || !*lifted ? code : holds_release(session, job, lifted);
}

static int alter_and_hold(struct pbs_session *session, const struct pbs_job *job)
{
    const char *letters = pbs_option(session, 'h');
    int code = letters && session->line.option_count == 1 ? 0 : alter(session, job);
    return code || !letters ? code : set_holds(session, job, letters);
}

static int run(struct pbs_session *session)
{
    if (!session->line.option_count)
        return pbs_usage(session, "no attribute to change");
    if (!holds_are_known(text_or(pbs_option(session, 'h'), "n")))
        return pbs_usage(session, "illegal -h value");
    return pbs_each_job(session, session->line.operands, 0, alter_and_hold);
}

const struct pbs_command qalter_command = {
    "qalter",
    "a:A:c:e:h:j:k:l:m:M:nN:o:p:r:S:t:u:W:",
    "[-a time] [-A account] [-e path] [-h uos|n] [-j join] [-k keep] [-l resources] [-m points]\n"
    "              [-M users] [-n] [-N name] [-o path] [-p priority] [-r y|n] [-S shell] [-t "
    "range|%limit]\n"
    "              [-W attribute=value] job_id ...",
    run,
};
