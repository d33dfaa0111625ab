/* printjob.c - dumps a job and its script, or what a script's directives ask for. */
#include "base/os/clock.h"
#include "base/os/files.h"
#include "torque/commands/commands.h"
#include "torque/commands/query/job_sheet.h"
#include "torque/commands/query/sheet.h"
#include "torque/commands/query/walk.h"
#include "torque/commands/submit/submit.h"
#include "torque/syntax/resources.h"
#include "torque/syntax/values.h"
#include "torque/words.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#define RULE "---------------------------------------------------\n"

struct dump {
    struct pbs_session *session;
    int code;
};

/* What bsub encloses lies behind the script, in the same payload. */
static struct bytes script_of(const struct row *row)
{
    const Pb__Conduct *conduct = row->spec->conduct;
    struct bytes script = bytes_of(row->view->script);
    if (!row->spec->has_script) {
        const char *line = arena_printf(row->arena, "%s\n", row->spec->command);
        return text_as_bytes(line);
    }
    const Pb__Enclosure *const enclosures[] = {conduct ? conduct->input : NULL,
                                               conduct ? conduct->program : NULL};
    EACH (enclosure, enclosures, ARRAY_LEN(enclosures))
        script.size -= *enclosure ? MIN((*enclosure)->size, script.size) : 0;
    return script;
}

static void print_disarmed(struct bytes script)
{
    const unsigned char *bytes = script.data;
    EACH (byte, bytes, script.size)
        putchar_unlocked(iscntrl(*byte) && *byte != '\n' && *byte != '\t' ? '?' : *byte);
    if (script.size && bytes[script.size - 1] != '\n')
        putchar('\n');
}

static void print_script_alone(const struct row *row, void *context)
{
    struct dump *dump = context;
    struct bytes script = script_of(row);
    if (!row->view->reveals_payloads)
        dump->code =
            pbs_fail(dump->session, PBS_PERMISSION, "a script is for its owner and managers",
                     pbs_job_id(row->arena, row->job, 0, dump->session->server->suffix));
    else if (isatty(STDOUT_FILENO))
        print_disarmed(script);
    else if (script.size)
        fwrite(script.data, 1, script.size, stdout);
}

static void print_head(const struct row *row, const char *id)
{
    /* Torque's numbers, which scripts that read this dump know. */
    static const struct {
        char letter;
        unsigned state;
        unsigned substate;
    } codes[] = {{'Q', 1, 10}, {'H', 2, 20}, {'W', 3, 30}, {'R', 4, 42},
                 {'S', 4, 43}, {'E', 5, 50}, {'C', 6, 59}};
    printf(RULE "jobid:\t%s\n" RULE, id);
    EACH (code, codes, ARRAY_LEN(codes))
        if (code->letter == pbs_state(row))
            printf("state:\t\t0x%x\nsubstate:\t0x%x (%u)\n", code->state, code->substate,
                   code->substate);
    printf("queue:\t\t%s\n", row->job->queue);
}

static void print_job(const struct row *row, void *context)
{
    const struct pbs_session *session = ((struct dump *)context)->session;
    struct job_sheet_style style = {session->server->name, clock_wall_ms(), true};
    print_head(row, pbs_job_id(row->arena, row->job, row->index, session->server->suffix));
    if (pbs_option(session, 'a'))
        return;
    puts("--attributes--");
    sheet_print(row->arena, job_sheet(row, &style), "", false);
    if (row->view->reveals_payloads) {
        puts("--script--");
        print_disarmed(script_of(row));
    }
}

static int dump_job(struct pbs_session *session, char *id)
{
    struct dump dump = {session};
    struct job_walk walk = {
        session,
        {.with_reasons = true, .with_events = true, .with_environment = true, .with_script = true},
        .recalls = true,
        .visit = pbs_option(session, 's') ? print_script_alone : print_job,
        .context = &dump,
    };
    int code = walk_jobs(&walk, (struct strings){&id, 1});
    return code ? code : dump.code;
}

static void print_asked(const struct row *member, void *context)
{
    const struct pbs_draft *draft = context;
    struct row row = *member;
    row.index = 0;
    struct pairs sheet = job_sheet(&row, &(struct job_sheet_style){.only_asked = true});
    sheet_add(row.arena, &sheet, "init_work_dir", draft->spec->directory);
    sheet_add(row.arena, &sheet, "Variable_List",
              strings_join(row.arena, draft->variable_lists, ","));
    sheet_add(row.arena, &sheet, "export_all", draft->exports_all ? "True" : NULL);
    puts("--attributes--");
    sheet_print(row.arena, sheet, "", false);
}

/* The job as it would stand just after qsub, without the server's defaults. */
static Pb__JobView *imagine(const struct pbs_draft *draft)
{
    Pb__JobSpec *spec = draft->spec;
    Pb__JobView *view = MESSAGE_NEW(draft->arena, job_view);
    Pb__Span *span = MESSAGE_NEW(draft->arena, span);
    resources_translate(&(struct translating){draft->arena}, spec);
    spec->pbs->depend = field_text(draft->depend);
    view->job = MESSAGE_NEW(draft->arena, job_record);
    view->job->spec = spec;
    view->job->owner = MESSAGE_NEW(draft->arena, identity);
    view->job->queue = field_text(spec->n_queues ? spec->queues[0] : NULL);
    span->element = MESSAGE_NEW(draft->arena, element);
    span->element->count = 1;
    span->element->state = spec->held ? STATE_HELD : STATE_PENDING;
    MESSAGE_PUSH(draft->arena, view, spans, span);
    return view;
}

static int dump_script(struct pbs_session *session, const char *path)
{
    struct arena *arena = &session->arena;
    struct pbs_draft draft = {session, arena, text_or(file_working_directory(arena), "."),
                              MESSAGE_NEW(arena, job_spec)};
    struct bytes script;
    if (pbs_option(session, 's'))
        return pbs_usage(session, "-s takes a job id");
    draft_begin_terms(&draft);
    draft.spec->name = basename(path);
    draft.spec->rerun = ANSWER_YES;
    int code = source_read(&draft, path, &script);
    code = code ? code : source_take_directives(&draft, script);
    code = code ? code : draft_finish_resources(&draft);
    if (code)
        return code;
    printf(RULE "script:\t%s\n" RULE, pbs_plain(arena, path));
    if (!pbs_option(session, 'a'))
        rows_visit(imagine(&draft), print_asked, &draft);
    draft_print_warnings(&draft);
    return 0;
}

static int run(struct pbs_session *session)
{
    struct strings operands = session->line.operands;
    int result = operands.count ? 0 : pbs_usage(session, "no job or script specified");
    EACH (operand, operands.items, operands.count) {
        /* "1.sh" is a well-formed id too. */
        bool is_id = pbs_parse_job_id(*operand, &(struct pbs_job_id){0}) &&
                     (access(*operand, F_OK) != 0 || file_is_directory(*operand));
        int code = is_id ? dump_job(session, *operand) : dump_script(session, *operand);
        result = code ? code : result;
    }
    return result;
}

const struct pbs_command printjob_command = {"printjob", "aC:s",
                                             "[-a|-s] [-C prefix] job|script ...", run};
