/* lab.h - the real controller core, store and node agents, in a world that a seed runs.
 *
 * Links, spools, supervisors and commands are stand-ins. Each move is one small step of one actor,
 * so a fault can fall between any two. To extend it, add a move to a table. */
#pragma once

#include "controller/core/core.h"
#include "node/agent.h"
#include "testing.h"

enum {
    LAB_NODES = 3,
    LAB_SLOTS = 2,
    LAB_JOBS = 25,
    LAB_ELEMENTS = 3,  /* At most, in one job. */
    LAB_CPU_MS = 3600, /* What each attempt that starts has used by its end. */
};

/* Frames on their way, in order. A broken link loses whatever has not arrived. */
struct lab_pipe {
    VEC(struct frame) frames;
    size_t arrived;
};

struct lab_dead_link {
    uint64_t id;
    struct lab_pipe up;
};

/* A spool record, and its supervisor for as long as it is locked. */
struct lab_attempt {
    Pb__Launch *launch;
    Pb__Status status;
    bool noted;
    bool locked;
    bool removed;
    bool in_touch;
    Pb__Order order; /* The supervisor's. */
    enum wish told;  /* The node's, which the supervisor may have yet to hear. */
};

struct lab_node {
    struct lab *lab;
    const char *name;
    int boot;
    struct agent *agent; /* NULL while it is down. */
    uint64_t link;       /* 0 while it has none. */
    bool cut_off;
    int64_t skew_ms;
    struct lab_pipe up;
    struct lab_pipe down;
    VEC(struct lab_attempt *) attempts;
};

/* A command, which repeats its call on each new link until it has an answer. */
struct lab_command {
    Pb__Call call;
    struct lab_node *node;
    uint64_t sent_on;
    struct lab_job *submits; /* Or NULL. */
    bool answered;
};

/* What really happened, to hold the store against. */
struct lab_job {
    job_id id; /* 0 until it is acknowledged. */
    uint32_t elements;
    enum preempt_action when_preempted;
    bool rerunnable;
    bool killed;
    int starts[LAB_ELEMENTS];
    int evictions[LAB_ELEMENTS]; /* Of attempts that had started, and were told to make way. */
    bool completed[LAB_ELEMENTS];
};

struct lab {
    uint64_t seed;
    struct arena arena;
    int64_t now_ms;
    const struct policy *policy;
    bool hosts_fail;

    struct store *store;
    struct core *core; /* NULL while it is down. */
    struct round *round;
    bool committed;
    uint64_t last_link;
    VEC(struct lab_dead_link) dead_links; /* The controller has yet to notice these. */
    int64_t stored_slots[LAB_JOBS][LAB_ELEMENTS][LAB_NODES]; /* Running, by job id from 1. */
    int boundaries; /* Passed so far: before a commit, after it, and after its frames are sent. */
    int crash_at;   /* The boundary, or 0. */

    struct lab_node nodes[LAB_NODES];
    VEC(struct lab_command *) commands; /* By stream, from 1. */
    struct lab_job jobs[LAB_JOBS];
    size_t job_count;
    int requeues; /* Counted at the end. */
};

/* Returns whether there was anything to do. */
typedef bool lab_move(struct lab *lab, struct lab_node *node);

/* lab_controller.c */
lab_move lab_start_controller, lab_hear_node, lab_advance_round, lab_crash_controller;

/* lab_checks.c */
void lab_check_commit(struct lab *lab, const struct round *round);
void lab_check_node(const struct lab_node *node);

/* lab_network.c */
lab_move lab_break_link, lab_notice_dead_link, lab_hear_dead_link, lab_repeat_frame;
lab_move lab_partition, lab_time_out, lab_heal, lab_step_controller_clock, lab_step_node_clock;
void lab_trace(struct lab *lab, uint64_t link, const struct frame *frame); /* In a replay. */
void lab_send(struct lab *lab, struct lab_pipe *pipe, struct frame frame);

/* lab_node.c */
lab_move lab_start_node, lab_connect, lab_hear_controller, lab_supervise, lab_audit;
lab_move lab_crash_node, lab_refuse_launch, lab_kill_supervisor, lab_reboot;
int lab_exit_code(size_t job_number, uint32_t position);

/* lab_commands.c */
struct policy *lab_policy(void);
lab_move lab_submit, lab_kill_job, lab_stop_job, lab_call;
void lab_resume_all(struct lab *lab);
void lab_take_reply(struct lab *lab, const struct frame *frame);
