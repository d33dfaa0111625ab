/* A request to `sluice web`, with a stand-in for the controller. An input that begins with the line
 * "backup" is damage to a backup file instead. */
#include "base/os/files.h"
#include "controller/backup/backup.h"
#include "fuzz.h"
#include "web/web.h"

#include <event2/buffer.h>
#include <event2/http_struct.h>

#define BACKUP_MARK "backup\n"

enum {
    BACKUP_JOBS = 40
};

/* So that no socket is opened. */
__typeof__(client_call) answer_call WRAPS(client_call);
__typeof__(client_stream) answer_listing WRAPS(client_stream);

/* One reply serves for every kind of call. */
Pb__Reply *answer_call(struct client *client, Pb__Call *call, struct arena *arena,
                       struct error *err)
{
    Pb__Reply *reply = MESSAGE_NEW(arena, reply);
    INVARIANT(MESSAGE_UNPACK(arena, call, message_pack(arena, &call->base)));
    reply->cluster = MESSAGE_NEW(arena, cluster);
    reply->cluster->caller = MESSAGE_NEW(arena, identity);
    reply->cluster->caller->home = field_text(fence_folder());
    reply->news = MESSAGE_NEW(arena, news_page);
    reply->use = MESSAGE_NEW(arena, use_chart);
    MESSAGE_PUSH(arena, reply, results, MESSAGE_NEW(arena, result));
    return reply;
}

/* It has no jobs, so nothing is ever attached to. */
bool answer_listing(struct client *client, Pb__Call *call, const struct receiver *receiver,
                    struct error *err)
{
    struct arena arena = {0};
    receiver->take(answer_call(client, call, &arena, err), receiver->context);
    arena_free(&arena);
    return true;
}

/* Takes it, and its line feed, off the front of `rest`. */
static struct bytes next_line(struct arena *arena, struct bytes *rest)
{
    const char *start = rest->data;
    const char *end = memchr(start, '\n', rest->size);
    size_t size = end ? (size_t)(end - start) : rest->size;
    size_t taken = size + (end != NULL);
    *rest = (struct bytes){start + taken, rest->size - taken};
    return arena_bytes(arena, (struct bytes){start, size});
}

static enum evhttp_cmd_type method_of(const char *line)
{
    if (text_starts(line, "GET"))
        return EVHTTP_REQ_GET;
    if (text_starts(line, "HEAD"))
        return EVHTTP_REQ_HEAD;
    return text_starts(line, "POST") ? EVHTTP_REQ_POST : EVHTTP_REQ_DELETE;
}

/* "METHOD URI", headers, an empty line and the body, as libevent hands them over. */
static struct evhttp_request *make_request(struct arena *arena, struct bytes rest)
{
    struct evhttp_request *request = evhttp_request_new(NULL, NULL);
    const char *line = next_line(arena, &rest).data;
    request->type = method_of(line);
    request->uri = xstrdup(text_skip_blanks(line + strcspn(line, " ")));
    request->uri_elems = evhttp_uri_parse_with_flags(request->uri, EVHTTP_URI_NONCONFORMANT);
    while (*(line = next_line(arena, &rest).data)) {
        size_t length = strcspn(line, ":");
        evhttp_add_header(request->input_headers, arena_copy(arena, line, length),
                          text_skip_blanks(line + length + (line[length] == ':')));
    }
    evbuffer_add(request->input_buffer, rest.data, rest.size);
    return request;
}

static void check_answer(const struct visit *visit)
{
    INVARIANT(visit->status >= HTTP_OK && visit->status < HTTP_INTERNAL);
    if (visit->status < HTTP_BADREQUEST)
        return;
    json_t *answer = json_loadb(visit->text.data, visit->text.size, 0, NULL);
    INVARIANT(json_is_string(json_object_get(answer, "error")));
    json_decref(answer);
}

static void serve_request(struct arena *arena, struct bytes input)
{
    struct server server = {{fence_folder(), .skips_filters = true}};
    struct evhttp_request *request = make_request(arena, input);
    struct visit *visit = visit_open(&server, request);
    if (visit_route(visit)) {
        INVARIANT(visit->session.client.token || !text_starts(visit->route->path, "/api/"));
        visit->route->serve(visit);
    }
    check_answer(visit);
    visit_close(visit);
    evhttp_request_free(request);
}

static void fill_store(struct arena *arena, struct store *store)
{
    store_begin(store, STORE_WRITE);
    for (job_id id = 1; id <= BACKUP_JOBS; id++) {
        const char *text = arena_printf(arena, "%200lu", id);
        struct bytes record = {text, strlen(text)};
        store_add_job(store, &(struct stored_job){id, "ann", "normal", "name",
                                                  .script = store_add_payload(store, record),
                                                  .record = record});
        store_write_step(store, id, 0, record, record);
        store_write_entity(store, &(struct entity){ENTITY_HOST, text, record});
        store_add_audit(store, FUZZ_NOW_MS, record);
    }
    INVARIANT(store_end(store, &(struct error){""}));
}

static const struct buffer *sound_backup(struct arena *arena, const char *path)
{
    static struct buffer content;
    struct error err;
    if (content.size)
        return &content;
    struct store *store = store_open(":memory:", STORE_WRITE, &err);
    fill_store(arena, store);
    INVARIANT(backup_write(arena, store, path, &(uint64_t){0}, &err) &&
              file_read(path, MIB, &content));
    store_close(store);
    return &content;
}

/* A line is an offset, a blank, and the bytes to put there. An offset alone ends the file there. */
static struct bytes damage(struct arena *arena, const struct buffer *sound, struct bytes rest)
{
    char *file = arena_copy(arena, sound->data, sound->size);
    size_t size = sound->size;
    while (rest.size) {
        struct bytes line = next_line(arena, &rest);
        const char *cursor = line.data;
        int64_t offset;
        if (!text_scan_number(&cursor, &offset))
            continue;
        size_t at = (size_t)offset % sound->size;
        size_t left = line.size - (size_t)(cursor - (const char *)line.data);
        if (left)
            memcpy(file + at, cursor + 1, MIN(left - 1, sound->size - at));
        else
            size = at;
    }
    return (struct bytes){file, size};
}

static void copy_backup(struct store *backup, const struct stamp *stamp)
{
    struct error err;
    struct store *store = store_open(":memory:", STORE_WRITE, &err);
    store_begin(store, STORE_WRITE);
    store_begin(backup, STORE_READ);
    store_copy(backup, stamp, store);
    store_end(backup, &err);
    store_close(store);
}

static void read_backup(struct arena *arena, struct bytes input)
{
    const char *path = file_resolve(arena, fence_folder(), "backup");
    struct bytes file = damage(arena, sound_backup(arena, path), input);
    fence_write(arena, "backup", file.data, file.size);
    struct stamp stamp;
    struct copied content;
    struct store *backup = backup_open(path, &stamp, &content, &(struct error){""});
    INVARIANT(backup || input.size);
    if (!backup)
        return;
    INVARIANT(content.jobs == BACKUP_JOBS || !stamp.checksum);
    copy_backup(backup, &stamp);
    store_close(backup);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct bytes input = arena_bytes(&arena, (struct bytes){data, size});
    if (text_starts(input.data, BACKUP_MARK)) {
        next_line(&arena, &input);
        read_backup(&arena, input);
    } else {
        serve_request(&arena, input);
    }
    arena_free(&arena);
    return 0;
}
