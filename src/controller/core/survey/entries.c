/* entries.c - a short entry for each unfinished job, without a look at the store.
 * A page is the ids that leave one remainder. So it needs neither a sort nor anything kept between
 * calls, and a job that lasts through all the calls comes exactly once. */
#include "base/units.h"
#include "controller/core/survey/survey.h"
#include "engine/abroad/abroad.h"
#include "engine/views.h"

enum {
    PAGE_JOBS = 8192,
    OWN_KEYS = 2, /* At the end of a place. */
};

static uint32_t cohort_of(struct surveying *surveying, const struct job *job)
{
    struct arena *arena = surveying->arena;
    const uint32_t *known = map_get(&surveying->cohorts, (uintptr_t)job->party);
    if (known)
        return *known;
    uint32_t number = (uint32_t)surveying->outlook->n_cohorts;
    Pb__Cohort *cohort = MESSAGE_NEW(arena, cohort);
    struct place_view place = engine_view_place(surveying->engine, job, arena);
    for (enum credential_kind kind = 0; kind < CREDENTIAL_KINDS; kind++)
        MESSAGE_PUSH(arena, cohort, credentials, field_text(survey_credential(job->party, kind)));
    cohort->share_path = field_text(engine_view_share_path(job));
    cohort->place = place.keys;
    cohort->n_place = place.count - OWN_KEYS;
    MESSAGE_PUSH(arena, surveying->outlook, cohorts, cohort);
    map_put(&surveying->cohorts, (uintptr_t)job->party, arena_copy(arena, &number, sizeof number));
    return number;
}

static Pb__WeighedTerm **terms_to_wire(struct arena *arena, const struct formula_term *terms,
                                       size_t count, size_t *kept)
{
    Pb__WeighedTerm **wire = NULL;
    EACH (term, terms, count) {
        if (!term->weight)
            continue;
        Pb__WeighedTerm *item = MESSAGE_NEW(arena, weighed_term);
        item->number = (uint32_t)(term - terms);
        item->weight = term->weight;
        item->value = term->value;
        item->weighted = term->weighted;
        ARENA_PUSH(arena, wire, *kept, item);
    }
    return wire;
}

static Pb__Terms *view_terms(const struct surveying *surveying, const struct job *job)
{
    struct arena *arena = surveying->arena;
    struct formula_view view = survey_formula(surveying->engine, job);
    Pb__Terms *terms = MESSAGE_NEW(arena, terms);
    terms->components = terms_to_wire(arena, view.components, COMPONENTS, &terms->n_components);
    terms->factors = terms_to_wire(arena, view.factors, FACTORS, &terms->n_factors);
    return terms;
}

static Pb__Hindrance *view_hindrance(const struct surveying *surveying, struct job *job,
                                     uint32_t position)
{
    struct arena *arena = surveying->arena;
    struct hindrance_view view = survey_hindrance(surveying->engine, job, position, arena);
    Pb__Hindrance *wire = MESSAGE_NEW(arena, hindrance);
    wire->reason = *reasons_to_wire(arena, (struct reasons){&view.reason, 1}, &(size_t){0});
    wire->credential = view.limit && view.limit->scope_count ? view.limit->scopes->kind + 1 : 0;
    wire->used = view.used;
    return wire;
}

static Pb__Entry *add_entry(struct surveying *surveying, struct job *job, uint32_t position)
{
    struct standing_view view = survey_standing(surveying->engine, job);
    struct mark mark = job->marks[position];
    Pb__Entry *entry = MESSAGE_NEW(surveying->arena, entry);
    entry->job = job->id;
    entry->first = indices_at(&job->indices, position);
    entry->count = 1;
    entry->cohort = cohort_of(surveying, job);
    entry->state = mark.state;
    entry->slots = job->shape->tasks;
    entry->run_limit_ms = job->run_limit_ms == NEVER_MS ? 0 : job->run_limit_ms;
    entry->submit_ms = job->submit_ms;
    entry->rank = view.rank.value;
    entry->tiebreak = (int64_t)view.rank.id;
    entry->priority = view.priority;
    entry->planned = job->reservation && mark.state == STATE_PENDING;
    if (job->standing) {
        entry->bars = job->standing->bars;
        entry->eligible_ms = job->standing->eligible_ms;
        entry->added_priority = job->standing->added_priority;
        entry->system_priority = job->standing->system_priority;
    }
    if (mark.state == STATE_PENDING)
        entry->obstacle = view.obstacle;
    if (mark.state == STATE_HELD)
        entry->obstacle = mark.held_by == ROLE_ADMIN ? REASON_HELD_BY_ADMIN : REASON_HELD_BY_OWNER;
    if (entry->obstacle && surveying->wanted->with_obstacles)
        entry->hindrance = view_hindrance(surveying, job, position);
    if (surveying->wanted->with_terms && mark.state == STATE_PENDING && !entry->obstacle)
        entry->terms = view_terms(surveying, job);
    MESSAGE_PUSH(surveying->arena, surveying->outlook, entries, entry);
    return entry;
}

/* It is in no line here, so it counts as blocked. */
static void note_waiting_abroad(struct arena *arena, Pb__Entry *entry, const struct run *run)
{
    struct reason reason = {REASON_FORWARDED, .host = run->trip->outlet->name};
    if (entry->state == STATE_HELD)
        reason.code = run->stopped_by == ROLE_ADMIN ? REASON_HELD_BY_ADMIN : REASON_HELD_BY_OWNER;
    entry->obstacle = reason.code;
    entry->hindrance = MESSAGE_NEW(arena, hindrance);
    entry->hindrance->reason = *reasons_to_wire(arena, (struct reasons){&reason, 1}, &(size_t){0});
}

static void add_run(struct surveying *surveying, const struct run *run)
{
    Pb__Entry *entry = add_entry(surveying, run->job, run->position);
    entry->state = run_shown_state(run);
    entry->slots = run->slots;
    if (state_in(entry->state, STATES_WAITING)) {
        note_waiting_abroad(surveying->arena, entry, run);
        return;
    }
    entry->attempt = MESSAGE_NEW(surveying->arena, attempt);
    entry->attempt->start_ms = run->start_ms ? run->start_ms : run->dispatch_ms;
    entry->attempt->ran_ms = survey_ran_ms(surveying->engine, run);
    entry->attempt->cpu_ms = run->cpu_ms;
    entry->attempt->host = run->trip ? run->trip->outlet->name : run_first_host(run)->name;
    entry->attempt->backfilled = run->backfilled;
}

static bool stand_alike(const struct job *job, uint32_t position, uint32_t other)
{
    return job->marks[position].state == job->marks[other].state &&
           job->marks[position].held_by == job->marks[other].held_by &&
           job_member_at(job, position) == job_member_at(job, other);
}

static void add_waiting(struct surveying *surveying, struct job *job, unsigned states)
{
    uint32_t count = indices_count(&job->indices);
    for (uint32_t first = 0, end; first < count; first = end) {
        const struct index_range *range =
            job->indices.range_count ? indices_range_at(&job->indices, first) : NULL;
        uint32_t bound = range ? range->position + (range->last - range->first) / range->step : 0;
        end = first + 1;
        while (end <= bound && stand_alike(job, first, end))
            end++;
        struct job *member = job_member_at(job, first);
        if (!state_in(job->marks[first].state, states) || !member->party)
            continue;
        Pb__Entry *entry = add_entry(surveying, member, first);
        entry->count = end - first;
        entry->step = range ? range->step : 0;
    }
}

static bool is_wanted(const struct surveying *surveying, const struct job *job)
{
    const char *user = surveying->wanted->user;
    EACH_MEMBER (member, job)
        if (member->party)
            return surveying_may_see(surveying, job) &&
                   (!*user || text_equal(user, member->party->charge.user));
    return false;
}

static void add_job(struct surveying *surveying, struct job *job)
{
    unsigned states = surveying->wanted->states;
    if (states & STATES_WAITING)
        add_waiting(surveying, job, states & STATES_WAITING);
    EACH_MEMBER (member, job)
        for (const struct run *run = member->runs; run; run = run->job_next)
            if (state_in(run_shown_state(run), states))
                add_run(surveying, run);
}

struct refusal entries_add_page(struct surveying *surveying)
{
    const struct map *jobs = &surveying->engine->jobs;
    uint32_t page = surveying->wanted->page;
    /* An odd number, since jobs that are left often have every second or fourth id. */
    uint32_t pages = page ? surveying->wanted->pages : (uint32_t)(jobs->count / PAGE_JOBS) | 1;
    if (page >= pages)
        return (struct refusal){REFUSED_MALFORMED};
    surveying->outlook->pages = pages;
    EACH (slot, jobs->slots, jobs->capacity)
        if (slot->value && slot->key % pages == page && is_wanted(surveying, slot->value))
            add_job(surveying, slot->value);
    return (struct refusal){REFUSED_NOTHING};
}

void entries_add_element(struct surveying *surveying, struct job *member, uint32_t position)
{
    for (const struct run *run = member->runs; run; run = run->job_next) {
        if (run->position == position) {
            add_run(surveying, run);
            return;
        }
    }
    add_entry(surveying, member, position);
}
