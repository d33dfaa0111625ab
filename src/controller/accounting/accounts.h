/* accounts.h - from the store's ends to lsb.acct. All of it blocks. */
#pragma once

#include "lsf/accounting/log.h"
#include "store/store.h"

/* An element of an end. */
struct bookmark {
    uint64_t end;
    uint32_t position;
};

struct posting {
    const char *folder;
    struct archiving archiving;
    struct bookmark last; /* The last that is known to be in a file. It only moves on. */
    uint64_t settled;     /* The ends up to this one are wholly in a file, and on disk. */
    bool has_more;
};

/* Writes the next few megabytes. After a failure, the next call goes on where this one stopped. */
bool accounts_post(struct store *store, struct posting *posting, struct error *err);
