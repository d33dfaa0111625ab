/* hash.h - a quick hash, which nobody's safety may rest on. */
#pragma once

#include "base/memory.h"

uint64_t hash_bytes(const void *data, size_t size);
