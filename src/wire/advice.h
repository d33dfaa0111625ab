/* advice.h - the engine's advice, for the wire and in words. */
#pragma once

#include "model/advice.h"
#include "wire/codec.h"

Pb__Advice *advice_to_wire(struct arena *arena, const struct advice *advice, size_t host_count);

/* It points into the message. A cure that makes no sense is left out. */
struct advice advice_from_wire(struct arena *arena, const Pb__Advice *wire);

/* Fixed words for programs, such as "fair-share" and "run-limit". */
const char *merit_keyword(uint32_t kind);
const char *change_keyword(uint32_t kind);

/* Such as "in queue short and with a run limit of 15 min". */
const char *cure_text(struct arena *arena, const struct cure *cure);
