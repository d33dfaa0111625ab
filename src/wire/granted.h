/* granted.h - the numbered units that a launch gives a job on the host that it is sent to. */
#pragma once

#include "model/topology.h"
#include "wire/codec.h"

struct granted {
    uint32_t *units; /* Each once, in the order of the holdings. */
    size_t count;
    int64_t amount;
};

bool granted_is_here(const Pb__Launch *launch, const Pb__Holding *holding);

/* The union of this host's holdings of one resource, or of those that name one variable. */
struct granted granted_of_resource(struct arena *arena, const Pb__Launch *launch,
                                   const char *resource);
struct granted granted_to_variable(struct arena *arena, const Pb__Launch *launch,
                                   const char *variable);

/* "0,1,4", or "" for none. */
char *granted_list(struct arena *arena, const uint32_t *units, size_t count);
