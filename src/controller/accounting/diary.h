/* diary.h - from the store's ends to Torque's accounting log. All of it blocks.
 * That log tells of more than ends, so a job's earlier steps are filed among them as milestones. */
#pragma once

#include "controller/core/round.h"

/* milestones.c. In the round's transaction, once the round is written. There is at most one for
 * each new job and each event. They are numbered from `number`, and the next free one is returned.
 */
uint64_t milestones_file(struct store *store, const struct round *round, uint64_t number);

struct diary {
    const char *folder;
    const char *server_name;
    const char *id_suffix;
    int64_t keep_days; /* 0: for ever. */
    uint64_t settled;  /* The ends up to this one are in a file, and on disk. */
    bool has_more;
};

/* Writes the next few megabytes. After a failure, the next call goes on where this one stopped. */
bool diary_post(struct store *store, struct diary *diary, struct error *err);
