#include "controller/cloud/connector.h"

#include "base/os/files.h"
#include "base/os/log.h"
#include "base/os/spawn.h"
#include "controller/core/cloud/cloud.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

struct delegate {
    struct connector *connector;
    struct arena memory;
    const char *provider;
    struct bufferevent *line;
    struct error failure; /* To start it. */
    struct delegate *prev;
    struct delegate *next;
};

struct connector {
    struct server *server;
    struct delegate *delegates;
    VEC(pid_t) children;
};

struct connector *connector_create(struct server *server)
{
    struct connector *connector = xcalloc(1, sizeof *connector);
    connector->server = server;
    return connector;
}

static void reap_children(struct connector *connector)
{
    for (size_t i = connector->children.count; i-- > 0;)
        if (waitpid(connector->children.items[i], NULL, WNOHANG))
            VEC_REMOVE(connector->children, i);
}

static void delegate_destroy(struct connector *connector, struct delegate *delegate)
{
    DL_DELETE(connector->delegates, delegate);
    bufferevent_free(delegate->line);
    arena_free(&delegate->memory);
    free(delegate);
}

void connector_drop_all(struct connector *connector)
{
    while (connector->delegates)
        delegate_destroy(connector, connector->delegates);
}

void connector_destroy(struct connector *connector)
{
    connector_drop_all(connector);
    reap_children(connector);
    VEC_FREE(connector->children);
    free(connector);
}

/* An empty answer is a good one, so a last byte shows that it is whole. */
static const Pb__ScriptAnswer *read_answer(struct delegate *delegate)
{
    struct evbuffer *input = bufferevent_get_input(delegate->line);
    size_t size = evbuffer_get_length(input);
    const unsigned char *data = evbuffer_pullup(input, -1);
    Pb__ScriptAnswer *answer = NULL;
    if (size && data[size - 1] == '\n')
        answer = MESSAGE_UNPACK(&delegate->memory, script_answer, ((struct bytes){data, size - 1}));
    if (answer)
        return answer;
    answer = MESSAGE_NEW(&delegate->memory, script_answer);
    answer->trouble =
        field_text(text_or(delegate->failure.text, "sluice-connector ended without an answer"));
    return answer;
}

static void on_end(struct bufferevent *line, short what, void *context)
{
    struct delegate *delegate = context;
    struct server *server = delegate->connector->server;
    const Pb__ScriptAnswer *answer = read_answer(delegate);
    if (*answer->trouble)
        log_line("provider %s: %s", delegate->provider, answer->trouble);
    if (!server->stopping) {
        server_tell_time(server);
        core_take_script_answer(server->core, delegate->provider, answer);
    }
    delegate_destroy(delegate->connector, delegate);
    server_poke(server);
}

/* Returns the socket that leads to it, or -1. */
static int spawn_delegate(struct delegate *delegate, size_t call_bytes)
{
    struct arena *arena = &delegate->memory;
    char *argv[] = {file_resolve(arena, file_program_directory(arena), "sluice-connector"),
                    field_text(delegate->connector->server->options.home),
                    arena_printf(arena, "%zu", call_bytes), NULL};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        error_set(&delegate->failure, "cannot start sluice-connector: %m");
        return -1;
    }
    pid_t child = spawn_detached(argv, ends[1], STDERR_FILENO, &delegate->failure);
    close(ends[1]);
    if (child > 0)
        VEC_PUSH(delegate->connector->children, child);
    evutil_make_socket_nonblocking(ends[0]);
    return ends[0];
}

void connector_start(struct connector *connector, struct bytes call)
{
    if (connector->server->stopping)
        return;
    reap_children(connector);
    struct delegate *delegate = xcalloc(1, sizeof *delegate);
    const Pb__ScriptCall *unpacked = MESSAGE_UNPACK(&delegate->memory, script_call, call);
    INVARIANT(unpacked);
    delegate->connector = connector;
    delegate->provider = unpacked->provider->name;
    DL_APPEND(connector->delegates, delegate);
    int fd = spawn_delegate(delegate, call.size);
    delegate->line = bufferevent_socket_new(connector->server->loop, fd, BEV_OPT_CLOSE_ON_FREE);
    INVARIANT(delegate->line);
    bufferevent_setcb(delegate->line, NULL, NULL, on_end, delegate);
    if (fd < 0) {
        bufferevent_trigger_event(delegate->line, BEV_EVENT_ERROR, BEV_TRIG_DEFER_CALLBACKS);
        return;
    }
    bufferevent_write(delegate->line, call.data, call.size);
    bufferevent_enable(delegate->line, EV_READ | EV_WRITE);
}
