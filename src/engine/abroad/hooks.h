/* hooks.h - what the rest of the engine asks of forwarding. */
#pragma once

#include "engine/abroad/abroad.h"

/* outlets.c */

void outlets_bind(struct engine *engine, struct queue *queue);
void outlets_free(struct engine *engine);
bool outlet_has_room(const struct outlet *outlet, int64_t tasks);

/* leave.c */

/* A bit for each of its queue's outlets that it may take at present. */
uint32_t job_outlets(const struct engine *engine, const struct job *job);
bool job_may_only_travel(const struct engine *engine, const struct job *job);

/* When time alone will change one of those answers, or NEVER_MS. */
int64_t job_travel_alarm_ms(const struct engine *engine, const struct job *job);
void job_note_spurning(struct engine *engine, struct job *job, const struct outlet *outlet,
                       const char *why);
bool job_is_resting(const struct engine *engine, const struct job *job); /* After that. */
void job_forget_spurning(struct job *job);

/* Why a job that nothing else holds back is not forwarded. None, if its queue forwards nothing. */
struct reasons job_why_staying(const struct engine *engine, const struct job *job,
                               struct arena *arena);

/* sweep.c */

/* Forwards what a pass has left waiting, in the order of a pass. */
void forwarding_sweep(struct engine *engine);

/* trips.c */

void trip_begin(struct engine *engine, struct job *job, struct outlet *outlet);
void trip_charge(struct engine *engine, struct run *run, int sign);
struct mark trip_mark(const struct run *run);
void trip_recall(struct engine *engine, struct run *run); /* If it is a trip, and waits there. */
void trip_review(struct engine *engine, struct run *run); /* It has waited long there. */
void trip_destroy(struct trip *trip);                     /* Accepts NULL. */
