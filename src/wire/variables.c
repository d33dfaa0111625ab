#include "wire/variables.h"

#include "wire/granted.h"
#include "wire/tether.h"

/* The kernel refuses to start a program with any one variable much longer than this. */
enum {
    VARIABLE_MAX_BYTES = 128000
};

void variables_add(struct arena *arena, struct strings *list, const struct variable *variables,
                   size_t count)
{
    EACH (each, variables, count) {
        bool set = each->value && strlen(each->value) < VARIABLE_MAX_BYTES;
        strings_add(arena, list,
                    set ? arena_printf(arena, "%s=%s", each->name, each->value) : each->name);
    }
}

static bool names_same_variable(const char *a, const char *b)
{
    size_t length = strcspn(a, "=");
    return strncmp(a, b, length) == 0 && (b[length] == '=' || !b[length]);
}

static bool is_among(struct strings list, const char *assignment)
{
    EACH (other, list.items, list.count)
        if (**other == *assignment && names_same_variable(*other, assignment))
            return true;
    return false;
}

void variables_add_new(struct arena *arena, struct strings *list, struct strings more)
{
    struct strings before = *list;
    EACH (assignment, more.items, more.count)
        if (!is_among(before, *assignment))
            strings_add(arena, list, *assignment);
}

struct strings variables_unpack(struct arena *arena, struct bytes packed)
{
    struct strings list = {0};
    const char *copy = arena_copy(arena, packed.data, packed.size);
    for (const char *at = copy; at < copy + packed.size; at += strlen(at) + 1)
        strings_add(arena, &list, at);
    return list;
}

const char *variables_find(struct strings list, const char *name, size_t length)
{
    EACH (each, list.items, list.count)
        if (strncmp(*each, name, length) == 0 && (*each)[length] == '=')
            return *each + length + 1;
    return NULL;
}

/* With no units a variable is set empty, which keeps the job off every device. */
static void add_devices(struct arena *arena, struct strings *list, const Pb__Launch *launch)
{
    MESSAGE_EACH (holding, launch, holdings) {
        const char *name = (*holding)->variable;
        if (!*name || !granted_is_here(launch, *holding) || is_among(*list, name))
            continue;
        struct granted devices = granted_to_variable(arena, launch, name);
        const char *units = granted_list(arena, devices.units, devices.count);
        variables_add(arena, list, &(struct variable){name, units}, 1);
        /* The numbers are NVML's. Left to itself, CUDA counts from the fastest device. */
        if (text_equal(name, "CUDA_VISIBLE_DEVICES"))
            strings_add(arena, list, "CUDA_DEVICE_ORDER=PCI_BUS_ID");
    }
}

/* Its environment is that of another cluster's account. */
static void add_guest_account(struct arena *arena, struct strings *list, const Pb__Identity *owner)
{
    const struct variable variables[] = {
        {"HOME", owner->home}, {"USER", owner->user}, {"LOGNAME", owner->user}};
    variables_add(arena, list, variables, ARRAY_LEN(variables));
}

void variables_add_common(struct arena *arena, struct strings *list, struct whereabouts job)
{
    const struct variable variables[] = {
        {JOB_VARIABLE, arena_printf(arena, "%lu", job.launch->job->id)},
        {INDEX_VARIABLE, arena_printf(arena, "%u", job.index)},
        {HOST_FILE_VARIABLE, job.host_file},
        {SUPERVISOR_VARIABLE, arena_printf(arena, "%d", job.supervisor_pid)},
    };
    variables_add(arena, list, variables, ARRAY_LEN(variables));
    add_devices(arena, list, job.launch);
    const Pb__JobRecord *record = job.launch->job;
    if (record->origin && !text_equal(record->origin->user, record->owner->user))
        add_guest_account(arena, list, record->owner);
}

char **variables_settle(struct arena *arena, struct strings fresh, struct strings inherited,
                        struct strings fallbacks)
{
    struct strings all = {0};
    EACH (assignment, inherited.items, inherited.count)
        if (!is_among(fresh, *assignment))
            strings_add(arena, &all, *assignment);
    EACH (assignment, fresh.items, fresh.count)
        if (strchr(*assignment, '='))
            strings_add(arena, &all, *assignment);
    variables_add_new(arena, &all, fallbacks);
    strings_add(arena, &all, NULL);
    return all.items;
}
