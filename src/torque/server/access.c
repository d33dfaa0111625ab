/* access.c - who may submit what, and from where. */
#include "torque/server/site.h"
#include "torque/syntax/values.h"

static const struct refusal accepted = {REFUSED_NOTHING};

/* `host` is NULL where the entries are hosts themselves, and "" where they are groups. */
static bool entry_matches(struct arena *arena, const char *entry, const char *name,
                          const char *host)
{
    if (!host)
        return pbs_host_matches(entry, name);
    const char *who = pbs_without_server(arena, entry);
    const char *at = strchr(entry, '@');
    return (text_equal(who, name) || text_equal(who, "*")) &&
           (!at || pbs_host_matches(at + 1, host));
}

/* The first entry that matches decides. A lone + or - decides for all that match none. */
static bool list_admits(struct arena *arena, const Pb__PbsObject *object, const char *list,
                        const char *name, const char *host)
{
    struct strings entries = object_list(arena, object, list);
    EACH (each, entries.items, entries.count) {
        const char *entry = *each + (**each == '+' || **each == '-');
        if (*entry && entry_matches(arena, entry, name, host))
            return **each != '-';
    }
    return strings_contain(entries, "+");
}

static bool host_may_submit(struct arena *arena, const Pb__PbsObject *server,
                            const struct applicant *applicant)
{
    return !object_flag(server, "acl_host_enable", false) || applicant->at_controller ||
           object_flag(server, "allow_node_submit", false) ||
           list_admits(arena, server, "acl_hosts", applicant->host, NULL) ||
           list_admits(arena, server, "submit_hosts", applicant->host, NULL);
}

struct refusal access_to_server(struct arena *arena, const struct pbs_site *site,
                                const struct applicant *applicant)
{
    const Pb__PbsObject *server = site->server;
    const char *user = applicant->owner->user;
    if (!host_may_submit(arena, server, applicant))
        return (struct refusal){
            REFUSED_PERMISSION,
            .detail =
                arena_printf(arena, "host %s is not in the server's acl_hosts", applicant->host)};
    if (object_flag(server, "acl_user_enable", false) &&
        !list_admits(arena, server, "acl_users", user, applicant->host))
        return (struct refusal){
            REFUSED_PERMISSION,
            .detail = arena_printf(arena, "user %s is not in the server's acl_users", user)};
    if (!applicant->owner->uid && object_text(server, "acl_roots") &&
        !list_admits(arena, server, "acl_roots", user, applicant->host))
        return (struct refusal){
            REFUSED_ROOT,
            .detail = arena_printf(arena, "%s@%s is not in acl_roots", user, applicant->host)};
    return accepted;
}

static bool switch_is_on(const struct pbs_site *site, const Pb__PbsObject *queue, const char *name)
{
    return object_flag(queue, name, object_flag(site->server, name, false));
}

/* A user's first group is the primary one. */
static bool group_may_submit(struct arena *arena, const struct pbs_site *site,
                             const Pb__PbsObject *queue, const Pb__Identity *owner,
                             const char *named)
{
    if (*named && list_admits(arena, queue, "acl_groups", named, ""))
        return true;
    bool sloppy = switch_is_on(site, queue, "acl_group_sloppy");
    EACH (group, owner->groups, sloppy ? owner->n_groups : MIN(owner->n_groups, !*named))
        if (list_admits(arena, queue, "acl_groups", *group, ""))
            return true;
    return false;
}

/* The list that keeps the job out, or NULL. */
static const char *barring_list(struct arena *arena, const struct pbs_site *site,
                                const Pb__PbsObject *queue, const struct applicant *applicant,
                                const Pb__JobSpec *spec)
{
    bool by_user = object_flag(queue, "acl_user_enable", false);
    bool by_group = object_flag(queue, "acl_group_enable", false);
    bool user_fails =
        by_user && !list_admits(arena, queue, "acl_users", applicant->owner->user, applicant->host);
    bool group_fails =
        by_group && !group_may_submit(arena, site, queue, applicant->owner, spec->user_group);
    if (object_flag(queue, "acl_host_enable", false) &&
        !list_admits(arena, queue, "acl_hosts", applicant->host, NULL))
        return "acl_hosts";
    if (by_user && by_group && switch_is_on(site, queue, "acl_logic_or"))
        return user_fails && group_fails ? "acl_users or acl_groups" : NULL;
    if (user_fails)
        return "acl_users";
    return group_fails ? "acl_groups" : NULL;
}

static const char *disallowed_type(struct arena *arena, const Pb__PbsObject *queue,
                                   const Pb__JobSpec *spec)
{
    const char *const types[] = {
        spec->console == PB__JOB_SPEC__CONSOLE__BATCH ? "batch" : "interactive",
        spec->rerun == ANSWER_YES ? "rerunable" : "nonrerunable",
        spec->pbs && spec->pbs->fault_tolerant ? "fault_tolerant" : "fault_intolerant",
        spec->n_indices ? "job_array" : "",
    };
    struct strings disallowed = object_list(arena, queue, "disallowed_types");
    EACH (type, types, ARRAY_LEN(types))
        if (strings_contain(disallowed, *type))
            return *type;
    return NULL;
}

struct refusal access_to_queue(struct arena *arena, const struct pbs_site *site,
                               const Pb__PbsObject *queue, const struct applicant *applicant,
                               const Pb__JobSpec *spec)
{
    const char *list = barring_list(arena, site, queue, applicant, spec);
    const char *type = disallowed_type(arena, queue, spec);
    if (list)
        return (struct refusal){REFUSED_QUEUE_USER, queue->name,
                                arena_printf(arena, "%s@%s is not admitted by %s of queue %s",
                                             applicant->owner->user, applicant->host, list,
                                             queue->name)};
    if (type)
        return (struct refusal){
            REFUSED_QUEUE_USER, queue->name,
            arena_printf(arena, "queue %s disallows %s jobs", queue->name, type)};
    return accepted;
}
