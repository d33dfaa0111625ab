/* output.c - a piece of a job's output, which a reader on the job's host opens as its owner. */
#include "base/os/clock.h"
#include "base/units.h"
#include "lsf/runtime/runtime.h"
#include "model/reason.h"
#include "torque/words.h"
#include "web/api/api.h"
#include "wire/frame.h"

#include <sys/socket.h>
#include <unistd.h>

enum {
    TAIL_BYTES = 64 * 1024,
    READ_PATIENCE_MS = 10000, /* The file may be on a server that hangs. */
    LONGEST_CHARACTER = 4,
};

struct source {
    struct arena *arena;
    struct client *client;
    Pb__Attach attach;
    bool found;
    bool has_started;
};

static const char *delivered_to(struct arena *arena, const struct row *row, bool of_errors)
{
    const Pb__Redirection *asked = of_errors ? row->spec->errors : row->spec->output;
    Pb__Launch launch = {.job = row->view->job, .holdings = row->element->holdings};
    if (row->spec->pbs)
        return arena_string(arena, pbs_output_path(arena, row->job, row->index, of_errors));
    if (!asked || !row->element->n_holdings)
        return "";
    return arena_string(arena, lsf_file_path(&(struct lsf_job){arena, &launch, row->index},
                                             row->status->directory, asked->path,
                                             of_errors ? "err" : "out"));
}

/* Of a whole array, the first element that has started. */
static void take_row(const struct row *row, void *context)
{
    struct source *source = context;
    source->found = true;
    if (source->has_started || !row->element->start_ms)
        return;
    source->has_started = source->client->has_enough = true;
    source->attach.index = row->index;
    MESSAGE_PUSH(source->arena, &source->attach, delivered,
                 field_text(delivered_to(source->arena, row, false)));
    MESSAGE_PUSH(source->arena, &source->attach, delivered,
                 field_text(delivered_to(source->arena, row, true)));
}

static void take_slice(const Pb__Reply *reply, void *source)
{
    MESSAGE_EACH (view, reply, jobs)
        rows_visit(*view, take_row, source);
}

static void keep_what_was_found(void *source)
{
}

/* Returns the connection to the reader, or -1. */
static int attach(struct visit *visit, Pb__Target *target)
{
    struct source source = {&visit->session.arena, &visit->session.client, PB__ATTACH__INIT};
    Pb__List list = PB__LIST__INIT;
    list.targets = &target;
    list.n_targets = 1;
    list.all_users = true;
    list.states = STATES_ALL;
    list.scope = PB__SCOPE__ALL_HISTORY;
    if (!visit_list(visit, &list, &(struct receiver){take_slice, keep_what_was_found, &source}))
        return -1;
    if (!source.has_started) {
        visit_fail(visit, source.found ? HTTP_CONFLICT : HTTP_NOTFOUND,
                   source.found ? "Job %s has not started." : "There is no job %s.",
                   visit->subject);
        return -1;
    }
    int reader;
    source.attach.purpose = PB__ATTACH__PURPOSE__OUTPUT;
    source.attach.job = target->job;
    const Pb__Reply *reply = client_attach(&visit->session.client, &source.attach, source.arena,
                                           &reader, &(struct error){0});
    if (!reply)
        visit_lose_touch(visit);
    else if (reply->refusal && reply->refusal->code == REFUSED_FINISHED && *reply->refusal->detail)
        visit_fail(visit, HTTP_CONFLICT, "%s.", reply->refusal->detail);
    else if (reply->refusal)
        visit_refuse(visit, reply->refusal, HTTP_CONFLICT);
    return reader;
}

static Pb__Excerpt *read_excerpt(struct arena *arena, int reader, uint32_t file, uint64_t offset)
{
    Pb__Excerpt wanted = PB__EXCERPT__INIT;
    struct buffer body = {0};
    struct frame frame;
    wanted.file = file;
    wanted.offset = offset;
    Pb__Excerpt *excerpt = frame_send(reader, FRAME_DATA, &wanted.base) &&
                                   frame_receive(reader, &body, &frame, &(struct error){0})
                               ? MESSAGE_UNPACK(arena, excerpt, frame.body)
                               : NULL;
    buffer_free(&body);
    return excerpt;
}

static bool continues_character(uint8_t byte)
{
    return (byte & 0xC0) == 0x80;
}

/* The rest of a character that is cut comes with the next excerpt. */
static size_t whole_characters(const uint8_t *data, size_t size)
{
    size_t last = size;
    while (last > 0 && size - last < LONGEST_CHARACTER && continues_character(data[last - 1]))
        last--;
    if (!last-- || data[last] < 0xC0)
        return size;
    size_t length = 2 + (data[last] >= 0xE0) + (data[last] >= 0xF0);
    return last + length > size ? last : size;
}

static json_t *excerpt_json(struct arena *arena, const Pb__Excerpt *excerpt, bool is_tail)
{
    const uint8_t *data = excerpt->data.data;
    size_t end = whole_characters(data, excerpt->data.len);
    size_t first = 0;
    while (is_tail && excerpt->offset && first < MIN(end, LONGEST_CHARACTER) &&
           continues_character(data[first]))
        first++;
    char *text = arena_copy(arena, end ? data + first : NULL, end - first);
    EACH (byte, text, end - first)
        *byte = (char)(*byte ? *byte : '?');
    json_int_t offset = (json_int_t)excerpt->offset;
    return json_pack("{so sI sI sI}", "text", json_text(arena, text), "offset",
                     offset + (json_int_t)first, "next", offset + (json_int_t)end, "size",
                     (json_int_t)excerpt->size);
}

void serve_output(struct visit *visit)
{
    struct arena *arena = &visit->session.arena;
    struct timeval patience = clock_timeval(READ_PATIENCE_MS);
    Pb__Target *target = visit_target(visit);
    size_t file = 0;
    int64_t offset = -1;
    if (!target || !visit_choice(visit, "stream", "stdout stderr", &file) ||
        !visit_number(visit, "offset", 0, AMOUNT_MAX, &offset))
        return;
    int reader = attach(visit, target);
    if (reader < 0)
        return;
    setsockopt(reader, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const Pb__Excerpt *excerpt =
        read_excerpt(arena, reader, (uint32_t)file, offset < 0 ? AMOUNT_MAX : (uint64_t)offset);
    if (excerpt && offset < 0)
        excerpt = read_excerpt(arena, reader, (uint32_t)file,
                               excerpt->size - MIN(excerpt->size, TAIL_BYTES));
    if (excerpt)
        visit_answer(visit, HTTP_OK, excerpt_json(arena, excerpt, offset < 0));
    else
        visit_fail(visit, HTTP_CONFLICT, "The job's host does not answer.");
    close(reader);
}
