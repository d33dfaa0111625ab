/* rows.h - what LSF's layouts say of one element of a listing. Results lie in the row's arena. */
#pragma once

#include "base/text.h"
#include "client/row.h"
#include "lsf/runtime/words.h"

/* "101", or "101[3]". */
char *row_id(const struct row *row);

/* As LSF names it. */
const char *row_state_name(const struct row *row);

/* Those of its latest attempt. */
struct host_slots row_hosts(const struct row *row);

/* Whether the listing's prospects are this element's, as far as they are anyone's. */
bool row_has_prospects(const struct row *row);

/* The requirement that it was placed by. NULL unless it has been. */
const char *row_effective_requirement(const struct row *row);

/* The hosts and groups that it named. */
struct strings row_asked_hosts(const struct row *row);

/* What it asked for itself, and the limits and warning that its host says are in force. Until it
 * starts, those are its own too. Neither is ever NULL. */
const Pb__Conduct *row_conduct(const struct row *row);
const Pb__Conduct *row_terms(const struct row *row);

/* Any of "idle", "overrun" and "underrun". */
struct strings row_exceptions(const struct row *row);
