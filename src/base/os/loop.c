#include "base/os/loop.h"

#include "base/os/clock.h"
#include "base/os/log.h"

#include <signal.h>
#include <sys/resource.h>

enum {
    PIDFILE_CHECK_MS = 250
};

struct event_base *loop_create(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct event_base *loop = event_base_new();
    INVARIANT(loop);
    return loop;
}

/* A freed connection lasts until its deferred callback has had its turn, and event_base_free()
 * gives it none. */
void loop_destroy(struct event_base *loop)
{
    event_base_loop(loop, EVLOOP_NONBLOCK);
    event_base_free(loop);
}

static void on_stop_signal(evutil_socket_t number, short what, void *loop)
{
    event_base_loopbreak(loop);
}

struct watch {
    struct event_base *loop;
    const struct pidfile *pidfile;
};

/* A daemon whose home was removed would otherwise run for ever, and write in the next one's. */
static void check_pidfile(evutil_socket_t none, short what, void *context)
{
    struct watch *watch = context;
    if (!watch->pidfile || !pidfile_is_lost(watch->pidfile))
        return;
    log_line("stopping, because %s has been removed", watch->pidfile->path);
    event_base_loopbreak(watch->loop);
}

void loop_run(struct event_base *loop, const struct pidfile *pidfile)
{
    struct watch watch = {loop, pidfile};
    struct event *check = event_new(loop, -1, EV_PERSIST, check_pidfile, &watch);
    loop_set_timer(check, PIDFILE_CHECK_MS);
    struct event *stops[] = {evsignal_new(loop, SIGTERM, on_stop_signal, loop),
                             evsignal_new(loop, SIGINT, on_stop_signal, loop)};
    EACH (stop, stops, ARRAY_LEN(stops))
        event_add(*stop, NULL);
    event_base_dispatch(loop);
    EACH (stop, stops, ARRAY_LEN(stops))
        event_free(*stop);
    event_free(check);
}

void loop_set_timer(struct event *timer, int64_t delay_ms)
{
    struct timeval delay = clock_timeval(MAX(delay_ms, 0));
    event_add(timer, &delay);
}

uint64_t loop_raise_file_limit(void)
{
    struct rlimit limit = {0};
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    return limit.rlim_cur;
}
