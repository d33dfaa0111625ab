/* account.c - from root to a user, by this host's own word on who that is. */
#include "node/job/owner.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

bool account_find(struct arena *arena, const char *name, Pb__Identity *user)
{
    const struct passwd *account = name ? getpwnam(name) : getpwuid(geteuid());
    if (account)
        *user = (Pb__Identity){.uid = account->pw_uid,
                               .gid = account->pw_gid,
                               .user = arena_string(arena, account->pw_name),
                               .home = arena_string(arena, account->pw_dir)};
    return account != NULL;
}

bool account_give(const Pb__Identity *owner, int fd)
{
    return owner->uid == geteuid() || fchown(fd, owner->uid, owner->gid) == 0;
}

/* Where hosts disagree about accounts, the job would run with somebody else's rights. */
bool account_check(const Pb__Identity *owner, struct error *err)
{
    if (owner->uid == geteuid())
        return true;
    const struct passwd *account = getpwuid(owner->uid);
    if (account && !text_equal(account->pw_name, owner->user))
        return FAIL(err, "user %s has uid %u, which on the execution host belongs to %s",
                    owner->user, owner->uid, account->pw_name);
    account = account ? account : getpwnam(owner->user);
    return !account || account->pw_uid == owner->uid ||
           FAIL(err, "user %s has uid %u, but uid %u on the execution host", owner->user,
                owner->uid, account->pw_uid);
}

bool account_become(const Pb__Identity *user, struct error *err)
{
    if (user->uid == geteuid())
        return true;
    const struct passwd *account = getpwuid(user->uid);
    if ((account ? initgroups(account->pw_name, account->pw_gid) : setgroups(0, NULL)) < 0)
        return FAIL(err, "cannot become user %s: %m", user->user);
    /* The submitting host names the group, but cannot grant one that the account lacks here. */
    gid_t gid = !account || group_member(user->gid) ? user->gid : account->pw_gid;
    return (setresgid(gid, gid, gid) == 0 && setresuid(user->uid, user->uid, user->uid) == 0) ||
           FAIL(err, "cannot become user %s: %m", user->user);
}
