/* client.h - a command's side of a call. It blocks, and waits out a daemon that is restarting. */
#pragma once

#include "base/error.h"
#include "wire/codec.h"

struct client {
    const char *home;
    int64_t max_tries;   /* 0: keep trying. */
    int64_t deadline_ms; /* On the steady clock; 0 for none. Passing it sets `timed_out`. */
    const char *notice;  /* Printed on standard error now and then during an outage, unless NULL. */
    const char *socket;  /* In place of the one in `home`, unless NULL. */
    const char *token;   /* Whose owner to act as, unless NULL. */
    const void *key; /* CALL_KEY_BYTES that an earlier call may have had too. NULL: a new one. */
    bool has_enough; /* A receiver sets it to do without further replies. */
    bool timed_out;
    bool reached; /* Once true, a cluster that has been shut down is waited for too. */
};

/* For a call with many replies. Each reply is valid only during `take`. */
struct receiver {
    void (*take)(const Pb__Reply *reply, void *context);
    void (*restart)(void *context); /* Forget the replies so far: they will come again. */
    void *context;
};

/* A repeated call has its effect once. A refusal is a reply, not a failure. */
bool client_stream(struct client *client, Pb__Call *call, const struct receiver *receiver,
                   struct error *err);

/* For a call with one reply, which goes into `arena`. NULL on failure. */
Pb__Reply *client_call(struct client *client, Pb__Call *call, struct arena *arena,
                       struct error *err);

/* The same for a call that becomes a stream. `*fd` is its connection, or -1 if it was refused. */
Pb__Reply *client_attach(struct client *client, Pb__Attach *attach, struct arena *arena, int *fd,
                         struct error *err);
