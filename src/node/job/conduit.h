/* conduit.h - the standard streams of a process, tethered to a command on some host.
 * It never waits for the process, and keeps only a window of what is on its way. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "wire/tether.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/types.h>

enum {
    STANDARD_STREAMS = 3
};

struct conduit {
    struct arena arena;
    const Pb__Attach *attach; /* As first asked for. */
    uint32_t stream;          /* 0 while its command is not attached. */
    struct tether tether;
    bool terminal;
    struct winsize size;
    int ends[STANDARD_STREAMS]; /* The supervisor's. Each is -1 once it is closed. */
    struct buffer input;
    bool input_ends;
    bool begun;
    pid_t process; /* 0 before it is started, and after it has been waited for. */
    bool exited;
    int exit_code;
    bool concluded; /* Its exit has been queued. */
    bool abandoned; /* Its command has gone for good. */
};

struct conduit *conduit_create(const Pb__Attach *attach, bool terminal);
void conduit_destroy(struct conduit *conduit);

/* Makes pipes or a terminal. The caller gives `theirs` to the process, and then closes them. */
bool conduit_begin(struct conduit *conduit, const Pb__Identity *owner, int theirs[STANDARD_STREAMS],
                   struct error *err);

/* Instead: carries a connection, which it takes over, until that closes. There is no process. */
void conduit_adopt(struct conduit *conduit, int connection);

/* False if the command has broken the protocol. Sets `signal` if it has one for the process. */
bool conduit_hear(struct conduit *conduit, struct bytes body, int *signal);

void conduit_list_sources(const struct conduit *conduit, struct pollfd sources[STANDARD_STREAMS]);

/* Moves what can be moved at once. With `last`, nothing more will be written to its pipes. */
void conduit_pump(struct conduit *conduit, bool last);

/* Whether its process has ended and all its output is queued, so that only the exit is left. */
bool conduit_is_spent(const struct conduit *conduit);
void conduit_conclude(struct conduit *conduit);
bool conduit_is_over(const struct conduit *conduit);

/* Nobody will read its output or give it input again. */
void conduit_abandon(struct conduit *conduit);
