/* reports.c - telling partners what becomes of their jobs here. */
#include "base/hash.h"
#include "base/units.h"
#include "controller/core/partners/partners.h"
#include "wire/explain.h"

#define REFRESH_MS (SECOND_MS / 2)

/* For each refresh. An explanation may be a trial on every host. */
enum {
    MOST_SLOTS = 2048,
    MOST_EXPLANATIONS = 32,
};

Pb__Report report_of(uint64_t attempt, job_id job, Pb__Element *element, const char *why)
{
    Pb__Report report = PB__REPORT__INIT;
    report.attempt = attempt;
    report.job = job;
    report.element = element;
    report.why = field_text(why);
    return report;
}

void report_send(struct core *core, const struct partner *partner, Pb__Report *report)
{
    if (partner->has_greeting)
        link_send(core, partner->link,
                  (Pb__Link){.kind_case = PB__LINK__KIND_REPORT, .report = report});
}

static Pb__Element *element_of_run(struct arena *arena, const struct run *run)
{
    Pb__Element *element = MESSAGE_NEW(arena, element);
    run_to_element(run, element, arena);
    element->status = run_status(arena, run);
    return element;
}

static Pb__Element *element_of_job(struct arena *arena, const struct job *job)
{
    if (job->runs)
        return element_of_run(arena, job->runs);
    Pb__Element *element = MESSAGE_NEW(arena, element);
    element->state = job->marks->state;
    return element;
}

static const char *excuse_of(struct core *core, struct job *job, struct arena *arena)
{
    struct reasons reasons = job->runs ? engine_why_paused(core->engine, job->runs, arena)
                                       : engine_why_waiting(core->engine, job, 0, arena);
    struct strings sentences = {0};
    size_t count;
    Pb__Reason **wire = reasons_to_wire(arena, reasons, &count);
    EACH (reason, wire, count)
        strings_add(arena, &sentences, explain_reason_in_full(arena, *reason));
    return strings_join(arena, sentences, "; ");
}

static void report_on_job(struct core *core, struct visit *visit, struct job *job, bool explains)
{
    struct arena arena = {0};
    Pb__Report report = report_of(visit->attempt, visit->job, element_of_job(&arena, job),
                                  explains ? excuse_of(core, job, &arena) : NULL);
    struct bytes packed = message_pack(&arena, &report.base);
    uint64_t hash = hash_bytes(packed.data, packed.size);
    if (hash != visit->told)
        report_send(core, visit->partner, &report);
    visit->told = hash;
    arena_free(&arena);
}

void visit_report(struct core *core, struct visit *visit)
{
    struct arena arena = {0};
    struct job *job = visit_job(core, visit);
    struct bytes result = {visit->result.data, visit->result.size};
    visit->told = 0;
    if (job)
        report_on_job(core, visit, job, false);
    else if (result.size)
        report_send(core, visit->partner, MESSAGE_UNPACK(&arena, report, result));
    arena_free(&arena);
}

void visit_note_news(struct core *core, const struct visit *visit)
{
    VEC_PUSH(core->partners.news, visit->job);
}

static struct visit *open_visit(const struct core *core, job_id job)
{
    struct visit *visit = map_get(&core->partners.visits, job);
    return visit && !visit->result.size ? visit : NULL;
}

void visits_dismiss_unfit(struct core *core)
{
    static const char *const accounts[REASON_CODES] = {
        [REASON_HELD_FOR_RETRIES] = "its pre-execution failed there too often",
        [REASON_HELD_FOR_CONTAINER] = "its container did not start there",
    };
    const struct changes *changes = &core->engine->changes;
    for (size_t i = 0; i < changes->jobs.count; i++) {
        const struct job *job = changes->jobs.items[i];
        struct visit *visit = job->party ? open_visit(core, job->id) : NULL;
        const struct setback *setback = visit ? job_setback(job, 0) : NULL;
        if (setback && accounts[setback->held_for] && guest_is_untried(job))
            visit_send_home(core, visit, accounts[setback->held_for]);
    }
}

static void note_changes(struct core *core, struct arena *arena)
{
    const struct changes *changes = &core->engine->changes;
    struct visit *visit;
    VEC_EACH (run, changes->runs) {
        visit = open_visit(core, (*run)->job->id);
        if (visit && state_in((*run)->state, STATES_FINISHED))
            visit_conclude(core, visit, element_of_run(arena, *run), NULL);
        else if (visit)
            visit_note_news(core, visit);
    }
    VEC_EACH (cancellation, changes->cancellations) {
        Pb__Element element = cancellation_to_element(cancellation);
        if ((visit = open_visit(core, cancellation->job)))
            visit_conclude(core, visit, &element, NULL);
    }
    VEC_EACH (job, changes->jobs)
        if ((visit = open_visit(core, (*job)->id)))
            visit_note_news(core, visit);
}

void visits_report_changes(struct core *core)
{
    struct partners *partners = &core->partners;
    struct arena arena = {0};
    note_changes(core, &arena);
    arena_free(&arena);
    VEC_EACH (id, partners->news) {
        struct visit *visit = open_visit(core, *id);
        struct job *job = visit ? visit_job(core, visit) : NULL;
        if (!job)
            continue;
        visit_recount(core, visit);
        report_on_job(core, visit, job, false);
    }
    partners->news.count = 0;
    if (partners->berths_stale || core->engine->changes.queues.count)
        VEC_EACH (partner, partners->all)
            if ((*partner)->has_greeting)
                berths_announce(core, *partner);
    partners->berths_stale = false;
}

void visits_refresh(struct core *core)
{
    struct partners *partners = &core->partners;
    const struct map *visits = &partners->visits;
    size_t explanations = 0;
    if (visits_wake_ms(core) > core->engine->now_ms)
        return;
    partners->refreshed_ms = core->engine->now_ms;
    for (size_t i = 0; i < MIN(visits->capacity, MOST_SLOTS) && explanations < MOST_EXPLANATIONS;
         i++) {
        struct visit *visit = visits->slots[partners->cursor++ % visits->capacity].value;
        struct job *job = visit ? visit_job(core, visit) : NULL;
        if (!job || !visit->partner->has_greeting)
            continue;
        explanations += job->marks->state != STATE_RUNNING;
        visit_recount(core, visit);
        report_on_job(core, visit, job, true);
    }
}

int64_t visits_wake_ms(const struct core *core)
{
    const struct partners *partners = &core->partners;
    int64_t now_ms = core->engine->now_ms;
    if (!partners->visits.count)
        return NEVER_MS;
    return partners->refreshed_ms > now_ms ? now_ms : partners->refreshed_ms + REFRESH_MS;
}
