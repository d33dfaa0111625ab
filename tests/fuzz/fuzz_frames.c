/* Bytes from a socket: frames, and the messages in them. */
#include "fuzz.h"
#include "wire/codec.h"
#include "wire/frame.h"

static const ProtobufCMessageDescriptor *const types[FRAME_KINDS] = {
    [FRAME_LINK] = &pb__link__descriptor, [FRAME_CALLER] = &pb__identity__descriptor,
    [FRAME_CALL] = &pb__call__descriptor, [FRAME_REPLY] = &pb__reply__descriptor,
    [FRAME_OPEN] = &pb__open__descriptor, [FRAME_DATA] = &pb__parcel__descriptor,
};

/* What has been read is passed on and stored, so it must be readable again. */
static void check_body(struct arena *arena, const struct frame *frame)
{
    const ProtobufCMessageDescriptor *type = types[frame->kind];
    const ProtobufCMessage *message = type ? message_unpack(arena, type, frame->body) : NULL;
    if (message)
        INVARIANT(message_unpack(arena, type, message_pack(arena, message)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct bytes rest = {data, size};
    for (struct frame frame; frame_take(&rest, &frame);) {
        uint8_t header[FRAME_HEADER_BYTES];
        struct frame again;
        frame_write_header(header, &frame);
        INVARIANT(frame_read_header(header, &again, &(struct error){""}));
        INVARIANT(again.kind == frame.kind && again.stream == frame.stream &&
                  again.body.size == frame.body.size);
        check_body(&arena, &frame);
    }
    arena_free(&arena);
    return 0;
}
