/* cli.h - the subcommands of `sluice`. Each takes the words after its name, and returns the exit
 * code. For EXIT_USAGE, the caller prints the usage. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "client/json.h"
#include "model/findings.h"
#include "wire/codec.h"

enum {
    EXIT_TROUBLE = 1,
    EXIT_USAGE = 2,
};

#define CLI_TIME "%Y-%m-%d %H:%M:%S"

/* A command of any family. A name that none has stands for `sluice`. */
int run_named(const char *name, struct strings words);

int run_up(struct arena *arena, struct strings words);
int run_down(struct arena *arena, struct strings words);
int run_env(struct arena *arena, struct strings words);
/* Whether the files of every family load. Adds what became of each setting to `findings`. */
bool configuration_check(struct arena *arena, const char *path, struct findings *findings);

int run_check(struct arena *arena, struct strings words);
int run_why(struct arena *arena, struct strings words);
int run_overview(struct arena *arena, struct strings words);
int run_report(struct arena *arena, struct strings words);
int run_submit(struct arena *arena, struct strings words);
int run_simulate(struct arena *arena, struct strings words);
int run_whatif(struct arena *arena, struct strings words);
int run_kube(struct arena *arena, struct strings words);
int run_backup(struct arena *arena, struct strings words);
int run_restore(struct arena *arena, struct strings words);
int run_import(struct arena *arena, struct strings words);
int run_invite(struct arena *arena, struct strings words);
int run_join(struct arena *arena, struct strings words);
int run_pair(struct arena *arena, struct strings words);
int run_unpair(struct arena *arena, struct strings words);
int run_hosts(struct arena *arena, struct strings words);
int run_drain(struct arena *arena, struct strings words);
int run_abandon(struct arena *arena, struct strings words);
int run_renew(struct arena *arena, struct strings words);
int run_revoke(struct arena *arena, struct strings words);
int run_audit(struct arena *arena, struct strings words);
int run_token(struct arena *arena, struct strings words);
int run_web(struct arena *arena, struct strings words);
int run_why_pod(struct arena *arena, struct strings words);

/* Prints "sluice: ..." on standard error, and returns EXIT_TROUBLE. */
int trouble(const char *format, ...) PRINTF_LIKE(1);

/* Takes `flag` out of the words, wherever it stands, and returns whether it was there. */
bool take_flag(struct strings *words, const char *flag);

/* Likewise `option VALUE` or `option=VALUE`, and returns the value, or NULL. */
const char *take_value(struct strings *words, const char *option);

/* Whether a word begins with a dash. It says so. */
bool has_option(struct strings words);

void print_refusal(const Pb__Refusal *refusal); /* As trouble(). */

/* Prints why, and returns NULL, if there is no reply or the call is refused. It sets `base`. */
Pb__Reply *call_cluster(struct arena *arena, Pb__Call call);

/* "90s", "1h30m" or "7d". */
bool parse_span(const char *text, int64_t *span_ms);

/* An option that takes a span from now, a time of day, or a date with or without a time. */
struct time_option {
    const char *name;
    int direction;        /* 1 if the first two lie ahead, and -1 if they lie behind. */
    const char *examples; /* For a complaint. */
};

/* A NULL `text` leaves `*time_ms` alone. False, having said why, if it is wrong. */
bool time_option_read(struct time_option option, const char *text, int64_t *time_ms);

/* Prints the value and releases it. */
void print_json(json_t *value);

/* On standard error. */
void print_problems(struct arena *arena, struct findings findings);
