#include "node/spool.h"

#include "base/os/files.h"
#include "node/confine/confine.h"
#include "node/confine/frequency.h"
#include "node/container/docker.h"
#include "wire/frame.h"
#include "wire/home.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const suffixes[SPOOL_FILES] = {
    HOME_RECORD_SUFFIX, ".sh",      ".hosts",   ".affinity", ".program",   ".input",
    ".frequencies",     ".cgroups", ".devices", ".runtime",  ".containers"};

char *spool_path(struct arena *arena, const char *spool, uint64_t attempt, enum spool_file file)
{
    return arena_printf(arena, "%s/%lu%s", spool, attempt, suffixes[file]);
}

struct attempt_ids spool_list(struct arena *arena, const char *spool)
{
    struct strings names = file_list(arena, spool);
    struct attempt_ids ids = {0};
    EACH (name, names.items, names.count) {
        const char *rest = *name;
        int64_t id;
        if (text_scan_number(&rest, &id) && text_equal(rest, suffixes[SPOOL_RECORD]))
            ARENA_PUSH(arena, ids.items, ids.count, (uint64_t)id);
    }
    return ids;
}

static bool append(int record, const ProtobufCMessage *message)
{
    struct buffer frame = {0};
    frame_append(&frame, FRAME_LINK, message);
    bool written = file_write_fd(record, frame.data, frame.size);
    buffer_free(&frame);
    return written;
}

int spool_create(const char *spool, const Pb__Launch *launch, struct error *err)
{
    struct arena arena = {0};
    const char *path = spool_path(&arena, spool, launch->order->attempt, SPOOL_RECORD);
    int record = open(path, O_RDWR | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool created = record >= 0 && flock(record, LOCK_EX) == 0 && append(record, &launch->base);
    if (!created)
        error_set(err, "cannot write %s: %m", path);
    if (!created && record >= 0) {
        unlink(path);
        close(record);
    }
    arena_free(&arena);
    return created ? record : -1;
}

static bool read_record(int record, struct arena *arena, struct bytes *content)
{
    struct buffer whole = {0};
    bool read = lseek(record, 0, SEEK_SET) == 0 && file_read_fd(record, SIZE_MAX, &whole);
    content->size = whole.size;
    content->data = buffer_finish(&whole, arena);
    return read;
}

static const Pb__Status *latest_status(struct bytes rest, struct arena *arena)
{
    const Pb__Status *latest = NULL;
    struct frame frame;
    if (!frame_take(&rest, &frame))
        return NULL;
    while (frame_take(&rest, &frame)) {
        const Pb__Status *status = MESSAGE_UNPACK(arena, status, frame.body);
        latest = status ? status : latest;
    }
    return latest;
}

struct record_state spool_inspect(const char *spool, uint64_t attempt, struct arena *arena)
{
    int record = open(spool_path(arena, spool, attempt, SPOOL_RECORD), O_RDONLY | O_CLOEXEC);
    if (record < 0 && errno == ENOENT) {
        /* Somebody removed it, and with it the proof that the job did not start. */
        Pb__Status *unknown = MESSAGE_NEW(arena, status);
        unknown->attempt = attempt;
        unknown->phase = PB__PHASE__STARTING;
        return (struct record_state){false, unknown};
    }
    /* What cannot be read now counts as locked, so that it is looked at again. */
    if (record < 0)
        return (struct record_state){.locked = true};
    /* The lock is tried first: once it is free, the content is final. */
    struct record_state state = {.locked = flock(record, LOCK_SH | LOCK_NB) < 0};
    struct bytes content;
    state.locked |= !read_record(record, arena, &content);
    state.latest = latest_status(content, arena);
    close(record);
    return state;
}

/* The record goes last, so that a crash or a failure leaves nothing unaccounted for. The folder of
 * containers is for whoever removes those. */
bool spool_remove_files(const char *spool, uint64_t attempt, struct error *err)
{
    struct arena arena = {0};
    bool removed = true;
    for (enum spool_file file = SPOOL_FILES; removed && file-- > SPOOL_RECORD;) {
        const char *path = spool_path(&arena, spool, attempt, file);
        removed = unlink(path) == 0 || errno == ENOENT || errno == EISDIR ||
                  FAIL(err, "cannot remove its files from %s: %m", spool);
    }
    arena_free(&arena);
    return removed;
}

bool spool_remove(const char *spool, uint64_t attempt, struct error *err)
{
    struct arena arena = {0};
    confine_clear(spool_path(&arena, spool, attempt, SPOOL_CGROUP_LIST));
    docker_clear_for_good(spool_path(&arena, spool, attempt, SPOOL_CONTAINER_FOLDER));
    frequency_restore(spool_path(&arena, spool, attempt, SPOOL_FREQUENCY_LIST));
    arena_free(&arena);
    return spool_remove_files(spool, attempt, err);
}

Pb__Launch *record_read_launch(int record, struct arena *arena)
{
    struct bytes content;
    struct frame frame;
    if (!read_record(record, arena, &content) || !frame_take(&content, &frame))
        return NULL;
    Pb__Launch *launch = MESSAGE_UNPACK(arena, launch, frame.body);
    bool whole = launch && launch->order && launch->job && launch->job->spec &&
                 launch->job->owner && launch->n_holdings && launch->request &&
                 launch->request->n_groups;
    return whole ? launch : NULL;
}

bool record_note(int record, const Pb__Status *status)
{
    off_t end = lseek(record, 0, SEEK_END);
    if (append(record, &status->base))
        return true;
    int cause = errno;
    if (ftruncate(record, end) == 0)
        errno = cause;
    return false;
}

bool record_is_removed(int record)
{
    struct stat status;
    return fstat(record, &status) == 0 && status.st_nlink == 0;
}
