/* loop.h - what every daemon's event loop needs. */
#pragma once

#include "base/os/pidfile.h"

#include <event2/event.h>

/* Also ignores SIGPIPE and SIGXFSZ, so that failed writes are errors. */
struct event_base *loop_create(void);

/* Every event must have been freed. */
void loop_destroy(struct event_base *loop);

/* Until SIGTERM, SIGINT, event_base_loopbreak(), or the loss of the daemon's pid file, if it has
 * one. */
void loop_run(struct event_base *loop, const struct pidfile *pidfile);

/* Sets a timer anew. A persistent one then repeats at this interval. */
void loop_set_timer(struct event *timer, int64_t delay_ms);

/* Takes all the descriptors allowed: a daemon needs one for each waiting command and running job.
 * Returns the limit as it was. */
uint64_t loop_raise_file_limit(void);
