/* lease.h - electing one leader among replicas, by a Lease as Kubernetes' own programs keep it.
 * Nothing fences a binding. So a leader stops writing when two thirds of the duration have passed
 * without a renewal, and others wait for all of it, each by its own clock. */
#pragma once

#include "kube/api/api.h"

struct lease_terms {
    const char *space;
    const char *name;
    int64_t duration_ms;
    void (*tried)(void *context); /* After each attempt to take, renew or give it up. */
    void *context;
};

struct lease;

struct lease *lease_create(struct event_base *loop, struct api *api, struct lease_terms terms);
void lease_destroy(struct lease *lease);

/* 0 unless it is held now. Otherwise a number that changes if another may have led in between. */
uint64_t lease_tenure(const struct lease *lease);

/* Lets the next leader begin at once. Nothing may be written afterwards. */
void lease_release(struct lease *lease);
bool lease_is_released(const struct lease *lease);
