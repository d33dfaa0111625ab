/* review.c - builds the policy as the controller would, for every time of the week, and reviews it.
 * A setting is blamed only if it is at fault whenever it is in force: a limit that is hidden by day
 * may well be meant for the night. */
#include "cli/review.h"

#include "base/intern.h"
#include "base/vec.h"
#include "torque/config/maui/maui.h"
#include "torque/server/site.h"

/* A line that has been blamed. */
struct blamed_line {
    struct interned interned;
    size_t versions;    /* In which it is in force. */
    int counted_minute; /* The last of those, counting from 1. */
};

/* One kind of mistake in one key of such a line. */
struct fault {
    struct interned interned;
    struct blamed_line *line;
    size_t versions; /* In which it was found. */
    size_t latest_version;
    struct mistakes mistakes; /* As the first of those had them. */
};

struct docket {
    struct arena *arena;
    struct intern_table lines;
    struct intern_table faults;
    struct buffer key;
};

/* qmgr's queues are in the store, so each class that maui.cfg names is taken to be one. */
static struct pbs_objects classes_of(struct arena *arena, const struct maui *maui)
{
    struct pbs_objects queues = {0};
    EACH (setting, maui->items, maui->count) {
        if (setting->subject.section != MAUI_CLASS || maui_is_usual(setting->subject.name) ||
            !maui_opens_section(maui, setting))
            continue;
        Pb__PbsObject *queue = MESSAGE_NEW(arena, pbs_object);
        queue->kind = PB__PBS_OBJECT__KIND__QUEUE;
        queue->name = field_text(setting->subject.name);
        ARENA_PUSH(arena, queues.items, queues.count, queue);
    }
    return queues;
}

static struct mistakes review_laid(struct arena *arena, struct policy *stated,
                                   const struct torque_config *torque,
                                   const struct circumstances *known)
{
    stated->torque = torque;
    struct policy *policy = policy_derive(stated);
    struct pbs_site site = {0};
    if (torque && torque->maui)
        site.queues = classes_of(&policy->arena, torque->maui);
    EACH (host, known->hosts, known->host_count)
        strings_add(&policy->arena, &site.hosts, host->name);
    site_lay(policy, &site);
    policy->lists_hosts |= torque && torque->nodes.count;
    struct mistakes mistakes = policy_review(arena, policy, known);
    policy_destroy(policy);
    return mistakes;
}

static struct bytes key_of_line(struct docket *docket, struct place place)
{
    buffer_truncate(&docket->key, 0);
    buffer_printf(&docket->key, "%d:%s", place.line, place.file);
    return key_bytes(&docket->key);
}

/* Versions count from 1. */
static void file_mistake(struct docket *docket, struct mistake mistake, size_t version)
{
    struct place place = {mistake.cited.file, mistake.cited.line};
    struct blamed_line *line =
        intern_take(&docket->lines, key_of_line(docket, place), sizeof *line);
    buffer_printf(&docket->key, " %s %s", mistake.cited.key, mistake.code);
    struct fault *fault = intern_take(&docket->faults, key_bytes(&docket->key), sizeof *fault);
    fault->line = line;
    fault->versions += fault->latest_version != version;
    fault->latest_version = version;
    if (fault->versions > 1)
        return;
    mistake.cited = cite(docket->arena, place, mistake.cited.key);
    mistake.message = arena_string(docket->arena, mistake.message);
    ARENA_PUSH(docket->arena, fault->mistakes.items, fault->mistakes.count, mistake);
}

static void count_lines_in_force(struct docket *docket, const struct lsf_config *lsf, int minute)
{
    struct arena scratch = {0};
    struct notebook already_reported = {&scratch, &(struct findings){0}};
    EACH (file, lsf->files, LSF_FILES) {
        struct source_lines chosen = lines_select(already_reported, *file, minute);
        EACH (each, chosen.items, chosen.count) {
            struct blamed_line *line =
                intern_find(&docket->lines, key_of_line(docket, each->place));
            /* A file may be included more than once. */
            if (line && line->counted_minute != minute + 1) {
                line->counted_minute = minute + 1;
                line->versions++;
            }
        }
    }
    arena_free(&scratch);
}

static int compare_mistakes(const void *first, const void *second)
{
    const struct mistake *a = first;
    const struct mistake *b = second;
    int order = strcmp(a->cited.file, b->cited.file);
    order = order ? order : COMPARE(a->cited.line, b->cited.line);
    return order ? order : strcmp(a->message, b->message);
}

static struct mistakes close_docket(struct docket *docket)
{
    struct mistakes lasting = {0};
    INTERN_EACH (fault, fault, docket->faults)
        if (fault->versions >= fault->line->versions)
            EACH (mistake, fault->mistakes.items, fault->mistakes.count)
                ARENA_PUSH(docket->arena, lasting.items, lasting.count, *mistake);
    sort_items(lasting.items, lasting.count, sizeof *lasting.items, compare_mistakes);
    intern_clear(&docket->lines);
    intern_clear(&docket->faults);
    buffer_free(&docket->key);
    return lasting;
}

struct mistakes configuration_review(struct arena *arena, struct circumstances known,
                                     const struct lsf_config *lsf,
                                     const struct torque_config *torque)
{
    static const struct lsf_config no_files;
    struct docket docket = {arena};
    lsf = lsf ? lsf : &no_files;
    struct week_minutes minutes = lsf_config_versions(lsf, arena);
    for (size_t i = 0; i < minutes.count; i++) {
        struct arena scratch = {0};
        struct policy *stated = lsf_config_policy(lsf, minutes.items[i]);
        struct mistakes found = review_laid(&scratch, stated, torque, &known);
        EACH (mistake, found.items, found.count)
            file_mistake(&docket, *mistake, i + 1);
        policy_destroy(stated);
        arena_free(&scratch);
    }
    EACH (minute, minutes.items, minutes.count > 1 ? minutes.count : 0)
        count_lines_in_force(&docket, lsf, *minute);
    return close_docket(&docket);
}
