/* crowd.h - a large site in one process, for a real controller to serve: hosts that only pretend to
 * run their jobs, and users who replace each job that starts with a like one. */
#pragma once

#include "base/heap.h"
#include "base/map.h"
#include "base/os/network.h"
#include "site/site.h"
#include "wire/channel.h"
#include "wire/codec.h"

/* A host, with a key and a TLS connection of its own. */
struct figure {
    struct crowd *crowd;
    char *name;
    struct tls *tls;
    Pb__Load *load;
    struct attempt *attempts; /* Until the controller has committed their results. */
    struct event *timer;      /* For the next call, or once it is welcomed for the next report. */
    int64_t tries;
    struct channel *channel;
    int64_t load_interval_ms; /* 0 until it is welcomed. */
    bool knocked;
    bool greeted; /* It has said Hello on this connection. */
};

struct user {
    Pb__Identity identity;
    VEC(const struct habit *) wishes; /* For its next call. */
};

struct crowd {
    struct sizes sizes;
    int64_t environments;
    int64_t distinct_memory;
    int64_t full_percent; /* The limits must allow a little more, for the jobs on their way. */

    struct arena arena;
    struct event_base *loop;
    struct site site;
    struct load load;

    struct resolved controller;
    const char *invitation;
    struct figure *figures;
    int64_t welcomed;
    int64_t refused_ms; /* When a call last failed. */

    struct user *users;
    Pb__Request **requests; /* By shape. */
    int64_t undrawn;        /* Of the first backlog. */
    int64_t sent;
    int64_t accepted;
    size_t next_user;
    uint32_t last_stream;

    struct map attempts; /* By number. */
    struct heap ends;    /* In virtual time. */
    int64_t virtual_ms;
    int64_t busy_slots;
    int64_t most_ends_per_s;
    double ends_allowed;
    double ends_owed;
    double reports_owed;
    int64_t started;
    int64_t finished; /* And committed. */
};

/* hosts.c */

void hosts_gather(struct crowd *crowd, const char *cluster_key);

/* attempts.c */

void attempt_launch(struct figure *figure, const Pb__Launch *launch);
void attempt_forget(struct figure *figure, uint64_t id);
void attempts_list(const struct figure *figure, Pb__Hello *hello, struct arena *arena);
void attempts_advance(struct crowd *crowd, double elapsed_s);

/* users.c */

void users_gather(struct crowd *crowd);
void users_advance(struct crowd *crowd, double elapsed_s);
void users_hear_reply(struct crowd *crowd, struct bytes body);

/* Has the job's owner submit a like one. Returns for how long this one runs, in virtual time. */
int64_t users_replace(struct crowd *crowd, const Pb__JobRecord *job);

/* files.c */

/* The site's policy, as LSF's files. */
bool files_write(const struct site *site, const char *folder, struct error *err);
