/* why.h - `sluice why pod/NAME`. It reads the cluster as the scheduler does, and asks an engine of
 * its own. Nothing is written. */
#pragma once

#include "kube/scheduler.h"

/* Prints the answer, and destroys the api. */
bool why_pod(struct event_base *loop, struct api *api, const struct kube_options *options,
             struct error *err);

/* counsel.c: adds the engine's reasons and advice for a pod of ours that has no node. */
void counsel_on_pod(struct cluster *cluster, struct pod *pod, json_t *account, struct arena *arena);

void account_add(struct arena *arena, json_t *account, const char *list, const char *code,
                 const char *text);
