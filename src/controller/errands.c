/* errands.c - what the core's calls need from other threads. */
#include "controller/lobby.h"
#include "controller/readers.h"
#include "wire/tls.h"

struct account_errand {
    struct identity_wish wish;
    struct server *server;
    struct call *call;
    struct arena arena;
    const Pb__Identity *account;
    struct guest guest;
};

static void continue_call(struct guest *guest)
{
    struct account_errand *errand = CONTAINER_OF(guest, struct account_errand, guest);
    struct server *server = errand->server;
    server_tell_time(server);
    core_continue_call(server->core, errand->call, errand->account);
    arena_free(&errand->arena);
    free(errand);
    server_poke(server);
}

/* One look-up answers all the calls that its user has made meanwhile, and they may be a flood. */
static void take_account(struct identity_wish *wish, struct bytes identity)
{
    struct account_errand *errand = CONTAINER_OF(wish, struct account_errand, wish);
    errand->account = MESSAGE_UNPACK(&errand->arena, identity, identity);
    errand->guest.enter = continue_call;
    lobby_readmit(errand->server->lobby, errand->call, &errand->guest);
}

struct name_errand {
    struct identity_wish wish;
    struct server *server;
    char *name;
};

static void take_named_account(struct identity_wish *wish, struct bytes identity)
{
    struct name_errand *errand = CONTAINER_OF(wish, struct name_errand, wish);
    struct server *server = errand->server;
    server_tell_time(server);
    core_take_account(server->core, errand->name, identity);
    free(errand->name);
    free(errand);
    server_poke(server);
}

static void give_pairing_key(struct server *server, struct call *call)
{
    struct arena arena = {0};
    core_continue_pairing(server->core, call, tls_make_key(&arena));
    arena_free(&arena);
    dials_wake(server);
}

static void start(struct server *server, struct call *call)
{
    if (call->awaits_account) {
        struct account_errand *errand = xcalloc(1, sizeof *errand);
        *errand = (struct account_errand){{take_account}, server, call};
        identity_request(server->directory, call->caller->uid, call->caller->gid, &errand->wish);
    } else if (call->message->kind_case == PB__CALL__KIND_RECONFIGURE) {
        configuration_reload(server, call);
    } else if (call->message->kind_case == PB__CALL__KIND_PAIRING) {
        give_pairing_key(server, call);
    } else {
        readers_take(server, call);
    }
}

void errands_start(struct server *server)
{
    struct core *core = server->core;
    VEC_EACH (call, core->errands)
        start(server, *call);
    core->errands.count = 0;
    VEC_EACH (name, core->partners.wanted_accounts) {
        struct name_errand *errand = xcalloc(1, sizeof *errand);
        *errand = (struct name_errand){{take_named_account}, server, xstrdup(*name)};
        identity_request_named(server->directory, *name, &errand->wish);
    }
    core->partners.wanted_accounts.count = 0;
}
