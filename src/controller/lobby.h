/* lobby.h - where calls wait when they come faster than the core can take them.
 *
 * Users are let in by turns, so one who floods the controller, from however many hosts, delays
 * mostly their own calls. A call's frames reach the core in their order, only later, which it
 * cannot tell from a slow network. What nodes say of their jobs never waits here. */
#pragma once

#include "controller/server.h"
#include "controller/turns.h"

/* Lives inside some work for the core, which `enter` does and then frees. */
struct guest {
    void (*enter)(struct guest *guest);
    struct turn turn;
};

struct lobby *lobby_create(struct server *server);
void lobby_destroy(struct lobby *lobby); /* Lets all in, so drop the peers first. */

/* Gives a frame from an admitted peer to peers_deliver(), now or in its turn. */
void lobby_receive(struct lobby *lobby, uint64_t link, const struct frame *frame);

/* For a call that comes back from another thread, with its cost still to come. */
void lobby_readmit(struct lobby *lobby, const struct call *call, struct guest *guest);

/* A new round has begun, which may have room for those who wait. */
void lobby_wake(struct lobby *lobby);
