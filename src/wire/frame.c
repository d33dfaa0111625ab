#include "wire/frame.h"

#include "base/os/sockets.h"

#include <arpa/inet.h>
#include <errno.h>
#include <unistd.h>

struct header {
    uint32_t size;
    uint32_t stream;
    uint8_t kind;
    uint8_t version;
    uint16_t reserved;
};

_Static_assert(sizeof(struct header) == FRAME_HEADER_BYTES, "the header has no padding");

void frame_write_header(uint8_t header[FRAME_HEADER_BYTES], const struct frame *frame)
{
    struct header fields = {htonl((uint32_t)frame->body.size), htonl(frame->stream),
                            (uint8_t)frame->kind, WIRE_VERSION};
    memcpy(header, &fields, sizeof fields);
}

bool frame_read_header(const uint8_t header[FRAME_HEADER_BYTES], struct frame *frame,
                       struct error *err)
{
    struct header fields;
    memcpy(&fields, header, sizeof fields);
    *frame = (struct frame){fields.kind, ntohl(fields.stream), {.size = ntohl(fields.size)}};
    errno = EPROTO;
    if (fields.version != WIRE_VERSION)
        return FAIL(err, "the peer speaks wire version %d, not %d", fields.version, WIRE_VERSION);
    if (fields.kind >= FRAME_KINDS)
        return FAIL(err, "unknown kind of frame %d", fields.kind);
    if (frame->body.size > FRAME_MAX_BYTES)
        return FAIL(err, "a message of %zu bytes is over the limit of %d", frame->body.size,
                    FRAME_MAX_BYTES);
    return true;
}

void frame_append(struct buffer *out, enum frame_kind kind, const ProtobufCMessage *message)
{
    struct frame frame = {kind, .body.size = protobuf_c_message_get_packed_size(message)};
    uint8_t *header = buffer_extend(out, FRAME_HEADER_BYTES + frame.body.size);
    frame_write_header(header, &frame);
    protobuf_c_message_pack(message, header + FRAME_HEADER_BYTES);
}

void frame_append_whole(struct buffer *out, const struct frame *frame)
{
    frame_write_header(buffer_extend(out, FRAME_HEADER_BYTES), frame);
    buffer_append(out, frame->body.data, frame->body.size);
}

bool frame_take(struct bytes *rest, struct frame *frame)
{
    const uint8_t *start = rest->data;
    struct error err;
    if (rest->size < FRAME_HEADER_BYTES || !frame_read_header(start, frame, &err) ||
        rest->size - FRAME_HEADER_BYTES < frame->body.size)
        return false;
    size_t size = FRAME_HEADER_BYTES + frame->body.size;
    frame->body.data = start + FRAME_HEADER_BYTES;
    *rest = (struct bytes){start + size, rest->size - size};
    return true;
}

static bool receive_exactly(int socket_fd, void *data, size_t size, struct error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(socket_fd, (char *)data + done, size - done));
        if (got == 0)
            errno = ECONNRESET;
        if (got <= 0)
            return FAIL(err, "%m");
        done += (size_t)got;
    }
    return true;
}

bool frame_receive(int socket_fd, struct buffer *body, struct frame *frame, struct error *err)
{
    uint8_t header[FRAME_HEADER_BYTES];
    if (!receive_exactly(socket_fd, header, sizeof header, err) ||
        !frame_read_header(header, frame, err))
        return false;
    buffer_truncate(body, 0);
    frame->body.data = buffer_extend(body, frame->body.size);
    return receive_exactly(socket_fd, body->data, body->size, err);
}

bool frame_send(int socket_fd, enum frame_kind kind, const ProtobufCMessage *message)
{
    struct buffer out = {0};
    frame_append(&out, kind, message);
    bool sent = socket_send(socket_fd, out.data, out.size);
    buffer_free(&out);
    return sent;
}

bool frame_send_whole(int socket_fd, const struct frame *frame)
{
    struct buffer out = {0};
    frame_append_whole(&out, frame);
    bool sent = socket_send(socket_fd, out.data, out.size);
    buffer_free(&out);
    return sent;
}
