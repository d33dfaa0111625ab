/* api.h - the routes of /api/v1, as ../openapi.json describes them. Each sets its visit's answer.
 */
#pragma once

#include "client/row.h"
#include "web/web.h"

void serve_description(struct visit *visit);
void serve_caller(struct visit *visit);
void serve_queues(struct visit *visit);
void serve_hosts(struct visit *visit);
void serve_usage(struct visit *visit);
void serve_jobs(struct visit *visit);
void serve_job(struct visit *visit);
void serve_submission(struct visit *visit);
void serve_output(struct visit *visit);
void serve_signal(struct visit *visit);
void serve_events(struct visit *visit);

/* cluster.c */

enum host_state {
    HOST_UNREACHABLE,
    HOST_AILING,
    HOST_CLOSED,
    HOST_DRAINING,
    HOST_BUSY,
    HOST_FULL,
    HOST_OK,
    HOST_STATES,
};

struct stock {
    int64_t total;
    int64_t used;
};

enum host_state host_state(const Pb__HostView *host);
const char *host_state_word(enum host_state state);
struct stock host_stock(const Pb__HostView *host, size_t builtin_resource);
bool queue_is_active(const Pb__QueueView *queue);

/* words.c */

const char *state_word(uint32_t state);
json_t *number_or_null(int64_t number); /* Null for 0. */
json_t *exit_code_json(int exit_code);

/* A submission is no kind of event, so with `submitted` the kind of `event` is passed over. */
json_t *event_json(struct arena *arena, const Pb__Event *event, bool submitted);

/* The job or element that the path names. NULL if it is malformed, and then the visit has failed.
 */
Pb__Target *visit_target(struct visit *visit);

/* summary.c: one job, from all the views that a listing gives of it. */

struct summary {
    job_id id; /* 0 while it is empty, as a zeroed one is. */
    json_t *job;
    int64_t counts[JOB_STATES];
    int64_t unseen; /* Elements that the listing has not given. */
    int64_t slots;
    int64_t start_ms;
    int64_t end_ms;
    int exit_code;
    json_t *hosts; /* An object, with their names for keys. */
};

void summary_add(struct summary *summary, const Pb__JobView *view);

/* Each leaves it empty. */
json_t *summary_finish(struct summary *summary);
void summary_clear(struct summary *summary);
