/* quantity.h - Kubernetes' quantities as the engine's amounts, and back.
 * An amount is in thousandths for "cpu", and otherwise in whole units, rounded up. */
#pragma once

#include "model/request.h"
#include "workloads/syntax/fields.h"

#define CPU "cpu"
#define MILLI 1000

/* Such as "1.5Gi", "250m" or "12e6", times `scale`. One that is too large gives AMOUNT_MAX. */
bool quantity_parse(const char *text, int64_t scale, int64_t *amount);

/* The same for a string or a bare number, as an amount of the resource. */
bool quantity_read(const json_t *node, const char *resource, int64_t *amount);

/* As the API server would write it. Here and below, resources go by the engine's names. */
char *quantity_text(struct arena *arena, const char *resource, int64_t amount);

const char *resource_from_kube(const char *name); /* NULL if the engine has another of that name. */
const char *resource_to_kube(const char *name);

struct amounts {
    struct amount *items;
    size_t count;
};

const struct amount *amounts_find(struct amounts amounts, const char *resource); /* Or NULL. */
int64_t amounts_get(struct amounts amounts, const char *resource);

/* Its quantity, which begins as 0. The pointer is good until the list next grows. */
int64_t *amounts_slot(struct arena *arena, struct amounts *amounts, const char *resource);
void amounts_add(struct arena *arena, struct amounts *sum, struct amounts more);
void amounts_raise(struct arena *arena, struct amounts *most, struct amounts other);

/* From a map of quantities, which may be NULL. It reads all that it can, and then reports. */
bool amounts_read(struct arena *arena, const json_t *map, struct amounts *amounts,
                  struct error *err);
json_t *amounts_to_json(struct amounts amounts);

uint64_t amounts_digest(struct amounts amounts); /* Their order counts. */
