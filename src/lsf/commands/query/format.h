/* format.h - the columns that the option -o chooses, as text or as JSON. */
#pragma once

#include "base/buffer.h"
#include "lsf/commands/session.h"

struct cell {
    struct arena *arena;
    const void *item; /* The job, queue or host. */
    const struct format *format;
    const struct column *column;
};

struct field {
    const char *name;
    const char *aliases; /* Separated by blanks. */
    int width;
    const char *(*value)(const struct cell *cell); /* NULL, or a NULL result, means empty. */
    int which;                                     /* For a function that serves several fields. */
    bool keeps_tail;
    bool is_never_cut; /* Part of an id would name another job. */
    int needs;         /* What its command must fetch for it. */
};

#define UNIT_SUITED 'S'

struct column {
    const struct field *field;
    int width; /* 0: neither padded nor cut. */
    bool right;
    char unit; /* For a size: K to Z, UNIT_SUITED, or 0 for the long form. */
};

struct format {
    const struct field *fields; /* The command sets these three first. */
    size_t field_count;
    const void *context; /* For its fields. */
    struct column *columns;
    size_t column_count; /* 0: no format was chosen. */
    const char *delimiter;
    bool json;
};

/* Fails, and prints why, if the option `layout` is given with one of `others`, which blanks
 * separate. */
bool layout_excludes(struct session *session, const char *layout, const char *others);

/* Reads -o and -json, or else the setting that gives the default, unless one of `other_layouts`
 * is given. Those are options, separated by blanks. Prints why it fails. */
bool format_choose(struct session *session, const char *setting, const char *other_layouts,
                   struct format *format);

/* Gives the unit in that setting to the columns that name none. Prints why it fails. */
bool format_choose_unit(const struct session *session, const char *setting, struct format *format);

void format_header(const struct format *format, struct buffer *out);

/* A line, or one of the RECORDS of -json with no comma or newline after it. */
void format_row(const struct format *format, const void *item, struct buffer *out);
void format_json_missing_job(const char *id, struct buffer *out);

/* What stands before, between and after the records. */
void format_json_open(const char *command, const char *noun, size_t count);
#define FORMAT_JSON_SEPARATOR ",\n"
void format_json_close(size_t count);

/* Prints all of a table or a document. `noun` is such as "HOSTS". */
void format_print(const struct session *session, const struct format *format, const char *command,
                  const char *noun, void *const *items, size_t count);

#define FORMAT_USAGE "-o \"field ...\" [-json]"
