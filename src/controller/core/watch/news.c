/* news.c - the latest events of all jobs, for those who follow them. Nothing is kept until somebody
 * first asks. A page is sent after the commit, like any answer, so it tells only what is stored. */
#include "controller/core/watch/watch.h"

enum {
    KEPT_ITEMS = 32768,
    PAGE_ITEMS = 4096,
    EPOCH_SHIFT = 36, /* A cursor from another epoch then lies outside what is kept. */
};

struct news_item {
    job_id job;
    int64_t time_ms;
    struct element_name other;
    uint32_t owner;
    uint32_t count;
    uint32_t index;
    uint8_t kind;
    uint8_t state;
    bool submitted;
};

struct news {
    uint64_t oldest; /* The earliest cursor that loses nothing. */
    uint64_t latest;
    struct news_item items[KEPT_ITEMS]; /* By cursor, in a ring. */
};

static void add(struct news *news, struct news_item item)
{
    news->items[++news->latest % KEPT_ITEMS] = item;
    news->oldest = MAX(news->oldest + KEPT_ITEMS, news->latest) - KEPT_ITEMS;
}

void news_add_event(struct core *core, const struct job_event *event)
{
    const struct job *job = core->news ? engine_find_job(core->engine, event->job) : NULL;
    if (!job)
        return;
    uint8_t state = event->state < JOB_STATES ? event->state : job->marks[event->first].state;
    add(core->news,
        (struct news_item){event->job, event->time_ms, event->other, job->owner, event->count,
                           indices_at(&job->indices, event->first), event->kind, state});
}

void news_add_submission(struct core *core, const struct job *job, bool held)
{
    if (core->news)
        add(core->news,
            (struct news_item){job->id, job->submit_ms, .owner = job->owner,
                               .count = indices_count(&job->indices),
                               .state = held ? STATE_HELD : STATE_PENDING, .submitted = true});
}

static Pb__NewsItem *item_to_wire(struct arena *arena, const struct news_item *item,
                                  uint64_t cursor)
{
    Pb__NewsItem *wire = MESSAGE_NEW(arena, news_item);
    wire->cursor = cursor;
    wire->job = item->job;
    wire->index = item->index;
    wire->submitted = item->submitted;
    wire->event = MESSAGE_NEW(arena, event);
    wire->event->kind = item->kind;
    wire->event->count = item->count;
    wire->event->time_ms = item->time_ms;
    wire->event->state = item->state;
    wire->event->other = element_name_to_wire(arena, item->other);
    return wire;
}

void handle_read_news(struct core *core, struct call *call)
{
    if (!core->news) {
        core->news = xcalloc(1, sizeof *core->news);
        core->news->oldest = core->news->latest = core->counters.epoch << EPOCH_SHIFT;
    }
    const struct news *news = core->news;
    uint64_t after = call->message->read_news->after;
    bool sees_all = caller_sees_all_jobs(core, call, &call->arena);
    Pb__NewsPage page = PB__NEWS_PAGE__INIT;
    page.has_gap = after && (after < news->oldest || after > news->latest);
    page.cursor = after && !page.has_gap ? after : news->latest;
    while (page.cursor < news->latest && page.n_items < PAGE_ITEMS) {
        const struct news_item *item = &news->items[++page.cursor % KEPT_ITEMS];
        if (sees_all || item->owner == call->caller->uid)
            MESSAGE_PUSH(&call->arena, &page, items, item_to_wire(&call->arena, item, page.cursor));
    }
    page.more = page.cursor < news->latest;
    Pb__Reply reply = PB__REPLY__INIT;
    reply.news = &page;
    core_answer(core, call, &reply);
}
