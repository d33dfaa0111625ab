/* tokens.h - a token as its holder has it: an id, a dot and a secret. */
#pragma once

#include <stdint.h>

enum {
    TOKEN_ID_DIGITS = 12,
    TOKEN_SECRET_DIGITS = 40,
    TOKEN_LENGTH = TOKEN_ID_DIGITS + 1 + TOKEN_SECRET_DIGITS,
};

/* In a request for an identity, this stands for the account's own group. It stays if there is no
 * such account. */
#define GID_OF_ACCOUNT UINT32_MAX
