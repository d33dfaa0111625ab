/* jobs.c - one page of jobs. The listing is broken off once the page is full, or has taken long. */
#include "base/os/clock.h"
#include "web/api/api.h"

enum {
    USUAL_LIMIT = 100,
    MOST_JOBS = 1000,
    SEARCH_MS = 1000,
    SEARCH_MAX_BYTES = 256,
};

struct paging {
    struct client *client;
    int64_t limit;
    int64_t until_ms;
    json_t *jobs;
    struct summary last; /* More of it may follow. */
    job_id next;
};

static void close_job(struct paging *paging)
{
    /* The elements that a filter has left out may still be going. */
    if (paging->last.unseen)
        paging->last.end_ms = 0;
    if (paging->last.id)
        json_array_append_new(paging->jobs, summary_finish(&paging->last));
}

static void take_slice(const Pb__Reply *reply, void *context)
{
    struct paging *paging = context;
    MESSAGE_EACH (view, reply, jobs) {
        if ((*view)->job->id != paging->last.id) {
            paging->next = paging->last.id;
            close_job(paging);
        }
        paging->client->has_enough = (int64_t)json_array_size(paging->jobs) == paging->limit;
        if (paging->client->has_enough)
            return;
        summary_add(&paging->last, *view);
    }
    paging->next = reply->listed_to;
    bool is_full = (int64_t)json_array_size(paging->jobs) + 1 == paging->limit &&
                   paging->last.id >= paging->next;
    paging->client->has_enough = paging->next && (is_full || clock_steady_ms() > paging->until_ms);
    if (paging->client->has_enough && paging->last.id < paging->next)
        summary_clear(&paging->last);
}

static void start_again(void *context)
{
    struct paging *paging = context;
    json_array_clear(paging->jobs);
    summary_clear(&paging->last);
}

static bool read_states(struct visit *visit, uint32_t *states)
{
    struct strings words =
        text_split(&visit->session.arena, text_or(visit_parameter(visit, "state"), ""), ", ");
    EACH (word, words.items, words.count) {
        enum job_state state = 0;
        while (state < JOB_STATES && !text_equal_nocase(*word, state_word(state)))
            state++;
        if (state == JOB_STATES)
            return visit_fail(visit, HTTP_BADREQUEST, "There is no state \"%s\".", *word);
        *states |= STATE_BIT(state);
    }
    *states = *states ? *states : STATES_ALL;
    return true;
}

static bool read_filters(struct visit *visit, Pb__List *list)
{
    size_t all_history = 0;
    int64_t before = 0;
    if (!read_states(visit, &list->states) ||
        !visit_choice(visit, "history", "recent all", &all_history) ||
        !visit_number(visit, "before", 1, INT64_MAX, &before))
        return false;
    list->newest_first = true;
    list->before = (job_id)before;
    if (list->states & STATES_FINISHED)
        list->scope = all_history ? PB__SCOPE__ALL_HISTORY : PB__SCOPE__RECENT;
    list->user = field_text(visit_parameter(visit, "user"));
    list->all_users = !*list->user;
    list->queue = field_text(visit_parameter(visit, "queue"));
    list->host = field_text(visit_parameter(visit, "host"));
    list->search = field_text(visit_parameter(visit, "search"));
    return strlen(list->search) <= SEARCH_MAX_BYTES ||
           visit_fail(visit, HTTP_BADREQUEST, "\"search\" may have 256 bytes.");
}

void serve_jobs(struct visit *visit)
{
    Pb__List list = PB__LIST__INIT;
    struct paging paging = {&visit->session.client, USUAL_LIMIT, clock_steady_ms() + SEARCH_MS,
                            json_array()};
    if (read_filters(visit, &list) && visit_number(visit, "limit", 1, MOST_JOBS, &paging.limit) &&
        visit_list(visit, &list, &(struct receiver){take_slice, start_again, &paging})) {
        close_job(&paging);
        visit_answer(visit, HTTP_OK,
                     json_pack("{sO so}", "jobs", paging.jobs, "next",
                               number_or_null((int64_t)paging.next)));
    }
    summary_clear(&paging.last);
    json_decref(paging.jobs);
}
