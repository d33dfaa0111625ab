/* words.c - the API's words and small objects. */
#include "model/indices.h"
#include "web/api/api.h"
#include "wire/convert.h"
#include "wire/explain.h"

const char *state_word(uint32_t state)
{
    static const char *const words[JOB_STATES] = {"pending", "held", "running", "suspended",
                                                  "stopped", "done", "failed"};
    return state < JOB_STATES ? words[state] : "unknown";
}

json_t *number_or_null(int64_t number)
{
    return number ? json_integer(number) : json_null();
}

json_t *exit_code_json(int exit_code)
{
    return exit_code == NO_EXIT_CODE ? json_null() : json_integer(exit_code);
}

json_t *event_json(struct arena *arena, const Pb__Event *event, bool submitted)
{
    static const char *const words[] = {"held",
                                        "released",
                                        "dispatched",
                                        "started",
                                        "preempted",
                                        "displaced",
                                        "stopped",
                                        "continued",
                                        "resumed",
                                        "signalled",
                                        "killed",
                                        "requeued",
                                        "finished",
                                        "evicted",
                                        "window-closed",
                                        "tasks-released",
                                        "priority-set",
                                        "host-lost",
                                        "overloaded",
                                        "switched",
                                        "modified",
                                        "moved",
                                        "forced",
                                        "requeue-asked",
                                        "checkpoint-asked",
                                        "migration-asked",
                                        "posted",
                                        "barred",
                                        "rebalanced",
                                        "forwarded",
                                        "accepted",
                                        "suspended-there"};
    _Static_assert(ARRAY_LEN(words) == EVENT_KINDS,
                   "each kind has its word, here and in openapi.json");
    const char *kind = event->kind < EVENT_KINDS ? words[event->kind] : "unknown";
    return json_pack("{ss sI ss so* so* ss*}", "kind", submitted ? "submitted" : kind, "time_ms",
                     (json_int_t)event->time_ms, "state", state_word(event->state), "actor",
                     *event->actor ? json_text(arena, event->actor) : NULL, "comment",
                     *event->comment ? json_text(arena, event->comment) : NULL, "other_job",
                     event->other ? explain_element(arena, event->other) : NULL);
}

Pb__Target *visit_target(struct visit *visit)
{
    struct arena *arena = &visit->session.arena;
    const char *rest = visit->subject;
    int64_t id;
    int64_t index = 0;
    bool well_formed = text_scan_number(&rest, &id) && id > 0;
    if (well_formed && *rest == '[') {
        rest++;
        well_formed =
            text_scan_number(&rest, &index) && index > 0 && index <= INDEX_MAX && *rest++ == ']';
    }
    if (!well_formed || *rest) {
        visit_fail(visit, HTTP_BADREQUEST, "A job is named as 417, or 417[3].");
        return NULL;
    }
    Pb__Target *target = MESSAGE_NEW(arena, target);
    struct indices one = {0};
    if (index)
        indices_add(arena, &one, (struct index_range){(uint32_t)index, (uint32_t)index, 1});
    target->job = (job_id)id;
    target->indices = indices_to_wire(arena, &one, &target->n_indices);
    return target;
}
