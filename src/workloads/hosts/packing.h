/* packing.h - how many replicas of each sort sit on each host, so that all fit. */
#pragma once

#include "workloads/hosts/hosts.h"

/* Replicas that take the same. */
struct sort {
    struct demand demand;
    int64_t count;
};

/* The numbers, with a row for each berth and a column for each sort; or NULL. Earlier berths and
 * earlier sorts are served first. It takes what they need out of the berths' `free`. */
const int64_t *packing_find(struct arena *arena, struct seating *seating, const struct sort *sorts,
                            size_t sort_count);
