#include "controller/backup/owners.h"

#include "base/os/loop.h"
#include "base/text.h"
#include "wire/directory.h"

#include <pwd.h>

enum {
    NOBODY = 65534
};

struct owner {
    struct interned interned;
    struct identity_wish wish;
    struct arena *arena;
    Pb__Identity *identity;
};

static void take_identity(struct identity_wish *wish, struct bytes identity)
{
    struct owner *owner = CONTAINER_OF(wish, struct owner, wish);
    owner->identity = MESSAGE_UNPACK(owner->arena, identity, identity);
}

static void look_up(struct owner *owner, const struct passwd *account)
{
    struct event_base *loop = loop_create();
    struct directory *directory = directory_open(loop);
    owner->wish.granted = take_identity;
    identity_request(directory, account->pw_uid, account->pw_gid, &owner->wish);
    directory_close(directory);
    loop_destroy(loop);
}

Pb__Identity *owners_find(struct owners *owners, const char *name)
{
    struct owner *owner = intern_take(&owners->by_name, text_as_bytes(name), sizeof *owner);
    if (owner->identity)
        return owner->identity;
    const struct passwd *account = getpwnam(name);
    owner->arena = &owners->arena;
    if (account)
        look_up(owner, account);
    if (!owner->identity) {
        owner->identity = MESSAGE_NEW(&owners->arena, identity);
        owner->identity->uid = owner->identity->gid = NOBODY;
        owner->identity->home = field_text("/");
    }
    owner->identity->user = arena_string(&owners->arena, name);
    return owner->identity;
}

void owners_free(struct owners *owners)
{
    intern_clear(&owners->by_name);
    arena_free(&owners->arena);
}
