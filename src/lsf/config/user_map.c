/* user_map.c - the UserMap table of lsb.users: whose account another cluster's user gets here. */
#include "lsf/config/builder.h"

enum direction {
    DIRECTION_IMPORT,
    DIRECTION_EXPORT,
};

struct map_row {
    struct strings locals;
    struct strings remotes;
    enum direction direction;
};

static void add_mapping(struct builder *builder, const char *remote, const char *local)
{
    struct policy *policy = &builder->policy;
    const struct entry *entry = section_entry(&builder->section, "REMOTE");
    const char *at = strrchr(remote, '@');
    if (!at || at == remote || !at[1]) {
        REJECT(builder, entry, "expected user@cluster, but found \"%s\"", remote);
        return;
    }
    struct user_mapping mapping = {
        at + 1, arena_copy(builder->arena, remote, (size_t)(at - remote)), local};
    struct name *seen = names_entry(&builder->names[NAME_REMOTE_USER], remote);
    if (seen->is_known)
        WARN_ABOUT(builder, entry, STATUS_NO_EFFECT, "an earlier row maps %s", remote);
    else
        ARENA_PUSH(builder->arena, policy->user_mappings, policy->user_mapping_count, mapping);
    seen->is_known = true;
}

static void finish_row(struct builder *builder, void *memory, struct place place)
{
    const struct map_row *row = memory;
    const struct entry *local = section_entry(&builder->section, "LOCAL");
    const struct entry *direction = section_entry(&builder->section, "DIRECTION");
    if (!row->locals.count || !row->remotes.count || !direction) {
        NOTE_ERROR(builder->notebook, place, "UserMap", "a row needs LOCAL, REMOTE and DIRECTION");
        return;
    }
    if (row->direction == DIRECTION_EXPORT) {
        WARN_ABOUT(builder, direction, STATUS_NO_EFFECT,
                   "the cluster that receives a job maps its user, with a row of its own");
        return;
    }
    if (strings_contain(row->locals, "root")) {
        REJECT(builder, local, "a forwarded job never runs as root");
        return;
    }
    if (row->locals.count > 1)
        WARN_ABOUT(builder, local, STATUS_ENFORCED, "only the first of them is used");
    EACH (remote, row->remotes.items, row->remotes.count)
        add_mapping(builder, *remote, row->locals.items[0]);
}

static const struct key keys[] = {
    {"LOCAL", read_words, offsetof(struct map_row, locals), .doc = "An account here. Never root."},
    {"REMOTE", read_words, offsetof(struct map_row, remotes),
     .doc = "user@cluster, or several in parentheses, whose forwarded jobs run under it."},
    {"DIRECTION", read_choice, offsetof(struct map_row, direction), .choices = "import export",
     .doc = "import. A row for export has no effect, since the receiving cluster decides."},
};

const struct section_kind user_map_section = {
    FILE_USERS,           "UserMap", BODY_TABLE, KEYS(keys), .draft_size = sizeof(struct map_row),
    .finish = finish_row,
};
