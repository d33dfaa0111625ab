#include "wire/directory.h"

#include "base/buffer.h"
#include "base/os/clock.h"
#include "wire/tokens.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <utlist.h>

enum {
    FIRST_SCRATCH_BYTES = 4096,
    USUAL_GROUPS = 64,
    DIRECTORY_THREADS = 64,
    RECENT_ANSWERS = 64,
    RECENT_MS = 1000,
};

struct answer {
    uid_t uid;
    gid_t gid;
    int64_t until_ms;
    struct buffer identity;
};

struct directory {
    struct answer recent[RECENT_ANSWERS]; /* By uid. */
    struct workers *workers;
    struct look_up *look_ups;
};

/* All of one user's commands share one, so that a slow account takes up only one thread. */
struct look_up {
    struct errand errand;
    struct directory *directory;
    uid_t uid;
    gid_t gid;
    const char *name; /* In place of those, or NULL. */
    struct arena arena;
    struct bytes identity;
    struct identity_wish *wishes;
    struct look_up *prev;
    struct look_up *next;
};

static void enlarge(struct buffer *scratch)
{
    buffer_extend(scratch, MAX(scratch->size, FIRST_SCRATCH_BYTES));
}

static void add_group_name(struct arena *arena, Pb__Identity *identity, gid_t gid,
                           struct buffer *scratch)
{
    struct group entry;
    struct group *found = NULL;
    while (getgrgid_r(gid, &entry, scratch->data, scratch->size, &found) == ERANGE)
        enlarge(scratch);
    if (found)
        MESSAGE_PUSH(arena, identity, groups, arena_string(arena, found->gr_name));
}

static void add_groups(struct arena *arena, Pb__Identity *identity, gid_t primary,
                       struct buffer *scratch)
{
    int count = USUAL_GROUPS;
    gid_t *gids;
    do
        gids = arena_alloc(arena, (size_t)count, sizeof *gids);
    while (getgrouplist(identity->user, primary, gids, &count) < 0);
    EACH (gid, gids, count)
        add_group_name(arena, identity, *gid, scratch);
}

static Pb__Identity *identify(struct arena *arena, uid_t uid, gid_t gid)
{
    struct buffer scratch = {0};
    struct passwd entry;
    struct passwd *found = NULL;
    do
        enlarge(&scratch);
    while (getpwuid_r(uid, &entry, scratch.data, scratch.size, &found) == ERANGE);
    Pb__Identity *identity = MESSAGE_NEW(arena, identity);
    identity->uid = uid;
    identity->gid = found && gid == GID_OF_ACCOUNT ? found->pw_gid : gid;
    identity->user = found ? arena_string(arena, found->pw_name) : arena_printf(arena, "%u", uid);
    identity->home = arena_string(arena, found ? found->pw_dir : "/");
    add_groups(arena, identity, found ? found->pw_gid : gid, &scratch);
    buffer_free(&scratch);
    return identity;
}

static bool find_uid(const char *name, uid_t *uid)
{
    struct buffer scratch = {0};
    struct passwd entry;
    struct passwd *found = NULL;
    do
        enlarge(&scratch);
    while (getpwnam_r(name, &entry, scratch.data, scratch.size, &found) == ERANGE);
    if (found)
        *uid = found->pw_uid;
    buffer_free(&scratch);
    return found != NULL;
}

static void ask_directory(struct errand *errand, size_t thread)
{
    struct look_up *look_up = CONTAINER_OF(errand, struct look_up, errand);
    uid_t uid = look_up->uid;
    if (look_up->name && !find_uid(look_up->name, &uid))
        return;
    struct arena *arena = &look_up->arena;
    look_up->identity = message_pack(arena, &identify(arena, uid, look_up->gid)->base);
}

static void remember(const struct look_up *look_up)
{
    struct answer *answer = &look_up->directory->recent[look_up->uid % RECENT_ANSWERS];
    buffer_free(&answer->identity);
    *answer = (struct answer){look_up->uid, look_up->gid, clock_steady_ms() + RECENT_MS};
    buffer_append(&answer->identity, look_up->identity.data, look_up->identity.size);
}

struct bytes identity_recall(const struct directory *directory, uid_t uid, gid_t gid)
{
    const struct answer *answer = &directory->recent[uid % RECENT_ANSWERS];
    bool holds = answer->uid == uid && answer->gid == gid && clock_steady_ms() < answer->until_ms;
    return holds ? buffer_bytes(&answer->identity) : (struct bytes){0};
}

static void grant_wishes(struct errand *errand)
{
    struct look_up *look_up = CONTAINER_OF(errand, struct look_up, errand);
    DL_DELETE(look_up->directory->look_ups, look_up);
    if (!look_up->name)
        remember(look_up);
    while (look_up->wishes) {
        struct identity_wish *wish = look_up->wishes;
        DL_DELETE(look_up->wishes, wish);
        wish->look_up = NULL;
        wish->granted(wish, look_up->identity);
    }
    arena_free(&look_up->arena);
    free(look_up);
}

struct directory *directory_open(struct event_base *loop)
{
    struct directory *directory = xcalloc(1, sizeof *directory);
    directory->workers = workers_create(loop, DIRECTORY_THREADS);
    return directory;
}

void directory_close(struct directory *directory)
{
    if (!directory)
        return;
    workers_destroy(directory->workers);
    EACH (answer, directory->recent, RECENT_ANSWERS)
        buffer_free(&answer->identity);
    free(directory);
}

static struct look_up *begin(struct directory *directory, uid_t uid, gid_t gid, const char *name)
{
    struct look_up *look_up = xcalloc(1, sizeof *look_up);
    *look_up = (struct look_up){{ask_directory, grant_wishes}, directory, uid, gid};
    look_up->name = arena_string(&look_up->arena, name);
    DL_APPEND(directory->look_ups, look_up);
    workers_give(directory->workers, &look_up->errand);
    return look_up;
}

void identity_request(struct directory *directory, uid_t uid, gid_t gid, struct identity_wish *wish)
{
    struct look_up *look_up = directory->look_ups;
    while (look_up && (look_up->name || look_up->uid != uid || look_up->gid != gid))
        look_up = look_up->next;
    wish->look_up = look_up ? look_up : begin(directory, uid, gid, NULL);
    DL_APPEND(wish->look_up->wishes, wish);
}

void identity_request_named(struct directory *directory, const char *name,
                            struct identity_wish *wish)
{
    wish->look_up = begin(directory, 0, GID_OF_ACCOUNT, name);
    DL_APPEND(wish->look_up->wishes, wish);
}

void identity_cancel(struct identity_wish *wish)
{
    if (wish->look_up)
        DL_DELETE(wish->look_up->wishes, wish);
    wish->look_up = NULL;
}
