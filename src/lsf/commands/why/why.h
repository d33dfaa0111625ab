/* why.h - why a job is in its state, as the JSON that `sluice why` and the API give. */
#pragma once

#include "client/json.h"
#include "client/row.h"
#include "model/advice.h"

/* Of an array, the first element in each state speaks for the others. A zeroed one is empty. */
struct why {
    json_t *accounts[JOB_STATES];
    size_t counts[JOB_STATES];
};

/* Has the listing of one job bring all that is needed. */
void why_ask(Pb__List *list);
void why_add_row(struct why *why, const struct row *row);
void why_clear(struct why *why);

/* The first account, with those of an array's other states inside it. The caller releases it. */
json_t *why_answer(const struct why *why);

/* The rest is for this folder. */

/* history.c: how it ended, or came to wait again. */
void why_add_history(const struct row *row, json_t *reasons);

/* remedies.c: the command that makes the changes, or "" if there is no single one. */
const char *why_command_for(const struct row *row, const struct cure *cure);
