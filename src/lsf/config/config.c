#include "lsf/config/config.h"

#include "base/window.h"
#include "lsf/config/cloud.h"
#include "lsf/config/mistakes.h"

enum {
    MAX_CONDITIONS = 500,
    MAX_CONDITION_BYTES = 32 * 1024, /* Of them all. */
    MAX_VERSIONS = 200,
    MAX_READINGS = 4,
};

static struct policy *build(const struct lsf_config *config, int week_minute,
                            struct notebook notebook, bool check_names)
{
    struct builder builder = {.notebook = notebook, .whole_cluster = config->whole_cluster};
    policy_init(&builder.policy);
    builder.arena = &builder.policy.arena;
    builder.policy.cluster_name = arena_string(builder.arena, config->cluster_name);
    builder.policy.cloud.sources = cloud_sources_copy(builder.arena, &config->cloud);
    EACH (kind, section_kinds, section_kind_count)
        if (!(*kind)->draft_size)
            draft_fill(&builder, *kind, &builder);
    for (enum lsf_file file = 0; file < LSF_FILES; file++)
        sections_read(&builder, file, lines_select(notebook, config->files[file], week_minute));
    mistakes_check_queues(&builder);
    compute_units_complete(&builder);
    hosts_complete(&builder);
    users_complete(&builder);
    queues_complete(&builder);
    applications_complete(&builder);
    limits_complete(&builder);
    if (check_names)
        references_check(&builder);
    EACH (names, builder.names, ARRAY_LEN(builder.names))
        names_free(names);
    arena_free(&builder.scratch);
    builder.policy.cluster_name = text_or(builder.policy.cluster_name, "sluice");
    settings_put(builder.arena, &builder.policy.settings, "RESOURCE_RESERVE_PER_TASK",
                 builder.policy.reserve_per_task ? "Y" : "N");
    return memcpy(xcalloc(1, sizeof builder.policy), &builder.policy, sizeof builder.policy);
}

struct policy *lsf_config_policy(const struct lsf_config *config, int week_minute)
{
    struct arena scratch = {0};
    struct findings already_reported = {0};
    struct policy *policy =
        build(config, week_minute, (struct notebook){&scratch, &already_reported}, false);
    arena_free(&scratch);
    return policy;
}

/* A byte for each #if and #elif, saying whether it holds. */
static char *outcomes(const struct source_lines *conditions, int week_minute, struct arena *arena)
{
    char *text = arena_alloc(arena, conditions->count + 1, 1);
    for (size_t i = 0; i < conditions->count; i++)
        text[i] = line_condition_holds(&conditions->items[i], week_minute) ? 'y' : 'n';
    return text;
}

bool lsf_config_differs(const struct lsf_config *config, int week_minute, int other_week_minute)
{
    struct arena arena = {0};
    bool differs = !text_equal(outcomes(&config->conditions, week_minute, &arena),
                               outcomes(&config->conditions, other_week_minute, &arena));
    arena_free(&arena);
    return differs;
}

static void collect_conditions(struct lsf_config *config)
{
    EACH (file, config->files, LSF_FILES)
        EACH (line, file->items, file->count)
            if (line->kind == LINE_IF || line->kind == LINE_ELIF)
                ARENA_PUSH(&config->arena, config->conditions.items, config->conditions.count,
                           *line);
}

static bool conditions_are_few(const struct source_lines *conditions, struct notebook notebook)
{
    size_t bytes = 0;
    for (size_t i = 0; i < conditions->count; i++) {
        bytes += strlen(conditions->items[i].text);
        if (i == MAX_CONDITIONS || bytes > MAX_CONDITION_BYTES) {
            NOTE_ERROR(notebook, conditions->items[i].place, "#if",
                       "there may be %d conditions, of %d bytes in all", MAX_CONDITIONS,
                       MAX_CONDITION_BYTES);
            return false;
        }
    }
    return true;
}

/* Versions share most of their lines, so only what is new about this one is kept. */
static void check_version(const struct lsf_config *config, int minute, struct notebook notebook)
{
    struct arena scratch = {0};
    struct findings findings = {0};
    policy_destroy(build(config, minute, (struct notebook){&scratch, &findings}, true));
    findings_adopt(notebook, findings);
    arena_free(&scratch);
}

struct week_minutes lsf_config_versions(const struct lsf_config *config, struct arena *arena)
{
    const struct source_lines *conditions = &config->conditions;
    bool turns[WEEK_MINUTES] = {true};
    EACH (condition, conditions->items, conditions->count)
        line_condition_turns(condition, turns);
    struct strings seen = {0};
    struct week_minutes minutes = {0};
    for (int minute = 0; minute < WEEK_MINUTES && seen.count <= MAX_VERSIONS; minute++) {
        const char *version = turns[minute] ? outcomes(conditions, minute, arena) : NULL;
        if (version && !strings_contain(seen, version)) {
            strings_add(arena, &seen, version);
            ARENA_PUSH(arena, minutes.items, minutes.count, minute);
        }
    }
    return minutes;
}

/* A mistake in the night's lines is reported by day, not when they come into force. */
static void check_every_version(const struct lsf_config *config, struct notebook notebook)
{
    struct arena scratch = {0};
    struct week_minutes minutes = lsf_config_versions(config, &scratch);
    if (minutes.count > MAX_VERSIONS)
        NOTE_ERROR(notebook, config->conditions.items[0].place, "#if",
                   "the conditions may give %d different configurations in a week", MAX_VERSIONS);
    else
        EACH (minute, minutes.items, minutes.count)
            check_version(config, *minute, notebook);
    arena_free(&scratch);
}

/* Skipping a line can uncover another mistake, as in an earlier line with the same key. */
static void check_and_skip_mistakes(struct lsf_config *config, struct notebook notebook)
{
    bool again = true;
    for (int reading = 1; again; reading++) {
        struct arena scratch = {0};
        struct findings findings = {0};
        check_every_version(config, (struct notebook){&scratch, &findings});
        again = reading < MAX_READINGS && mistakes_skip_lines(config, findings);
        if (!again)
            findings_adopt(notebook, findings);
        arena_free(&scratch);
    }
}

struct lsf_config *lsf_config_read(const char *path)
{
    struct lsf_config *config = xcalloc(1, sizeof *config);
    struct notebook notebook = {&config->arena, &config->findings};
    layout_read(config, arena_string(&config->arena, path));
    collect_conditions(config);
    if (conditions_are_few(&config->conditions, notebook))
        check_and_skip_mistakes(config, notebook);
    findings_merge(notebook);
    config->loads = true;
    EACH (finding, config->findings.items, config->findings.count)
        config->loads &= finding->severity != SEVERITY_ERROR;
    return config;
}

void lsf_config_destroy(struct lsf_config *config)
{
    if (config)
        arena_free(&config->arena);
    free(config);
}
