#include "cli/invitations.h"

#include "base/os/files.h"
#include "base/os/network.h"
#include "base/units.h"
#include "wire/ties.h"

bool invitation_take_life(struct strings *words, int64_t *life_ms)
{
    const char *life = text_or(take_value(words, "--expires"), "24h");
    bool understood = parse_span(life, life_ms);
    if (!understood)
        trouble("--expires takes a time such as 30m, 12h or 7d, not \"%s\"", life);
    return understood;
}

const char *invitation_addresses(struct arena *arena, const Pb__Roster *roster)
{
    struct strings addresses = {0};
    strings_add(arena, &addresses, roster->active);
    MESSAGE_EACH (address, roster, controllers)
        if (!strings_contain(addresses, *address))
            strings_add(arena, &addresses, *address);
    const char *list = strings_join(arena, addresses, ",");
    return strchr(list, '[') ? text_shell_quote(arena, list) : list;
}

static const char *token_text(struct arena *arena, const char *word, struct error *err)
{
    struct buffer text = {0};
    if (*word != '@')
        return word;
    bool read = file_read(word + 1, KIB, &text) || FAIL(err, "cannot read %s: %m", word + 1);
    const char *token = text_skip_blanks(text_skip_bom(text_trim(buffer_finish(&text, arena))));
    return read ? token : NULL;
}

bool invitation_read(struct arena *arena, const char *addresses, const char *token,
                     size_t secret_digits, struct invitation_line *line, struct error *err)
{
    size_t digits = FINGERPRINT_DIGITS + secret_digits;
    line->addresses = text_split(arena, addresses, ",");
    if (!line->addresses.count)
        return FAIL(err, "give the controller's address");
    EACH (address, line->addresses.items, line->addresses.count)
        if (!endpoint_parse(arena, *address, &(struct endpoint){0}, err))
            return false;
    token = token_text(arena, token, err);
    if (!token)
        return false;
    if (!text_is_hexadecimal(token, digits))
        return FAIL(err, "the token is damaged: it has %zu digits and small letters from a to f",
                    digits);
    line->key = arena_copy(arena, token, FINGERPRINT_DIGITS);
    line->secret = token + FINGERPRINT_DIGITS;
    return true;
}
