#include "sim/timetable.h"

#include "base/units.h"
#include "sim/additions.h"

static const struct preset presets[] = {
    {"fcfs", .strict = true},
    {"easy", .reserving = {.depth = 1}, .backfills = true},
    {"adaptive", .reserving = {.depth = 2, .overtakable = true}, .backfills = true,
     .order = ORDER_ADAPTIVELY},
};

const struct preset *preset_named(const char *name)
{
    EACH (preset, presets, ARRAY_LEN(presets))
        if (text_equal(preset->name, name))
            return preset;
    return NULL;
}

static void apply_preset(const struct preset *preset, struct queue_policy *queue)
{
    queue->strict = preset->strict;
    queue->reserving = preset->reserving;
    queue->backfills = preset->backfills;
    queue->order = preset->order;
}

static struct policy *one_queue_policy(void)
{
    struct policy *policy = xcalloc(1, sizeof *policy);
    policy_init(policy);
    ARENA_PUSH(&policy->arena, policy->queues, policy->queue_count, queue_policy_default("normal"));
    policy->queues->origin = QUEUE_IMPLIED;
    strings_add(&policy->arena, &policy->default_queues, policy->queues->name);
    return policy;
}

static const struct policy *version_at(struct timetable *timetable,
                                       const struct configuration *files, struct overlay overlay,
                                       int minute)
{
    VEC_EACH (version, timetable->versions)
        if (!lsf_config_differs(files->lsf, version->week_minute, minute))
            return version->policy;
    struct policy *stated = files->lsf ? lsf_config_policy(files->lsf, minute) : one_queue_policy();
    struct policy *policy = policy_derive(stated);
    VEC_PUSH(timetable->owned, stated);
    VEC_PUSH(timetable->owned, policy);
    policy->torque = files->torque;
    if (policy->torque || overlay.site)
        site_lay(policy, overlay.site ? overlay.site : &(struct pbs_site){0});
    EACH (queue, policy->queues, overlay.preset ? policy->queue_count : 0)
        apply_preset(overlay.preset, queue);
    if (overlay.machine)
        EACH (addition, overlay.machine->additions, overlay.machine->addition_count)
            addition_lay(policy, addition);
    VEC_PUSH(timetable->versions, (struct timetable_entry){minute, policy});
    return policy;
}

struct timetable timetable_create(const struct configuration *files, struct overlay overlay)
{
    struct timetable timetable = {0};
    int minutes = files->lsf && files->lsf->conditions.count ? WEEK_MINUTES : 1;
    for (int minute = 0; minute < minutes; minute++) {
        if (minute && !lsf_config_differs(files->lsf, minute - 1, minute))
            continue;
        const struct policy *policy = version_at(&timetable, files, overlay, minute);
        VEC_PUSH(timetable.entries, (struct timetable_entry){minute, policy});
    }
    return timetable;
}

void timetable_free(struct timetable *timetable)
{
    VEC_EACH (policy, timetable->owned)
        policy_destroy(*policy);
    VEC_FREE(timetable->owned);
    VEC_FREE(timetable->versions);
    VEC_FREE(timetable->entries);
}

struct policy_in_force timetable_at(const struct timetable *timetable, int64_t time_ms,
                                    int64_t utc_offset_ms)
{
    const struct timetable_entry *entries = timetable->entries.items;
    size_t count = timetable->entries.count;
    if (count == 1)
        return (struct policy_in_force){entries->policy, NEVER_MS};
    /* Weeks begin on Sunday, and 1970 began on a Thursday. */
    int64_t into_week_ms = (time_ms + utc_offset_ms + 4 * DAY_MS) % (7 * DAY_MS);
    size_t next = 1;
    while (next < count && entries[next].week_minute * MINUTE_MS <= into_week_ms)
        next++;
    int64_t end_minute = next < count ? entries[next].week_minute : WEEK_MINUTES;
    return (struct policy_in_force){entries[next - 1].policy,
                                    time_ms - into_week_ms + end_minute * MINUTE_MS};
}
