#include "base/os/network.h"

#include "base/text.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <unistd.h>

#define ADDRESS_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:[]%"

bool endpoint_parse(struct arena *arena, const char *text, struct endpoint *endpoint,
                    struct error *err)
{
    char *host = arena_string(arena, text);
    char *colon = strrchr(host, ':');
    int64_t port;
    if (!colon || colon == host || text[strspn(text, ADDRESS_LETTERS)] ||
        !text_to_integer(colon + 1, 1, UINT16_MAX, &port))
        return FAIL(err, "expected HOST:PORT, such as 10.0.0.1:7870, but found \"%s\"", text);
    *colon = '\0';
    if (*host == '[' && colon[-1] == ']') {
        colon[-1] = '\0';
        host++;
    }
    *endpoint = (struct endpoint){host, colon + 1};
    return true;
}

const char *network_public_address(struct arena *arena, const char *text)
{
    struct endpoint endpoint;
    char machine[HOST_NAME_MAX + 1] = "";
    if (!endpoint_parse(arena, text, &endpoint, &(struct error){0}) ||
        (!text_equal(endpoint.host, "0.0.0.0") && !text_equal(endpoint.host, "::")))
        return text;
    gethostname(machine, sizeof machine - 1);
    return arena_printf(arena, "%s:%s", machine, endpoint.port);
}

static void pick(const struct addrinfo *list, unsigned turn, struct resolved *resolved)
{
    unsigned count = 1;
    for (const struct addrinfo *item = list->ai_next; item; item = item->ai_next)
        count++;
    for (turn %= count; turn && list->ai_next; turn--)
        list = list->ai_next;
    memcpy(&resolved->address, list->ai_addr, list->ai_addrlen);
    resolved->size = list->ai_addrlen;
}

static bool look_up(struct endpoint endpoint, unsigned turn, struct resolved *resolved,
                    struct error *err)
{
    struct addrinfo wanted = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *list;
    int failure = getaddrinfo(endpoint.host, endpoint.port, &wanted, &list);
    if (failure)
        return FAIL(err, "cannot find %s: %s", endpoint.host, gai_strerror(failure));
    pick(list, turn, resolved);
    freeaddrinfo(list);
    return true;
}

bool network_resolve(const char *text, unsigned turn, struct resolved *resolved, struct error *err)
{
    struct arena arena = {0};
    struct endpoint endpoint;
    bool found =
        endpoint_parse(&arena, text, &endpoint, err) && look_up(endpoint, turn, resolved, err);
    arena_free(&arena);
    return found;
}

static int open_socket(const struct resolved *resolved)
{
    return socket(resolved->address.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static int listen_at(struct resolved at, const char *text, struct error *err)
{
    int fd = open_socket(&at);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, (struct sockaddr *)&at.address, at.size) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    error_set(err, "cannot listen at %s: %m", text);
    if (fd >= 0)
        close(fd);
    return -1;
}

int network_listen(const char *text, struct error *err)
{
    struct resolved at;
    return network_resolve(text, 0, &at, err) ? listen_at(at, text, err) : -1;
}

int network_listen_or_pick(struct arena *arena, const char **text, struct error *err)
{
    struct resolved at;
    struct endpoint endpoint;
    char port[NI_MAXSERV] = "";
    if (!text_ends(*text, ":0"))
        return network_listen(*text, err);
    const char *host = arena_copy(arena, *text, strlen(*text) - strlen(":0"));
    if (!endpoint_parse(arena, arena_printf(arena, "%s:1", host), &endpoint, err) ||
        !look_up((struct endpoint){endpoint.host, "0"}, 0, &at, err))
        return -1;
    int fd = listen_at(at, *text, err);
    if (fd >= 0 && getsockname(fd, (struct sockaddr *)&at.address, &at.size) == 0)
        getnameinfo((struct sockaddr *)&at.address, at.size, NULL, 0, port, sizeof port,
                    NI_NUMERICSERV);
    *text = arena_printf(arena, "%s:%s", host, port);
    return fd;
}

int network_connect(const struct resolved *resolved, struct error *err)
{
    int fd = open_socket(resolved);
    if (fd >= 0 && (connect(fd, (const struct sockaddr *)&resolved->address, resolved->size) == 0 ||
                    errno == EINPROGRESS))
        return fd;
    error_set(err, "%m");
    if (fd >= 0)
        close(fd);
    return -1;
}

void network_tune(int fd, unsigned patience_ms)
{
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &patience_ms, sizeof patience_ms);
}
