/* conduct.h - the values of the keys and options that say what is done to a job on its hosts. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "wire/codec.h"

struct conduct_value {
    struct arena *arena;
    const char *text; /* Results may point into it. */
    int64_t unit;     /* Of a size that has no suffix. */
};

/* Stores the value in `field`, or fails with what was expected. */
typedef bool conduct_parser(struct conduct_value value, void *field, struct error *err);

/* Each fills a string. */
conduct_parser lsf_parse_line;
conduct_parser lsf_parse_program_path;
conduct_parser lsf_parse_addresses;
conduct_parser lsf_parse_method;
conduct_parser lsf_parse_requeue_codes;
conduct_parser lsf_parse_success_codes;

/* Each fills an int64_t with more than 0. Those that take 0 store one more than they read. */
conduct_parser lsf_parse_minutes; /* [hours:]minutes, with any fraction kept. */
conduct_parser lsf_parse_minutes_or_zero;
conduct_parser lsf_parse_size;
conduct_parser lsf_parse_size_or_zero;
conduct_parser lsf_parse_kilobytes;
conduct_parser lsf_parse_count;
conduct_parser lsf_parse_frequency;

conduct_parser lsf_parse_signal; /* int32_t */

/* Each fills its part of a whole Pb__Conduct. */
conduct_parser lsf_parse_checkpointing; /* "dir [init=minutes] [minutes] [method=name]" */
conduct_parser lsf_parse_transfer;      /* "local > remote", which it adds. */

/* "time[/host]". `host` is NULL if none is named. */
bool lsf_parse_cpu_limit(struct conduct_value value, int64_t *limit_ms, const char **host,
                         struct error *err);

/* The words of "[default] ceiling". "4 GB" is one. */
struct strings lsf_split_limits(struct arena *arena, const char *text);

enum {
    EXIT_CODES = 256
};

struct exit_codes {
    bool listed[EXIT_CODES];
    bool excluding[EXIT_CODES]; /* Those in EXCLUDE(), which are listed too. */
};

/* "all ~0 ~1 EXCLUDE(9)". */
bool lsf_parse_exit_codes(struct arena *arena, const char *text, struct exit_codes *codes,
                          struct error *err);

/* Whether a mail program, and a header, would take it for one address and nothing else. */
bool lsf_is_address(const char *text);
bool lsf_is_method(const char *text);
