#include "lsf/commands/why/why.h"

#include "base/units.h"
#include "client/advice_json.h"
#include "lsf/commands/query/rows.h"
#include "model/reason.h"
#include "wire/advice.h"
#include "wire/explain.h"

void why_ask(Pb__List *list)
{
    list->states = STATES_ALL;
    list->scope = PB__SCOPE__ALL_HISTORY;
    list->with_reasons = true;
    list->with_prospects = true;
    list->with_advice = true;
    list->with_events = true;
}

/* With these, a program can say it in its own words. */
static void add_particulars(struct arena *arena, json_t *account, const Pb__Reason *reason)
{
    static const char *const variants[REASON_CODES] = {
        [REASON_HELD_BY_OWNER] = "owner",
        [REASON_HELD_BY_ADMIN] = "admin",
        [REASON_HELD_FOR_REQUEUES] = "requeues",
        [REASON_HELD_FOR_CONTAINER] = "container",
        [REASON_HELD_FOR_RETRIES] = "retries",
        [REASON_BARRED] = "barred",
        [REASON_PAUSED] = "paused",
        [REASON_STOPPED_BY_OWNER] = "owner",
        [REASON_STOPPED_BY_ADMIN] = "admin",
        [REASON_EVICTED] = "preempted",
        [REASON_ENDED_FOR_LOAD] = "load",
        [REASON_REBALANCED] = "rebalanced",
        [REASON_AWAITED_LINKS] = "links",
    };
    json_object_update_new(
        account,
        json_pack(
            "{ss* so* so* so* so* so* so*}", "variant",
            reason->code < REASON_CODES ? variants[reason->code] : NULL, "subject",
            *reason->subject ? json_text(arena, reason->subject) : NULL, "in_bytes",
            reason->in_bytes ? json_true() : NULL, "shared", reason->shared ? json_true() : NULL,
            "unpreemptable", reason->unpreemptable ? json_true() : NULL, "reachable",
            reason->reachable > reason->have ? json_integer(reason->reachable) : NULL, "job_count",
            reason->holder_count > reason->n_holders ? json_integer(reason->holder_count) : NULL));
}

static json_t *reason_account(const struct row *row, const Pb__Reason *reason)
{
    struct arena *arena = row->arena;
    const char *text = explain_reason_in_full(arena, reason);
    if (row->spec->dependency &&
        (reason->code == REASON_DEPENDENCY || reason->code == REASON_DEPENDENCY_NEVER))
        text = arena_printf(arena, "%s: %s", text, row->spec->dependency->text);
    if (row->state == STATE_SUSPENDED && reason->code == REASON_SHORTAGE)
        text = arena_printf(arena, "to resume: %s", text);
    json_t *account = sentence_json(row->arena, explain_keyword(reason), text);
    if (reason->hosts || *reason->host)
        json_object_update_new(account, json_pack("{so si}", "host", json_text(arena, reason->host),
                                                  "hosts", (int)reason->hosts));
    if (*explain_resource(reason))
        json_object_set_new(account, "resource", json_text(arena, explain_resource(reason)));
    if (explain_time_is_known(reason->time_ms))
        json_object_set_new(account, "time", json_integer(reason->time_ms / SECOND_MS));
    if (reason->need || reason->have || reason->capacity)
        json_object_update_new(account, json_pack("{sI sI sI}", "need", (json_int_t)reason->need,
                                                  "have", (json_int_t)reason->have, "capacity",
                                                  (json_int_t)reason->capacity));
    add_particulars(arena, account, reason);
    json_t *holders = json_array();
    MESSAGE_EACH (holder, reason, holders)
        json_array_append_new(holders, json_pack("{ss sI}", "job",
                                                 explain_element(arena, (*holder)->element),
                                                 "amount", (json_int_t)(*holder)->amount));
    json_object_set_new(account, "jobs", holders);
    return account;
}

static json_t *prospects_of(const struct row *row)
{
    struct advice advice =
        row->view->advice ? advice_from_wire(row->arena, row->view->advice) : (struct advice){0};
    json_t *prospects = json_array();
    bool in_line = advice.position;
    bool has_forecast = false;
    if (in_line)
        json_array_append_new(
            prospects,
            sentence_json(row->arena, "place", place_text(row->arena, &advice, row->job->queue)));
    MESSAGE_EACH (prospect, row->view, prospects) {
        json_array_append_new(prospects, reason_account(row, *prospect));
        has_forecast |=
            (*prospect)->code != REASON_STANDING && explain_time_is_known((*prospect)->time_ms);
    }
    if (in_line && !has_forecast)
        json_array_append_new(
            prospects,
            sentence_json(row->arena, "no-forecast",
                          "no start can be foreseen: nothing that is in its way has a known end"));
    return prospects;
}

/* Each host counts for the first constraint that rules it out. */
static void set_hosts(const struct row *row, json_t *account)
{
    json_t *removed = json_array();
    MESSAGE_EACH (each, row->span, reasons) {
        const Pb__Reason *reason = *each;
        const char *resource = explain_resource(reason);
        if (reason->hosts)
            json_array_append_new(
                removed, json_pack("{ss so* si}", "code", explain_keyword(reason), "resource",
                                   *resource ? json_text(row->arena, resource) : NULL, "hosts",
                                   (int)reason->hosts));
    }
    json_object_set_new(
        account, "hosts",
        json_pack("{si so}", "total", (int)row->view->advice->host_count, "removed", removed));
}

static void set_advice(const struct row *row, json_t *account)
{
    json_t *remedies = json_array();
    struct advice advice = advice_from_wire(row->arena, row->view->advice);
    EACH (cure, advice.cures, advice.cure_count)
        json_array_append_new(remedies, remedy_json(row->arena, cure, cure_text(row->arena, cure),
                                                    why_command_for(row, cure)));
    advice_set_place(row->arena, account, &advice);
    set_hosts(row, account);
    json_object_set_new(account, "remedies", remedies);
}

void why_add_row(struct why *why, const struct row *row)
{
    if (row->state >= JOB_STATES || why->counts[row->state]++)
        return;
    json_t *reasons = json_array();
    MESSAGE_EACH (reason, row->span, reasons)
        json_array_append_new(reasons, reason_account(row, *reason));
    why_add_history(row, reasons);
    json_t *account =
        json_pack("{ss ss so so}", "job", row_id(row), "state", row_state_name(row), "queue",
                  json_text(row->arena, row->job->queue), "reasons", reasons);
    why->accounts[row->state] = account;
    if (row->state != STATE_PENDING)
        return;
    json_t *prospects = prospects_of(row);
    if (json_array_size(prospects))
        json_object_set(account, "prospects", prospects);
    json_decref(prospects);
    if (row->view->advice)
        set_advice(row, account);
}

void why_clear(struct why *why)
{
    EACH (account, why->accounts, JOB_STATES)
        json_decref(*account);
    *why = (struct why){0};
}

json_t *why_answer(const struct why *why)
{
    json_t *answer = NULL;
    json_t *others = json_array();
    for (enum job_state state = 0; state < JOB_STATES; state++) {
        json_t *account = why->accounts[state];
        if (!account)
            continue;
        json_object_set_new(account, "elements", json_integer((json_int_t)why->counts[state]));
        if (answer)
            json_array_append(others, account);
        else
            answer = json_incref(account);
    }
    json_object_set_new(answer, "other_states", others);
    return answer;
}
