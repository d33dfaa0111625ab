/* references.c - names: defining them, listing them, and warning of those that nothing defines. */
#include "lsf/config/builder.h"
#include "lsf/syntax/values.h"

#include <grp.h>
#include <pwd.h>

bool claim_name(struct builder *builder, enum name_kind kind, const char *name)
{
    const struct section *section = &builder->section;
    struct name *known = name ? names_entry(&builder->names[kind], name) : NULL;
    if (!known || known->is_known) {
        NOTE_ERROR(builder->notebook, section->place, section->kind->keys[0].name,
                   known ? "an earlier %s has the same name" : "this %s has none",
                   section->kind->name);
        return false;
    }
    known->is_known = true;
    return true;
}

bool is_group(struct builder *builder, enum name_kind kind, const char *name)
{
    return names_entry(&builder->names[kind], name)->is_group;
}

struct members members_of_one(struct arena *arena, const char *name)
{
    struct members members = {0};
    ARENA_PUSH(arena, members.items, members.count, (struct member){MEMBER_NAME, name});
    return members;
}

/* Projects need no definition. */
void refer_to(struct builder *builder, enum name_kind kind, const struct entry *entry,
              const char *name)
{
    if (kind != NAME_PROJECT && !member_name_is_pattern(name))
        ARENA_PUSH(&builder->scratch, builder->references, builder->reference_count,
                   (struct reference){kind, *entry, name});
}

bool parse_list(struct builder *builder, enum name_kind kind, const struct entry *entry,
                const char *text, struct members *members, struct error *err)
{
    if (!lsf_parse_members(builder->arena, text, members, err))
        return false;
    EACH (member, members->items, members->count) {
        if (text_equal(member->name, "allremote") || text_equal(member->name, "!"))
            WARN_ABOUT(builder, entry, STATUS_UNSUPPORTED, "\"%s\" is unsupported, and adds nobody",
                       member->name);
        else if (member->kind == MEMBER_NAME)
            refer_to(builder, kind, entry, member->name);
    }
    return true;
}

bool read_users(struct builder *builder, const struct key *key, const struct entry *entry,
                void *field, struct error *err)
{
    return parse_list(builder, NAME_USER, entry, entry->value, field, err);
}

bool read_hosts(struct builder *builder, const struct key *key, const struct entry *entry,
                void *field, struct error *err)
{
    return parse_list(builder, NAME_HOST, entry, entry->value, field, err);
}

bool read_queues(struct builder *builder, const struct key *key, const struct entry *entry,
                 void *field, struct error *err)
{
    return parse_list(builder, NAME_QUEUE, entry, entry->value, field, err);
}

bool read_applications(struct builder *builder, const struct key *key, const struct entry *entry,
                       void *field, struct error *err)
{
    return parse_list(builder, NAME_APPLICATION, entry, entry->value, field, err);
}

bool read_projects(struct builder *builder, const struct key *key, const struct entry *entry,
                   void *field, struct error *err)
{
    return parse_list(builder, NAME_PROJECT, entry, entry->value, field, err);
}

static bool is_account_here(const char *name)
{
    char scratch[65536];
    struct passwd user;
    struct passwd *found_user = NULL;
    struct group group;
    struct group *found_group = NULL;
    /* An error, such as a group too large for the space, is no proof of absence. */
    return getpwnam_r(name, &user, scratch, sizeof scratch, &found_user) != 0 || found_user ||
           getgrnam_r(name, &group, scratch, sizeof scratch, &found_group) != 0 || found_group;
}

/* Says whether the name is known. */
static bool check_user(struct builder *builder, const struct reference *reference)
{
    struct name *name = names_entry(&builder->names[NAME_USER], reference->name);
    name->is_known = name->is_known || name->is_group || is_account_here(reference->name);
    if (!name->is_known)
        WARN_ABOUT(builder, &reference->entry, STATUS_ENFORCED, "%s is no user or group known here",
                   reference->name);
    return name->is_known;
}

static void check_defined(struct builder *builder, const struct reference *reference)
{
    static const char *const nouns[NAME_KINDS] = {[NAME_QUEUE] = "queue",
                                                  [NAME_APPLICATION] = "application",
                                                  [NAME_SERVICE_CLASS] = "service class"};
    const struct name *name = names_entry(&builder->names[reference->kind], reference->name);
    if (name->is_known || name->is_group)
        return;
    if (reference->kind != NAME_HOST)
        WARN_ABOUT(builder, &reference->entry, STATUS_ENFORCED, "%s %s is not defined%s",
                   nouns[reference->kind], reference->name,
                   builder->whole_cluster ? "" : " in this file");
    else if (builder->policy.lists_hosts)
        WARN_ABOUT(builder, &reference->entry, STATUS_ENFORCED,
                   "%s is no host in lsf.cluster, and no host group", reference->name);
}

void references_check(struct builder *builder)
{
    /* Each miss asks every name service, and another site's files hold nothing but misses. */
    enum {
        MAX_UNKNOWN_USERS = 100
    };
    int unknown = 0;
    EACH (reference, builder->references, builder->reference_count) {
        if (reference->kind != NAME_USER)
            check_defined(builder, reference);
        else if (unknown < MAX_UNKNOWN_USERS && !check_user(builder, reference) &&
                 ++unknown == MAX_UNKNOWN_USERS)
            WARN_ABOUT(builder, &reference->entry, STATUS_ENFORCED,
                       "%d users are unknown, so the rest are not looked up", unknown);
    }
}
