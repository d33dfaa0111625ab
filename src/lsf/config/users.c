/* users.c - the User table of lsb.users: limits on users and groups. */
#include "lsf/config/builder.h"

struct user_row {
    const char *name;
    struct cap slots;
    struct cap processor_slots;
    struct cap waiting_jobs;
    struct cap waiting_slots;
    double priority;
    struct entry entry; /* Its name. */
};

static void add_limits(struct builder *builder, const struct user_row *row, const char *whose,
                       struct consumers users)
{
    const struct keyed_limit columns[] = {
        {"MAX_JOBS", row->slots},
        {"JL/P",
         row->processor_slots,
         {.scale = SCALE_PER_PROCESSOR, .consumers[CONSUMER_HOST].each = true}},
        {"MAX_PEND_JOBS", row->waiting_jobs, {.measure = MEASURE_WAITING_JOBS}},
        {"MAX_PEND_SLOTS", row->waiting_slots, {.measure = MEASURE_WAITING_SLOTS}},
    };
    EACH (column, columns, ARRAY_LEN(columns))
        limit_add_keyed(builder, *column, whose, CONSUMER_USER, users);
}

static void finish_user(struct builder *builder, void *memory, struct place place)
{
    struct user_row *row = memory;
    if (!claim_name(builder, NAME_USER_ROW, row->name))
        return;
    if (text_equal_nocase(row->name, "default"))
        builder->default_user = row;
    else
        ARENA_PUSH(&builder->scratch, builder->user_rows, builder->user_row_count, row);
    row->entry = *section_entry(&builder->section, "USER_NAME");
}

/* Returns whether the row speaks for single users, whom the default row then leaves alone. */
static bool add_row(struct builder *builder, const struct user_row *row, const char *name)
{
    bool each = text_ends(row->name, "@");
    bool of_group = each || text_ends(row->name, "/") || is_group(builder, NAME_USER, name);
    refer_to(builder, NAME_USER, &row->entry, name);
    add_limits(builder, row, row->name,
               (struct consumers){members_of_one(builder->arena, name), each});
    if (row->priority)
        credential_add(
            builder,
            (struct credential){of_group ? CREDENTIAL_GROUP : CREDENTIAL_USER, name, row->priority},
            row->entry.place);
    return each || !of_group;
}

static void add_default_row(struct builder *builder, const struct user_row *row,
                            struct members unlisted, const struct names *listed)
{
    const struct groups *groups = &builder->policy.user_groups;
    add_limits(builder, row, "default", (struct consumers){unlisted, true});
    size_t first_of_groups = builder->policy.limit_count;
    EACH (group, groups->items, groups->count)
        if (!names_item(listed, group->name))
            add_limits(builder, row,
                       arena_printf(&builder->scratch, "default, for %s", group->name),
                       (struct consumers){members_of_one(builder->arena, group->name)});
    /* The row is not at fault if it does nothing for one group. */
    for (size_t i = first_of_groups; i < builder->policy.limit_count; i++)
        builder->policy.limits[i].cited.key = NULL;
    if (row->priority)
        credential_add(builder, (struct credential){CREDENTIAL_USER, NULL, row->priority},
                       row->entry.place);
}

/* Only now is it known which names are groups, since either table may come first. */
void users_complete(struct builder *builder)
{
    struct members unlisted = {0};
    struct names listed = {0};
    EACH (row, builder->user_rows, builder->user_row_count) {
        const char *written = (*row)->name;
        size_t length = strlen(written) - (text_ends(written, "@") || text_ends(written, "/"));
        const char *name = arena_copy(builder->arena, written, length);
        names_entry(&listed, name)->item = *row;
        if (add_row(builder, *row, name))
            ARENA_PUSH(builder->arena, unlisted.items, unlisted.count,
                       (struct member){MEMBER_NAME, name, .excluded = true});
    }
    if (builder->default_user)
        add_default_row(builder, builder->default_user, unlisted, &listed);
    names_free(&listed);
}

#define FIELD(name) offsetof(struct user_row, name)

static const struct key keys[] = {
    {"USER_NAME", read_name, FIELD(name),
     .doc = "A user; a group, in total; group@, for each member; or default, for each user and "
            "group without a row."},
    {"MAX_JOBS", read_cap, FIELD(slots), .doc = "Most slots in the whole cluster."},
    {"JL/P", read_fractional_cap, FIELD(processor_slots),
     .doc = "Most slots for each processor of a host."},
    {"MAX_PEND_JOBS", read_waiting_cap, FIELD(waiting_jobs),
     .doc = "Most waiting jobs. More are refused."},
    {"MAX_PEND_SLOTS", read_waiting_cap, FIELD(waiting_slots),
     .doc = "Most slots that waiting jobs ask for. More are refused."},
    {"PRIORITY", read_number, FIELD(priority), .min = -INT32_MAX,
     .doc = "The value of USER in APS_PRIORITY, or for a group of UG."},
};

const struct section_kind user_section = {
    FILE_USERS,
    "User",
    BODY_TABLE,
    KEYS(keys),
    .draft_size = sizeof(struct user_row),
    .finish = finish_user,
};
