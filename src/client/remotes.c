/* remotes.c - the command's end of consoles and tasks. */
#include "base/os/clock.h"
#include "base/os/files.h"
#include "client/complain.h"
#include "client/console.h"
#include "model/reason.h"
#include "wire/frame.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    RETRY_MS = 200,
    UNNOTICED_MS = 5000,
    SIGNAL_EXIT_BASE = 128,
};

enum source {
    SOURCE_SIGNALS,
    SOURCE_INPUT,
    SOURCE_FIRST_REMOTE,
};

struct attending {
    const struct caller *caller;
    struct remote *remotes;
    size_t count;
    bool reads_input;
    int signals;
    int64_t supervisor;
    struct pollfd *sources;
    int give_up_code;
    int64_t away_ms; /* Since when the first remote has been out of reach, or 0. */
    bool told_away;
};

static void disconnect(struct remote *remote)
{
    if (remote->fd >= 0)
        close(remote->fd);
    remote->fd = -1;
    remote->retry_ms = clock_steady_ms() + RETRY_MS;
}

/* One try at a time, so that signals and the other remotes are served meanwhile. */
static void connect_to(struct attending *attending, struct remote *remote)
{
    struct client client = {attending->caller->home, .max_tries = 1};
    struct arena arena = {0};
    struct error err;
    const Pb__Reply *reply = client_attach(&client, &remote->attach, &arena, &remote->fd, &err);
    const Pb__Refusal *refusal = reply ? reply->refusal : NULL;
    if (reply && reply->attached) {
        remote->attach.attempt = reply->attached;
        tether_reconnect(&remote->tether);
    } else if (refusal && refusal->code != REFUSED_HOST_UNREACHABLE) {
        remote->ended = true;
        remote->refusal = message_copy(attending->caller->arena, &refusal->base);
    } else {
        disconnect(remote);
    }
    arena_free(&arena);
}

static void take_parcel(struct attending *attending, struct remote *remote,
                        const Pb__Parcel *parcel)
{
    int fd = parcel->kind == PB__PARCEL__KIND__OUTPUT ? STDOUT_FILENO : STDERR_FILENO;
    if (remote->copier && parcel->data.len)
        remote->copier->copy(remote->copier, fd == STDERR_FILENO, bytes_of(parcel->data));
    if (parcel->kind == PB__PARCEL__KIND__EXIT) {
        remote->ended = true;
        remote->exit_code = parcel->number;
    } else if (parcel->kind != PB__PARCEL__KIND__NOTHING &&
               !file_write_fd(fd, parcel->data.data, parcel->data.len)) {
        attending->give_up_code = SIGNAL_EXIT_BASE + SIGPIPE;
    }
    remote->tether.taken = remote->tether.received;
}

static void hear_remote(struct attending *attending, struct remote *remote)
{
    struct arena arena = {0};
    struct buffer body = {0};
    struct frame frame;
    struct error err;
    const Pb__Parcel *parcel = frame_receive(remote->fd, &body, &frame, &err)
                                   ? tether_hear(&remote->tether, frame.body, &arena)
                                   : NULL;
    if (parcel)
        take_parcel(attending, remote, parcel);
    if (!parcel || !tether_send(&remote->tether, remote->fd, 0) || remote->ended)
        disconnect(remote);
    buffer_free(&body);
    arena_free(&arena);
}

static void hear_input(struct attending *attending)
{
    uint8_t chunk[PARCEL_DATA_BYTES];
    ssize_t size = read(STDIN_FILENO, chunk, sizeof chunk);
    attending->reads_input = size > 0;
    tether_queue(&attending->remotes->tether, (Pb__Parcel){.kind = PB__PARCEL__KIND__INPUT,
                                                           .data = {(size_t)MAX(size, 0), chunk}});
}

/* With no way to the job, a signal that asks this command to end must still do so. */
static void pass_on_signal(struct attending *attending, int signal)
{
    bool reached = false;
    EACH (remote, attending->remotes, attending->count) {
        tether_queue(&remote->tether,
                     (Pb__Parcel){.kind = PB__PARCEL__KIND__SIGNAL, .number = signal});
        reached |= remote->fd >= 0;
    }
    if (signal == SIGHUP || (!reached && signal != SIGUSR1 && signal != SIGUSR2))
        attending->give_up_code = SIGNAL_EXIT_BASE + signal;
}

static void hear_signal(struct attending *attending)
{
    struct signalfd_siginfo signal;
    struct arena arena = {0};
    if (read(attending->signals, &signal, sizeof signal) < 0 || signal.ssi_signo == SIGPIPE)
        return;
    if (signal.ssi_signo == SIGWINCH)
        tether_queue(&attending->remotes->tether, (Pb__Parcel){.kind = PB__PARCEL__KIND__SCREEN,
                                                               .screen = terminal_screen(&arena)});
    else if (signal.ssi_pid != attending->supervisor || attending->remotes->attach.task == NULL)
        pass_on_signal(attending, (int)signal.ssi_signo);
    arena_free(&arena);
}

/* A raw terminal would leave its user no key with which to give up. */
static void watch_console(struct attending *attending)
{
    const struct remote *console = attending->remotes;
    struct bytes modes = bytes_of(console->attach.terminal_modes);
    if (console->fd >= 0 || console->ended)
        attending->away_ms = 0;
    else if (!attending->away_ms)
        attending->away_ms = clock_steady_ms();
    bool away = attending->away_ms && clock_steady_ms() > attending->away_ms + UNNOTICED_MS;
    if (away == attending->told_away)
        return;
    attending->told_away = away;
    (away ? terminal_restore : terminal_go_raw)(modes);
    if (away)
        complain("<<No contact with the job. Still trying; Ctrl-C gives up>>");
}

/* Returns how long to wait at most, or 0 if all have ended. */
static int prepare_sources(struct attending *attending)
{
    struct pollfd *sources = attending->sources;
    int wait_ms = 0;
    for (size_t i = 0; i < attending->count; i++) {
        struct remote *remote = &attending->remotes[i];
        if (!remote->ended && remote->fd < 0 && clock_steady_ms() >= remote->retry_ms)
            connect_to(attending, remote);
        if (remote->fd >= 0 && !tether_send(&remote->tether, remote->fd, 0))
            disconnect(remote);
        sources[SOURCE_FIRST_REMOTE + i] = (struct pollfd){remote->fd, POLLIN};
        if (!remote->ended && wait_ms != RETRY_MS)
            wait_ms = remote->fd < 0 ? RETRY_MS : -1;
    }
    const struct remote *first = attending->remotes;
    bool has_room = attending->reads_input && !first->ended && !tether_is_full(&first->tether);
    sources[SOURCE_SIGNALS] = (struct pollfd){attending->signals, POLLIN};
    sources[SOURCE_INPUT] = (struct pollfd){has_room ? STDIN_FILENO : -1, POLLIN};
    return wait_ms;
}

static void attend(struct attending *attending)
{
    struct pollfd *sources = attending->sources;
    for (int wait_ms; !attending->give_up_code && (wait_ms = prepare_sources(attending));) {
        if (!attending->remotes->attach.task)
            watch_console(attending);
        poll(sources, SOURCE_FIRST_REMOTE + attending->count, wait_ms);
        if (sources[SOURCE_SIGNALS].revents)
            hear_signal(attending);
        if (sources[SOURCE_INPUT].revents)
            hear_input(attending);
        for (size_t i = 0; i < attending->count; i++)
            if (sources[SOURCE_FIRST_REMOTE + i].revents)
                hear_remote(attending, &attending->remotes[i]);
    }
}

/* With SIGTTIN blocked, a command in the background finds its input at an end, and is not stopped.
 */
static int catch_signals(sigset_t *before)
{
    static const int caught[] = {SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM,
                                 SIGUSR1, SIGUSR2, SIGWINCH, SIGPIPE};
    sigset_t signals;
    sigemptyset(&signals);
    EACH (signal, caught, ARRAY_LEN(caught)) {
        struct sigaction action;
        if (sigaction(*signal, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, *signal);
    }
    int fd = signalfd(-1, &signals, SFD_CLOEXEC);
    sigaddset(&signals, SIGTTIN);
    sigprocmask(SIG_BLOCK, &signals, before);
    return fd;
}

int remotes_attend(const struct caller *caller, struct remote *remotes, size_t count,
                   bool gives_input)
{
    sigset_t before;
    struct attending attending = {caller, remotes, count, gives_input, catch_signals(&before), -1};
    attending.sources =
        arena_alloc(caller->arena, SOURCE_FIRST_REMOTE + count, sizeof(struct pollfd));
    text_to_integer(text_or(getenv(SUPERVISOR_VARIABLE), ""), 1, INT32_MAX, &attending.supervisor);
    EACH (remote, remotes, count) {
        remote->fd = -1;
        if (remote != remotes || !gives_input)
            tether_queue(&remote->tether, (Pb__Parcel){.kind = PB__PARCEL__KIND__INPUT});
    }
    attend(&attending);
    EACH (remote, remotes, count) {
        disconnect(remote);
        tether_free(&remote->tether);
    }
    close(attending.signals);
    if (!attending.give_up_code)
        sigprocmask(SIG_SETMASK, &before, NULL);
    return attending.give_up_code;
}
