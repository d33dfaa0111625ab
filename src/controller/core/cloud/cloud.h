/* cloud.h - borrowing hosts from providers, and giving them back.
 *
 * Providers, requests and machines are stored records. A script is run only after the round that
 * calls for it is committed, and one at a time for each provider. Its answer comes back as an
 * event. A new core calls again for whatever it has no answer to. */
#pragma once

#include "controller/core/core.h"

/* For the shell. */

/* To the call that the provider has under way. */
void core_take_script_answer(struct core *core, const char *provider,
                             const Pb__ScriptAnswer *answer);

/* For the rest of the core. */

bool lending_restore(struct core *core, const struct entity *entity);
void lending_begin(struct core *core);
void lending_configure(struct core *core);
void lending_review(struct core *core); /* After the engine has scheduled. */
void lending_hurry(struct core *core);  /* Something has happened that a review must see. */
int64_t lending_wake_ms(const struct core *core);
void lending_free(struct core *core);

bool lending_has_provider(const struct core *core, const char *name);

/* For a host that joins by a provider's invitation: before it is enrolled, and after. */
struct host *lending_host(struct core *core, const char *name);
void lending_note_join(struct core *core, struct node *node);

void handle_show_cloud(struct core *core, struct call *call);
void handle_forget_machine(struct core *core, struct call *call);
