/* directory.h - a user's name, home and groups, from the system's own databases.
 * Those may be slow, so they are asked on other threads. */
#pragma once

#include "base/os/workers.h"
#include "wire/codec.h"

#include <sys/types.h>

/* Lives inside whoever waits for it. */
struct identity_wish {
    void (*granted)(struct identity_wish *wish, struct bytes identity); /* Packed. */
    struct look_up *look_up; /* NULL unless it is waiting. */
    struct identity_wish *prev;
    struct identity_wish *next;
};

struct directory *directory_open(struct event_base *loop);

/* Waits for the wishes that are out, and grants them. Accepts NULL. */
void directory_close(struct directory *directory);

/* A uid with no account is known by its number. The wish is never granted during this call, so the
 * caller may be in the middle of anything. */
void identity_request(struct directory *directory, uid_t uid, gid_t gid,
                      struct identity_wish *wish);

/* Likewise. The identity is empty if there is no such account. */
void identity_request_named(struct directory *directory, const char *name,
                            struct identity_wish *wish);
void identity_cancel(struct identity_wish *wish);

/* The answer of the last second, if there was one; otherwise it has no data. */
struct bytes identity_recall(const struct directory *directory, uid_t uid, gid_t gid);
