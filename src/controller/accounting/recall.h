/* recall.h - the job that an accounting record is about, read back from the store.
 * Records of one job tend to come together, so the last is kept. */
#pragma once

#include "model/indices.h"
#include "store/store.h"
#include "wire/codec.h"

/* A zeroed one holds no job. Free `arena` at the end. */
struct recall {
    struct arena arena;
    const Pb__JobRecord *job;    /* Or NULL. */
    const Pb__JobRecord *member; /* The last that was needed within that job, or NULL. */
    struct indices indices;
};

/* False if the job is missing or damaged, or lacks some of the element's positions. */
bool recall_job(struct recall *recall, struct store *store, job_id id, const Pb__Element *element);

/* The terms of one of that job's elements. */
const Pb__JobRecord *recall_terms(struct recall *recall, uint32_t position);
