/* citation.h - the setting that a part of the policy comes from. */
#pragma once

struct citation {
    const char *file;
    int line;
    const char *key; /* NULL: no setting is to blame for that part. */
};
