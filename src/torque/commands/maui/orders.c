/* orders.c - canceljob, setspri, sethold, releasehold, runjob and setqos. */
#include "base/pattern.h"
#include "torque/commands/maui/maui.h"

enum {
    MOST_SYSTEM_PRIORITY = 1000,
    MOST_RELATIVE_PRIORITY = 1000000000,
    PATTERN_MAX_BYTES = 4096,
};

static int cancel(struct pbs_session *session, const char *operand)
{
    struct pbs_job job;
    int code = maui_recall_job(session, operand, &job);
    if (code == PBS_UNKNOWN_JOB)
        printf("ERROR:  cannot locate job '%s'\n", pbs_plain(&session->arena, operand));
    if (code)
        return EXIT_FAILURE;
    Pb__Call *call = pbs_control_call(&session->arena, &job, pbs_control(ACTION_KILL, 0));
    if (!maui_call(session, call, job.text))
        return EXIT_FAILURE;
    printf("job '%s' cancelled\n", job.text);
    return 0;
}

static int run_canceljob(struct pbs_session *session)
{
    int code = 0;
    if (!session->line.operands.count)
        return pbs_usage(session, "no job specified");
    puts("\n");
    EACH (operand, session->line.operands.items, session->line.operands.count)
        code |= cancel(session, *operand);
    putchar('\n');
    return code;
}

static int confirm(struct pbs_session *session, Pb__Call *call, const char *job, const char *text)
{
    if (!maui_call(session, call, job))
        return EXIT_FAILURE;
    printf("\n\n%s\n", text);
    return 0;
}

/* getopt() would take a negative priority for options. */
static int run_setspri(struct pbs_session *session)
{
    struct strings words = {0};
    Pb__SetPriority order = PB__SET_PRIORITY__INIT;
    Pb__Call call = PB__CALL__INIT;
    struct pbs_job job;
    int64_t priority;
    EACH (word, session->words.items, session->words.count)
        if (!text_equal(*word, "-r") && !text_equal(*word, "--"))
            strings_add(&session->arena, &words, *word);
    bool is_relative = strings_contain(session->words, "-r");
    int64_t most = is_relative ? MOST_RELATIVE_PRIORITY : MOST_SYSTEM_PRIORITY;
    int64_t least = is_relative ? -most : 0;
    if (words.count != 2)
        return pbs_usage(session, "give a priority and a job");
    if (!text_to_integer(words.items[0], least, most, &priority))
        return maui_fail(session, "system priority must be in the range %ld - %ld", least, most);
    if (!maui_find_job(session, words.items[1], &job))
        return EXIT_FAILURE;
    if (job.selection.range_count)
        return maui_fail(session, "a system priority is for a whole array: name job %lu", job.id);
    *(is_relative ? &order.added : &order.system) = (double)priority;
    order.jobs = &job.id;
    order.n_jobs = 1;
    call.kind_case = PB__CALL__KIND_SET_PRIORITY;
    call.set_priority = &order;
    return confirm(session, &call, job.text, "job system priority adjusted");
}

static unsigned holds_named(const struct pbs_session *session)
{
    unsigned bars = (pbs_option(session, 'u') ? BAR_USER_PAUSE : 0) |
                    (pbs_option(session, 's') ? BAR_SYSTEM_PAUSE : 0) |
                    (pbs_option(session, 'b') ? BAR_BATCH_PAUSE : 0);
    return bars && !pbs_option(session, 'a') ? bars : BARS_PAUSING;
}

static bool adjust_holds(struct pbs_session *session, const struct pbs_job *job)
{
    unsigned named = holds_named(session);
    bool sets = session->command == &sethold_command;
    Pb__Call *call = pbs_bar_call(&session->arena, job, sets ? named : 0, sets ? 0 : named);
    return maui_call(session, call, arena_printf(&session->arena, "%lu", job->id)) != NULL;
}

typedef VEC(job_id) job_ids;

static void match_jobs(const struct roll *roll, const regex_t *pattern, job_ids *ids)
{
    EACH (section, roll->sections, SECTIONS)
        VEC_EACH (listed, *section)
            if (!regexec(pattern, maui_name(listed->entry->job, 0, 0).text, 0, NULL, 0))
                VEC_PUSH(*ids, listed->entry->job);
    VEC_SORT(*ids, compare_uint64);
}

/* For anyone but an operator, a pattern stands for their own jobs. */
static int find_matches(struct pbs_session *session, const char *operand, job_ids *ids)
{
    struct arena *arena = &session->arena;
    const Pb__PbsServer *server = pbs_server(session, false);
    regex_t pattern;
    struct roll roll;
    if (!server)
        return EXIT_FAILURE;
    if (strlen(operand) > PATTERN_MAX_BYTES ||
        !pattern_compile(&pattern,
                         arena_printf(arena, "^(%s)$", text_equal(operand, "ALL") ? ".*" : operand),
                         0))
        return maui_fail(session,
                         "'%.80s' is no regular expression of up to %d bytes, or too intricate",
                         operand, PATTERN_MAX_BYTES);
    bool fetched = roll_fetch(
        &roll, session,
        (Pb__Survey){.states = STATES_UNFINISHED,
                     .user = field_text(server->caller_operates ? NULL : maui_caller(arena))});
    if (fetched)
        match_jobs(&roll, &pattern, ids);
    roll_free(&roll);
    regfree(&pattern);
    return fetched && !ids->count ? maui_fail(session, "cannot locate job '%s'", operand)
                                  : !fetched;
}

static int adjust_matches(struct pbs_session *session, const char *operand)
{
    job_ids ids = {0};
    int code = find_matches(session, operand, &ids);
    VEC_EACH (id, ids)
        if (id == ids.items || id[-1] != *id)
            code |= !adjust_holds(session, &(struct pbs_job){.id = *id});
    VEC_FREE(ids);
    return code;
}

static int run_holding(struct pbs_session *session)
{
    struct pbs_job job;
    if (session->line.operands.count != 1)
        return pbs_usage(session, "give one job, or one regular expression");
    const char *operand = session->line.operands.items[0];
    /* "4.*" would read as job 4 of the server "*". */
    int code =
        strpbrk(operand, "*+?|(") ? PBS_UNKNOWN_JOB : maui_recall_job(session, operand, &job);
    if (code == PBS_UNKNOWN_JOB)
        code = adjust_matches(session, operand);
    else if (!code)
        code = !adjust_holds(session, &job);
    if (!code)
        puts("\n\njob holds adjusted");
    return code;
}

static int run_runjob(struct pbs_session *session)
{
    struct strings hosts =
        text_split(&session->arena, text_or(pbs_option(session, 'n'), ""), ",:+");
    struct pbs_job job;
    if (session->line.operands.count != 1)
        return pbs_usage(session, "name one job");
    if (!maui_find_job(session, session->line.operands.items[0], &job))
        return EXIT_FAILURE;
    return confirm(session, pbs_force_call(&session->arena, &job, hosts), job.text,
                   arena_printf(&session->arena, "job '%s' started", job.text));
}

static int run_setqos(struct pbs_session *session)
{
    struct strings operands = session->line.operands;
    struct pbs_job job;
    if (operands.count != 2)
        return pbs_usage(session, "give a QOS and a job");
    if (!maui_find_job(session, operands.items[1], &job))
        return EXIT_FAILURE;
    Pb__Call *call = pbs_modify_call(&session->arena, &job,
                                     arena_printf(&session->arena, "qos=%s", operands.items[0]));
    MESSAGE_EACH (draft, call->modify, drafts)
        (*draft)->spec->service_class = operands.items[0];
    return confirm(session, call, job.text, "job QOS adjusted");
}

const struct pbs_command canceljob_command = {"canceljob", "", "job_id ...", run_canceljob, true};
const struct pbs_command setspri_command = {"setspri", NULL, "[-r] priority job_id", run_setspri,
                                            true};
const struct pbs_command sethold_command = {"sethold", "absu", "[-b | -s | -u | -a] job_expression",
                                            run_holding, true};
const struct pbs_command releasehold_command = {
    "releasehold", "absu", "[-b | -s | -u | -a] job_expression", run_holding, true};
const struct pbs_command runjob_command = {"runjob", "fn:x", "[-f | -x] [-n node,...] job_id",
                                           run_runjob, true};
const struct pbs_command setqos_command = {"setqos", "", "qos job_id", run_setqos, true};
