/* wording.h - advice with the names of Kubernetes in place of the engine's. */
#pragma once

#include "kube/state/cluster.h"
#include "model/advice.h"

/* Sets the account's place, terms and remedies, and adds to its prospects. */
void advice_put_in_words(const struct cluster *cluster, const struct pod *pod,
                         struct advice *advice, json_t *account, struct arena *arena);
