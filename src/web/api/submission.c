/* submission.c - a job from JSON. Its fields become bsub's options, so both mean the same. */
#include "lsf/commands/submit/submit.h"
#include "web/api/api.h"
#include "wire/explain.h"

#define USUAL_PATH "/usr/local/bin:/usr/bin:/bin"

static const struct field {
    const char *name;
    json_type type;
    const char *option; /* Or NULL. */
} fields[] = {
    {"command", JSON_STRING},         {"script", JSON_STRING},
    {"directory", JSON_STRING},       {"environment", JSON_OBJECT},
    {"name", JSON_STRING, "J"},       {"queue", JSON_STRING, "q"},
    {"project", JSON_STRING, "P"},    {"application", JSON_STRING, "app"},
    {"slots", JSON_INTEGER, "n"},     {"requirement", JSON_STRING, "R"},
    {"gpu", JSON_STRING, "gpu"},      {"hosts", JSON_STRING, "m"},
    {"run_limit", JSON_STRING, "W"},  {"memory_limit", JSON_STRING, "M"},
    {"dependency", JSON_STRING, "w"}, {"output", JSON_STRING, "o"},
    {"errors", JSON_STRING, "e"},     {"held", JSON_TRUE, "H"},
};

static bool read_field(struct visit *visit, const char *name, const json_t *value,
                       struct command_line *line)
{
    static const char *const types[] = {[JSON_STRING] = "a text",
                                        [JSON_OBJECT] = "an object",
                                        [JSON_INTEGER] = "a whole number",
                                        [JSON_TRUE] = "true or false"};
    struct arena *arena = &visit->session.arena;
    EACH (field, fields, ARRAY_LEN(fields)) {
        if (!text_equal(field->name, name))
            continue;
        if ((json_is_false(value) ? JSON_TRUE : json_typeof(value)) != field->type)
            return visit_fail(visit, HTTP_BADREQUEST, "\"%s\" takes %s.", name, types[field->type]);
        const char *text = json_is_integer(value)
                               ? arena_printf(arena, "%lld", json_integer_value(value))
                               : text_or(json_string_value(value), "");
        if (field->option && !json_is_false(value))
            ARENA_PUSH(arena, line->uses, line->use_count,
                       (struct option_use){field->option, text});
        return true;
    }
    return visit_fail(visit, HTTP_BADREQUEST, "There is no field \"%s\".", name);
}

static const char *text_field(const json_t *body, const char *name)
{
    return json_string_value(json_object_get(body, name));
}

static bool read_fields(struct visit *visit, json_t *body, struct command_line *line)
{
    for (void *at = json_object_iter(body); at; at = json_object_iter_next(body, at))
        if (!read_field(visit, json_object_iter_key(at), json_object_iter_value(at), line))
            return false;
    if (!text_field(body, "command") == !text_field(body, "script"))
        return visit_fail(visit, HTTP_BADREQUEST, "Give either \"command\" or \"script\".");
    if (text_field(body, "command"))
        strings_add(&visit->session.arena, &line->operands, text_field(body, "command"));
    return *text_or(text_field(body, "directory"), "/") == '/' ||
           visit_fail(visit, HTTP_BADREQUEST, "\"directory\" must begin with a slash.");
}

/* Nothing of this process's own environment goes to a job. */
static bool read_environment(struct visit *visit, const json_t *body, const Pb__Identity *owner,
                             struct bytes *packed)
{
    struct arena *arena = &visit->session.arena;
    json_t *all =
        json_pack("{ss so so so}", "PATH", USUAL_PATH, "HOME", json_text(arena, owner->home),
                  "USER", json_text(arena, owner->user), "LOGNAME", json_text(arena, owner->user));
    struct buffer text = {0};
    bool sound = true;
    json_object_update(all, json_object_get(body, "environment"));
    for (void *at = json_object_iter(all); at; at = json_object_iter_next(all, at)) {
        const char *name = json_object_iter_key(at);
        const char *value = json_string_value(json_object_iter_value(at));
        sound = sound && value && *name && !strchr(name, '=');
        buffer_printf(&text, "%s=%s", name, text_or(value, ""));
        buffer_putc(&text, '\0');
    }
    json_decref(all);
    packed->size = text.size;
    packed->data = buffer_finish(&text, arena);
    return sound || visit_fail(visit, HTTP_BADREQUEST,
                               "\"environment\" takes names without \"=\", and texts.");
}

static bool make_draft(struct visit *visit, const json_t *body, const struct command_line *line,
                       const Pb__Identity *owner, struct draft *draft)
{
    const char *script = text_field(body, "script");
    if (script)
        draft->script = script_normalise(draft->arena, text_as_bytes(script));
    const struct objection *objection = &draft->objection;
    return draft_make_remote(draft, line, text_or(text_field(body, "directory"), owner->home)) ||
           visit_fail(visit, HTTP_REFUSED, "%s.%s%s", objection->words,
                      objection->detail ? " " : "", text_or(objection->detail, ""));
}

/* An esub is written to run as the submitter. Here a flaw in one would give away others' tokens. */
static bool may_do_without_filters(struct visit *visit)
{
    return visit->server->terms.skips_filters || !filters_are_required(&visit->session) ||
           visit_fail(
               visit, HTTP_FORBIDDEN,
               "This site's esub must see every job, and runs only under bsub. An administrator "
               "can start \"sluice web\" with --skip-esub.");
}

static void report(struct visit *visit, struct draft *draft, const Pb__Result *result)
{
    struct arena *arena = draft->arena;
    MESSAGE_EACH (reason, result, impossible)
        draft_warn(draft, arena_printf(arena, "no host could ever run it: %s",
                                       explain_reason_in_full(arena, *reason)));
    if (result->refusal)
        visit_refuse(visit, result->refusal, HTTP_REFUSED);
    else
        visit_answer(visit, HTTP_CREATED,
                     json_pack("{sI so so}", "id", (json_int_t)result->job, "queue",
                               json_text(arena, result->name), "warnings",
                               json_texts(arena, draft->warnings)));
}

static void send_draft(struct visit *visit, struct draft *draft, struct bytes environment)
{
    struct arena *arena = draft->arena;
    Pb__Submit submit = PB__SUBMIT__INIT;
    Pb__Submission *submission = MESSAGE_NEW(arena, submission);
    submission->spec = draft->spec;
    MESSAGE_PUSH(arena, &submit, jobs, submission);
    MESSAGE_PUSH(arena, &submit, payloads, binary_of(environment));
    submission->environment = (uint32_t)submit.n_payloads;
    if (draft->script.data) {
        MESSAGE_PUSH(arena, &submit, payloads, binary_of(draft->script));
        submission->script = (uint32_t)submit.n_payloads;
    }
    const Pb__Reply *reply =
        visit_call(visit, (Pb__Call){.kind_case = PB__CALL__KIND_SUBMIT, .submit = &submit});
    if (reply)
        report(visit, draft, reply->results[0]);
}

void serve_submission(struct visit *visit)
{
    const Pb__Cluster *cluster = visit_describe(visit, (Pb__Describe){0});
    json_t *body = cluster && may_do_without_filters(visit) ? visit_body(visit) : NULL;
    struct draft draft = {&visit->session, &visit->session.arena};
    struct command_line line = {0};
    struct bytes environment;
    if (body && read_fields(visit, body, &line) &&
        read_environment(visit, body, cluster->caller, &environment) &&
        make_draft(visit, body, &line, cluster->caller, &draft))
        send_draft(visit, &draft, environment);
    json_decref(body);
}
