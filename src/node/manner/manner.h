/* manner.h - all in which a job's life on its hosts depends on the command that submitted it.
 * A supervisor chooses one table, once. What a site lays down holds for the jobs of every family,
 * and so is not here. */
#pragma once

#include "lsf/runtime/runtime.h"
#include "torque/runtime/runtime.h"

struct job_context;

/* What was asked for one of a job's two streams. */
struct outlet {
    const Pb__Redirection *asked; /* Or NULL. */
    bool direct;                  /* It is written as it comes, and not copied at the end. */
};

struct letter {
    const char *subject;
    const char *before; /* These two go round the job's output, if that is mailed. */
    const char *after;
};

struct manner {
    /* Fits the rules that the site and the job have given to the family's habits. */
    void (*adapt)(Pb__Launch *launch, Pb__Rules *rules);

    /* One more than the time from SIGTERM to SIGKILL. Unless it is 0, that is all the warning that
     * the job gets, even at its run limit. */
    int64_t (*kill_delay_ms)(const Pb__JobSpec *spec);

    /* As lsf_working_directory(), lsf_job_words(), lsf_environment() and lsf_host_file(). */
    char *(*directory)(const struct job_context *job, bool *create);
    char **(*words)(const struct job_context *job, const char *directory);
    char **(*environment)(const struct job_context *job, const char *directory);
    char *(*host_file)(const struct job_context *job);
    char *(*device_file)(const struct job_context *job); /* Empty if it gets none. */

    /* Only the owner may call the last two, and `destination` only for what was asked. */
    struct outlet (*outlet)(const struct job_context *job, bool of_errors);
    const char *(*destination)(const struct job_context *job, const char *directory,
                               bool of_errors);
    const char *(*staged_path)(const struct job_context *job, const char *directory,
                               const char *path);

    /* What goes round its output, as lsf_report(); and what goes after its errors. */
    struct lsf_report (*report)(const struct job_context *job, const Pb__Status *result,
                                bool output_first, const char *errors_path);
    const char *(*last_words)(const struct job_context *job, const Pb__Status *result);

    /* With a NULL `result`: whether any result could be mailed, and the letter about its start. */
    bool (*mails)(const struct job_context *job, const Pb__Status *result);
    struct letter (*letter)(const struct job_context *job, const Pb__Status *result,
                            const char *errors_path);
    const char *mail_sender;
};

/* The table, from a file's own functions of these names. One that is missing fails the build. */
#define MANNER(sender)                                                                             \
    {                                                                                              \
        .adapt = adapt, .kill_delay_ms = kill_delay_ms, .directory = directory_of, .words = words, \
        .environment = environment, .host_file = host_file, .device_file = device_file,            \
        .outlet = outlet, .destination = destination, .staged_path = staged_path,                  \
        .report = report, .last_words = last_words, .mails = mails, .letter = letter,              \
        .mail_sender = (sender)                                                                    \
    }

extern const struct manner lsf_manner;
extern const struct manner torque_manner;

static inline const struct manner *manner_of(const Pb__Launch *launch)
{
    return launch->job->spec->pbs ? &torque_manner : &lsf_manner;
}

/* Any job, as Torque's code sees it. */
struct pbs_attempt *attempt_of(const struct job_context *job);
