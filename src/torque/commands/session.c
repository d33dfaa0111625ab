#include "torque/commands/session.h"

#include "torque/commands/commands.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

bool pbs_parse_line(struct arena *arena, const char *letters, struct strings words,
                    struct pbs_line *line, struct error *err)
{
    /* The dash keeps operands in their order, and the colon keeps getopt() quiet. */
    const char *syntax = arena_printf(arena, "-:%s", letters);
    char **vector = arena_alloc(arena, words.count + 2, sizeof *vector);
    int count = (int)words.count + 1;
    vector[0] = field_text(NULL);
    for (size_t i = 0; i < words.count; i++)
        vector[i + 1] = words.items[i];
    line->operands = (struct strings){0};
    optind = 0;
    for (int letter; (letter = getopt(count, vector, syntax)) != -1;) {
        if (letter == '?' || letter == ':')
            return FAIL(err, "%s -- '%c'",
                        letter == '?' ? "invalid option" : "option requires an argument", optopt);
        if (letter == 1)
            strings_add(arena, &line->operands, optarg);
        else
            ARENA_PUSH(arena, line->options, line->option_count,
                       (struct pbs_option){(char)letter, text_or(optarg, "")});
    }
    while (optind < count)
        strings_add(arena, &line->operands, vector[optind++]);
    return true;
}

const char *pbs_option(const struct pbs_session *session, char letter)
{
    for (size_t i = session->line.option_count; i-- > 0;)
        if (session->line.options[i].letter == letter)
            return session->line.options[i].value;
    return NULL;
}

int pbs_given(const struct pbs_session *session, const char *letters)
{
    int count = 0;
    for (; *letters; letters++)
        count += pbs_option(session, *letters) != NULL;
    return count;
}

int pbs_usage(const struct pbs_session *session, const char *format, ...)
{
    const struct pbs_command *command = session->command;
    struct arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(&arena, format, arguments);
    va_end(arguments);
    complain("%s%s%s\nusage: %s %s", command->of_maui ? "ERROR" : command->name,
             command->of_maui ? ":  " : ": ", text, command->name, command->usage);
    arena_free(&arena);
    return EXIT_BAD_USAGE;
}

int pbs_fail(const struct pbs_session *session, enum pbs_error error, const char *detail,
             const char *operand)
{
    complain("%s: %s%s%s%s%s", session->command->name, pbs_error_text(error), detail ? " MSG=" : "",
             text_or(detail, ""), operand ? " " : "", text_or(operand, ""));
    return pbs_exit_code(error);
}

int pbs_refuse(struct pbs_session *session, const Pb__Refusal *refusal, const char *operand)
{
    return pbs_fail(session, pbs_error_of(refusal), pbs_detail_of(&session->arena, refusal),
                    operand);
}

static void complain_of_silence(const struct pbs_session *session, const struct error *err)
{
    complain("%s: cannot connect to server %s (errno=%d) %s\n%s: %s", session->command->name,
             text_or(getenv("PBS_DEFAULT"), "default"), ECONNREFUSED, strerror(ECONNREFUSED),
             session->command->name, err->text);
}

Pb__Reply *pbs_call(struct pbs_session *session, Pb__Call *call)
{
    struct error err;
    Pb__Reply *reply = client_call(&session->client, call, &session->arena, &err);
    if (!reply)
        complain_of_silence(session, &err);
    return reply;
}

static const Pb__Reply *ask(struct pbs_session *session, Pb__Call *call)
{
    static const Pb__Reply none = PB__REPLY__INIT;
    const Pb__Reply *reply = pbs_call(session, call);
    if (reply && reply->refusal)
        pbs_refuse(session, reply->refusal, NULL);
    return reply ? reply : &none;
}

const Pb__PbsServer *pbs_server(struct pbs_session *session, bool with_nodes)
{
    if (session->server && session->has_nodes >= with_nodes)
        return session->server;
    Pb__ShowServer wanted = PB__SHOW_SERVER__INIT;
    Pb__Call call = PB__CALL__INIT;
    wanted.with_nodes = with_nodes;
    call.kind_case = PB__CALL__KIND_SHOW_SERVER;
    call.show_server = &wanted;
    session->server = ask(session, &call)->server;
    session->has_nodes = with_nodes;
    session->counts = NULL;
    session->nodes = NULL;
    return session->server;
}

const Pb__Cluster *pbs_describe(struct pbs_session *session, Pb__Describe wanted)
{
    Pb__Call call = PB__CALL__INIT;
    wanted.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pb__describe__descriptor);
    call.kind_case = PB__CALL__KIND_DESCRIBE;
    call.describe = &wanted;
    return ask(session, &call)->cluster;
}

int pbs_order(struct pbs_session *session, Pb__Call *call, const char *operand)
{
    const Pb__Reply *reply = pbs_call(session, call);
    if (!reply)
        return EXIT_NO_SERVER;
    const Pb__Refusal *refusal = reply->n_results ? reply->results[0]->refusal : reply->refusal;
    MESSAGE_EACH (warning, reply, warnings)
        complain("%s: warning: %s", session->command->name, *warning);
    return refusal ? pbs_refuse(session, refusal, operand) : 0;
}

struct slices {
    struct pbs_session *session;
    const struct pbs_listing *listing;
    int code;
};

static void take_slice(const Pb__Reply *reply, void *context)
{
    struct slices *slices = context;
    if (reply->refusal)
        slices->code = pbs_refuse(slices->session, reply->refusal, NULL);
    MESSAGE_EACH (view, reply, jobs)
        slices->listing->visit(*view, slices->listing->context);
}

static void start_again(void *context)
{
    const struct pbs_listing *listing = ((struct slices *)context)->listing;
    listing->restart(listing->context);
}

int pbs_list(struct pbs_session *session, Pb__List *list, const struct pbs_listing *listing)
{
    struct slices slices = {session, listing};
    Pb__Call call = PB__CALL__INIT;
    struct error err;
    call.kind_case = PB__CALL__KIND_LIST;
    call.list = list;
    if (client_stream(&session->client, &call, &(struct receiver){take_slice, start_again, &slices},
                      &err))
        return slices.code;
    complain_of_silence(session, &err);
    return EXIT_NO_SERVER;
}
