/* dials.c - calling the partners that invited this cluster, until one of their controllers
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

struct dial {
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

struct dials {
    VEC(struct dial *) all;
    struct event *timer;
    struct workers *resolver;
};

/* NULL if the pairing has ended, or nothing may be done at present. */
static struct partner *partner_of(const struct dial *dial)
{
    const struct server *server = dial->server;
    if (server->stopping || server->core->store_trouble)
        return NULL;
    struct partner *partner = partner_find(server->core, dial->name);
    return partner && text_equal(partner->terms->own_key, dial->own_key) ? partner : NULL;
}

static void log_once(struct dial *dial, const char *why)
{
    if (!text_equal(why, dial->logged.text))
        log_line("no link to cluster %s: %s", dial->name, why);
    error_set(&dial->logged, "%s", why);
}

static void try_later(struct dial *dial, const char *trouble, bool is_refusal)
{
    struct partner *partner = partner_of(dial);
    struct error why;
    error_set(&why, "%s: %s", dial->address, trouble);
    channel_close(dial->channel);
    dial->channel = NULL;
    dial->tries++;
    dial->due_ms = clock_steady_ms() + MIN((int64_t)dial->tries * TICK_MS, LONGEST_PAUSE_MS);
    if (!partner)
        return;
    core_note_partner_trouble(dial->server->core, partner, why.text, is_refusal);
    if (partner->terms->n_addresses == 1)
        log_once(dial, why.text);
}

static void on_lost(void *owner)
{
    struct dial *dial = owner;
    bool impostor = tls_met_impostor(dial->channel);
    try_later(dial, impostor ? "it does not have that cluster's key" : "it does not answer",
              impostor);
}

/* Any frame shows that the other side has proved its key. */
static void on_answer(void *owner, const struct frame *frame)
{
    struct dial *dial = owner;
    struct server *server = dial->server;
    struct partner *partner = partner_of(dial);
    if (!partner) {
        try_later(dial, "", false);
        return;
    }
    dial->link = peers_adopt(server, dial->channel);
    dial->channel = NULL;
    server_tell_time(server);
    core_open_partner_link(server->core, partner, dial->link);
    server_poke(server);
}

static void resolve(struct errand *errand, size_t thread)
{
    struct dial *dial = CONTAINER_OF(errand, struct dial, resolve);
    dial->found = network_resolve(dial->address, dial->turn, &dial->resolved, &dial->failure);
}

static void connect_resolved(struct errand *errand)
{
    static const struct channel_handler handler = {on_answer, on_lost};
    struct dial *dial = CONTAINER_OF(errand, struct dial, resolve);
    dial->resolving = false;
    if (!partner_of(dial))
        return;
    int fd = dial->found ? network_connect(&dial->resolved, &dial->failure) : -1;
    if (fd < 0) {
        try_later(dial, dial->failure.text, false);
        return;
    }
    dial->channel = tls_channel(dial->tls, dial->server->loop, fd, &handler, dial);
    dial->due_ms = clock_steady_ms() + ANSWER_PATIENCE_MS;
}

static void call(struct dial *dial, const Pb__Partner *terms)
{
    replace_string(&dial->address, terms->addresses[dial->tries % terms->n_addresses]);
    dial->turn = dial->tries / (unsigned)terms->n_addresses;
    dial->resolving = true;
    dial->resolve = (struct errand){resolve, connect_resolved};
    workers_give(dial->server->dials->resolver, &dial->resolve);
}

static void note_end_of_link(struct dial *dial, const struct partner *partner)
{
    dial->link = 0;
    dial->due_ms = clock_steady_ms() + (partner->rejected ? PAUSE_AFTER_REJECTION_MS : 0);
    log_once(dial, partner->rejected ? partner->trouble : "it was lost");
}

static void tend(struct dial *dial, const struct partner *partner)
{
    if (dial->link && map_get(&dial->server->peers, dial->link)) {
        if (partner->greeted)
            dial->logged = (struct error){0};
        return;
    }
    if (dial->link)
        note_end_of_link(dial, partner);
    if (dial->resolving || clock_steady_ms() < dial->due_ms)
        return;
    if (dial->channel)
        try_later(dial, "it does not answer", false);
    else
        call(dial, partner->terms);
}

static void destroy(struct dial *dial)
{
    channel_close(dial->channel);
    tls_destroy(dial->tls);
    free(dial->name);
    free(dial->own_key);
    free(dial->address);
    free(dial);
}

static void add_dial(struct server *server, struct partner *partner)
{
    const Pb__Partner *terms = partner->terms;
    struct error err;
    VEC_EACH (known, server->dials->all)
        if (text_equal((*known)->own_key, terms->own_key))
            return;
    struct tls *tls = tls_create(terms->own_key, terms->key, &err);
    if (!tls) {
        core_note_partner_trouble(server->core, partner, err.text, false);
        return;
    }
    struct dial *dial = xcalloc(1, sizeof *dial);
    *dial = (struct dial){server, xstrdup(terms->name), xstrdup(terms->own_key), tls};
    VEC_PUSH(server->dials->all, dial);
}

static void on_tick(evutil_socket_t none, short what, void *context)
{
    struct server *server = context;
    struct dials *dials = server->dials;
    if (server->stopping)
        return;
    VEC_EACH (partner, server->core->partners.all)
        if (*(*partner)->terms->own_key && !server->core->store_trouble)
            add_dial(server, *partner);
    for (size_t i = dials->all.count; i-- > 0;) {
        struct dial *dial = dials->all.items[i];
        if (partner_of(dial)) {
            tend(dial, partner_of(dial));
        } else if (!dial->resolving) {
            destroy(dial);
            VEC_REMOVE(dials->all, i);
        }
    }
    if (dials->all.count)
        loop_set_timer(dials->timer, TICK_MS);
}

void dials_wake(struct server *server)
{
    if (!server->core->partners.all.count)
        return;
    if (!server->dials) {
        server->dials = xcalloc(1, sizeof *server->dials);
        server->dials->timer = evtimer_new(server->loop, on_tick, server);
        server->dials->resolver = workers_create(server->loop, RESOLVER_THREADS);
    }
    loop_set_timer(server->dials->timer, 0);
}

void dials_stop(struct server *server)
{
    struct dials *dials = server->dials;
    if (!dials)
        return;
    workers_destroy(dials->resolver);
    VEC_EACH (dial, dials->all)
        destroy(*dial);
    VEC_FREE(dials->all);
    event_free(dials->timer);
    free(dials);
    server->dials = NULL;
}
