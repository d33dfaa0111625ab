/* network.h - TCP, at addresses written as HOST:PORT or [IPV6]:PORT. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <sys/socket.h>

struct endpoint {
    const char *host;
    const char *port;
};

struct resolved {
    struct sockaddr_storage address;
    socklen_t size;
};

bool endpoint_parse(struct arena *arena, const char *text, struct endpoint *endpoint,
                    struct error *err);

/* `text`, unless it stands for all of this machine's addresses: then the machine's name. */
const char *network_public_address(struct arena *arena, const char *text);

/* It may block on a name service. Of several addresses, `turn` picks each in turn. */
bool network_resolve(const char *text, unsigned turn, struct resolved *resolved, struct error *err);

/* Each gives a non-blocking socket, or -1. The connection is still being made. */
int network_listen(const char *text, struct error *err);
int network_connect(const struct resolved *resolved, struct error *err);

/* As network_listen(), but for the port 0 the system picks one, which then stands in `*text`. */
int network_listen_or_pick(struct arena *arena, const char **text, struct error *err);

/* Sends small messages at once, and drops the connection if they go unacknowledged for that long.
 */
void network_tune(int fd, unsigned patience_ms);
