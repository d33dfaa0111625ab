#include "wire/codec.h"

#include "base/units.h"

/* Two bytes on the wire can stand for a structure of hundreds. */
#define UNPACKED_MAX_BYTES (256 * MIB)

struct budget {
    struct arena *arena;
    size_t left;
};

static void *allocate(void *context, size_t size)
{
    struct budget *budget = context;
    if (size > budget->left)
        return NULL;
    budget->left -= size;
    return arena_alloc(budget->arena, size, 1);
}

static void leave_to_arena(void *context, void *block)
{
}

void *message_new(struct arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(arena, 1, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

static void *unpack(struct arena *arena, const ProtobufCMessageDescriptor *type,
                    struct bytes packed)
{
    struct budget budget = {arena, UNPACKED_MAX_BYTES};
    ProtobufCAllocator allocator = {allocate, leave_to_arena, &budget};
    return protobuf_c_message_unpack(type, &allocator, packed.size, packed.data);
}

/* Whether the bytes may hold the field number 0, padded to more than one byte. */
static bool may_pad_zero(struct bytes packed)
{
    const uint8_t *data = packed.data;
    for (size_t at = 1; at < packed.size; at++) {
        const uint8_t *zero = memchr(data + at, 0, packed.size - at);
        if (!zero)
            break;
        if ((zero[-1] & 0xF8) == 0x80)
            return true;
        at = (size_t)(zero - data);
    }
    return false;
}

/* protobuf-c keeps such a field as an unknown one, packs it without the padding, and then refuses
 * it. Once stored, the record could never be read again. */
void *message_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type,
                     struct bytes packed)
{
    void *message = unpack(arena, type, packed);
    if (!message || !may_pad_zero(packed))
        return message;
    struct arena trial = {0};
    bool survives = unpack(&trial, type, message_pack(&trial, message)) != NULL;
    arena_free(&trial);
    return survives ? message : NULL;
}

struct bytes message_pack(struct arena *arena, const ProtobufCMessage *message)
{
    uint8_t *data = arena_alloc(arena, protobuf_c_message_get_packed_size(message), 1);
    return (struct bytes){data, protobuf_c_message_pack(message, data)};
}

void *message_copy(struct arena *arena, const ProtobufCMessage *message)
{
    struct arena passing = {0};
    void *copy = message_unpack(arena, message->descriptor, message_pack(&passing, message));
    arena_free(&passing);
    return copy;
}

struct bytes messages_join(struct arena *arena, const ProtobufCMessage *first,
                           const ProtobufCMessage *second)
{
    size_t size =
        protobuf_c_message_get_packed_size(first) + protobuf_c_message_get_packed_size(second);
    uint8_t *data = arena_alloc(arena, size, 1);
    protobuf_c_message_pack(second, data + protobuf_c_message_pack(first, data));
    return (struct bytes){data, size};
}
