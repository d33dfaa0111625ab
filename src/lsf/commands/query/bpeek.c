/* bpeek.c - a job's output so far, or the output that Sluice kept when it ended. */
#include "base/os/clock.h"
#include "lsf/commands/commands.h"
#include "lsf/commands/query/query.h"
#include "lsf/runtime/runtime.h"
#include "lsf/runtime/words.h"
#include "model/reason.h"
#include "wire/frame.h"

#include <stdio.h>
#include <unistd.h>

enum {
    FOLLOW_INTERVAL_MS = 200,
    SETTLE_INTERVAL_MS = 20,
    SETTLE_TRIES = 100,
};

struct peek {
    struct query query;
    struct element_name name;
    uint32_t owner;
    enum job_state state;
    bool started;
    bool has_file[2]; /* Its output, and its errors. */
    const char *destination;
    const char *abroad; /* Where its output can be seen, if it has been forwarded. */
    int stream;         /* To a reader on the job's host, or -1. */
    uint64_t attempt;
    const Pb__Refusal *refusal; /* Why there is no stream, if the cluster has said. */
};

/* With its patterns filled in. NULL if the output was sent nowhere. */
static const char *destination_of(struct arena *arena, const struct row *row)
{
    if (!row->spec->output || !row->element->n_holdings)
        return NULL;
    Pb__Launch launch = {.job = row->view->job, .holdings = row->element->holdings};
    return lsf_file_path(&(struct lsf_job){arena, &launch, row->index}, row->status->directory,
                         row->spec->output->path, "out");
}

/* The latest job; and of an array, an element that has output, if any has. */
static void visit(struct query *query, const struct row *row)
{
    struct peek *peek = CONTAINER_OF(query, struct peek, query);
    struct arena *arena = &query->session->arena;
    if (peek->name.job == row->job->id && (peek->has_file[0] || !*row->status->output_at))
        return;
    peek->name = (struct element_name){row->job->id, row->index};
    peek->owner = row->job->owner->uid;
    peek->state = row->state;
    peek->started = row->element->start_ms;
    peek->has_file[0] = *row->status->output_at;
    peek->has_file[1] = *row->status->errors_at;
    peek->destination = destination_of(arena, row);
    const Pb__Trip *trip = row->element->trip;
    peek->abroad = trip && peek->started
                       ? arena_printf(arena, "It is job %lu in %s", trip->job, trip->destination)
                       : NULL;
}

static void restart(struct query *query)
{
    CONTAINER_OF(query, struct peek, query)->name.job = 0;
}

static bool look(struct peek *peek)
{
    peek->query.visit = visit;
    peek->query.restart = restart;
    if (!query_run(&peek->query))
        return false;
    if (!peek->name.job)
        complain("No matching job found");
    return peek->name.job != 0;
}

static bool look_again(struct peek *peek)
{
    query_prepare_for(&peek->query, peek->query.session, peek->name.job, peek->name.index);
    return look(peek);
}

/* False if there is no cluster to ask. */
static bool attach(struct peek *peek)
{
    struct session *session = peek->query.session;
    Pb__Attach wanted = PB__ATTACH__INIT;
    wanted.purpose = PB__ATTACH__PURPOSE__OUTPUT;
    wanted.job = peek->name.job;
    wanted.index = peek->name.index;
    wanted.attempt = peek->attempt;
    struct error err;
    const Pb__Reply *reply =
        client_attach(&session->client, &wanted, &session->arena, &peek->stream, &err);
    if (!reply)
        complain("%s", err.text);
    peek->refusal = reply ? reply->refusal : NULL;
    if (reply && reply->attached)
        peek->attempt = reply->attached;
    return reply != NULL;
}

/* Returns how many bytes came, or -1 if the stream is broken. */
static ssize_t copy_excerpt(const struct peek *peek, Pb__Excerpt *wanted)
{
    struct arena arena = {0};
    struct buffer body = {0};
    struct frame frame;
    const Pb__Excerpt *excerpt =
        frame_send(peek->stream, FRAME_DATA, &wanted->base) &&
                frame_receive(peek->stream, &body, &frame, &(struct error){0})
            ? MESSAGE_UNPACK(&arena, excerpt, frame.body)
            : NULL;
    ssize_t size = excerpt ? (ssize_t)excerpt->data.len : -1;
    if (size > 0)
        wanted->offset += fwrite(excerpt->data.data, 1, excerpt->data.len, stdout);
    buffer_free(&body);
    arena_free(&arena);
    return size;
}

static bool copy_new_output(struct peek *peek, Pb__Excerpt *wanted)
{
    for (ssize_t size = 1; size && !ferror(stdout);) {
        size = copy_excerpt(peek, wanted);
        if (size >= 0)
            continue;
        close(peek->stream);
        while (attach(peek) && peek->refusal && peek->refusal->code == REFUSED_HOST_UNREACHABLE)
            clock_sleep_ms(FOLLOW_INTERVAL_MS);
        if (peek->stream < 0)
            return false;
    }
    return fflush(stdout) == 0;
}

static bool show(struct peek *peek, bool follow)
{
    Pb__Excerpt output = PB__EXCERPT__INIT;
    Pb__Excerpt errors = PB__EXCERPT__INIT;
    errors.file = 1;
    puts("<< output from stdout >>");
    enum wait_result result = follow ? WAIT_TIMED_OUT : WAIT_SATISFIED;
    while (result == WAIT_TIMED_OUT && copy_new_output(peek, &output))
        result = session_wait_for(peek->query.session, peek->name.job, peek->name.index,
                                  STATES_FINISHED | STATES_WAITING, FOLLOW_INTERVAL_MS);
    if (result != WAIT_SATISFIED || !copy_new_output(peek, &output))
        return false;
    if (peek->has_file[1])
        puts("\n<< output from stderr >>");
    return copy_new_output(peek, &errors);
}

static bool attach_if_any(struct peek *peek)
{
    peek->refusal = NULL;
    return !peek->started || (!peek->has_file[0] && !peek->has_file[1]) || attach(peek);
}

static int explain_refusal(const struct peek *peek, const char *id)
{
    const Pb__Refusal *refusal = peek->refusal;
    if (refusal->code == REFUSED_FINISHED && *refusal->detail)
        return complain("Job <%s>: %s", id, refusal->detail);
    return complain("Job <%s>: %s", id, refusal_text(&peek->query.session->arena, refusal));
}

static int explain_end(const struct peek *peek, const char *id)
{
    return complain("Job <%s>: Job has already finished%s%s", id,
                    peek->started && peek->destination ? "\nIts output went to " : "",
                    peek->started ? text_or(peek->destination, "") : "");
}

/* A job that has just been dispatched has no files yet, and one that has just ended has moved them.
 */
static int peek_at(struct peek *peek, bool follow)
{
    const char *id = lsf_element_id(&peek->query.session->arena, peek->name.job, peek->name.index);
    if (peek->owner != geteuid())
        return complain("Job <%s>: User permission denied", id);
    if (peek->abroad)
        return complain("Job <%s>: Job has been forwarded to another cluster\n%s; use bpeek there.",
                        id, peek->abroad);
    if (!attach_if_any(peek))
        return LSF_FAILURE;
    for (int tries = 0; tries < SETTLE_TRIES && state_in(peek->state, STATES_STARTED) &&
                        (peek->refusal || !peek->started);
         tries++) {
        clock_sleep_ms(SETTLE_INTERVAL_MS);
        if (!look_again(peek) || !attach_if_any(peek))
            return LSF_FAILURE;
    }
    bool finished = state_in(peek->state, STATES_FINISHED);
    if (peek->refusal)
        return explain_refusal(peek, id);
    if (finished && peek->stream < 0)
        return explain_end(peek, id);
    if (!peek->started)
        return complain("Job <%s>: Job has not started yet", id);
    if (peek->stream < 0)
        return complain("Job <%s>: None of its output goes to a file", id);
    if (show(peek, follow && !finished))
        return 0;
    /* The job delivered its output while the way to it was cut. */
    if (peek->refusal && peek->refusal->code == REFUSED_FINISHED && peek->destination)
        return explain_end(peek, id);
    return peek->refusal ? explain_refusal(peek, id) : LSF_FAILURE;
}

static int run(struct session *session)
{
    struct peek peek = {.stream = -1};
    if (!query_prepare(&peek.query, session))
        return LSF_FAILURE;
    if (peek.query.target_count > 1)
        return complain("bpeek shows one job at a time.");
    peek.query.list.states = STATES_ALL;
    peek.query.list.scope = peek.query.target_count ? PB__SCOPE__ALL_HISTORY : PB__SCOPE__RECENT;
    return look(&peek) ? peek_at(&peek, option_given(&session->line, "f")) : LSF_FAILURE;
}

const struct lsf_command bpeek_command = {"bpeek", OPTIONS("f q: m: J:"),
                                          "[-f] [-q queue | -m host | -J name | job_id]", run};
