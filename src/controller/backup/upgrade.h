/* upgrade.h - the only way from an earlier format of the store to the latest. */
#pragma once

#include "store/store.h"

/* As store_open() for writing. A store of an earlier format is first backed up into the home and
 * then upgraded, and standard error is told how to go back. Without that backup nothing changes.
 * Sets `is_hopeless`, which may be NULL, if the backup or the upgrade itself has failed: each try
 * copies the whole store, so that is for the administrator to repeat. */
struct store *upgrade_open(const char *home, const char *location, bool *is_hopeless,
                           struct error *err);
