/* maui.h - what Maui's commands share. Whatever gives NULL, false or an exit code other than 0 has
 * said why. */
#pragma once

#include "base/intern.h"
#include "base/units.h"
#include "base/vec.h"
#include "model/formula.h"
#include "torque/commands/commands.h"
#include "torque/commands/jobs.h"

#include <stdio.h>

/* What Maui shows as the walltime of a job that has none. */
#define MAUI_NO_WALLTIME_MS (100 * DAY_MS - SECOND_MS)

/* calls.c */

int maui_fail(const struct pbs_session *session, const char *format, ...) PRINTF_LIKE(2);
int maui_forbid(const struct pbs_session *session);
const char *maui_caller(struct arena *arena);

/* `job` is the operand that the call is about, or NULL. */
const Pb__Reply *maui_call(struct pbs_session *session, Pb__Call *call, const char *job);
const Pb__Outlook *maui_survey(struct pbs_session *session, Pb__Survey wanted, const char *job);

/* An unfinished job. The first gives PBS_UNKNOWN_JOB in silence. */
int maui_recall_job(struct pbs_session *session, const char *operand, struct pbs_job *job);
bool maui_find_job(struct pbs_session *session, const char *operand, struct pbs_job *job);

/* The outlook has one entry, and a prospect. */
const Pb__Outlook *maui_survey_job(struct pbs_session *session, const struct pbs_job *job,
                                   bool with_verdicts);

/* All nodes are in one partition. Both accept what is absent. */
bool maui_check_partition(const struct pbs_session *session, const char *name);
bool maui_check_no_operands(const struct pbs_session *session);

/* words.c */

struct short_text {
    char text[40];
};

struct short_text maui_duration(int64_t duration_ms);
struct short_text maui_until(int64_t time_ms, int64_t now_ms); /* The time may be unknown. */
struct short_text maui_date(int64_t time_ms);
struct short_text maui_name(job_id job, uint32_t index, uint32_t index_shift); /* "42[3]" */
struct short_text maui_size(int64_t bytes);                                    /* "15G" */
const char *maui_plural(int64_t count);

int64_t entry_walltime_ms(const Pb__Entry *entry);
int64_t entry_eligible_ms(const Pb__Entry *entry); /* From when its wait counts. */
double entry_priority(const Pb__Entry *entry);
const char *entry_state(const Pb__Entry *entry);

/* Why it is blocked. It must have a hindrance. */
const char *entry_obstacle(struct arena *arena, const Pb__Entry *entry, const Pb__Cohort *cohort,
                           const char *name);

/* roll.c */

/* The engine counts an array's indices from 1, and only a job's record says whether Torque does. */
struct shifts {
    struct map shifted; /* By job. */
    struct map asked;
    Pb__List list;
};

void shifts_want(struct shifts *shifts, struct arena *arena, job_id job, uint32_t index);
bool shifts_fetch(struct shifts *shifts, struct pbs_session *session);
struct short_text shifts_name(const struct shifts *shifts, job_id job, uint32_t index);
void shifts_free(struct shifts *shifts);

struct listed {
    const Pb__Entry *entry;
    const Pb__Cohort *cohort;
};

enum section {
    SECTION_ACTIVE,  /* By the time that they have left. */
    SECTION_IDLE,    /* In the order in which the engine would try them. */
    SECTION_BLOCKED, /* By id. */
    SECTIONS,
};

struct roll {
    const Pb__Outlook *outlook; /* Of the first page. */
    VEC(struct listed) sections[SECTIONS];
    int64_t counts[SECTIONS]; /* Elements of arrays count singly. */
    struct shifts shifts;
};

/* The caller calls roll_free() either way. */
bool roll_fetch(struct roll *roll, struct pbs_session *session, Pb__Survey wanted);
void roll_free(struct roll *roll);

/* One element, as a table shows it. */
struct line {
    struct arena *arena;
    const struct roll *roll;
    const Pb__Entry *entry;
    const Pb__Cohort *cohort;
    char *const *credentials; /* By enum credential_kind. */
    const char *name;
    int64_t now_ms;
    void *context;
};

void roll_visit(const struct roll *roll, enum section section, void (*visit)(const struct line *),
                void *context);

/* showres.c */

/* "-00:03:10 -> 00:56:50", and how long that is. */
const char *booking_span(struct arena *arena, const Pb__Booking *booking, int64_t now_ms);
struct short_text booking_duration(const Pb__Booking *booking);

struct bookings {
    const Pb__Outlook *outlook;
    char **names; /* For each of its bookings. */
};

bool bookings_fetch(struct bookings *bookings, struct pbs_session *session);
void bookings_print(const struct bookings *bookings, const char *only);

/* The parts of diagnose. `only` is its operand, or NULL. */

int diagnose_priorities(struct pbs_session *session, const char *only);
int diagnose_shares(struct pbs_session *session, const char *only);
int diagnose_credentials(struct pbs_session *session, enum credential_kind kind, const char *only);
int diagnose_nodes(struct pbs_session *session, const char *only);

/* history.c */

void checkjob_print_use(const struct row *row);
void checkjob_print_history(const struct row *row);
void checkjob_print_environment(const struct row *row);
