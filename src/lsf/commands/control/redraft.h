/* redraft.h - bmod's options, read into the orders that it sends. */
#pragma once

#include "lsf/commands/submit/submit.h"

/* Changes the draft's spec, and notes in `order` what else is to change. The site's filters must
 * have seen `line` already. Sets the draft's objection when it fails. */
bool redraft_job(struct draft *draft, const struct command_line *line, Pb__Redraft *order);

/* The value of -aps: "admin=number", or "system=number" above zero. */
bool redraft_priority(const char *text, Pb__SetPriority *order);
