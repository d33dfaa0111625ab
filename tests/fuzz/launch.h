/* launch.h - a job's patterns, variables, addresses and container, as its host reads them. */
#pragma once

#include "wire/codec.h"

/* Works out all that a supervisor would, short of running the job. Only for inside the cage. */
void launch_rehearse(struct arena *arena, Pb__Launch *launch);
