#include "lsf/commands/submit/conduct.h"

#include "base/os/files.h"
#include "lsf/syntax/conduct.h"
#include "wire/frame.h"

#include <errno.h>
#include <sys/resource.h>

static bool set_flag(struct conduct_value value, void *field, struct error *err)
{
    *(protobuf_c_boolean *)field = true;
    return true;
}

static bool take_ulimits(struct conduct_value value, void *field, struct error *err)
{
    static const int resources[] = {RLIMIT_CORE,  RLIMIT_CPU,    RLIMIT_DATA,  RLIMIT_FSIZE,
                                    RLIMIT_STACK, RLIMIT_NOFILE, RLIMIT_NPROC, RLIMIT_AS};
    Pb__Conduct *conduct = field;
    conduct->ulimits = NULL;
    conduct->n_ulimits = 0;
    EACH (resource, resources, ARRAY_LEN(resources)) {
        struct rlimit limit;
        if (getrlimit(*resource, &limit) < 0)
            return FAIL(err, "cannot read the limits: %m");
        Pb__Ulimit *ulimit = MESSAGE_NEW(value.arena, ulimit);
        ulimit->resource = *resource;
        ulimit->soft = limit.rlim_cur;
        ulimit->hard = limit.rlim_max;
        MESSAGE_PUSH(value.arena, conduct, ulimits, ulimit);
    }
    return true;
}

/* conduct_conclude() reads the file. */
static bool name_enclosure(struct conduct_value value, void *field, struct error *err)
{
    Pb__Enclosure *enclosure = MESSAGE_NEW(value.arena, enclosure);
    enclosure->path = field_text(value.text);
    *(Pb__Enclosure **)field = enclosure;
    return true;
}

#define FIELD(name) offsetof(Pb__Conduct, name), sizeof(((Pb__Conduct *)0)->name)

static const struct option {
    const char *name;
    conduct_parser *parse; /* NULL for -c, whose host must be looked up. */
    size_t offset; /* Of what its reset clears, and of what `parse` fills unless that is `whole`. */
    size_t size;
    bool whole;
    bool only_at_submission;
} options[] = {
    {"c", NULL, FIELD(cpu_limit_ms)},
    {"v", lsf_parse_size, FIELD(swap_limit_bytes)},
    {"p", lsf_parse_count, FIELD(process_limit)},
    {"T", lsf_parse_count, FIELD(thread_limit)},
    {"C", lsf_parse_size_or_zero, FIELD(core_limit_bytes)},
    {"S", lsf_parse_size, FIELD(stack_limit_bytes)},
    {"D", lsf_parse_kilobytes, FIELD(data_limit_bytes)},
    {"F", lsf_parse_kilobytes, FIELD(file_limit_bytes)},
    {"ul", take_ulimits, FIELD(n_ulimits), .whole = true},
    {"hl", set_flag, FIELD(insists_on_memory_limit)},
    {"wa", lsf_parse_signal, FIELD(warning_signal)},
    {"wt", lsf_parse_minutes, FIELD(warning_ms)},
    {"E", lsf_parse_line, FIELD(pre_command)},
    {"Ep", lsf_parse_line, FIELD(post_command)},
    {"Q", lsf_parse_requeue_codes, FIELD(requeue_codes)},
    {"outdir", lsf_parse_line, FIELD(output_directory)},
    {"L", lsf_parse_program_path, FIELD(login_shell)},
    {"f", lsf_parse_transfer, FIELD(n_transfers), .whole = true},
    {"B", set_flag, FIELD(mails_start)},
    {"N", set_flag, FIELD(mails_end)},
    {"Ne", set_flag, FIELD(mails_failure)},
    {"u", lsf_parse_addresses, FIELD(mail_to)},
    {"k", lsf_parse_checkpointing, FIELD(checkpoint_directory), .whole = true},
    {"mig", lsf_parse_minutes_or_zero, FIELD(migration_ms)},
    {"freq", lsf_parse_frequency, FIELD(frequency_khz)},
    {"is", name_enclosure, offsetof(Pb__Conduct, input), .only_at_submission = true},
    {"Zs", name_enclosure, offsetof(Pb__Conduct, program), .only_at_submission = true},
    {"XF", set_flag, FIELD(forwards_display), .only_at_submission = true},
    {"IX", set_flag, FIELD(forwards_display), .only_at_submission = true},
};

/* A reset is the option's name with an n after it. */
static const struct option *option_named(const char *name)
{
    EACH (option, options, ARRAY_LEN(options)) {
        if (!text_starts(name, option->name))
            continue;
        const char *rest = name + strlen(option->name);
        if (!*rest || (text_equal(rest, "n") && !option->only_at_submission))
            return option;
    }
    return NULL;
}

bool conduct_knows_option(const char *name)
{
    return option_named(name) != NULL;
}

static void reset(Pb__Conduct *conduct, const struct option *option)
{
    static const Pb__Conduct blank = PB__CONDUCT__INIT;
    memcpy((char *)conduct + option->offset, (const char *)&blank + option->offset, option->size);
    if (!option->parse)
        conduct->cpu_limit_factor = 0;
    if (option->parse != lsf_parse_checkpointing)
        return;
    conduct->checkpoint_period_ms = 0;
    conduct->checkpoint_delay_ms = 0;
    conduct->checkpoint_method = blank.checkpoint_method;
}

static bool read_cpu_limit(struct draft *draft, struct conduct_value value, struct error *err)
{
    Pb__Conduct *conduct = draft->spec->conduct;
    const char *host;
    conduct->cpu_limit_factor = 0;
    return lsf_parse_cpu_limit(value, &conduct->cpu_limit_ms, &host, err) &&
           (!host || kinds_find_factor(draft->session, host, &conduct->cpu_limit_factor, err));
}

bool conduct_read_option(struct draft *draft, const struct option_use *use)
{
    struct arena *arena = draft->arena;
    const struct option *option = option_named(use->name);
    struct conduct_value value = {arena, text_trim(arena_string(arena, use->value)),
                                  session_unit(draft->session)};
    struct error err;
    if (option->only_at_submission && draft->modifies)
        return OBJECT(draft, arena_printf(arena, "-%s: This option is only for bsub", use->name));
    if (!draft->spec->conduct)
        draft->spec->conduct = MESSAGE_NEW(arena, conduct);
    char *conduct = (char *)draft->spec->conduct;
    if (!text_equal(use->name, option->name)) {
        reset(draft->spec->conduct, option);
        return true;
    }
    if (option->parse ? option->parse(value, conduct + (option->whole ? 0 : option->offset), &err)
                      : read_cpu_limit(draft, value, &err))
        return true;
    return OBJECT(draft,
                  arena_printf(arena, "%s: Bad argument for option -%s", use->value, use->name),
                  arena_printf(arena, "It %s.", err.text));
}

/* Input is data, and passes unchanged. A program that is a script is converted like any other. */
static struct bytes as_enclosed(struct draft *draft, const Pb__Enclosure *enclosure,
                                struct bytes content)
{
    if (enclosure != draft->spec->conduct->program)
        return content;
    struct bytes program = script_normalise(draft->arena, content);
    const char *flaw = program_flaw(draft->arena, enclosure->path, program.data);
    if (flaw)
        draft_warn(draft, arena_printf(draft->arena, "the job may fail, since %s", flaw));
    return program;
}

static bool enclose(struct draft *draft, Pb__Enclosure *enclosure)
{
    struct buffer file = {0};
    if (!enclosure)
        return true;
    INVARIANT(!draft->is_remote);
    bool read = file_read(enclosure->path, PAYLOAD_MAX_BYTES - draft->script.size, &file);
    int cause = errno;
    struct bytes content =
        as_enclosed(draft, enclosure, (struct bytes){buffer_text(&file), file.size});
    char *payload = arena_alloc(draft->arena, draft->script.size + content.size + 1, 1);
    if (draft->script.size)
        memcpy(payload, draft->script.data, draft->script.size);
    memcpy(payload + draft->script.size, content.data, content.size);
    enclosure->size = content.size;
    draft->script = (struct bytes){payload, draft->script.size + content.size};
    draft->spec->has_script = draft->script.size > 0;
    buffer_free(&file);
    return read ||
           OBJECT(draft,
                  arena_printf(draft->arena, "%s: Cannot spool the file: %s", enclosure->path,
                               strerror(cause)),
                  cause == EFBIG ? "With the script, a job's spooled files may have 12 MB." : NULL);
}

static bool enclose_files(struct draft *draft)
{
    Pb__JobSpec *spec = draft->spec;
    Pb__Conduct *conduct = spec->conduct;
    const char *command = text_skip_blanks(spec->command);
    if (conduct->input && (*spec->input || spec->console == PB__JOB_SPEC__CONSOLE__TERMINAL))
        return OBJECT(draft, "-is cannot be used with -i, -Ip or -Is");
    if (conduct->program && spec->has_script && !draft->session->line.operands.count)
        return OBJECT(draft, "-Zs cannot be used with a script on standard input");
    /* A file with directives has been taken as the script, and so is spooled already. */
    if (spec->has_script)
        conduct->program = NULL;
    if (conduct->program)
        conduct->program->path = arena_copy(draft->arena, command, strcspn(command, BLANKS));
    return enclose(draft, conduct->program) && enclose(draft, conduct->input);
}

static bool check_display(struct draft *draft)
{
    if (!draft->spec->conduct->forwards_display)
        return true;
    if (draft->spec->console == PB__JOB_SPEC__CONSOLE__BATCH)
        draft->spec->console = PB__JOB_SPEC__CONSOLE__PIPES;
    return strchr(text_or(getenv("DISPLAY"), ""), ':') ||
           OBJECT(draft, "-XF and -IX need DISPLAY to name an X server");
}

/* Spooled files are stored with the script, which bmod cannot rewrite. */
static bool check_modification(struct draft *draft, const struct command_line *line)
{
    const Pb__Conduct *conduct = draft->spec->conduct;
    if ((conduct->input || conduct->program) && option_given(line, "Z"))
        return OBJECT(draft, "-Z cannot be used on a job that has spooled files");
    if (conduct->input && option_given(line, "in"))
        return OBJECT(draft, "-in cannot be used on a job whose input is spooled");
    return !conduct->input || !*draft->spec->input ||
           OBJECT(draft, "-i cannot be used on a job whose input is spooled");
}

static void check_programs(struct draft *draft, const struct command_line *line)
{
    const Pb__JobSpec *spec = draft->spec;
    bool copied = spec->has_script || (spec->conduct && spec->conduct->program);
    if (draft->modifies ? option_given(line, "Z") : !copied)
        program_check(draft, spec->command);
    EACH (use, line->uses, line->use_count)
        if (text_equal(use->name, "E") || text_equal(use->name, "Ep"))
            program_check(draft, use->value);
}

/* The host reads it from the job's environment, where a mistake would go unseen. */
static bool check_success_codes(struct draft *draft)
{
    struct conduct_value value = {draft->arena, text_or(getenv("LSB_SUCCESS_EXIT_VALUES"), "0")};
    struct error err;
    return lsf_parse_success_codes(value, &(char *){NULL}, &err) ||
           OBJECT(draft, "Bad value of LSB_SUCCESS_EXIT_VALUES",
                  arena_printf(draft->arena, "It %s.", err.text));
}

bool conduct_conclude(struct draft *draft, const struct command_line *line)
{
    if (!draft->is_remote)
        check_programs(draft, line);
    if (!draft->modifies && !check_success_codes(draft))
        return false;
    if (!draft->spec->conduct)
        return true;
    if (draft->modifies)
        return check_modification(draft, line);
    return check_display(draft) && enclose_files(draft);
}
