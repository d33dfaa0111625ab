#include "controller/accounting/accounts.h"

#include "base/os/clock.h"
#include "base/os/log.h"
#include "base/units.h"
#include "controller/accounting/recall.h"
#include "lsf/accounting/events.h"
#include "lsf/accounting/finish.h"
#include "store/copy.h"
#include "store/ends.h"

enum {
    BATCH_ENDS = 2000,
    BATCH_BYTES = 4 * MIB,
    END_DIGITS = 16,
    EVENTS_FILE_BYTES = 64 * MIB,
};

struct batch {
    struct arena arena;
    struct store *store;
    const char *prefix; /* Of serials. Another cluster may have written in this folder before. */
    struct posting after;
    struct buffer text;
    struct buffer events;
    job_id announced; /* By the last JOB_NEW in those. */
    struct recall recall;
};

static void catch_up_with_files(struct batch *batch, struct acct_log *log)
{
    struct bookmark *last = &batch->after.last;
    const char *serial = acct_log_last_serial(log, batch->prefix);
    if (!*serial)
        return;
    char *rest;
    struct bookmark found = {strtoull(serial + strlen(batch->prefix), &rest, 16)};
    found.position = (uint32_t)strtoul(rest + (*rest == '-'), NULL, 16);
    if (found.end > last->end || (found.end == last->end && found.position > last->position))
        *last = found;
}

static void add_element(struct batch *batch, const Pb__Element *element, struct bookmark place)
{
    const Pb__JobRecord *job = recall_terms(&batch->recall, place.position);
    uint32_t index = indices_at(&batch->recall.indices, place.position);
    finish_write(&batch->text, job, element, index,
                 arena_printf(&batch->arena, "%s%0*lx-%08x", batch->prefix, END_DIGITS, place.end,
                              place.position));
    if (batch->announced != job->id)
        events_write_new(&batch->events, job, element);
    batch->announced = job->id;
    events_write_end(&batch->events, job, element, index);
}

/* Returns whether all its elements are in the batch. One damaged job must not hold up the rest. */
static bool add_end(struct batch *batch, const struct end *end)
{
    struct bookmark *last = &batch->after.last;
    const Pb__Element *element = MESSAGE_UNPACK(&batch->arena, element, end->element);
    if (element && element->milestone)
        return true;
    if (!element || !recall_job(&batch->recall, batch->store, end->job, element)) {
        log_line("cannot read job %lu, to write its accounting record", end->job);
        return true;
    }
    uint32_t position = end->number == last->end ? last->position + 1 : element->first;
    for (; position < element->first + element->count; position++) {
        if (batch->text.size >= BATCH_BYTES)
            return false;
        *last = (struct bookmark){end->number, position};
        add_element(batch, element, *last);
    }
    return true;
}

static bool gather(struct batch *batch, struct error *err)
{
    struct posting *after = &batch->after;
    store_begin(batch->store, STORE_READ);
    struct ends ends = store_read_ends(batch->store, after->settled + 1, BATCH_ENDS, &batch->arena);
    after->has_more = ends.count == BATCH_ENDS;
    EACH (end, ends.items, ends.count) {
        if (end->number >= after->last.end && !add_end(batch, end)) {
            after->has_more = true;
            break;
        }
        after->settled = end->number;
    }
    return store_end(batch->store, err);
}

static bool read_prefix(struct batch *batch, struct error *err)
{
    store_begin(batch->store, STORE_READ);
    batch->prefix = arena_printf(&batch->arena, "%lx-", store_read_stamp(batch->store).cluster);
    return store_end(batch->store, err);
}

/* These go first: to say twice how a job ended does no harm. */
static bool write_events(const struct batch *batch, struct error *err)
{
    static const struct archiving limits = {.bytes = EVENTS_FILE_BYTES, .files = 1};
    struct acct_log log;
    bool written = acct_log_open(&log, batch->after.folder, "lsb.events", err) &&
                   (!batch->events.size || (acct_log_archive(&log, limits, 0, err) &&
                                            acct_log_append(&log, batch->events.data, err)));
    acct_log_close(&log);
    return written;
}

/* Even with no text, what an earlier process left in the file may have yet to reach the disk. */
static bool write_out(struct batch *batch, struct acct_log *log, uint64_t settled_before,
                      struct error *err)
{
    if (!batch->text.size)
        return batch->after.settled == settled_before || acct_log_append(log, "", err);
    return acct_log_archive(log, batch->after.archiving, clock_wall_ms(), err) &&
           acct_log_append(log, batch->text.data, err);
}

bool accounts_post(struct store *store, struct posting *posting, struct error *err)
{
    struct batch batch = {.store = store, .after = *posting};
    struct acct_log log;
    bool posted = acct_log_open(&log, posting->folder, "lsb.acct", err) && read_prefix(&batch, err);
    if (posted)
        catch_up_with_files(&batch, &log);
    posted = posted && gather(&batch, err) && write_events(&batch, err) &&
             write_out(&batch, &log, posting->settled, err);
    if (posted)
        *posting = batch.after;
    acct_log_close(&log);
    buffer_free(&batch.text);
    buffer_free(&batch.events);
    arena_free(&batch.recall.arena);
    arena_free(&batch.arena);
    return posted;
}
