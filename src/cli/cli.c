#include "cli/cli.h"

#include "lsf/commands/session.h"

#include <float.h>
#include <stdio.h>

int trouble(const char *format, ...)
{
    struct arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "sluice: %s\n", arena_vprintf(&arena, format, arguments));
    va_end(arguments);
    arena_free(&arena);
    return EXIT_TROUBLE;
}

bool take_flag(struct strings *words, const char *flag)
{
    size_t kept = 0;
    EACH (word, words->items, words->count)
        if (!text_equal(*word, flag))
            words->items[kept++] = *word;
    bool found = kept < words->count;
    words->count = kept;
    return found;
}

const char *take_value(struct strings *words, const char *option)
{
    const char *value = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < words->count; i++) {
        char *word = words->items[i];
        if (text_starts(word, option) && word[strlen(option)] == '=')
            value = word + strlen(option) + 1;
        else if (text_equal(word, option) && i + 1 < words->count)
            value = words->items[++i];
        else
            words->items[kept++] = word;
    }
    words->count = kept;
    return value;
}

bool has_option(struct strings words)
{
    EACH (word, words.items, words.count) {
        if (**word == '-') {
            trouble("there is no option \"%s\", or it lacks its value", *word);
            return true;
        }
    }
    return false;
}

void print_refusal(const Pb__Refusal *refusal)
{
    struct arena arena = {0};
    trouble("%s. %s", refusal_text(&arena, refusal), refusal->detail);
    arena_free(&arena);
}

Pb__Reply *call_cluster(struct arena *arena, Pb__Call call)
{
    struct session session;
    struct error err;
    session_open(&session);
    call.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pb__call__descriptor);
    Pb__Reply *reply = client_call(&session.client, &call, arena, &err);
    session_close(&session);
    if (!reply)
        trouble("%s", err.text);
    else if (reply->refusal)
        print_refusal(reply->refusal);
    return reply && !reply->refusal ? reply : NULL;
}

void print_json(json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(DBL_DIG));
    putchar('\n');
    json_decref(value);
}

void print_problems(struct arena *arena, struct findings findings)
{
    EACH (finding, findings.items, findings.count)
        if (finding->severity != SEVERITY_NONE)
            fprintf(stderr, "%s\n", finding_text(arena, finding));
}
