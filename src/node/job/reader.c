/* reader.c - a job's output, read as its owner for a command on any host.
 * The files stay open, so they can be read to their end after the job has delivered them. */
#include "node/job/owner.h"
#include "wire/convert.h"
#include "wire/frame.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READER_FILES = 2,
    EXCERPT_BYTES = DATA_MAX_BYTES / 2,
};

static bool open_files(const Pb__Open *order, int files[READER_FILES], struct error *err)
{
    for (size_t i = 0; i < READER_FILES; i++) {
        const char *path = i < order->n_paths ? order->paths[i] : "";
        files[i] = *path ? open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY) : -1;
        if (*path && files[i] < 0)
            return FAIL(err, "Cannot read %s: %m", path);
    }
    return files[0] >= 0 || files[1] >= 0 || FAIL(err, "Job has already finished");
}

static bool begin(struct bytes body, int files[READER_FILES])
{
    struct arena arena = {0};
    struct error err;
    const Pb__Open *order = MESSAGE_UNPACK(&arena, open, body);
    if (!order || !order->reader)
        return false;
    Pb__Reply reply = PB__REPLY__INIT;
    if (account_check(order->reader, &err) && account_become(order->reader, &err) &&
        open_files(order, files, &err))
        reply.attached = order->attempt;
    else
        reply.refusal =
            refusal_to_wire(&arena, (struct refusal){REFUSED_FINISHED, .detail = err.text});
    return frame_send(STDIN_FILENO, FRAME_REPLY, &reply.base) && reply.attached;
}

static bool answer(struct bytes body, const int files[READER_FILES])
{
    static uint8_t chunk[EXCERPT_BYTES];
    struct arena arena = {0};
    Pb__Excerpt *excerpt = MESSAGE_UNPACK(&arena, excerpt, body);
    bool answered = excerpt && excerpt->file < READER_FILES;
    if (answered) {
        ssize_t size = pread(files[excerpt->file], chunk, sizeof chunk, (off_t)excerpt->offset);
        struct stat status;
        excerpt->size = fstat(files[excerpt->file], &status) == 0 ? (uint64_t)status.st_size : 0;
        excerpt->data = (ProtobufCBinaryData){(size_t)MAX(size, 0), chunk};
        answered = frame_send(STDIN_FILENO, FRAME_DATA, &excerpt->base);
    }
    arena_free(&arena);
    return answered;
}

void reader_serve(void)
{
    struct buffer body = {0};
    struct frame frame;
    struct error err;
    int files[READER_FILES];
    /* The node's log is not for the user to write in. */
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    bool serving =
        fork() == 0 && frame_receive(STDIN_FILENO, &body, &frame, &err) && begin(frame.body, files);
    while (serving)
        serving = frame_receive(STDIN_FILENO, &body, &frame, &err) && frame.kind == FRAME_DATA &&
                  answer(frame.body, files);
    _exit(0);
}
