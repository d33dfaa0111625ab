/* frame.h - how messages are cut from a stream of bytes.
 *
 * A frame is a 12-byte header and a protobuf body. The header holds, in network order, the body's
 * size (4 bytes), a stream number (4), the kind (1), the version (1) and two zero bytes. Stream 0
 * is a link's own. A node gives each command's connection another, and relays its bodies unread. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "wire/messages.pb-c.h"

enum {
    WIRE_VERSION = 1,
    FRAME_HEADER_BYTES = 12,
    FRAME_MAX_BYTES = 32 * 1024 * 1024,
    /* A script, or an environment. Both must fit one frame, with the rest of the job. */
    PAYLOAD_MAX_BYTES = 12 * 1024 * 1024,
    SPEC_MAX_BYTES = 2 * 1024 * 1024,
    CALL_KEY_BYTES = 16,
    BEAT_MS = 2000,
    DATA_MAX_BYTES = 256 * 1024, /* In a FRAME_DATA. */
};

/* Set in the number of a stream that the controller opens. */
#define STREAM_ONWARD UINT32_C(0x80000000)

enum frame_kind {
    FRAME_LINK,   /* Link */
    FRAME_CALLER, /* Identity. A node opens a stream with it. */
    FRAME_CALL,   /* Call */
    FRAME_REPLY,  /* Reply */
    FRAME_CREDIT, /* Empty: the caller has room for one more reply. */
    FRAME_CLOSE,  /* Empty: one end has gone. */
    FRAME_OPEN,   /* Open. The controller leads a stream on to a host. */
    FRAME_DATA,   /* Parcel or Excerpt, which only the two ends read. */
    FRAME_PAUSE,  /* Empty: the way is cut, and the caller may come back. */
    FRAME_KINDS,
};

struct frame {
    enum frame_kind kind;
    uint32_t stream;
    struct bytes body;
};

void frame_write_header(uint8_t header[FRAME_HEADER_BYTES], const struct frame *frame);

/* Sets all of `frame` but `body.data`. */
bool frame_read_header(const uint8_t header[FRAME_HEADER_BYTES], struct frame *frame,
                       struct error *err);

void frame_append(struct buffer *out, enum frame_kind kind, const ProtobufCMessage *message);
void frame_append_whole(struct buffer *out, const struct frame *frame);

/* Takes the first frame off `rest`. False if there is no whole, valid one. */
bool frame_take(struct bytes *rest, struct frame *frame);

/* Blocking. The body lies in `body`, whose content is replaced. */
bool frame_receive(int socket_fd, struct buffer *body, struct frame *frame, struct error *err);
bool frame_send(int socket_fd, enum frame_kind kind, const ProtobufCMessage *message);
bool frame_send_whole(int socket_fd, const struct frame *frame);
