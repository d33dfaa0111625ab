/* The small files of a home, the words of `sluice up` and `join`, and X11. Each reader gets the
 * whole input. */
#include "base/os/files.h"
#include "base/os/sockets.h"
#include "cage.h"
#include "cli/invitations.h"
#include "cli/settings.h"
#include "client/console.h"
#include "client/settings.h"
#include "client/tasks.h"
#include "fuzz.h"
#include "lsf/accounting/log.h"
#include "store/location.h"
#include "torque/accounting/book.h"
#include "wire/home.h"
#include "wire/ties.h"

#include <sys/socket.h>
#include <unistd.h>

__typeof__(socket_connect) connect_to_display WRAPS(socket_connect);

static int display;

int connect_to_display(const char *path)
{
    return display;
}

static void write_files(struct arena *arena, struct bytes content)
{
    const char *published = HOME_LSF "/lsf.conf";
    const char *names[] = {HOME_OPTIONS, HOME_TIES,        HOME_STORE_ADDRESS,
                           published,    "book/.progress", "lsb.acct"};
    EACH (name, names, ARRAY_LEN(names))
        fence_write(arena, *name, content.data, content.size);
}

static void read_home(struct arena *arena, const char *home)
{
    struct up_settings settings;
    struct book book = {0};
    struct error err;
    if (settings_load(arena, home, &settings, &err))
        settings_host_names(arena, &settings);
    ties_read(arena, home, &(struct ties){0}, &err);
    location_describe_url(arena, home_store(arena, home, &err), &err);
    settings_find(settings_read_published(arena, home), "LSF_SERVERDIR");
    book_open(&book, file_resolve(arena, home, "book"), 1, &err);
    book_close(&book);
}

/* As its writer does when it starts. */
static void resume_accounts(const char *home)
{
    struct acct_log log = {0};
    struct error err;
    INVARIANT(acct_log_open(&log, home, "lsb.acct", &err));
    acct_log_last_serial(&log, "");
    acct_log_archive(&log, (struct archiving){.age_ms = DAY_MS, .files = 1}, FUZZ_NOW_MS, &err);
    acct_log_close(&log);
}

static void read_words(struct arena *arena, struct strings words)
{
    struct error err;
    settings_apply(arena, words, &(struct up_settings){0}, &err);
    if (words.count > 1)
        invitation_read(arena, words.items[0], words.items[1],
                        INVITATION_ID_DIGITS + INVITATION_SECRET_DIGITS,
                        &(struct invitation_line){0}, &err);
}

/* The input is both the authority file and the first words of an X client. */
static void serve_display(struct arena *arena, const char *name, struct bytes content)
{
    int client[2];
    int server[2];
    INVARIANT(!socketpair(AF_UNIX, SOCK_STREAM, 0, client) &&
              !socketpair(AF_UNIX, SOCK_STREAM, 0, server));
    send(client[1], content.data, content.size, MSG_DONTWAIT);
    close(client[1]);
    display = server[0];
    char **own = environ;
    environ = (char *[]){arena_printf(arena, "DISPLAY=%s", name),
                         field_text("XAUTHORITY=" HOME_OPTIONS), NULL};
    xserver_serve(arena, client[0], &(struct error){""});
    environ = own;
    close(client[0]);
    close(server[0]);
    close(server[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct bytes content = {data, size};
    const char *text = arena_copy(&arena, data, size);
    write_files(&arena, content);
    resume_accounts(fence_folder());
    cage_shut(&(int64_t){FUZZ_NOW_MS});
    read_home(&arena, fence_folder());
    read_words(&arena, text_split(&arena, text, BLANKS));
    tasks_read_hosts(&arena, HOME_OPTIONS, &(struct strings){0});
    serve_display(&arena, ":0", content);
    serve_display(&arena, text, content);
    cage_open();
    arena_free(&arena);
    return 0;
}
