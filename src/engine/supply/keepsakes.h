/* keepsakes.h - what jobs have left on a host, and others like them would find there. */
#pragma once

#include "engine/host.h"

bool host_has_keepsake(const struct host *host, uint64_t keepsake);
void host_gain_keepsake(struct host *host, uint64_t keepsake); /* The stalest may make room. */
