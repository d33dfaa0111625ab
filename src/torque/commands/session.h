/* session.h - what every command of Torque and Maui has: its options, and a way to the cluster. */
#pragma once

#include "base/text.h"
#include "client/complain.h"
#include "client/row.h"
#include "torque/errors.h"
#include "torque/words.h"
#include "wire/client.h"

struct pbs_option {
    char letter;
    const char *value; /* "" for an option that takes none. */
};

struct pbs_line {
    struct pbs_option *options;
    size_t option_count;
    struct strings operands; /* Options may stand among them. */
};

struct pbs_session {
    const struct pbs_command *command;
    struct strings words; /* As typed. */
    struct arena arena;
    struct pbs_line line;
    struct client client;
    const Pb__PbsServer *server; /* Once it has been asked for. */
    bool has_nodes;
    struct job_counts *counts; /* This and the next go with `server`, once they are needed. */
    struct node_survey *nodes;
};

/* Adds to the options already in `line`. */
bool pbs_parse_line(struct arena *arena, const char *letters, struct strings words,
                    struct pbs_line *line, struct error *err);

/* The value of its last use, or NULL. */
const char *pbs_option(const struct pbs_session *session, char letter);

/* How many of these options were given. */
int pbs_given(const struct pbs_session *session, const char *letters);

/* Prints the complaint and the usage, and returns EXIT_BAD_USAGE. */
int pbs_usage(const struct pbs_session *session, const char *format, ...) PRINTF_LIKE(2);

/* Prints "<command>: <text> MSG=<detail> <operand>", and returns the exit code. The last two may be
 * NULL. */
int pbs_fail(const struct pbs_session *session, enum pbs_error error, const char *detail,
             const char *operand);
int pbs_refuse(struct pbs_session *session, const Pb__Refusal *refusal, const char *operand);

/* Each of these says why, and gives NULL or false, if the cluster cannot be reached; the exit code
 * is then EXIT_NO_SERVER. The reply to a call may be a refusal. */
Pb__Reply *pbs_call(struct pbs_session *session, Pb__Call *call);
const Pb__PbsServer *pbs_server(struct pbs_session *session, bool with_nodes);
const Pb__Cluster *pbs_describe(struct pbs_session *session, Pb__Describe wanted);

/* Makes a call, and reports its refusal, or that of its first result. Returns the exit code. */
int pbs_order(struct pbs_session *session, Pb__Call *call, const char *operand);

struct pbs_listing {
    void (*visit)(const Pb__JobView *view, void *context); /* The view lasts until it returns. */
    void (*restart)(void *context);                        /* The views so far will come again. */
    void *context;
};

/* Returns the exit code, having said what went wrong. */
int pbs_list(struct pbs_session *session, Pb__List *list, const struct pbs_listing *listing);
