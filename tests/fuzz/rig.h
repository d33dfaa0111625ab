/* rig.h - a controller's core in this process, with a real store behind it. */
#pragma once

#include "controller/core/core.h"

enum {
    RIG_LINK = 1, /* Its own node's, by which calls come. */
    RIG_USER = 1000,
};

/* The caller fills in the first three. */
struct rig {
    struct arena *arena;
    const struct policy *policy;
    void (*hear)(struct rig *rig, const struct outgoing *outgoing); /* Or NULL. Says nothing. */
    struct store *store;
    struct core *core;
    int64_t now_ms;
    uint32_t stream; /* Of the latest call. */
};

void rig_open(struct rig *rig);

/* First it starts the controller again, which must work whatever it has accepted. */
void rig_close(struct rig *rig);

/* Each of these returns once the core has done what follows from it. */

/* False if the core has dropped the link. RIG_LINK is then opened again. */
bool rig_say(struct rig *rig, uint64_t link, struct frame frame);
bool rig_say_words(struct rig *rig, uint64_t link, const char *words); /* A Link, in notation. */
void rig_call(struct rig *rig, uint32_t uid, struct bytes call);

/* It begins with user or root and a Call, link and a Link, wait, or the number of a kind of frame
 * and its body. */
void rig_take_line(struct rig *rig, const char *line);
