/* callers.c - calling the partners that invited this cluster, until one of their controllers
 * answers. The connection is then a peer like any other. */
#include "base/os/clock.h"
#include "base/os/log.h"
#include "base/os/network.h"
#include "controller/core/partners/partners.h"
#include "controller/server.h"
#include "wire/tls.h"

enum {
    TICK_MS = 100,
    LONGEST_PAUSE_MS = 1000,
    PAUSE_AFTER_REJECTION_MS = 5000,
    ANSWER_PATIENCE_MS = 4000, /* A frozen controller takes the call, and says nothing. */
    RESOLVER_THREADS = 4,
};

struct caller {
    struct server *server;
    char *name;
    char *own_key; /* Tells this pairing from a later one under the same name. */
    struct tls *tls;
    struct channel *channel; /* Until it is answered. */
    uint64_t link;           /* From then on. */
    int64_t due_ms;          /* The next call, or the end of this one. */
    unsigned tries;
    struct error logged;

    struct errand resolve;
    bool resolving;
    char *address;
    unsigned turn;
    bool found;
    struct resolved resolved;
    struct error failure;
};

struct callers {
    VEC(struct caller *) all;
    struct event *timer;
    struct workers *resolver;
};

/* NULL if the pairing has ended, or nothing may be done at present. */
static struct partner *partner_of(const struct caller *caller)
{
    const struct server *server = caller->server;
    if (server->stopping || server->core->store_trouble)
        return NULL;
    struct partner *partner = partner_find(server->core, caller->name);
    return partner && text_equal(partner->terms->own_key, caller->own_key) ? partner : NULL;
}

static void log_once(struct caller *caller, const char *why)
{
    if (!text_equal(why, caller->logged.text))
        log_line("no link to cluster %s: %s", caller->name, why);
    error_set(&caller->logged, "%s", why);
}

static void try_later(struct caller *caller, const char *trouble, bool is_refusal)
{
    struct partner *partner = partner_of(caller);
    struct error why;
    error_set(&why, "%s: %s", caller->address, trouble);
    channel_close(caller->channel);
    caller->channel = NULL;
    caller->tries++;
    caller->due_ms = clock_steady_ms() + MIN((int64_t)caller->tries * TICK_MS, LONGEST_PAUSE_MS);
    if (!partner)
        return;
    core_note_partner_trouble(caller->server->core, partner, why.text, is_refusal);
    if (partner->terms->n_addresses == 1)
        log_once(caller, why.text);
}

static void on_lost(void *owner)
{
    struct caller *caller = owner;
    bool impostor = tls_met_impostor(caller->channel);
    try_later(caller, impostor ? "it does not have that cluster's key" : "it does not answer",
              impostor);
}

/* Any frame shows that the other side has proved its key. */
static void on_answer(void *owner, const struct frame *frame)
{
    struct caller *caller = owner;
    struct server *server = caller->server;
    struct partner *partner = partner_of(caller);
    if (!partner) {
        try_later(caller, "", false);
        return;
    }
    caller->link = peers_adopt(server, caller->channel);
    caller->channel = NULL;
    server_tell_time(server);
    core_open_partner_link(server->core, partner, caller->link);
    server_poke(server);
}

static void resolve(struct errand *errand, size_t thread)
{
    struct caller *caller = CONTAINER_OF(errand, struct caller, resolve);
    caller->found =
        network_resolve(caller->address, caller->turn, &caller->resolved, &caller->failure);
}

static void connect_resolved(struct errand *errand)
{
    static const struct channel_handler handler = {on_answer, on_lost};
    struct caller *caller = CONTAINER_OF(errand, struct caller, resolve);
    caller->resolving = false;
    if (!partner_of(caller))
        return;
    int fd = caller->found ? network_connect(&caller->resolved, &caller->failure) : -1;
    if (fd < 0) {
        try_later(caller, caller->failure.text, false);
        return;
    }
    caller->channel = tls_channel(caller->tls, caller->server->loop, fd, &handler, caller);
    caller->due_ms = clock_steady_ms() + ANSWER_PATIENCE_MS;
}

static void call(struct caller *caller, const Pb__Partner *terms)
{
    replace_string(&caller->address, terms->addresses[caller->tries % terms->n_addresses]);
    caller->turn = caller->tries / (unsigned)terms->n_addresses;
    caller->resolving = true;
    caller->resolve = (struct errand){resolve, connect_resolved};
    workers_give(caller->server->callers->resolver, &caller->resolve);
}

static void note_end_of_link(struct caller *caller, const struct partner *partner)
{
    caller->link = 0;
    caller->due_ms = clock_steady_ms() + (partner->rejected ? PAUSE_AFTER_REJECTION_MS : 0);
    log_once(caller, partner->rejected ? partner->trouble : "it was lost");
}

static void tend(struct caller *caller, const struct partner *partner)
{
    if (caller->link && map_get(&caller->server->peers, caller->link)) {
        if (partner->greeted)
            caller->logged = (struct error){0};
        return;
    }
    if (caller->link)
        note_end_of_link(caller, partner);
    if (caller->resolving || clock_steady_ms() < caller->due_ms)
        return;
    if (caller->channel)
        try_later(caller, "it does not answer", false);
    else
        call(caller, partner->terms);
}

static void destroy(struct caller *caller)
{
    channel_close(caller->channel);
    tls_destroy(caller->tls);
    free(caller->name);
    free(caller->own_key);
    free(caller->address);
    free(caller);
}

static void add_caller(struct server *server, struct partner *partner)
{
    const Pb__Partner *terms = partner->terms;
    struct error err;
    VEC_EACH (known, server->callers->all)
        if (text_equal((*known)->own_key, terms->own_key))
            return;
    struct tls *tls = tls_create(terms->own_key, terms->key, &err);
    if (!tls) {
        core_note_partner_trouble(server->core, partner, err.text, false);
        return;
    }
    struct caller *caller = xcalloc(1, sizeof *caller);
    *caller = (struct caller){server, xstrdup(terms->name), xstrdup(terms->own_key), tls};
    VEC_PUSH(server->callers->all, caller);
}

static void on_tick(evutil_socket_t none, short what, void *context)
{
    struct server *server = context;
    struct callers *callers = server->callers;
    if (server->stopping)
        return;
    VEC_EACH (partner, server->core->partners.all)
        if (*(*partner)->terms->own_key && !server->core->store_trouble)
            add_caller(server, *partner);
    for (size_t i = callers->all.count; i-- > 0;) {
        struct caller *caller = callers->all.items[i];
        if (partner_of(caller)) {
            tend(caller, partner_of(caller));
        } else if (!caller->resolving) {
            destroy(caller);
            VEC_REMOVE(callers->all, i);
        }
    }
    if (callers->all.count)
        loop_set_timer(callers->timer, TICK_MS);
}

void callers_wake(struct server *server)
{
    if (!server->core->partners.all.count)
        return;
    if (!server->callers) {
        server->callers = xcalloc(1, sizeof *server->callers);
        server->callers->timer = evtimer_new(server->loop, on_tick, server);
        server->callers->resolver = workers_create(server->loop, RESOLVER_THREADS);
    }
    loop_set_timer(server->callers->timer, 0);
}

void callers_stop(struct server *server)
{
    struct callers *callers = server->callers;
    if (!callers)
        return;
    workers_destroy(callers->resolver);
    VEC_EACH (caller, callers->all)
        destroy(*caller);
    VEC_FREE(callers->all);
    event_free(callers->timer);
    free(callers);
    server->callers = NULL;
}
