#include "node/daemon/allowance.h"

#include "base/memory.h"
#include "base/units.h"

#include <unistd.h>
#include <uthash.h>

enum {
    MOST_CONNECTIONS = 16384,
    DESCRIPTOR_PARTS = 4, /* Of which a user may have one. Jobs need descriptors too. */
    MOST_BYTES = 256 * 1024 * 1024,
};

struct allowance {
    uid_t uid;
    long connections;
    size_t bytes;
    UT_hash_handle hh;
};

static bool is_limited(const struct allowance *allowance)
{
    return allowance->uid != geteuid();
}

const char *allowance_connect(struct allowance **all, uid_t uid, struct allowance_share *share)
{
    struct allowance *allowance;
    HASH_FIND(hh, *all, &uid, sizeof uid, allowance);
    if (!allowance) {
        allowance = xcalloc(1, sizeof *allowance);
        allowance->uid = uid;
        HASH_ADD(hh, *all, uid, sizeof uid, allowance);
    }
    long most = MIN(MOST_CONNECTIONS, sysconf(_SC_OPEN_MAX) / DESCRIPTOR_PARTS);
    if (is_limited(allowance) && allowance->connections >= most)
        return "You have too many commands running on this host. Try again when some have ended.";
    allowance->connections++;
    *share = (struct allowance_share){allowance};
    return NULL;
}

const char *allowance_hold(struct allowance_share *share, size_t bytes)
{
    struct allowance *allowance = share->allowance;
    size_t total = allowance->bytes - share->bytes + bytes;
    if (is_limited(allowance) && total > MOST_BYTES)
        return "Your unanswered requests on this host would exceed 256 MB. Send fewer at once.";
    allowance->bytes = total;
    share->bytes = bytes;
    return NULL;
}

void allowance_disconnect(struct allowance **all, struct allowance_share *share)
{
    struct allowance *allowance = share->allowance;
    allowance->bytes -= share->bytes;
    if (--allowance->connections)
        return;
    INVARIANT(*all);
    HASH_DELETE(hh, *all, allowance);
    free(allowance);
}
