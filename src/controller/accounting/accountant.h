/* accountant.h - when lsb.acct and Torque's accounting log are written.
 *
 * The commit that finishes an element also files it among the store's ends. A thread with a
 * connection of its own copies those to the files, and a later commit drops them. So a disk that is
 * full or slow holds up nothing, and loses nothing. */
#pragma once

#include "controller/server.h"

struct accountant *accountant_create(struct server *server, const char *location);
void accountant_destroy(struct accountant *accountant); /* After the writer. Accepts NULL. */

/* Has it look at the store and the files, for the active controller. */
void accountant_wake(struct accountant *accountant);

/* For each round: before it goes to the writer, in its transaction, and once that has succeeded. */
void accountant_prepare(struct accountant *accountant, struct round *round);
void accountant_write(struct accountant *accountant, struct store *store,
                      const struct round *round);
void accountant_note_commit(struct accountant *accountant);
