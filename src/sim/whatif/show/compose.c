/* compose.c - what the answer says, and in what order. */
#include "base/units.h"
#include "sim/whatif/show/document.h"

enum {
    ROWS_SHOWN = 20,
    QUEUES_SHOWN = 100,
    REASONS_SHOWN = 10,
    IDS_SHOWN = 10,
};

/* For "%zu job%s" and the like. */
#define COUNTED(count) (size_t)(count), (count) == 1 ? "" : "s"

static const char *const effect_titles[EFFECTS] = {
    [EFFECT_REFUSED] = "Jobs that the proposal would refuse",
    [EFFECT_NEVER_RUNS] = "Jobs that would never run",
    [EFFECT_KILLED] = "Jobs that would be killed",
    [EFFECT_CUT_SHORT] = "Jobs that would be cut short",
    [EFFECT_RESCUED] = "Jobs that run only under the proposal",
    [EFFECT_FAILS_EITHER_WAY] = "Jobs that run in neither replay",
};

static const char *const verdicts[LIKENESSES] = {
    [LIKENESS_UNKNOWN] = "The log does not say when jobs started, so the replay cannot be checked.",
    [LIKENESS_POOR] = "The current replay does not match what really happened. Treat the "
                      "comparison as a hint only.",
    [LIKENESS_ROUGH] = "The current replay roughly matches what really happened. Trust the "
                       "direction of a change more than its size.",
    [LIKENESS_CLOSE] = "The current replay closely matches what really happened.",
};

struct composer {
    struct arena *arena;
    struct study *study;
    const struct comparison *comparison;
    struct document document;
};

static struct chapter *last_chapter(const struct composer *composer)
{
    return &composer->document.chapters[composer->document.count - 1];
}

static void begin(struct composer *composer, const char *title, struct table table,
                  enum picture picture)
{
    ARENA_PUSH(composer->arena, composer->document.chapters, composer->document.count,
               (struct chapter){title, .table = table, picture});
}

PRINTF_LIKE(3) static void say(struct composer *composer, bool is_detail, const char *format, ...)
{
    struct chapter *chapter = last_chapter(composer);
    va_list arguments;
    va_start(arguments, format);
    ARENA_PUSH(composer->arena, chapter->lines, chapter->line_count,
               (struct line){arena_vprintf(composer->arena, format, arguments), is_detail});
    va_end(arguments);
}

static void describe_addition(struct composer *composer, const struct addition *addition)
{
    static const struct {
        enum builtin_resource resource;
        const char *noun;
    } shown[] = {{RESOURCE_SLOTS, "slot"}, {RESOURCE_MEMORY}, {RESOURCE_GPUS, "GPU"}};
    struct arena *arena = composer->arena;
    struct strings parts = {0};
    EACH (given, addition->overrides, addition->override_count) {
        int64_t amount = (int64_t)given->number;
        EACH (kind, shown, ARRAY_LEN(shown))
            if (text_equal(given->resource, RESOURCE_NAME(kind->resource)))
                strings_add(arena, &parts,
                            kind->noun ? arena_printf(arena, "%ld %s%s", amount, kind->noun,
                                                      amount == 1 ? "" : "s")
                                       : units_format_size(arena, amount, amount));
    }
    say(composer, true, "%zu more host%s like %s%s%s", COUNTED(addition->hosts), addition->model,
        parts.count ? ", but with " : "", strings_join(arena, parts, ", "));
}

static void describe_variant(struct composer *composer, const char *name,
                             const struct variant *variant)
{
    const char *policy =
        variant->preset ? arena_printf(composer->arena, " with policy %s", variant->preset->name)
                        : "";
    say(composer, false, "%s: %s%s, on %zu slot%s of %zu host%s", name,
        text_or(variant->config, "the simulator's default of one queue"), policy,
        COUNTED(variant->results.slots), COUNTED(variant->machine.host_count));
    EACH (addition, variant->machine.additions, variant->machine.addition_count)
        describe_addition(composer, addition);
    EACH (move, variant->reception.moves, variant->reception.move_count)
        say(composer, true, "the jobs of queue %s go to %s", move->from, move->to);
}

static void add_setting(struct composer *composer)
{
    struct arena *arena = composer->arena;
    const struct study *study = composer->study;
    const struct trace *trace = &study->trace;
    begin(composer, "What was replayed", (struct table){0}, PICTURE_NONE);
    say(composer, false, "%zu job%s of the %s, submitted from %s to %s", COUNTED(trace->jobs.count),
        study_is_of_history(study) ? "cluster's history"
                                   : arena_printf(arena, "%s log", trace->format),
        units_format_time(arena, "%F %R", trace->jobs.items->submit_ms),
        units_format_time(arena, "%F %R", trace->jobs.items[trace->jobs.count - 1].submit_ms));
    describe_variant(composer, "Current", &study->variants[SIDE_CURRENT]);
    if (!study->variants[SIDE_CURRENT].config)
        say(composer, true, "no cluster's configuration is here; --current names one");
    describe_variant(composer, "Proposed", &study->variants[SIDE_PROPOSED]);
}

static void summarise_waits(struct composer *composer, const struct contrast *all)
{
    const struct figures *now = &all->sides[SIDE_CURRENT];
    const char *before = duration_text(composer->arena, now->mean_wait_s);
    const char *after = duration_text(composer->arena, all->sides[SIDE_PROPOSED].mean_wait_s);
    if (text_equal(before, after))
        say(composer, false, "The mean wait stays at %s.", before);
    else
        say(composer, false, "The mean wait %s from %s to %s.",
            contrast_change_s(all) < 0 ? "falls" : "rises", before, after);
    say(composer, false,
        "Jobs that finish in both replays: %zu. Their wait is shorter for %zu, and longer for %zu.",
        now->jobs, all->shorter, all->longer);
}

static void summarise_match(struct composer *composer, const char *kind,
                            const struct figures *waits)
{
    say(composer, true, "%s waits: mean %s, 95th percentile %s", kind,
        duration_text(composer->arena, waits->mean_wait_s),
        duration_text(composer->arena, waits->p95_wait_s));
}

static void add_summary(struct composer *composer)
{
    const struct comparison *comparison = composer->comparison;
    begin(composer, "In short", (struct table){0}, PICTURE_NONE);
    if (comparison->overall.sides[SIDE_CURRENT].jobs)
        summarise_waits(composer, &comparison->overall);
    else
        say(composer, false, "No job finishes in both replays, so no waits can be compared.");
    for (enum effect effect = 0; effect < EFFECTS; effect++)
        if (comparison->effects[effect] || effect == EFFECT_REFUSED)
            say(composer, false, "%s: %zu", effect_titles[effect], comparison->effects[effect]);
    if (comparison->overall.shorter &&
        (comparison->overall.lost || comparison->effects[EFFECT_CUT_SHORT]))
        say(composer, false, "Some waits may be shorter only because that work is not done.");
    say(composer, false, "%s", verdicts[comparison->fidelity.likeness]);
    if (comparison->fidelity.real.jobs) {
        summarise_match(composer, "Real", &comparison->fidelity.real);
        summarise_match(composer, "Replayed", &comparison->fidelity.replayed);
    }
    EACH (caution, composer->study->cautions.items, composer->study->cautions.count)
        say(composer, false, "%s", *caution);
}

static void add_fidelity(struct composer *composer)
{
    const struct fidelity *fidelity = &composer->comparison->fidelity;
    if (fidelity->likeness == LIKENESS_UNKNOWN)
        return;
    begin(composer,
          arena_printf(composer->arena, "Match with what really happened: %s",
                       likeness_name(fidelity->likeness)),
          table_of_fidelity(composer->arena, fidelity), PICTURE_NONE);
    say(composer, false, "The wait is within %d s or %d%% of the real one for %.1f%% of %zu job%s.",
        TOLERANCE_S, TOLERANCE_PERCENT, 100 * fidelity->within_tolerance,
        COUNTED(fidelity->real.jobs));
    if (fidelity->coverage < 1)
        say(composer, false, "%.3g%% of the jobs that really ran do not finish in the replay.",
            100 * (1 - fidelity->coverage));
}

static void describe_affected(struct composer *composer, const struct affected *group)
{
    struct arena *arena = composer->arena;
    struct strings ids = {group->jobs.items, MIN(group->jobs.count, IDS_SHOWN)};
    size_t more = group->jobs.count - ids.count;
    say(composer, false, "%zu in queue %s: %s", group->jobs.count, group->queue, group->reason);
    if (group->detail)
        say(composer, true, "Job %s: %s", ids.items[0], group->detail);
    say(composer, true, "Jobs: %s%s", strings_join(arena, ids, " "),
        more ? arena_printf(arena, " and %zu more, which --json lists", more) : "");
}

static void add_affected(struct composer *composer, enum effect effect)
{
    const struct comparison *comparison = composer->comparison;
    size_t reasons = 0;
    if (!comparison->effects[effect])
        return;
    begin(composer, effect_titles[effect], (struct table){0}, PICTURE_NONE);
    EACH (group, comparison->affected, comparison->affected_count)
        if (group->effect == effect && reasons++ < REASONS_SHOWN)
            describe_affected(composer, group);
    if (reasons > REASONS_SHOWN)
        say(composer, false, "Further reasons, which --json lists: %zu", reasons - REASONS_SHOWN);
}

static void add_breakdown(struct composer *composer, const char *title, const char *kind,
                          struct contrasts all, enum picture picture)
{
    size_t most = picture == PICTURE_QUEUES ? QUEUES_SHOWN : ROWS_SHOWN;
    struct contrasts shown = {
        all.rows, composer->study->question.options.all_users ? all.count : MIN(all.count, most)};
    struct table table = table_of_contrasts(composer->arena, kind, shown);
    if (shown.count < all.count)
        table.footnote = arena_printf(
            composer->arena, "These are the %zu busiest of %zu. --all-users lists every one.",
            shown.count, all.count);
    begin(composer, title, table, picture);
}

static void add_people(struct composer *composer)
{
    const struct comparison *comparison = composer->comparison;
    if (comparison->winners.count)
        begin(composer, "Users who gain most",
              table_of_changes(composer->arena, comparison->winners), PICTURE_WINNERS);
    if (comparison->losers.count)
        begin(composer, "Users who lose most",
              table_of_changes(composer->arena, comparison->losers), PICTURE_LOSERS);
    add_breakdown(composer, "Waits by user", "User", comparison->users, PICTURE_NONE);
    if (comparison->projects.count > 1)
        add_breakdown(composer, "Waits by project", "Project", comparison->projects, PICTURE_NONE);
}

struct document document_compose(struct study *study, const struct comparison *comparison)
{
    struct composer composer = {&study->arena, study, comparison};
    add_setting(&composer);
    add_summary(&composer);
    begin(&composer, "Overall", table_of_totals(study, comparison), PICTURE_COURSE);
    for (enum effect effect = 0; effect < EFFECTS; effect++)
        add_affected(&composer, effect);
    add_breakdown(&composer, "Waits by queue", "Queue", comparison->queues, PICTURE_QUEUES);
    add_people(&composer);
    add_fidelity(&composer);
    begin(&composer, "Notes", (struct table){0}, PICTURE_NONE);
    EACH (note, study->notes.items, study->notes.count)
        if (!strings_contain(study->cautions, *note))
            say(&composer, false, "%s", *note);
    return composer.document;
}
