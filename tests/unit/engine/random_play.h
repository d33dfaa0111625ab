/* random_play.h - one engine under a random policy, with random users, hosts and administrators.
 * Two plays of one seed go the same way for as long as their engines decide alike. */
#pragma once

#include "engine/random_site.h"

struct play {
    struct random_site site;
    uint64_t hosts_seed;
    struct policy *policy;
    struct engine *engine;
    struct arena memory;
    VEC(struct random_job *) jobs; /* By id, from 1. */
    struct buffer decisions;       /* Of the last play_schedule(). */
};

struct play *play_create(uint64_t seed, bool calm, bool without_shortcuts);
void play_destroy(struct play *play);

void play_submit(struct play *play, job_id id, const struct random_job *job);

/* Someone submits or controls a job, or something happens to a host or the policy. */
void play_event(struct play *play);

/* When an attempt next ends or halts, or the engine wants to wake; or NEVER_MS. */
int64_t play_next_ms(const struct play *play);

/* Moves the clock, ends what is due, schedules, checks the invariants and launches. */
void play_schedule(struct play *play, int64_t time_ms);

/* Undoes every hold, stop and closure. */
void play_open_all(struct play *play);

/* Every host reports that it has no load. */
void play_report_idle(struct play *play);

/* What play_schedule() does after the pass. */
void play_carry_out(struct play *play);
