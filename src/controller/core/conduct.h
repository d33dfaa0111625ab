/* conduct.h - the controller's part in what is done to a job on its hosts. */
#pragma once

#include "controller/core/internal.h"

Pb__Briefing *conduct_brief(const struct core *core, const struct run *run, const struct host *host,
                            struct arena *arena);

void handle_checkpoint(struct core *core, struct call *call);
