#include "lsf/config/conduct.h"

#include "client/signals.h"
#include "lsf/syntax/container.h"
#include "lsf/syntax/values.h"

#include <ctype.h>

enum {
    NICEST = 40
};

static bool parse_yes(struct conduct_value value, void *field, struct error *err)
{
    bool yes;
    if (!lsf_parse_flag(value.text, &yes))
        return FAIL(err, "expected Y or N, but found \"%s\"", value.text);
    *(protobuf_c_boolean *)field = yes;
    return true;
}

static bool parse_no(struct conduct_value value, void *field, struct error *err)
{
    bool parsed = parse_yes(value, field, err);
    *(protobuf_c_boolean *)field ^= 1;
    return parsed;
}

static bool parse_answer(struct conduct_value value, void *field, struct error *err)
{
    protobuf_c_boolean yes = false;
    bool parsed = parse_yes(value, &yes, err);
    *(int32_t *)field = yes ? ANSWER_YES : ANSWER_NO;
    return parsed;
}

static bool parse_exhaustion(struct conduct_value value, void *field, struct error *err)
{
    int index = 0;
    bool parsed = lsf_parse_choice(value.text, "SUSPEND EXIT", &index, err);
    *(Pb__Rules__Exhaustion *)field =
        index ? PB__RULES__EXHAUSTION__END : PB__RULES__EXHAUSTION__HOLD;
    return parsed;
}

static bool parse_pam(struct conduct_value value, void *field, struct error *err)
{
    static const Pb__Rules__Pam meanings[] = {PB__RULES__PAM__LIMITS, PB__RULES__PAM__NO_PAM,
                                              PB__RULES__PAM__LIMITS, PB__RULES__PAM__SESSION};
    struct strings words = text_split(value.arena, value.text, BLANKS);
    Pb__Rules__Pam *pam = field;
    *pam = PB__RULES__PAM__NO_PAM;
    EACH (word, words.items, words.count) {
        int index;
        bool yes;
        if (lsf_parse_flag(*word, &yes))
            index = !yes;
        else if (!lsf_parse_choice(*word, "Y N limits session", &index, err))
            return false;
        *pam = MAX(*pam, meanings[index]);
    }
    return true;
}

static bool parse_fraction(struct conduct_value value, void *field, struct error *err)
{
    double *number = field;
    return (lsf_parse_number(value.text, number) && *number >= 0 && *number <= 1) ||
           FAIL(err, "expected a number from 0 to 1, but found \"%s\"", value.text);
}

static bool parse_nice(struct conduct_value value, void *field, struct error *err)
{
    Pb__Rules *rules = field;
    rules->has_nice = true;
    return text_to_integer(value.text, -NICEST, NICEST, &rules->nice) ||
           FAIL(err, "expected a whole number from -40 to 40, but found \"%s\"", value.text);
}

static bool parse_stop_signal(struct conduct_value value, void *field, struct error *err)
{
    return signal_number(value.text) ? lsf_parse_line(value, field, err)
                                     : FAIL(err, "expected a signal, but found \"%s\"", value.text);
}

/* Taken for a command, a misspelt signal would fail on the host, and the job would just go on. */
bool conduct_parse_control(struct conduct_value value, void *field, struct error *err)
{
    const char *text = value.text;
    if (text_starts(text, "SIG") && !signal_number(text) && !strpbrk(text, "=/" BLANKS))
        return FAIL(err, "there is no signal %.40s", text);
    if (text_equal_nocase(text, "CHKPNT"))
        value.text = "CHKPNT";
    return lsf_parse_line(value, field, err);
}

bool conduct_parse_resumption(struct conduct_value value, void *field, struct error *err)
{
    return text_equal_nocase(value.text, "CHKPNT") ? FAIL(err, "CHKPNT cannot resume a job")
                                                   : conduct_parse_control(value, field, err);
}

static bool parse_user(struct conduct_value value, void *field, struct error *err)
{
    return strpbrk(value.text, BLANKS)
               ? FAIL(err, "expected one user, but found \"%s\"", value.text)
               : lsf_parse_line(value, field, err);
}

/* Moves past one `name='value'`. NULL if that is not what comes. */
static char *take_variable(struct arena *arena, const char **cursor)
{
    const char *name = *cursor;
    int length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    const char *sign = text_skip_blanks(name + length);
    if (!length || *sign != '=')
        return NULL;
    const char *value = text_skip_blanks(sign + 1);
    bool quoted = *value == '\'';
    const char *end = quoted ? strchr(value + 1, '\'') : strchrnul(value, ',');
    const char *after = end ? text_skip_blanks(end + quoted) : NULL;
    if (!after || (*after && *after != ','))
        return NULL;
    *cursor = text_skip_blanks(after + (*after == ','));
    return arena_printf(arena, "%.*s=%.*s", length, name, (int)(end - value - quoted),
                        value + quoted);
}

static bool parse_variables(struct conduct_value value, void *field, struct error *err)
{
    Pb__Rules *rules = field;
    struct strings variables = {0};
    for (const char *rest = lsf_unquote(arena_string(value.arena, value.text)); *rest;) {
        char *variable = take_variable(value.arena, &rest);
        if (!variable)
            return FAIL(err, "expected name='value', but found \"%.40s\"", rest);
        strings_add(value.arena, &variables, variable);
    }
    rules->variables = variables.items;
    rules->n_variables = variables.count;
    return true;
}

static bool parse_container(struct conduct_value value, void *field, struct error *err)
{
    return lsf_parse_container(value.arena, value.text, field, err);
}

#define RULE(field) .offset = offsetof(Pb__Rules, field)
#define USUAL(field) .offset = offsetof(Pb__Conduct, field), .in_conduct = true

/* With no offset, a parser gets the whole message. */
static const struct part {
    const char *key;
    conduct_parser *parse;
    size_t offset;
    bool in_conduct;
} parts[] = {
    {"CPULIMIT", NULL, USUAL(cpu_limit_ms)},
    {"SWAPLIMIT", lsf_parse_size, USUAL(swap_limit_bytes)},
    {"PROCESSLIMIT", lsf_parse_count, USUAL(process_limit)},
    {"THREADLIMIT", lsf_parse_count, USUAL(thread_limit)},
    {"CORELIMIT", lsf_parse_size_or_zero, USUAL(core_limit_bytes)},
    {"STACKLIMIT", lsf_parse_size, USUAL(stack_limit_bytes)},
    {"DATALIMIT", lsf_parse_kilobytes, USUAL(data_limit_bytes)},
    {"FILELIMIT", lsf_parse_kilobytes, USUAL(file_limit_bytes)},
    {"JOB_WARNING_ACTION", lsf_parse_signal, USUAL(warning_signal)},
    {"JOB_ACTION_WARNING_TIME", lsf_parse_minutes, USUAL(warning_ms)},
    {"PRE_EXEC", lsf_parse_line, USUAL(pre_command)},
    {"POST_EXEC", lsf_parse_line, USUAL(post_command)},
    {"REQUEUE_EXIT_VALUES", lsf_parse_requeue_codes, USUAL(requeue_codes)},
    {"MIG", lsf_parse_minutes_or_zero, USUAL(migration_ms)},
    {"CPU_FREQUENCY", lsf_parse_frequency, USUAL(frequency_khz)},
    {"CHKPNT", lsf_parse_checkpointing, .in_conduct = true},
    {"CHKPNT_DIR", lsf_parse_line, USUAL(checkpoint_directory)},
    {"CHKPNT_PERIOD", lsf_parse_minutes, USUAL(checkpoint_period_ms)},
    {"CHKPNT_INITPERIOD", lsf_parse_minutes, USUAL(checkpoint_delay_ms)},
    {"CHKPNT_METHOD", lsf_parse_method, USUAL(checkpoint_method)},
    {"LSB_ECHKPNT_METHOD", lsf_parse_method, USUAL(checkpoint_method)},
    {"HOST_PRE_EXEC", lsf_parse_line, RULE(host_pre_command)},
    {"HOST_POST_EXEC", lsf_parse_line, RULE(host_post_command)},
    {"PRE_POST_EXEC_USER", parse_user, RULE(command_user)},
    {"JOB_STARTER", lsf_parse_line, RULE(starter)},
    {"CONTAINER", parse_container},
    {"DOCKER_IMAGE_AFFINITY", parse_answer, RULE(image_affinity)},
    {"LOCAL_MAX_PREEXEC_RETRY", lsf_parse_count, RULE(max_retries)},
    {"LOCAL_MAX_PREEXEC_RETRY_ACTION", parse_exhaustion, RULE(after_retries)},
    {"REMOTE_MAX_PREEXEC_RETRY", lsf_parse_count, RULE(max_guest_retries)},
    {"MAX_PREEXEC_RETRY", lsf_parse_count, RULE(max_guest_retries)},
    {"JOB_POSTPROC_TIMEOUT", lsf_parse_minutes, RULE(post_timeout_ms)},
    {"MAX_JOB_REQUEUE", lsf_parse_count, RULE(max_requeues)},
    {"LSB_REQUEUE_TO_BOTTOM", parse_yes, RULE(requeues_last)},
    {"SUCCESS_EXIT_VALUES", lsf_parse_success_codes, RULE(success_codes)},
    {"SUSPEND_CONTROL", conduct_parse_control, RULE(suspend_control)},
    {"LSB_SIGSTOP", parse_stop_signal, RULE(suspend_control)},
    {"RESUME_CONTROL", conduct_parse_resumption, RULE(resume_control)},
    {"TERMINATE_CONTROL", conduct_parse_control, RULE(terminate_control)},
    {"ENV_VARS", parse_variables},
    {"JOB_CWD", lsf_parse_line, RULE(directory)},
    {"NICE", parse_nice},
    {"JOB_IDLE", parse_fraction, RULE(idle_factor)},
    {"DETECT_IDLE_JOB_AFTER", lsf_parse_minutes, RULE(idle_after_ms)},
    {"JOB_OVERRUN", lsf_parse_minutes, RULE(overrun_ms)},
    {"JOB_UNDERRUN", lsf_parse_minutes, RULE(underrun_ms)},
    {"EADMIN_TRIGGER_DURATION", lsf_parse_minutes, RULE(exception_interval_ms)},
    {"USE_PAM_CREDS", parse_pam, RULE(pam)},
    {"LSB_MAILPROG", lsf_parse_program_path, RULE(mail_program)},
    {"LSB_MAILTO", lsf_parse_addresses, RULE(mail_pattern)},
    {"LSB_JOB_REPORT_MAIL", parse_no, RULE(withholds_report)},
    {"LSB_EXIT_IF_CWD_NOTEXIST", parse_yes, RULE(needs_directory)},
};

static const struct part *part_for(const struct key *key)
{
    size_t i = 0;
    while (i < ARRAY_LEN(parts) && !text_equal(parts[i].key, key->name))
        i++;
    INVARIANT(i < ARRAY_LEN(parts));
    return &parts[i];
}

Pb__Rules *conduct_rules(struct builder *builder, struct conduct *conduct)
{
    if (!conduct->rules) {
        Pb__Rules *rules = MESSAGE_NEW(builder->arena, rules);
        rules->usual = MESSAGE_NEW(builder->arena, conduct);
        rules->ceilings = MESSAGE_NEW(builder->arena, conduct);
        conduct->rules = rules;
    }
    return conduct->rules;
}

static struct conduct_value value_of(struct builder *builder, const char *text)
{
    return (struct conduct_value){builder->arena, text, builder->unit};
}

bool read_conduct(struct builder *builder, const struct key *key, const struct entry *entry,
                  void *field, struct error *err)
{
    const struct part *part = part_for(key);
    Pb__Rules *rules = conduct_rules(builder, field);
    char *message = part->in_conduct ? (char *)rules->usual : (char *)rules;
    return part->parse(value_of(builder, entry->value), message + part->offset, err);
}

bool read_container_driver(struct builder *builder, const struct key *key,
                           const struct entry *entry, void *field, struct error *err)
{
    struct lsf_driver driver;
    if (!lsf_parse_driver(builder->arena, entry->value, &driver, err))
        return false;
    if (driver.user)
        conduct_rules(builder, field)->container_user = field_text(driver.user);
    if (driver.programs.count)
        WARN_ABOUT(builder, entry, STATUS_UNSUPPORTED,
                   "unsupported: %s. Sluice runs the runtime itself, and uses only context[]",
                   strings_join(builder->arena, driver.programs, ", "));
    return true;
}

/* 0, with a warning, unless the files give that host or model a factor. */
static double factor_named(struct builder *builder, const struct entry *entry, const char *name)
{
    const struct policy *policy = &builder->policy;
    const char *model = name;
    EACH (rule, policy->host_rules, policy->host_rule_count)
        if (rule->selector == SELECT_BY_NAME && text_equal(rule->name, name) &&
            text_equal(rule->attribute.resource, RESOURCE_NAME(RESOURCE_HOST_MODEL)))
            model = rule->attribute.text;
    double factor = conduct_cpu_factor(&policy->conduct, model);
    if (!factor)
        WARN_ABOUT(builder, entry, STATUS_ENFORCED,
                   "lsf.shared and lsf.cluster give %s no CPUFACTOR, so the name is ignored", name);
    return factor;
}

bool read_reference_host(struct builder *builder, const struct key *key, const struct entry *entry,
                         void *field, struct error *err)
{
    double factor = factor_named(builder, entry, entry->value);
    if (factor)
        conduct_rules(builder, field)->reference_factor = factor;
    return true;
}

static bool parse_limit(struct builder *builder, const struct part *part, const struct entry *entry,
                        const char *text, Pb__Conduct *limits, struct error *err)
{
    const char *host;
    if (part->parse)
        return part->parse(value_of(builder, text), (char *)limits + part->offset, err);
    if (!lsf_parse_cpu_limit(value_of(builder, text), &limits->cpu_limit_ms, &host, err))
        return false;
    limits->cpu_limit_factor = host ? factor_named(builder, entry, host) : 0;
    return true;
}

static int64_t limit_in(const Pb__Conduct *limits, const struct part *part)
{
    return *(const int64_t *)((const char *)limits + part->offset);
}

bool read_conduct_limit(struct builder *builder, const struct key *key, const struct entry *entry,
                        void *field, struct error *err)
{
    const struct part *part = part_for(key);
    Pb__Rules *rules = conduct_rules(builder, field);
    struct strings words = lsf_split_limits(builder->arena, entry->value);
    if (!words.count || words.count > 2)
        return FAIL(err, "expected one or two limits, but found \"%s\"", entry->value);
    if (!parse_limit(builder, part, entry, words.items[0], rules->usual, err) ||
        !parse_limit(builder, part, entry, words.items[words.count - 1], rules->ceilings, err))
        return false;
    /* Admission compares CPU times, and sees only the queue and the application. */
    const Pb__Rules *cluster = builder->policy.conduct.rules;
    if (!part->parse && cluster)
        rules->fallback_factor = cluster->reference_factor;
    bool comparable =
        part->parse || rules->usual->cpu_limit_factor == rules->ceilings->cpu_limit_factor;
    return !comparable || limit_in(rules->usual, part) <= limit_in(rules->ceilings, part) ||
           FAIL(err, "the default is above the ceiling");
}
