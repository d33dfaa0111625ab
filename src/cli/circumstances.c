/* circumstances.c - what a review needs to know besides the policy. */
#include "base/intern.h"
#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/units.h"
#include "cli/daemons.h"
#include "cli/review.h"
#include "wire/client.h"
#include "wire/home.h"

#include <grp.h>
#include <pwd.h>

enum {
    MOST_LOOK_UPS = 2000, /* Each may ask a directory server. */
    PATIENCE_MS = 5 * SECOND_MS,
};

/* A user's private group stands for nobody else. */
static bool look_up_group(const char *name)
{
    const struct group *group = getgrnam(name);
    if (!group)
        return false;
    const struct passwd *user = getpwnam(name);
    return !user || user->pw_gid != group->gr_gid || *group->gr_mem;
}

struct verdict_on_name {
    struct interned interned;
    bool is_group;
};

/* Each version of a timed configuration asks again, and must get the same answer. */
static bool is_system_group(const char *name)
{
    static struct intern_table verdicts;
    struct verdict_on_name *verdict = intern_take(&verdicts, text_as_bytes(name), sizeof *verdict);
    if (verdict->interned.uses == 1)
        verdict->is_group = verdicts.by_hash.count > MOST_LOOK_UPS || look_up_group(name);
    return verdict->is_group;
}

static bool configures(struct arena *arena, const char *path, const char *home)
{
    struct up_settings settings;
    struct error err;
    return settings_load(arena, home, &settings, &err) && settings.joined <= 0 &&
           file_is_same(daemons_config_path(arena, home, &settings), path);
}

/* A check needs no cluster, so one that does not answer at once is done without. */
static const Pb__Cluster *ask_cluster(struct arena *arena, const char *home)
{
    struct client client = {home, .max_tries = 1, .deadline_ms = clock_steady_ms() + PATIENCE_MS};
    Pb__Describe wanted = PB__DESCRIBE__INIT;
    Pb__Call call = PB__CALL__INIT;
    struct error err;
    wanted.hosts = true;
    call.kind_case = PB__CALL__KIND_DESCRIBE;
    call.describe = &wanted;
    const Pb__Reply *reply = client_call(&client, &call, arena, &err);
    return reply ? reply->cluster : NULL;
}

static struct seen_host host_seen(struct arena *arena, const Pb__HostView *view)
{
    struct seen_host host = {view->name, view->connected};
    MESSAGE_EACH (each, view, resources)
        if (!(*each)->measured)
            ARENA_PUSH(arena, host.attributes, host.attribute_count,
                       (struct attribute){(*each)->name, (*each)->value, (*each)->text});
    return host;
}

/* With either key, or a provider, LSF takes in hosts that lsf.cluster does not list. */
static bool expects_dynamic_hosts(const struct lsf_config *lsf)
{
    EACH (finding, lsf->findings.items, lsf->findings.count)
        if (text_equal_nocase(finding->key, "LSF_HOST_ADDR_RANGE") ||
            text_equal_nocase(finding->key, "LSF_DYNAMIC_HOST_WAIT_TIME"))
            return true;
    return lsf->cloud.provider_count > 0;
}

struct circumstances circumstances_gather(struct arena *arena, const char *path,
                                          const struct lsf_config *lsf, bool meant_for_it)
{
    struct circumstances known = {path, !file_is_directory(path), lsf && expects_dynamic_hosts(lsf),
                                  .is_system_group = is_system_group};
    const char *home = home_locate(arena);
    const Pb__Cluster *cluster =
        meant_for_it || configures(arena, path, home) ? ask_cluster(arena, home) : NULL;
    for (size_t i = 0; cluster && i < cluster->n_hosts; i++)
        ARENA_PUSH(arena, known.hosts, known.host_count, host_seen(arena, cluster->hosts[i]));
    return known;
}
