/* signal.c - killing, stopping, resuming and signalling a job. */
#include "client/signals.h"
#include "web/api/api.h"

#include <signal.h>

static enum action action_of(int signal)
{
    switch (signal) {
    case SIGKILL:
        return ACTION_KILL;
    case SIGSTOP:
        return ACTION_STOP;
    case SIGCONT:
        return ACTION_RESUME;
    default:
        return ACTION_SIGNAL;
    }
}

static bool read_order(struct visit *visit, json_t *body, Pb__Control *control)
{
    const char *name = NULL;
    const char *comment = NULL;
    json_error_t error;
    if (json_unpack_ex(body, &error, JSON_STRICT, "{ss s?s}", "signal", &name, "comment",
                       &comment) < 0)
        return visit_fail(visit, HTTP_BADREQUEST,
                          "The body takes the texts \"signal\" and \"comment\": %s.", error.text);
    int signal = signal_number(name);
    control->action = action_of(signal);
    control->signal = control->action == ACTION_SIGNAL ? signal : 0;
    control->comment = field_text(comment);
    return signal || visit_fail(visit, HTTP_BADREQUEST, "There is no signal \"%s\".", name);
}

void serve_signal(struct visit *visit)
{
    Pb__Target *target = visit_target(visit);
    json_t *body = target ? visit_body(visit) : NULL;
    Pb__Control control = PB__CONTROL__INIT;
    control.targets = &target;
    control.n_targets = 1;
    const Pb__Reply *reply = body && read_order(visit, body, &control)
                                 ? visit_call(visit, (Pb__Call){.kind_case = PB__CALL__KIND_CONTROL,
                                                                .control = &control})
                                 : NULL;
    if (reply && reply->n_results && reply->results[0]->refusal)
        visit_refuse(visit, reply->results[0]->refusal, HTTP_CONFLICT);
    else if (reply)
        visit->status = HTTP_NOCONTENT;
    json_decref(body);
}
