/* visit.c - what every route needs: its input, calls to the controller, and an answer. */
#include "model/reason.h"
#include "web/web.h"

static int append_text(const char *text, size_t size, void *buffer)
{
    buffer_append(buffer, text, size);
    return 0;
}

void visit_put_json(struct visit *visit, json_t *value)
{
    INVARIANT(value);
    json_dump_callback(value, append_text, &visit->text, JSON_COMPACT | JSON_REAL_PRECISION(6));
    buffer_putc(&visit->text, '\n');
    json_decref(value);
}

void visit_answer(struct visit *visit, int status, json_t *value)
{
    visit->status = status;
    visit->type = "application/json";
    buffer_truncate(&visit->text, 0);
    visit_put_json(visit, value);
}

void visit_answer_with(struct visit *visit, const struct asset *asset)
{
    visit->status = HTTP_OK;
    visit->type = asset_type(asset);
    buffer_append(&visit->text, asset->start, (size_t)(asset->end - asset->start));
}

bool visit_fail(struct visit *visit, int status, const char *format, ...)
{
    struct arena *arena = &visit->session.arena;
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    visit_answer(visit, status, json_pack("{so}", "error", json_text(arena, text)));
    return false;
}

bool visit_refuse(struct visit *visit, const Pb__Refusal *refusal, int usual_status)
{
    static const int statuses[REFUSAL_CODES] = {
        [REFUSED_MALFORMED] = HTTP_BADREQUEST,      [REFUSED_TOKEN] = HTTP_UNAUTHORIZED,
        [REFUSED_PERMISSION] = HTTP_FORBIDDEN,      [REFUSED_STORE] = HTTP_SERVUNAVAIL,
        [REFUSED_HOST_UNREACHABLE] = HTTP_CONFLICT, [REFUSED_FLOOD] = HTTP_SERVUNAVAIL,
    };
    int status = refusal->code < REFUSAL_CODES ? statuses[refusal->code] : 0;
    if (refusal->code == REFUSED_NO_JOB && usual_status == HTTP_CONFLICT)
        status = HTTP_NOTFOUND;
    return visit_fail(visit, status ? status : usual_status, "%s.%s%s",
                      refusal_text(&visit->session.arena, refusal), *refusal->detail ? " " : "",
                      refusal->detail);
}

const char *visit_parameter(const struct visit *visit, const char *name)
{
    return evhttp_find_header(&visit->parameters, name);
}

bool visit_number(struct visit *visit, const char *name, int64_t least, int64_t most,
                  int64_t *value)
{
    const char *given = visit_parameter(visit, name);
    return !given || text_to_integer(given, least, most, value) ||
           visit_fail(visit, HTTP_BADREQUEST, "\"%s\" takes a whole number from %ld to %ld.", name,
                      least, most);
}

bool visit_choice(struct visit *visit, const char *name, const char *words, size_t *which)
{
    const char *given = visit_parameter(visit, name);
    struct strings choices = text_split(&visit->session.arena, words, BLANKS);
    for (size_t i = 0; given && i < choices.count; i++) {
        if (text_equal(choices.items[i], given)) {
            *which = i;
            return true;
        }
    }
    return !given || visit_fail(visit, HTTP_BADREQUEST, "\"%s\" takes one of: %s.", name, words);
}

json_t *visit_body(struct visit *visit)
{
    json_error_t error;
    const char *text = text_skip_bom(visit->body.data);
    size_t size = visit->body.size - (size_t)(text - (const char *)visit->body.data);
    json_t *body = json_loadb(text, size, JSON_REJECT_DUPLICATES, &error);
    if (json_is_object(body))
        return body;
    visit_fail(visit, HTTP_BADREQUEST, "The body must be a JSON object%s%s.", body ? "" : ": ",
               body ? "" : error.text);
    json_decref(body);
    return NULL;
}

/* The cause names the cluster's folder, which is not for everyone who can reach this server. */
bool visit_lose_touch(struct visit *visit)
{
    return visit_fail(visit, HTTP_SERVUNAVAIL, "The cluster does not answer.");
}

Pb__Reply *visit_call(struct visit *visit, Pb__Call call)
{
    call.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pb__call__descriptor);
    Pb__Reply *reply =
        client_call(&visit->session.client, &call, &visit->session.arena, &(struct error){0});
    if (!reply)
        visit_lose_touch(visit);
    else if (reply->refusal)
        visit_refuse(visit, reply->refusal, HTTP_BADREQUEST);
    return reply && !reply->refusal ? reply : NULL;
}

Pb__Cluster *visit_describe(struct visit *visit, Pb__Describe wanted)
{
    wanted.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pb__describe__descriptor);
    const Pb__Reply *reply =
        visit_call(visit, (Pb__Call){.kind_case = PB__CALL__KIND_DESCRIBE, .describe = &wanted});
    return reply ? reply->cluster : NULL;
}

struct sifting {
    struct visit *visit;
    const struct receiver *receiver;
    bool refused;
};

static void sift_reply(const Pb__Reply *reply, void *context)
{
    struct sifting *sifting = context;
    if (reply->refusal)
        sifting->refused = !visit_refuse(sifting->visit, reply->refusal, HTTP_NOTFOUND);
    else
        sifting->receiver->take(reply, sifting->receiver->context);
}

static void sift_again(void *context)
{
    const struct receiver *receiver = ((struct sifting *)context)->receiver;
    receiver->restart(receiver->context);
}

bool visit_list(struct visit *visit, Pb__List *list, const struct receiver *receiver)
{
    struct sifting sifting = {visit, receiver};
    Pb__Call call = PB__CALL__INIT;
    call.kind_case = PB__CALL__KIND_LIST;
    call.list = list;
    if (!client_stream(&visit->session.client, &call,
                       &(struct receiver){sift_reply, sift_again, &sifting}, &(struct error){0}))
        return visit_lose_touch(visit);
    return !sifting.refused;
}
