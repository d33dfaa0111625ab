/* token.c - sluice token: secrets with which the page and programs act as a user. */
#include "base/os/random.h"
#include "base/units.h"
#include "cli/cli.h"
#include "wire/tokens.h"

#include <stdio.h>

#define USUAL_LIFE "7d"

static int grant(struct arena *arena, const char *life, const char *label, bool read_only)
{
    Pb__GrantToken wanted = PB__GRANT_TOKEN__INIT;
    if (!parse_span(life, &wanted.life_ms))
        return trouble("--expires takes a time such as 8h or 30d, not \"%s\"", life);
    wanted.text = arena_printf(arena, "%s.%s", random_hexadecimal(arena, TOKEN_ID_DIGITS),
                               random_hexadecimal(arena, TOKEN_SECRET_DIGITS));
    wanted.read_only = read_only;
    wanted.label = field_text(label);
    if (!call_cluster(arena,
                      (Pb__Call){.kind_case = PB__CALL__KIND_GRANT_TOKEN, .grant_token = &wanted}))
        return EXIT_TROUBLE;
    puts(wanted.text);
    return 0;
}

/* A whole token will do for its id. */
static int withdraw(struct arena *arena, struct strings ids)
{
    Pb__RevokeTokens wanted = PB__REVOKE_TOKENS__INIT;
    EACH (id, ids.items, ids.count)
        MESSAGE_PUSH(arena, &wanted, ids, arena_copy(arena, *id, strcspn(*id, ".")));
    const Pb__Reply *reply = call_cluster(
        arena, (Pb__Call){.kind_case = PB__CALL__KIND_REVOKE_TOKENS, .revoke_tokens = &wanted});
    int code = reply ? 0 : EXIT_TROUBLE;
    for (size_t i = 0; reply && i < MIN(reply->n_results, wanted.n_ids); i++) {
        if (reply->results[i]->refusal)
            code = trouble("you have no token %s", wanted.ids[i]);
        else
            printf("Token %s is revoked.\n", wanted.ids[i]);
    }
    return code;
}

static void print_table(struct arena *arena, const Pb__Reply *reply)
{
    static const char layout[] = "%-12s  %-12s  %-19s  %-19s  %-6s  %s\n";
    printf(layout, "ID", "USER", "MADE", "EXPIRES", "RIGHTS", "LABEL");
    MESSAGE_EACH (each, reply, tokens) {
        const Pb__Token *token = *each;
        printf(layout, token->id, text_flatten(token->owner->user),
               units_format_time(arena, CLI_TIME, token->made_ms),
               units_format_time(arena, CLI_TIME, token->expires_ms),
               token->read_only ? "read" : "all", text_or(text_flatten(token->label), "-"));
    }
}

static void print_as_json(struct arena *arena, const Pb__Reply *reply)
{
    json_t *tokens = json_array();
    MESSAGE_EACH (each, reply, tokens) {
        const Pb__Token *token = *each;
        json_array_append_new(
            tokens,
            json_pack("{ss so so so sI sI sb}", "id", token->id, "user",
                      json_text(arena, token->owner->user), "label", json_text(arena, token->label),
                      "host", json_text(arena, token->host), "made_ms", (json_int_t)token->made_ms,
                      "expires_ms", (json_int_t)token->expires_ms, "read_only", token->read_only));
    }
    print_json(json_pack("{so}", "tokens", tokens));
}

static int list(struct arena *arena, bool json)
{
    const Pb__Reply *reply = call_cluster(
        arena, (Pb__Call){.kind_case = PB__CALL__KIND_SHOW_TOKENS, .show_tokens = true});
    if (reply)
        (json ? print_as_json : print_table)(arena, reply);
    return reply ? 0 : EXIT_TROUBLE;
}

int run_token(struct arena *arena, struct strings words)
{
    if (take_flag(&words, "--revoke"))
        return words.count && !has_option(words) ? withdraw(arena, words) : EXIT_USAGE;
    if (take_flag(&words, "--list")) {
        bool json = take_flag(&words, "--json");
        return words.count ? EXIT_USAGE : list(arena, json);
    }
    bool read_only = take_flag(&words, "--read-only");
    const char *life = take_value(&words, "--expires");
    const char *label = take_value(&words, "--label");
    return has_option(words) || words.count
               ? EXIT_USAGE
               : grant(arena, life ? life : USUAL_LIFE, label, read_only);
}
