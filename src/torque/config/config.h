/* config.h - the files of a Torque and Maui site: read from a folder or a file, and checked. */
#pragma once

#include "base/text.h"
#include "model/findings.h"
#include "model/queue.h"
#include "wire/codec.h"

struct pbs_objects {
    const Pb__PbsObject **items;
    size_t count;
};

struct torque_config {
    struct arena arena;
    struct findings findings; /* By file and line. */
    bool loads;               /* No finding is an error. */
    struct pbs_objects nodes; /* In the file's order. */
    struct pbs_objects nodes_by_name;
    Pb__Housekeeping *housekeeping;  /* NULL without a mom_priv folder. */
    struct settings client_settings; /* Of torque.cfg, each with PBS_ before its name. */
    const struct maui *maui;         /* NULL without a maui.cfg. */
    bool exact_nodes;          /* Two of the nodes that a job asks for are never the same host. */
    struct strings maui_lines; /* Without comments, and with single blanks. */
};

/* `path` is a folder, or a file for which torque_config_claims() holds. NULL if there is nothing of
 * this family's in it. */
struct torque_config *torque_config_read(const char *path);
void torque_config_destroy(struct torque_config *config); /* Accepts NULL. */

/* Whether a file's name says that it is one of this family's. */
bool torque_config_claims(const char *path);

/* A file's text with plain line ends. NULL, with a finding at `blamed`, if it cannot be read. */
const char *torque_config_text(struct torque_config *config, const char *path, struct place blamed);

struct notebook torque_config_notebook(struct torque_config *config);

/* Gives `read` each line that holds something, trimmed and without its comment. */
void torque_config_lines(struct torque_config *config, const char *path, const char *text,
                         void (*read)(struct torque_config *config, struct place place,
                                      char *line));

/* The readers. Each gets the file's text with plain line ends. */
void nodes_read(struct torque_config *config, const char *path, const char *text);
void client_settings_read(struct torque_config *config, const char *path, const char *text);
void directives_check(struct torque_config *config, const char *path, const char *text);
void maui_read(struct torque_config *config, const char *path, const char *text);
void mom_config_read(struct torque_config *config, const char *path, const char *text);

void maui_list_keys(struct notebook notebook); /* Each with its status. */

/* The prologues and epilogues under a configuration folder. False if it has no mom_priv. */
bool mom_scripts_read(struct torque_config *config, const char *path);
