/* notation.h - protobuf messages from words. */
#pragma once

#include "base/text.h"
#include "wire/codec.h"

/* Packs words such as "jobs { spec { name x held 1 } }", up to the brace that closes them. Any
 * words give a well-formed message, so mutations reach what lies behind the decoder. */
struct bytes notation_pack(struct arena *arena, const ProtobufCMessageDescriptor *type,
                           struct strings words);
