#include "node/job/conduit.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    INPUT_MAX_BYTES = 4 * TETHER_WINDOW_BYTES
};

/* The size is kept, since it can change before there is a terminal. */
static void resize(struct conduit *conduit, const Pb__Screen *screen)
{
    if (screen)
        conduit->size =
            (struct winsize){(unsigned short)screen->rows, (unsigned short)screen->columns};
    if (conduit->terminal && conduit->begun)
        ioctl(conduit->ends[STDIN_FILENO], TIOCSWINSZ, &conduit->size);
}

struct conduit *conduit_create(const Pb__Attach *attach, bool terminal)
{
    struct conduit *conduit = xcalloc(1, sizeof *conduit);
    *conduit = (struct conduit){.terminal = terminal, .ends = {-1, -1, -1}};
    conduit->attach = message_copy(&conduit->arena, &attach->base);
    INVARIANT(conduit->attach);
    resize(conduit, attach->screen);
    return conduit;
}

static void close_end(int *end)
{
    if (*end >= 0)
        close(*end);
    *end = -1;
}

void conduit_abandon(struct conduit *conduit)
{
    conduit->abandoned = true;
    conduit->stream = 0;
    EACH (end, conduit->ends, STANDARD_STREAMS)
        close_end(end);
}

void conduit_destroy(struct conduit *conduit)
{
    conduit_abandon(conduit);
    tether_free(&conduit->tether);
    buffer_free(&conduit->input);
    arena_free(&conduit->arena);
    free(conduit);
}

static int duplicate(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, STANDARD_STREAMS);
}

static bool make_terminal(struct conduit *conduit, int theirs[STANDARD_STREAMS])
{
    ProtobufCBinaryData modes = conduit->attach->terminal_modes;
    int master;
    int slave;
    if (openpty(&master, &slave, NULL,
                modes.len == sizeof(struct termios) ? (struct termios *)modes.data : NULL,
                &conduit->size) < 0)
        return false;
    bool made = true;
    EACH (end, conduit->ends, STDERR_FILENO)
        made &= (*end = duplicate(master)) >= 0;
    EACH (end, theirs, STANDARD_STREAMS)
        made &= (*end = duplicate(slave)) >= 0;
    close(master);
    close(slave);
    return made;
}

static bool make_pipes(struct conduit *conduit, int theirs[STANDARD_STREAMS])
{
    for (int stream = 0; stream < STANDARD_STREAMS; stream++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) < 0)
            return false;
        conduit->ends[stream] = ends[stream == STDIN_FILENO];
        theirs[stream] = ends[stream != STDIN_FILENO];
    }
    return true;
}

bool conduit_begin(struct conduit *conduit, const Pb__Identity *owner, int theirs[STANDARD_STREAMS],
                   struct error *err)
{
    conduit->begun = true;
    EACH (end, theirs, STANDARD_STREAMS)
        *end = -1;
    bool made = (conduit->terminal ? make_terminal : make_pipes)(conduit, theirs);
    /* Otherwise the process could not open /dev/stdout, or its terminal, by name. */
    EACH (end, theirs, STANDARD_STREAMS)
        made = made && (owner->uid == geteuid() || fchown(*end, owner->uid, (gid_t)-1) == 0);
    if (!made) {
        error_set(err, "cannot make %s: %m", conduit->terminal ? "a terminal" : "a pipe");
        EACH (end, theirs, STANDARD_STREAMS)
            close_end(end);
    }
    EACH (end, conduit->ends, STANDARD_STREAMS)
        if (*end >= 0)
            fcntl(*end, F_SETFL, O_NONBLOCK);
    return made;
}

void conduit_adopt(struct conduit *conduit, int connection)
{
    conduit->begun = true;
    conduit->exited = true;
    conduit->ends[STDIN_FILENO] = duplicate(connection);
    conduit->ends[STDOUT_FILENO] = connection;
}

/* A terminal cannot be half closed. Its key for the end of input is typed instead, twice, since
 * after an unfinished line the first only sends that on. */
static void type_end_of_input(struct conduit *conduit)
{
    struct termios modes;
    conduit->input_ends = false;
    if (tcgetattr(conduit->ends[STDIN_FILENO], &modes) == 0)
        buffer_repeat(&conduit->input, (char)modes.c_cc[VEOF], 2);
}

bool conduit_hear(struct conduit *conduit, struct bytes body, int *signal)
{
    struct arena arena = {0};
    const Pb__Parcel *parcel = tether_hear(&conduit->tether, body, &arena);
    Pb__Parcel__Kind kind = parcel ? parcel->kind : PB__PARCEL__KIND__NOTHING;
    if (kind == PB__PARCEL__KIND__INPUT && parcel->data.len)
        buffer_append(&conduit->input, parcel->data.data, parcel->data.len);
    else if (kind == PB__PARCEL__KIND__INPUT)
        conduit->input_ends = true;
    else if (kind == PB__PARCEL__KIND__SCREEN)
        resize(conduit, parcel->screen);
    else if (kind == PB__PARCEL__KIND__SIGNAL)
        *signal = parcel->number;
    bool sound = parcel && conduit->input.size <= INPUT_MAX_BYTES;
    arena_free(&arena);
    return sound;
}

void conduit_list_sources(const struct conduit *conduit, struct pollfd sources[STANDARD_STREAMS])
{
    sources[STDIN_FILENO] =
        (struct pollfd){conduit->input.size ? conduit->ends[STDIN_FILENO] : -1, POLLOUT};
    for (int stream = STDOUT_FILENO; stream < STANDARD_STREAMS; stream++)
        sources[stream] =
            (struct pollfd){tether_is_full(&conduit->tether) ? -1 : conduit->ends[stream], POLLIN};
}

/* Input that nobody is left to read is dropped. */
static void feed(struct conduit *conduit)
{
    struct buffer *input = &conduit->input;
    bool unread = conduit->terminal && conduit->ends[STDOUT_FILENO] < 0;
    if (conduit->terminal && conduit->input_ends)
        type_end_of_input(conduit);
    if (input->size) {
        ssize_t written =
            unread ? -1 : write(conduit->ends[STDIN_FILENO], input->data, input->size);
        size_t gone =
            written < 0 && (unread || errno != EAGAIN) ? input->size : (size_t)MAX(written, 0);
        memmove(input->data, input->data + gone, input->size - gone);
        buffer_truncate(input, input->size - gone);
    }
    if (input->size)
        return;
    conduit->tether.taken = conduit->tether.received;
    if (!conduit->input_ends)
        return;
    /* Closing one descriptor of a connection would tell its other end nothing. */
    if (conduit->ends[STDIN_FILENO] >= 0)
        shutdown(conduit->ends[STDIN_FILENO], SHUT_WR);
    close_end(&conduit->ends[STDIN_FILENO]);
}

static void collect(struct conduit *conduit, int stream, bool last)
{
    uint8_t chunk[PARCEL_DATA_BYTES];
    Pb__Parcel__Kind kind =
        stream == STDOUT_FILENO ? PB__PARCEL__KIND__OUTPUT : PB__PARCEL__KIND__ERRORS;
    while (conduit->ends[stream] >= 0 && !tether_is_full(&conduit->tether)) {
        ssize_t size = read(conduit->ends[stream], chunk, sizeof chunk);
        if (size > 0)
            tether_queue(&conduit->tether,
                         (Pb__Parcel){.kind = kind, .data = {(size_t)size, chunk}});
        else if (size < 0 && errno == EAGAIN && !last)
            return;
        else
            close_end(&conduit->ends[stream]);
    }
}

/* Errors go first, or a flood of output could keep them waiting for ever. */
void conduit_pump(struct conduit *conduit, bool last)
{
    if (!conduit->begun)
        return;
    feed(conduit);
    collect(conduit, STDERR_FILENO, last);
    collect(conduit, STDOUT_FILENO, last);
}

bool conduit_is_spent(const struct conduit *conduit)
{
    return conduit->exited && !conduit->concluded && conduit->ends[STDOUT_FILENO] < 0 &&
           conduit->ends[STDERR_FILENO] < 0;
}

void conduit_conclude(struct conduit *conduit)
{
    conduit->concluded = true;
    tether_queue(&conduit->tether,
                 (Pb__Parcel){.kind = PB__PARCEL__KIND__EXIT, .number = conduit->exit_code});
}

bool conduit_is_over(const struct conduit *conduit)
{
    return conduit->abandoned || (conduit->concluded && !conduit->tether.kept.count);
}
