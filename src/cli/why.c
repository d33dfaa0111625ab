/* why.c - sluice why: why a job waits, was suspended or ended, with the amounts. */
#include "lsf/commands/why/why.h"
#include "base/buffer.h"
#include "cli/cli.h"
#include "client/advice_json.h"
#include "lsf/commands/query/query.h"

#include <stdio.h>

struct asking {
    struct query query;
    struct why why;
};

static const char *const state_phrases[JOB_STATES] = {
    [STATE_PENDING] = "is waiting", [STATE_HELD] = "is held",
    [STATE_RUNNING] = "is running", [STATE_SUSPENDED] = "is suspended",
    [STATE_STOPPED] = "is stopped", [STATE_DONE] = "is done",
    [STATE_FAILED] = "has failed",
};

static void visit(struct query *query, const struct row *row)
{
    why_add_row(&CONTAINER_OF(query, struct asking, query)->why, row);
}

static void restart(struct query *query)
{
    why_clear(&CONTAINER_OF(query, struct asking, query)->why);
}

static const char *member(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void print_hosts(const json_t *hosts)
{
    const json_t *removed = json_object_get(hosts, "removed");
    json_int_t total = json_integer_value(json_object_get(hosts, "total"));
    if (total < 2 || !json_array_size(removed))
        return;
    printf("Of %lld hosts, these constraints removed:\n", total);
    for (size_t i = 0; i < json_array_size(removed); i++) {
        const json_t *each = json_array_get(removed, i);
        const char *resource = member(each, "resource");
        printf("  %5lld  %s%s%s\n", json_integer_value(json_object_get(each, "hosts")),
               member(each, "code"), resource ? ": " : "", text_or(resource, ""));
    }
}

static void print_as_text(const struct why *why)
{
    for (enum job_state state = 0; state < JOB_STATES; state++) {
        const json_t *account = why->accounts[state];
        if (!account)
            continue;
        printf("Job %s %s (%s) in queue %s", member(account, "job"), state_phrases[state],
               member(account, "state"), member(account, "queue"));
        if (why->counts[state] > 1)
            printf(", like %zu more of its array", why->counts[state] - 1);
        sentences_print(json_object_get(account, "reasons"), ":\n");
        sentences_print(json_object_get(account, "prospects"), "Its prospects:\n");
        print_hosts(json_object_get(account, "hosts"));
        remedies_print(json_object_get(account, "remedies"));
    }
}

static int explain(struct session *session, bool json)
{
    struct asking asking = {0};
    struct query *query = &asking.query;
    if (!query_prepare(query, session) || !query->target_count)
        return EXIT_USAGE;
    why_ask(&query->list);
    query->visit = visit;
    query->restart = restart;
    int code = 0;
    if (!query_run(query))
        code = EXIT_TROUBLE;
    else if (!query->row_count)
        code = trouble("there is no job %s", query->targets[0].text);
    else if (json)
        print_json(why_answer(&asking.why));
    else
        print_as_text(&asking.why);
    why_clear(&asking.why);
    return code;
}

int run_why(struct arena *arena, struct strings words)
{
    EACH (word, words.items, words.count)
        if (text_starts(*word, "pod/"))
            return run_why_pod(arena, words);
    bool json = take_flag(&words, "--json");
    if (words.count != 1)
        return EXIT_USAGE;
    struct session session;
    session_open(&session);
    session.line.operands = words;
    int code = explain(&session, json);
    session_close(&session);
    return code;
}
