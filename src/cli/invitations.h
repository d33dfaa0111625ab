/* invitations.h - the line by which a host joins a cluster, or a cluster pairs with one. */
#pragma once

#include "cli/cli.h"

struct invitation_line {
    struct strings addresses;
    const char *key; /* A fingerprint. */
    const char *secret;
};

/* Takes --expires out of the words. False, having said why, if it is wrong. */
bool invitation_take_life(struct strings *words, int64_t *life_ms);

/* The active controller's first, as one word for a shell. */
const char *invitation_addresses(struct arena *arena, const Pb__Roster *roster);

/* Other users can read a command line, so `token` may be @FILE. */
bool invitation_read(struct arena *arena, const char *addresses, const char *token,
                     size_t secret_digits, struct invitation_line *line, struct error *err);
