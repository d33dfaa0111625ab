/* roll.c - all unfinished jobs, gathered page by page and put in order. */
#include "torque/commands/maui/maui.h"

/* Priorities move at ticks, so pages from two ticks are fetched again. */
enum {
    MOST_TRIES = 3
};

void shifts_want(struct shifts *shifts, struct arena *arena, job_id job, uint32_t index)
{
    if (!index || map_get(&shifts->asked, job))
        return;
    if (!shifts->asked.count)
        shifts->list = (Pb__List)PB__LIST__INIT;
    map_put(&shifts->asked, job, shifts);
    MESSAGE_PUSH(arena, &shifts->list, targets, pbs_target_between(arena, job, index, index));
}

static void note_shift(const Pb__JobView *view, void *context)
{
    struct shifts *shifts = context;
    const Pb__PbsTerms *terms = view->job->spec->pbs;
    if (terms && terms->index_shift && !map_get(&shifts->shifted, view->job->id))
        map_put(&shifts->shifted, view->job->id, shifts);
}

static void keep_shifts(void *context)
{
}

bool shifts_fetch(struct shifts *shifts, struct pbs_session *session)
{
    shifts->list.all_users = true;
    shifts->list.brief = true;
    shifts->list.states = STATES_ALL;
    shifts->list.scope = PB__SCOPE__ALL_HISTORY;
    return !shifts->asked.count ||
           !pbs_list(session, &shifts->list,
                     &(struct pbs_listing){note_shift, keep_shifts, shifts});
}

struct short_text shifts_name(const struct shifts *shifts, job_id job, uint32_t index)
{
    return maui_name(job, index, index && map_get(&shifts->shifted, job));
}

void shifts_free(struct shifts *shifts)
{
    map_free(&shifts->shifted);
    map_free(&shifts->asked);
}

static int compare_ids(const void *a, const void *b)
{
    const Pb__Entry *one = ((const struct listed *)a)->entry;
    const Pb__Entry *other = ((const struct listed *)b)->entry;
    return one->job != other->job ? COMPARE(one->job, other->job)
                                  : COMPARE(one->first, other->first);
}

static int64_t left_ms(const struct listed *listed)
{
    return entry_walltime_ms(listed->entry) - listed->entry->attempt->ran_ms;
}

static int compare_time_left(const void *a, const void *b)
{
    return left_ms(a) != left_ms(b) ? COMPARE(left_ms(a), left_ms(b)) : compare_ids(a, b);
}

static int compare_places(const void *a, const void *b)
{
    const struct listed *one = a;
    const struct listed *other = b;
    size_t shared = MIN(one->cohort->n_place, other->cohort->n_place);
    for (size_t i = 0; one->cohort != other->cohort && i < shared; i++)
        if (one->cohort->place[i] != other->cohort->place[i])
            return COMPARE(one->cohort->place[i], other->cohort->place[i]);
    if (one->cohort->n_place != other->cohort->n_place)
        return COMPARE(one->cohort->n_place, other->cohort->n_place);
    if (one->entry->rank != other->entry->rank)
        return COMPARE(one->entry->rank, other->entry->rank);
    if (one->entry->tiebreak != other->entry->tiebreak)
        return COMPARE((uint64_t)one->entry->tiebreak, (uint64_t)other->entry->tiebreak);
    return compare_ids(a, b);
}

struct first_seen {
    struct interned interned;
    const Pb__Cohort *cohort;
};

/* A share's priority drifts from page to page, which must not tear its jobs apart. */
static void settle_place(struct intern_table *seen, Pb__Cohort *cohort)
{
    struct buffer key = {0};
    key_add_text(&key, cohort->credentials[CREDENTIAL_QUEUE]);
    key_add_text(&key, cohort->share_path);
    struct first_seen *first = intern_take(seen, key_bytes(&key), sizeof *first);
    first->cohort = first->cohort ? first->cohort : cohort;
    cohort->place = first->cohort->place;
    cohort->n_place = first->cohort->n_place;
    buffer_free(&key);
}

static void take_page(struct roll *roll, const Pb__Outlook *page, struct intern_table *seen,
                      struct arena *arena)
{
    MESSAGE_EACH (cohort, page, cohorts)
        settle_place(seen, *cohort);
    MESSAGE_EACH (each, page, entries) {
        const Pb__Entry *entry = *each;
        enum section section = entry->attempt    ? SECTION_ACTIVE
                               : entry->obstacle ? SECTION_BLOCKED
                                                 : SECTION_IDLE;
        VEC_PUSH(roll->sections[section], (struct listed){entry, page->cohorts[entry->cohort]});
        roll->counts[section] += entry->count;
        shifts_want(&roll->shifts, arena, entry->job, entry->first);
    }
}

/* Returns the last page. */
static const Pb__Outlook *fetch_pages(struct roll *roll, struct pbs_session *session,
                                      Pb__Survey wanted)
{
    struct intern_table seen = {0};
    const Pb__Outlook *page = NULL;
    wanted.jobs = true;
    wanted.pages = 1;
    for (; wanted.page < wanted.pages && (page = maui_survey(session, wanted, NULL));
         wanted.page++) {
        roll->outlook = wanted.page ? roll->outlook : page;
        wanted.pages = page->pages;
        take_page(roll, page, &seen, &session->arena);
    }
    intern_clear(&seen);
    return page;
}

bool roll_fetch(struct roll *roll, struct pbs_session *session, Pb__Survey wanted)
{
    *roll = (struct roll){0};
    for (int tries = 1;; tries++) {
        const Pb__Outlook *last = fetch_pages(roll, session, wanted);
        if (!last)
            return false;
        if (last->tick_ms == roll->outlook->tick_ms || tries == MOST_TRIES)
            break;
        roll_free(roll);
    }
    VEC_SORT(roll->sections[SECTION_ACTIVE], compare_time_left);
    VEC_SORT(roll->sections[SECTION_IDLE], compare_places);
    VEC_SORT(roll->sections[SECTION_BLOCKED], compare_ids);
    return shifts_fetch(&roll->shifts, session);
}

void roll_free(struct roll *roll)
{
    EACH (section, roll->sections, SECTIONS)
        VEC_FREE(*section);
    shifts_free(&roll->shifts);
    *roll = (struct roll){0};
}

void roll_visit(const struct roll *roll, enum section section, void (*visit)(const struct line *),
                void *context)
{
    VEC_EACH (listed, roll->sections[section]) {
        const Pb__Entry *entry = listed->entry;
        for (uint32_t i = 0; i < entry->count; i++) {
            struct arena arena = {0};
            struct short_text name =
                shifts_name(&roll->shifts, entry->job, entry->first + i * entry->step);
            visit(&(struct line){&arena, roll, entry, listed->cohort, listed->cohort->credentials,
                                 name.text, roll->outlook->now_ms, context});
            arena_free(&arena);
        }
    }
}
