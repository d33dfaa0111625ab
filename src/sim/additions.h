/* additions.h - hosts that a machine does not have, made after the model of one that it has. */
#pragma once

#include "model/policy.h"
#include "sim/machine.h"

/* What --add-hosts asks for. An amount is negative, and the model NULL, where it is left open. */
struct purchase {
    int64_t hosts;
    const char *model;
    int64_t slots;
    int64_t memory_bytes;
    int64_t gpus;
    int64_t parts; /* Above 1, the model stands for so many nodes, and a new host is one of them. */
};

/* Reads "N" or "N:key=value,...". The result lives in `arena`. */
bool purchase_parse(struct arena *arena, const char *text, struct purchase *purchase,
                    struct error *err);

/* Adds to `machine`, which began as a copy of `present`. Fails if that lacks the model. */
bool machine_extend(struct arena *arena, struct machine *machine, const struct machine *present,
                    struct purchase purchase, struct error *err);

/* Makes a policy from policy_derive() name the new hosts wherever it names their model. */
void addition_lay(struct policy *policy, const struct addition *addition);
