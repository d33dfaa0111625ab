/* storage.h - the controller's work on the store. All of it blocks, so once the controller is
 * serving, it runs on other threads. */
#pragma once

#include "controller/core/core.h"
#include "wire/offshoots.h"

/* Fills a new core with everything unfinished. */
bool storage_recover(struct store *store, struct core *core, struct error *err);

/* Writes the round in one transaction, completes its launches and answers its inquiries. */
bool storage_commit(struct store *store, struct round *round, struct error *err);

/* Reads the next slice of a lent call's listing. A failure becomes the slice's refusal. */
void storage_read_slice(struct store *store, struct call *call);

/* For this folder. Each rejects the transaction if a record is damaged, and then gives nothing. */

/* The job without its elements. False if there is no such job. */
bool image_read_job(struct store *store, job_id id, struct arena *arena, struct job_image *image);

/* As store_read_elements(). */
void image_read_elements(struct store *store, uint32_t from, uint32_t limit, struct arena *arena,
                         struct job_image *image);

/* Whole jobs, in order. Another thread reads the next ones meanwhile, so `visit` must leave the
 * store alone. It returns false if the job's state makes no sense. */
typedef bool image_visitor(const struct job_image *image, void *context);
void images_visit(struct store *store, struct job_ids ids, image_visitor *visit, void *context);

void launches_complete(struct store *store, struct round *round);
void inquiry_answer(struct store *store, struct call *call);
