/* tokens.c - secrets that let a program act as the user who asked for them. Only their digests are
 * kept, so neither the store nor a backup gives one away. */
#include "wire/tokens.h"
#include "base/units.h"
#include "controller/core/watch/watch.h"
#include "wire/ties.h"

#define LONGEST_LIFE_MS (366 * DAY_MS)

enum {
    MOST_FOR_ONE_USER = 100,
    LABEL_MAX_BYTES = 200,
};

struct token {
    struct arena memory;
    Pb__Token *terms;
};

static uint64_t key_of(const char *id)
{
    return strtoull(id, NULL, 16);
}

static bool is_well_formed(const char *text)
{
    return strspn(text, "0123456789abcdef") == TOKEN_ID_DIGITS && text[TOKEN_ID_DIGITS] == '.' &&
           text_is_hexadecimal(text + TOKEN_ID_DIGITS + 1, TOKEN_SECRET_DIGITS);
}

static void destroy(struct token *token)
{
    arena_free(&token->memory);
    free(token);
}

bool token_restore(struct core *core, const struct entity *entity)
{
    struct token *token = xcalloc(1, sizeof *token);
    const Pb__Token *terms = token->terms = MESSAGE_UNPACK(&token->memory, token, entity->record);
    bool sound = terms && terms->owner && terms->digest.len == sizeof(struct digest) &&
                 text_is_hexadecimal(terms->id, TOKEN_ID_DIGITS) &&
                 !map_get(&core->tokens, key_of(terms->id));
    if (sound)
        map_put(&core->tokens, key_of(terms->id), token);
    else
        destroy(token);
    return sound;
}

/* Digests are compared, so the time that it takes says nothing of the secret. */
const Pb__Token *token_shown(const struct core *core, const char *text)
{
    const struct token *token = is_well_formed(text) ? map_get(&core->tokens, key_of(text)) : NULL;
    struct digest digest = digest_of_bytes(text_as_bytes(text));
    bool good = token && token->terms->expires_ms > core->engine->now_ms &&
                memcmp(token->terms->digest.data, &digest, sizeof digest) == 0;
    return good ? token->terms : NULL;
}

static void withdraw(struct core *core, const char *id)
{
    struct token *token = map_get(&core->tokens, key_of(id));
    map_remove(&core->tokens, key_of(id));
    round_put_entity(core->round, ENTITY_TOKEN, id, NULL);
    destroy(token);
}

struct token_list {
    Pb__Token **items;
    size_t count;
};

static int compare_ages(const void *a, const void *b)
{
    return COMPARE((*(Pb__Token *const *)a)->made_ms, (*(Pb__Token *const *)b)->made_ms);
}

static struct token_list all_tokens(const struct core *core, struct arena *arena)
{
    struct token_list list = {0};
    EACH (slot, core->tokens.slots, core->tokens.capacity)
        if (slot->value)
            ARENA_PUSH(arena, list.items, list.count, ((struct token *)slot->value)->terms);
    sort_items(list.items, list.count, sizeof(Pb__Token *), compare_ages);
    return list;
}

/* Returns how many the user still has. */
static size_t withdraw_expired(struct core *core, uint32_t uid, struct arena *arena)
{
    struct token_list list = all_tokens(core, arena);
    size_t own = 0;
    EACH (token, list.items, list.count) {
        if ((*token)->expires_ms <= core->engine->now_ms)
            withdraw(core, (*token)->id);
        else
            own += (*token)->owner->uid == uid;
    }
    return own;
}

/* The host could have made them for anyone. */
void tokens_revoke_of_host(struct core *core, const char *host)
{
    struct arena arena = {0};
    struct token_list list = all_tokens(core, &arena);
    EACH (token, list.items, list.count)
        if (text_equal((*token)->host, host))
            withdraw(core, (*token)->id);
    arena_free(&arena);
}

void tokens_free(struct core *core)
{
    EACH (slot, core->tokens.slots, core->tokens.capacity)
        if (slot->value)
            destroy(slot->value);
    map_free(&core->tokens);
}

static const char *objection_to(struct core *core, struct call *call)
{
    const Pb__GrantToken *grant = call->message->grant_token;
    if (!is_well_formed(grant->text) || map_get(&core->tokens, key_of(grant->text)))
        return "The token is malformed.";
    if (grant->life_ms <= 0 || grant->life_ms > LONGEST_LIFE_MS)
        return "A token may last for up to 366 days.";
    if (strlen(grant->label) > LABEL_MAX_BYTES)
        return "A label may have 200 bytes.";
    if (withdraw_expired(core, call->caller->uid, &call->arena) >= MOST_FOR_ONE_USER)
        return "One user may have 100 tokens. Revoke some.";
    return NULL;
}

void handle_grant_token(struct core *core, struct call *call)
{
    const Pb__GrantToken *grant = call->message->grant_token;
    const char *objection = objection_to(core, call);
    if (objection) {
        call_refuse(core, call, (struct refusal){REFUSED_MALFORMED, .detail = objection});
        return;
    }
    struct digest digest = digest_of_bytes((struct bytes){grant->text, TOKEN_LENGTH});
    Pb__Token terms = PB__TOKEN__INIT;
    terms.id = arena_copy(&call->arena, grant->text, TOKEN_ID_DIGITS);
    terms.digest = binary_of((struct bytes){&digest, sizeof digest});
    terms.owner = call->caller;
    terms.host = field_text(call->host_name);
    terms.vouched = link_vouches_for_administrators(call->link);
    terms.label = grant->label;
    terms.read_only = grant->read_only;
    terms.made_ms = core->engine->now_ms;
    terms.expires_ms = terms.made_ms + grant->life_ms;
    token_restore(core, &(struct entity){.record = message_pack(&call->arena, &terms.base)});
    round_put_entity(core->round, ENTITY_TOKEN, terms.id, &terms.base);
    audit_line(core, call, "token", "token %s made, lasting %ld s", terms.id,
               grant->life_ms / SECOND_MS);
    core_answer(core, call, &(Pb__Reply)PB__REPLY__INIT);
}

static bool may_manage(const struct core *core, struct call *call, const Pb__Token *token)
{
    return token->owner->uid == call->caller->uid ||
           caller_is_administrator(core, call, &call->arena);
}

void handle_revoke_tokens(struct core *core, struct call *call)
{
    Pb__Reply reply = PB__REPLY__INIT;
    MESSAGE_EACH (id, call->message->revoke_tokens, ids) {
        const struct token *token =
            text_is_hexadecimal(*id, TOKEN_ID_DIGITS) ? map_get(&core->tokens, key_of(*id)) : NULL;
        bool found = token && may_manage(core, call, token->terms);
        reply_add_result(&call->arena, &reply,
                         (struct refusal){found ? REFUSED_NOTHING : REFUSED_TOKEN, *id});
        if (!found)
            continue;
        audit_line(core, call, "token", "token %s of %s revoked", *id, token->terms->owner->user);
        withdraw(core, *id);
    }
    core_answer(core, call, &reply);
}

void handle_show_tokens(struct core *core, struct call *call)
{
    Pb__Reply reply = PB__REPLY__INIT;
    struct token_list list = all_tokens(core, &call->arena);
    EACH (token, list.items, list.count) {
        if ((*token)->expires_ms <= core->engine->now_ms || !may_manage(core, call, *token))
            continue;
        Pb__Token *shown = arena_copy(&call->arena, *token, sizeof **token);
        shown->digest = (ProtobufCBinaryData){0};
        MESSAGE_PUSH(&call->arena, &reply, tokens, shown);
    }
    core_answer(core, call, &reply);
}
