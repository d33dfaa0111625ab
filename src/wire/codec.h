/* codec.h - protobuf messages in arenas, so that nobody frees them one by one. */
#pragma once

#include "base/arena.h"
#include "wire/messages.pb-c.h"

void *message_new(struct arena *arena, const ProtobufCMessageDescriptor *type)
    __attribute__((returns_nonnull));

/* NULL if the bytes are malformed, or would unpack into an unreasonable amount of memory. */
void *message_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type,
                     struct bytes packed);
struct bytes message_pack(struct arena *arena, const ProtobufCMessage *message);

/* A copy that shares nothing with the original. NULL as for message_unpack(). */
void *message_copy(struct arena *arena, const ProtobufCMessage *message);

/* Packed one after the other, which reads as one message with the fields of both. */
struct bytes messages_join(struct arena *arena, const ProtobufCMessage *first,
                           const ProtobufCMessage *second);

/* `type` is the message's name in lower case, such as job_spec. */
#define MESSAGE_NEW(arena, type) message_new(arena, &pb__##type##__descriptor)
#define MESSAGE_UNPACK(arena, type, packed) message_unpack(arena, &pb__##type##__descriptor, packed)

/* For a repeated field that has only ever grown this way. */
#define MESSAGE_PUSH(arena, message, field, ...)                                                   \
    ARENA_PUSH(arena, (message)->field, (message)->n_##field, __VA_ARGS__)
#define MESSAGE_EACH(item, message, field) EACH (item, (message)->field, (message)->n_##field)

static inline struct bytes bytes_of(ProtobufCBinaryData binary)
{
    return (struct bytes){binary.data, binary.len};
}

static inline ProtobufCBinaryData binary_of(struct bytes bytes)
{
    return (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
}

/* Text as a message field holds it: never NULL, and not written to. */
static inline char *field_text(const char *text)
{
    return (char *)(text ? text : "");
}
