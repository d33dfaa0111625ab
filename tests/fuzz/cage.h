/* cage.h - for targets that run whole commands, which the fence alone would not hold.
 *
 * While it is shut, the fence's folder is the working directory and all that can be read. Changes
 * to files succeed and are lost. No process, signal, socket or account can be had. The time is
 * `*clock_ms`, and sleeping takes none. CMakeLists.txt lists the functions. */
#pragma once

#include <stdint.h>

void cage_shut(const int64_t *clock_ms);
void cage_open(void); /* Before a target returns, since libFuzzer calls the same functions. */
