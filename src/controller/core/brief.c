/* brief.c - most listings are tables, for which the rest would be packed, sent and unpacked in
 * vain. A message is packed as its own descriptor says, so a shorter kind can stand in for another.
 */
#include "controller/core/internal.h"

static Pb__Status *processor_time_of(struct arena *arena, const Pb__Status *whole)
{
    if (!whole || !whole->usage)
        return NULL;
    Pb__Status *status = MESSAGE_NEW(arena, status);
    status->usage = MESSAGE_NEW(arena, usage);
    status->usage->cpu_ms = whole->usage->cpu_ms;
    return status;
}

static void *brief_spec(struct arena *arena, const Pb__JobSpec *whole)
{
    Pb__BriefSpec *spec = MESSAGE_NEW(arena, brief_spec);
    spec->name = whole->name;
    spec->command = field_text(*whole->name ? NULL : whole->command);
    spec->indices = whole->indices;
    spec->n_indices = whole->n_indices;
    spec->running_limit = whole->running_limit;
    if (whole->pbs) {
        spec->pbs = MESSAGE_NEW(arena, pbs_terms);
        spec->pbs->server = whole->pbs->server;
        spec->pbs->index_shift = whole->pbs->index_shift;
    }
    return spec;
}

static void *brief_element(struct arena *arena, Pb__Element *whole, bool with_usage)
{
    if (!state_in(whole->state, STATES_WAITING)) {
        whole->status = with_usage ? processor_time_of(arena, whole->status) : NULL;
        return whole;
    }
    Pb__WaitingElement *element = MESSAGE_NEW(arena, waiting_element);
    element->first = whole->first;
    element->count = whole->count;
    element->state = whole->state;
    element->stopped_by = whole->stopped_by;
    element->exit_code = whole->exit_code;
    element->trip = whole->trip;
    return element;
}

void view_abridge(struct arena *arena, Pb__JobView *view, bool with_usage)
{
    view->job->spec = brief_spec(arena, view->job->spec);
    view->job->request = NULL;
    view->job->owner->home = field_text(NULL);
    view->job->owner->n_groups = 0;
    MESSAGE_EACH (span, view, spans)
        (*span)->element = brief_element(arena, (*span)->element, with_usage);
}
