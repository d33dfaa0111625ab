/* preemption.c - which queue may preempt which, and what becomes of a victim.
 * H may preempt L if its priority is higher and either of the two says so. Victims come first from
 * the queues with the highest +N, then from those of lowest priority. */
#include "base/vec.h"
#include "lsf/config/conduct.h"
#include "lsf/config/queue/draft.h"
#include "lsf/syntax/values.h"

enum {
    MAX_PATTERNS = 16, /* In one list. Each is tried against every queue. */
    EXCLUDED = NOT_A_MEMBER - 1,
};

static bool is_pattern(const struct member *member)
{
    return member->kind == MEMBER_NAME && member_name_is_pattern(member->name);
}

bool read_preemption(struct builder *builder, const struct key *key, const struct entry *entry,
                     void *field, struct error *err)
{
    struct stance *stances = field;
    struct clause clauses[SIDES] = {0};
    if (!lsf_parse_clauses(&builder->scratch, entry->value, "PREEMPTIVE PREEMPTABLE", clauses, err))
        return false;
    for (enum side side = 0; side < SIDES; side++) {
        struct members others;
        size_t patterns = 0;
        if (!lsf_parse_members(builder->arena, text_or(clauses[side].body, ""), &others, err))
            return false;
        EACH (member, others.items, others.count)
            patterns += is_pattern(member);
        if (patterns > MAX_PATTERNS)
            return FAIL(err, "a list may have %d patterns", MAX_PATTERNS);
        stances[side] = (struct stance){clauses[side].word, others};
    }
    return true;
}

/* Sites turn suspension into something else by giving a command of LSF's as the action. For a
 * preemption the scheduler does that itself, since it must know that the room will be given up. */
static enum preempt_action action_of(struct arena *arena, const char *command)
{
    struct strings words = text_split(arena, text_or(command, ""), BLANKS);
    if (words.count != 2 || !strstr(words.items[1], "LSB_JOBID"))
        return PREEMPT_SUSPEND;
    if (text_equal(basename(words.items[0]), "brequeue"))
        return PREEMPT_REQUEUE;
    return text_equal(basename(words.items[0]), "bkill") ? PREEMPT_KILL : PREEMPT_SUSPEND;
}

bool read_job_controls(struct builder *builder, const struct key *key, const struct entry *entry,
                       void *field, struct error *err)
{
    struct queue_draft *draft = CONTAINER_OF(field, struct queue_draft, suspend_control);
    Pb__Rules *rules = conduct_rules(builder, &draft->queue.conduct);
    char **actions[] = {&rules->suspend_control, &rules->resume_control, &rules->terminate_control};
    struct clause clauses[ARRAY_LEN(actions)] = {0};
    if (!lsf_parse_clauses(builder->arena, entry->value, "SUSPEND RESUME TERMINATE", clauses, err))
        return false;
    for (size_t i = 0; i < ARRAY_LEN(actions); i++) {
        conduct_parser *parse =
            actions[i] == &rules->resume_control ? conduct_parse_resumption : conduct_parse_control;
        if (clauses[i].word && !clauses[i].body)
            return FAIL(err, "expected an action in brackets after %s", clauses[i].word);
        if (clauses[i].word &&
            !parse((struct conduct_value){builder->arena, clauses[i].body}, actions[i], err))
            return false;
    }
    draft->suspend_control = action_of(&builder->scratch, rules->suspend_control);
    return true;
}

static const struct members *stated_list(struct builder *builder, const struct stance *stance)
{
    return stance->stated ? arena_copy(builder->arena, &stance->others, sizeof stance->others)
                          : NULL;
}

void preemption_settle(struct builder *builder, struct queue_draft *draft)
{
    struct queue_policy *queue = &draft->queue;
    bool terminates = draft->terminate_when & WHEN_PREEMPT;
    enum preempt_action implied = terminates ? PREEMPT_KILL : draft->suspend_control;
    queue->stated_victims = stated_list(builder, &draft->stances[SIDE_PREEMPTIVE]);
    queue->stated_preemptors = stated_list(builder, &draft->stances[SIDE_PREEMPTABLE]);
    queue->killed_by_window = draft->terminate_when & WHEN_WINDOW;
    queue->killed_by_load = draft->terminate_when & WHEN_LOAD;
    if (!STATED(draft, "PREEMPT_ACTION"))
        queue->preempt_action = implied;
    else if (implied != PREEMPT_SUSPEND && implied != queue->preempt_action)
        WARN_ABOUT(builder, STATED(draft, terminates ? "TERMINATE_WHEN" : "JOB_CONTROLS"),
                   STATUS_ENFORCED, "for preemption, PREEMPT_ACTION overrides it");
    /* A host runs the command for any suspension, so it would undo that override. */
    if (queue->preempt_action == PREEMPT_SUSPEND && draft->suspend_control != PREEMPT_SUSPEND)
        conduct_rules(builder, &queue->conduct)->suspend_control = field_text(NULL);
}

static void check_list(struct builder *builder, const struct queue_draft *draft, enum side side)
{
    const struct members *list = &draft->stances[side].others;
    const struct entry *entry = STATED(draft, "PREEMPTION");
    int wanted = side == SIDE_PREEMPTIVE ? -1 : 1;
    EACH (member, list->items, list->count) {
        if (member->kind != MEMBER_NAME || is_pattern(member))
            continue;
        const struct queue_draft *other = queue_named(builder, member->name);
        if (!other)
            WARN_ABOUT(builder, entry, STATUS_ENFORCED, "queue %s is not defined", member->name);
        else if (!member->excluded &&
                 COMPARE(other->queue.priority, draft->queue.priority) != wanted)
            WARN_ABOUT(builder, entry, STATUS_ENFORCED,
                       "it cannot apply to %s, whose priority is not %s", member->name,
                       wanted < 0 ? "lower" : "higher");
    }
}

static void raise_level(int *level, const struct member *member)
{
    if (*level != EXCLUDED)
        *level = member->excluded ? EXCLUDED : MAX(*level, member->preference);
}

static void rate_named(const struct builder *builder, const struct member *member, int *levels)
{
    const struct queue_draft *named = queue_named(builder, member->name);
    if (named)
        raise_level(&levels[named->position], member);
    for (size_t i = 0, count = is_pattern(member) ? builder->queue_count : 0; i < count; i++)
        if (subject_matches(&(struct subject){builder->queues[i]->queue.name}, member->name))
            raise_level(&levels[i], member);
}

/* members_preference() for every queue at once, by position, in one pass over the list. A queue
 * that the list does not hold gets a level below 0. */
static void rate(const struct builder *builder, const struct stance *stance, int *levels)
{
    int unnamed = NOT_A_MEMBER;
    bool only_excludes = stance->stated;
    for (size_t i = 0; i < builder->queue_count; i++)
        levels[i] = NOT_A_MEMBER;
    EACH (member, stance->others.items, stance->others.count) {
        only_excludes &= member->excluded;
        if (member->kind == MEMBER_NAME)
            rate_named(builder, member, levels);
        else
            raise_level(&unnamed, member);
    }
    if (only_excludes && unnamed != EXCLUDED)
        unnamed = 0;
    for (size_t i = 0; i < builder->queue_count; i++)
        if (levels[i] == NOT_A_MEMBER || unnamed == EXCLUDED)
            levels[i] = unnamed;
}

struct prey {
    const struct queue_policy *queue;
    int preference;
};

static int compare_prey(const void *a, const void *b)
{
    const struct prey *first = a;
    const struct prey *second = b;
    if (first->preference != second->preference)
        return COMPARE(second->preference, first->preference);
    return COMPARE(first->queue->priority, second->queue->priority);
}

/* `yielding` says of each queue whether it is PREEMPTABLE by this one. */
static void rank_victims(struct builder *builder, struct queue_draft *draft, const bool *yielding,
                         int *levels)
{
    struct queue_policy *queue = &draft->queue;
    VEC(struct prey) all = {0};
    rate(builder, &draft->stances[SIDE_PREEMPTIVE], levels);
    for (size_t i = 0; i < builder->queue_count; i++)
        if ((levels[i] >= 0 || yielding[i]) && builder->queues[i]->queue.priority < queue->priority)
            VEC_PUSH(all, (struct prey){&builder->queues[i]->queue, MAX(levels[i], 0)});
    VEC_SORT(all, compare_prey);
    queue->victims = arena_alloc(builder->arena, all.count, sizeof *queue->victims);
    int tier = 0;
    VEC_EACH (prey, all) {
        tier += prey == all.items || compare_prey(prey - 1, prey) != 0;
        queue->victims[queue->victim_count++] = (struct victim_queue){prey->queue->name, tier};
    }
    VEC_FREE(all);
}

/* The policy lists each pair of queues, so this takes a few steps for each pair, and no more. */
void preemption_complete(struct builder *builder)
{
    size_t count = builder->queue_count;
    int *levels = xcalloc(count, sizeof *levels);
    bool *yields = xcalloc(count * count, sizeof *yields); /* By preemptor, then by victim. */
    bool any_yields = false;
    EACH (draft, builder->queues, count) {
        for (enum side side = 0; side < SIDES; side++)
            check_list(builder, *draft, side);
        if (!(*draft)->stances[SIDE_PREEMPTABLE].stated)
            continue;
        any_yields = true;
        rate(builder, &(*draft)->stances[SIDE_PREEMPTABLE], levels);
        for (size_t i = 0; i < count; i++)
            yields[i * count + (*draft)->position] = levels[i] >= 0;
    }
    EACH (draft, builder->queues, count)
        if (any_yields || (*draft)->stances[SIDE_PREEMPTIVE].stated)
            rank_victims(builder, *draft, &yields[(*draft)->position * count], levels);
    free(yields);
    free(levels);
}
