#include "notation.h"

#include "base/buffer.h"

enum {
    WIRE_VARINT = 0,
    WIRE_EIGHT_BYTES = 1,
    WIRE_SIZED = 2,
    WIRE_TYPE_BITS = 3,
};

static const char *take_word(struct strings *words)
{
    if (!words->count)
        return "}";
    words->count--;
    return *words->items++;
}

static void put_varint(struct buffer *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        buffer_putc(out, (char)(number | 0x80));
    buffer_putc(out, (char)number);
}

static void put_sized(struct buffer *out, uint64_t tag, const char *data, size_t size)
{
    put_varint(out, tag | WIRE_SIZED);
    put_varint(out, size);
    buffer_append(out, data, size);
}

/* "-" is the empty text, and "~" stands for a blank. */
static void put_text(struct buffer *out, uint64_t tag, const char *word)
{
    size_t size = text_equal(word, "-") ? 0 : strlen(word);
    put_sized(out, tag, word, size);
    EACH (byte, out->data + out->size - size, size)
        *byte = (char)(*byte == '~' ? ' ' : *byte);
}

static void put_scalar(struct buffer *out, uint64_t tag, ProtobufCType type, const char *word)
{
    if (type == PROTOBUF_C_TYPE_STRING || type == PROTOBUF_C_TYPE_BYTES) {
        put_text(out, tag, word);
    } else if (type == PROTOBUF_C_TYPE_DOUBLE) {
        put_varint(out, tag | WIRE_EIGHT_BYTES);
        buffer_append(out, &(double){strtod(word, NULL)}, sizeof(double));
    } else {
        put_varint(out, tag | WIRE_VARINT);
        put_varint(out, strtoull(word, NULL, 10));
    }
}

/* A word that names no field still picks one. */
static const ProtobufCFieldDescriptor *field_for(const ProtobufCMessageDescriptor *type,
                                                 const char *word)
{
    const ProtobufCFieldDescriptor *named =
        protobuf_c_message_descriptor_get_field_by_name(type, word);
    return named ? named : &type->fields[(unsigned char)*word % type->n_fields];
}

/* No message of the schema contains itself, which bounds the depth. */
static void put_fields(struct buffer *out, const ProtobufCMessageDescriptor *type,
                       struct strings *words)
{
    for (const char *word; !text_equal(word = take_word(words), "}");) {
        if (text_equal(word, "{") || !type->n_fields)
            continue;
        const ProtobufCFieldDescriptor *field = field_for(type, word);
        uint64_t tag = (uint64_t)field->id << WIRE_TYPE_BITS;
        if (field->type != PROTOBUF_C_TYPE_MESSAGE) {
            put_scalar(out, tag, field->type, take_word(words));
            continue;
        }
        struct buffer inner = {0};
        put_fields(&inner, field->descriptor, words);
        put_sized(out, tag, buffer_text(&inner), inner.size);
        buffer_free(&inner);
    }
}

struct bytes notation_pack(struct arena *arena, const ProtobufCMessageDescriptor *type,
                           struct strings words)
{
    struct buffer out = {0};
    put_fields(&out, type, &words);
    size_t size = out.size;
    return (struct bytes){buffer_finish(&out, arena), size};
}
