/* messages.c - the text of calls and answers, apart from the connections that carry it. */
#include "base/units.h"
#include "kube/api/api.h"

#include <curl/curl.h>

enum {
    FIRST_DELAY_MS = 100,
    LONGEST_DELAY_MS = 5000,
};

void call_hear_lines(const struct call *call, struct buffer *received, size_t fresh)
{
    char *line = received->data;
    const char *end = received->data + received->size;
    for (char *from = line + received->size - fresh, *stop;
         (stop = memchr(from, '\n', (size_t)(end - from))); from = line = stop + 1)
        call->heard(call->context, line, (size_t)(stop - line));
    if (line == received->data)
        return;
    memmove(received->data, line, (size_t)(end - line));
    buffer_truncate(received, (size_t)(end - line));
}

const char *reply_problem(struct arena *arena, int status, const struct buffer *body)
{
    json_t *said = json_loads(buffer_text(body), 0, NULL);
    const char *problem = arena_printf(arena, "%d %.500s", status,
                                       text_or(field_string(said, "message"), buffer_text(body)));
    json_decref(said);
    return text_trim(text_to_utf8(arena, problem));
}

json_t *reply_decode(const struct reply *reply)
{
    return reply->body->size ? document_decode(reply->body->data, reply->body->size) : NULL;
}

bool reply_is_inconclusive(const struct reply *reply)
{
    return reply->status == NO_ANSWER || reply->status == HTTP_UNAUTHORIZED ||
           reply->status == HTTP_TOO_MANY || reply->status >= HTTP_SERVER_ERROR;
}

int64_t reply_backoff(const struct reply *reply, int64_t *delay_ms)
{
    *delay_ms = MIN(MAX(2 * *delay_ms, FIRST_DELAY_MS), LONGEST_DELAY_MS);
    return MAX(*delay_ms, reply->retry_ms);
}

char *url_escape(struct arena *arena, const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    char *copy = arena_string(arena, escaped);
    curl_free(escaped);
    return copy;
}
