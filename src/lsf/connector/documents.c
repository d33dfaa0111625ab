/* documents.c - JSON as providers really write it. */
#include "base/buffer.h"
#include "base/text.h"
#include "lsf/connector/connector.h"

/* Returns where the string that begins at `at` ends. */
static const char *put_string(struct buffer *out, const char *at)
{
    char quote = *at++;
    buffer_putc(out, '"');
    for (; *at && *at != quote; at++) {
        bool escaped = *at == '\\' && at[1];
        at += escaped;
        if (*at == '"' || (escaped && *at != '\''))
            buffer_putc(out, '\\');
        buffer_putc(out, *at);
    }
    buffer_putc(out, '"');
    return at + (*at != '\0');
}

static const char *put_other(struct buffer *out, const char *at)
{
    static const char *const words[][2] = {{"True", "true"}, {"False", "false"}, {"None", "null"}};
    EACH (word, words, ARRAY_LEN(words)) {
        if (text_starts(at, (*word)[0])) {
            buffer_puts(out, (*word)[1]);
            return at + strlen((*word)[0]);
        }
    }
    buffer_putc(out, *at);
    return at + 1;
}

/* IBM's provider for its own cloud prints Python's notation for a dictionary. */
static json_t *parse_as_python(const char *text)
{
    struct buffer out = {0};
    while (*text)
        text = (strchr("'\"", *text) ? put_string : put_other)(&out, text);
    json_t *root = json_loads(buffer_text(&out), 0, NULL);
    buffer_free(&out);
    return root;
}

json_t *connector_parse(const char *text, struct error *err)
{
    json_error_t fault;
    text = text_skip_blanks(text_skip_bom(text));
    json_t *root = json_loads(text, 0, &fault);
    if (!root)
        root = parse_as_python(text);
    if (json_is_object(root))
        return root;
    if (root)
        error_set(err, "its reply is not a JSON object");
    else if (*text)
        error_set(err, "its reply is not JSON (line %d: %s)", fault.line, fault.text);
    else
        error_set(err, "it printed nothing");
    json_decref(root);
    return NULL;
}

bool connector_integer(const json_t *value, int64_t least, int64_t *number)
{
    if (json_is_string(value))
        return text_to_integer(json_string_value(value), least, INT32_MAX, number);
    *number = json_integer_value(value);
    return json_is_integer(value) && *number >= least && *number <= INT32_MAX;
}
