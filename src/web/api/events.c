/* events.c - what has happened to jobs since the stream last asked, as server-sent events. */
#include "web/api/api.h"

static void put_event(struct visit *visit, const char *name, uint64_t cursor, json_t *data)
{
    buffer_printf(&visit->text, "event: %s\nid: %lu\ndata: ", name, cursor);
    visit_put_json(visit, data);
    buffer_putc(&visit->text, '\n');
}

static void put_page(struct visit *visit, const Pb__NewsPage *page)
{
    bool goes_on = visit->cursor && !page->has_gap;
    if (!visit->stream)
        put_event(visit, "hello", goes_on ? visit->cursor : page->cursor, json_object());
    if (page->has_gap)
        put_event(visit, "gap", page->cursor, json_object());
    MESSAGE_EACH (each, page, items) {
        const Pb__NewsItem *item = *each;
        json_t *data = event_json(&visit->session.arena, item->event, item->submitted);
        json_object_update_new(data, json_pack("{sI sI}", "job", (json_int_t)item->job, "elements",
                                               (json_int_t)item->event->count));
        if (item->index)
            json_object_set_new(data, "index", json_integer(item->index));
        put_event(visit, "job", item->cursor, data);
    }
}

/* A stream lasts for days, so each page's memory is given back. */
void serve_events(struct visit *visit)
{
    struct arena lasting = visit->session.arena;
    Pb__ReadNews wanted = PB__READ_NEWS__INIT;
    wanted.after = visit->cursor;
    visit->session.arena = (struct arena){0};
    const Pb__Reply *reply =
        visit_call(visit, (Pb__Call){.kind_case = PB__CALL__KIND_READ_NEWS, .read_news = &wanted});
    if (reply) {
        put_page(visit, reply->news);
        visit->status = HTTP_OK;
        visit->type = "text/event-stream";
        visit->cursor = reply->news->cursor;
        visit->has_more = reply->news->more;
    }
    arena_free(&visit->session.arena);
    visit->session.arena = lasting;
}
