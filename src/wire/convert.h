/* convert.h - the model's values as messages, and back.
 * Results live in `arena` and share their strings with the source. Those that return bool check
 * what they read, and fail on anything that the model does not allow. */
#pragma once

#include "model/condition.h"
#include "model/indices.h"
#include "model/reason.h"
#include "model/request.h"
#include "model/resource.h"
#include "wire/codec.h"

Pb__Request *request_to_wire(struct arena *arena, const struct request *request);
bool request_from_wire(struct arena *arena, const Pb__Request *wire, struct request *request);

Pb__IndexRange **indices_to_wire(struct arena *arena, const struct indices *set, size_t *count);
bool indices_from_wire(struct arena *arena, Pb__IndexRange *const *wire, size_t count,
                       struct indices *set);

/* For a job that the controller has accepted, and so checked. */
struct indices indices_of_job(struct arena *arena, const Pb__JobRecord *job);

/* For the names of its files: a forwarded job has the id that its owner knows. */
static inline job_id record_home_id(const Pb__JobRecord *job)
{
    return job->origin ? job->origin->job : job->id;
}

Pb__Condition *condition_to_wire(struct arena *arena, const struct condition *condition,
                                 const char *text);
bool condition_from_wire(struct arena *arena, const Pb__Condition *wire,
                         struct condition *condition);

Pb__Unit **units_to_wire(struct arena *arena, const struct unit *units, size_t count);

/* An attribute whose units are too many, out of range or repeated is read without them. */
Pb__Attribute **attributes_to_wire(struct arena *arena, const struct attribute *attributes,
                                   size_t count);
struct attribute *attributes_from_wire(struct arena *arena, Pb__Attribute *const *wire,
                                       size_t count);

Pb__ElementName *element_name_to_wire(struct arena *arena, struct element_name name); /* Or NULL. */
struct element_name element_name_from_wire(const Pb__ElementName *wire);

Pb__Reason **reasons_to_wire(struct arena *arena, struct reasons reasons, size_t *count);

/* Both copy the refusal's texts. */
Pb__Refusal *refusal_to_wire(struct arena *arena, struct refusal refusal);
Pb__Reply *refusal_as_reply(struct arena *arena, enum refusal_code code, const char *detail);
