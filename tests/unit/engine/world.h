/* world.h - an engine with a configuration, like hosts that obey at once, and a clock to turn.
 * Policies are written as LSF files, which is the shortest way to say them. */
#pragma once

#include "engine/advice/advice.h"
#include "testing.h"

#define SECTION(kind, body) "Begin " kind "\n" body "\nEnd " kind "\n"
#define QUEUE(name, body) SECTION("Queue", "QUEUE_NAME = " name "\n" body)

/* Two licences, `lic`, that all hosts share. */
#define TWO_LICENCES                                                                               \
    .shared = SECTION("Resource", "RESOURCENAME TYPE\nlic Numeric"),                               \
    .cluster = SECTION("ResourceMap", "RESOURCENAME LOCATION\nlic (2@[all])")

/* The texts of the files; any may be NULL. */
struct world_files {
    const char *queues;
    const char *params; /* Without Begin and End. */
    const char *hosts;
    const char *users;
    const char *resources;
    const char *applications;
    const char *classes;
    const char *shared;
    const char *cluster;
    const char *conf;
    int week_minute; /* For which `#if time()` is decided. */
};

/* The hosts are h1, h2 and so on. */
struct world_hosts {
    int count;
    int slots;
    int memory_gb;
};

struct job_spec {
    const char *queue;
    const char *user; /* NULL: ann. */
    int slots;        /* 0: one. */
    int max_slots;
    const char *requirement;
    const char *hosts;
    const char *after;
    const char *indices;
    uint32_t running_limit;
    int64_t limit_s;
    int64_t memory_limit_mb;
    int64_t estimate_s;
    int64_t priority;
    const char *group;
    const char *project;
    const char *application;
    const char *service_class;
    job_id leader;
    bool exclusive;
    const char *gpus; /* As for bsub -gpu. */
    enum answer rerun;
    bool interactive;
    const struct request *request; /* In place of slots, requirement and hosts. */
};

struct world {
    struct engine *engine;
    struct policy *policy;
    job_id last_job;
};

struct policy *world_policy(struct world_files files);
struct world *world_create(struct world_hosts hosts, struct world_files files);
void world_reconfigure(struct world *world, struct world_files files);
void world_destroy(struct world *world);

/* Jobs are numbered from 1. Nothing is scheduled until the test asks about it. */
enum refusal_code world_offer(struct world *world, struct job_spec spec);
job_id world_submit(struct world *world, struct job_spec spec);
#define SUBMIT(world, ...) world_submit(world, (struct job_spec){__VA_ARGS__})

/* The job's oldest attempt. */
struct run *world_run(struct world *world, job_id job);
void world_end(struct world *world, job_id job, int exit_code);
enum refusal_code world_control(struct world *world, job_id job, enum action action,
                                enum role role);
void world_schedule(struct world *world);
void world_wait(struct world *world, int64_t seconds);

/* For a plea: every queue takes the job as it is. */
struct admission world_admit_anywhere(struct plea *plea, struct queue *queue,
                                      const struct request *request, int64_t run_limit_ms,
                                      struct arena *arena);

/* Each of these schedules first. */

/* A letter for each element of each job: Pending, Held, Running, Suspended, stopped by a User, Done
 * or Failed. */
const char *world_states(struct world *world);
#define expect_states(world, want) expect_text("states", world_states(world), want)

/* "2*h1 h2" */
const char *world_placement(struct world *world, job_id job);

/* Each pick in turn, as "0,1 4,12". "none" is for devices that a host has and withholds. */
const char *world_units(struct world *world, job_id job);

/* As `sluice why` says it, with " | " between the reasons. */
const char *world_why(struct world *world, job_id id);
const char *world_warning(struct world *world, job_id id);
const char *world_prospects(struct world *world, job_id id);
