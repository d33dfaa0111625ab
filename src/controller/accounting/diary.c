#include "controller/accounting/diary.h"

#include "base/os/clock.h"
#include "base/os/log.h"
#include "base/units.h"
#include "controller/accounting/recall.h"
#include "store/copy.h"
#include "store/ends.h"
#include "torque/accounting/book.h"
#include "torque/accounting/record.h"

enum {
    BATCH_ENDS = 2000,
    BATCH_BYTES = 4 * MIB,
    MEMBERS_NAMED = 10000, /* What befalls more of an array at once is said of the whole. */
};

/* The records of one day. */
struct page {
    struct arena arena;
    struct store *store;
    const struct diary *diary;
    struct recall recall;
    const char *day; /* NULL until it has an end. */
    struct buffer text;
    uint64_t last;
    bool has_more;
};

static void put(struct page *page, struct pbs_record record)
{
    const Pb__Element *element = record.element;
    struct recall *recall = &page->recall;
    bool of_whole = !element->count || element->count > MEMBERS_NAMED ||
                    (element->count > 1 && element->count == indices_count(&recall->indices));
    record.job = recall->job;
    if (of_whole)
        pbs_record_write(&page->text, &record, page->diary->id_suffix);
    for (uint32_t i = 0; !of_whole && i < element->count; i++) {
        record.job = recall_terms(recall, element->first + i);
        record.index = indices_at(&recall->indices, element->first + i);
        pbs_record_write(&page->text, &record, page->diary->id_suffix);
    }
}

/* The last queue of its route is the one that it was submitted to in the end. */
static void put_route(struct page *page, struct pbs_record record)
{
    const Pb__PbsTerms *terms = page->recall.job->spec->pbs;
    for (size_t i = 0; terms && i + 1 < terms->n_route; i++) {
        record.subject = terms->route[i];
        put(page, record);
    }
}

static void put_milestone(struct page *page, struct pbs_record record)
{
    record.type = record.element->milestone->type;
    record.subject = record.element->milestone->subject;
    if (record.type == RECORD_DELETED)
        record.subject =
            arena_printf(&page->arena, "%s@%s", record.subject, page->diary->server_name);
    if (record.type == RECORD_QUEUED && !record.element->count)
        put_route(page, record);
    put(page, record);
}

/* A job that was never sent to a host has no E record. */
static void put_end(struct page *page, struct pbs_record record)
{
    record.type = RECORD_ABORTED;
    if (pbs_ending_is_abort(record.element->ending))
        put(page, record);
    record.type = RECORD_ENDED;
    if (record.element->attempt)
        put(page, record);
}

/* False if it belongs on another page. One damaged job must not hold up the rest. */
static bool add_end(struct page *page, const struct end *end)
{
    const Pb__Element *element = MESSAGE_UNPACK(&page->arena, element, end->element);
    if (!element || !recall_job(&page->recall, page->store, end->job, element)) {
        log_line("cannot read job %lu, to write its accounting record", end->job);
        return true;
    }
    struct stored_job stored;
    store_read_job(page->store, page->recall.job->id, &page->arena, &stored);
    const Pb__Holds *holds = MESSAGE_UNPACK(&page->arena, holds, stored.holds);
    struct pbs_record record = {
        .time_ms = element->milestone ? element->milestone->time_ms : element->end_ms,
        .element = element,
        .eligible_ms = holds ? holds->eligible_ms : 0,
    };
    const char *day = book_day(&page->arena, record.time_ms);
    if (page->text.size >= BATCH_BYTES || (page->day && !text_equal(page->day, day)))
        return false;
    page->day = day;
    (element->milestone ? put_milestone : put_end)(page, record);
    return true;
}

static bool gather(struct page *page, struct error *err)
{
    store_begin(page->store, STORE_READ);
    struct ends ends = store_read_ends(page->store, page->last + 1, BATCH_ENDS, &page->arena);
    size_t taken = 0;
    while (taken < ends.count && add_end(page, &ends.items[taken]))
        page->last = ends.items[taken++].number;
    page->has_more = ends.count == BATCH_ENDS || taken < ends.count;
    return store_end(page->store, err);
}

static bool fill(struct book *book, struct store *store, struct diary *diary, struct error *err)
{
    struct page page = {.store = store, .diary = diary, .last = MAX(diary->settled, book->last)};
    bool filled = gather(&page, err) &&
                  (!page.text.size || book_add(book, page.day, page.text.data, page.last, err));
    if (filled) {
        diary->settled = page.last;
        diary->has_more = page.has_more;
    }
    buffer_free(&page.text);
    arena_free(&page.recall.arena);
    arena_free(&page.arena);
    return filled;
}

bool diary_post(struct store *store, struct diary *diary, struct error *err)
{
    struct book book;
    store_begin(store, STORE_READ);
    uint64_t cluster = (uint64_t)store_read_stamp(store).cluster;
    if (!store_end(store, err))
        return false;
    bool posted = book_open(&book, diary->folder, cluster, err) && fill(&book, store, diary, err);
    int64_t now_ms = clock_wall_ms();
    if (posted && diary->keep_days && diary->keep_days < now_ms / DAY_MS)
        book_prune(&book, book_day(&book.arena, now_ms - diary->keep_days * DAY_MS));
    book_close(&book);
    return posted;
}
