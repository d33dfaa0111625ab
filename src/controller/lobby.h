/* lobby.h - where calls wait when they come faster than the core can take them.
 *
 * Users are let in by turns, so one who floods the controller, from however many hosts, delays
 * mostly their own calls. A call's frames reach the core in their order, only later, which it
 * cannot tell from a slow network. What nodes say of their jobs never waits here. */
#pragma once

#include "controller/server.h"

struct lobby *lobby_create(struct server *server);
void lobby_destroy(struct lobby *lobby);

/* Gives a frame from an admitted peer to peers_deliver(), now or in its turn. */
void lobby_receive(struct lobby *lobby, uint64_t link, const struct frame *frame);

/* A new round has begun, which may have room for those who wait. */
void lobby_wake(struct lobby *lobby);
