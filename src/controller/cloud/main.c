/* main.c - sluice-connector, which runs one script of a provider for the controller.
 *
 * The call arrives on the socket that is its standard input, and the answer leaves by it. It holds
 * the provider's lock meanwhile. A request for machines has a folder of its own, so one that is
 * called again waits for the first run and gives the answer that it finds there. */
#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/os/helper.h"
#include "base/os/spawn.h"
#include "controller/cloud/script.h"
#include "lsf/connector/connector.h"
#include "wire/frame.h"
#include "wire/home.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define REQUESTS "requests"

/* A request that is overdue is only recalled and never run, so its folder need not last for ever.
 */
#define REQUESTS_KEPT_MS (30 * DAY_MS)

static const char *read_kept(const struct script *script, const char *name)
{
    struct buffer text = {0};
    bool read = file_read(file_resolve(script->arena, script->folder, name),
                          SCRIPT_MOST_OUTPUT_BYTES, &text);
    const char *content = buffer_finish(&text, script->arena);
    return read ? content : NULL;
}

/* Without a verdict the run was cut short, and what it printed may still be whole. */
static bool read_outcome(const struct script *script, Pb__ScriptAnswer *answer, struct error *err)
{
    struct arena *arena = script->arena;
    const char *output = text_or(read_kept(script, SCRIPT_OUTPUT), "");
    const char *verdict = read_kept(script, SCRIPT_VERDICT);
    if (!verdict || !*verdict)
        return connector_read_reply(arena, script->call->script, output, answer, err) ||
               (!verdict && FAIL(err, "it was interrupted, and may have made machines"));
    const char *errors = text_or(read_kept(script, SCRIPT_ERRORS), "");
    const char *gist =
        text_or(connector_complaint(arena, output), connector_complaint(arena, errors));
    return FAIL(err, "%s%s%s", verdict, *gist ? ": " : "", gist);
}

static void remove_old_requests(struct arena *arena, const char *folder)
{
    struct strings keys = file_list(arena, folder);
    EACH (key, keys.items, keys.count) {
        const char *path = file_resolve(arena, folder, *key);
        struct stat status;
        if (stat(path, &status) < 0 ||
            status.st_mtime * SECOND_MS > clock_wall_ms() - REQUESTS_KEPT_MS)
            continue;
        struct strings names = file_list(arena, path);
        EACH (name, names.items, names.count)
            unlink(file_resolve(arena, path, *name));
        rmdir(path);
    }
}

/* The lock is held until the process ends. */
static bool take_turn(struct arena *arena, const char *folder, struct error *err)
{
    if (!file_make_directories(folder, 0700, err))
        return false;
    int lock = open(file_resolve(arena, folder, "lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0 || flock(lock, LOCK_EX) < 0 || chdir(folder) < 0)
        return FAIL(err, "cannot lock %s: %m", folder);
    struct pollfd caller = {STDIN_FILENO, POLLRDHUP};
    return poll(&caller, 1, 0) == 0 || FAIL(err, "the controller has gone");
}

static bool serve(struct arena *arena, const char *home, const Pb__ScriptCall *call,
                  Pb__ScriptAnswer *answer, struct error *err)
{
    const Pb__Provider *provider = call->provider;
    const char *name = connector_script_name(call->script);
    const char *own = home_path(arena, home, HOME_STATE "/cloud/%s", provider->name);
    const char *requests = file_resolve(arena, own, REQUESTS);
    const struct script script = {
        arena,
        call,
        home,
        file_resolve(arena, provider->script_folder, name),
        *call->key ? file_resolve(arena, requests, call->key)
                   : arena_printf(arena, "%s/%.*s", own, (int)strcspn(name, "."), name),
        text_or(provider->data_folder, file_resolve(arena, own, "data")),
    };
    if (call->script == PB__SCRIPT__LIST_MACHINES && access(script.program, F_OK) < 0)
        return true;
    if (!take_turn(arena, own, err))
        return false;
    if (*call->key && access(file_resolve(arena, script.folder, SCRIPT_OUTPUT), F_OK) == 0)
        return read_outcome(&script, answer, err);
    if (call->only_recalls)
        return FAIL(err, "it has not run on this host, and it is too late for that");
    if (*call->key)
        remove_old_requests(arena, requests);
    return script_run(&script, err) && read_outcome(&script, answer, err);
}

static const Pb__ScriptCall *receive_call(struct arena *arena, const char *size_text)
{
    int64_t size;
    if (!text_to_integer(size_text, 1, FRAME_MAX_BYTES, &size))
        return NULL;
    void *packed = arena_alloc(arena, (size_t)size, 1);
    if (recv(STDIN_FILENO, packed, (size_t)size, MSG_WAITALL) != size)
        return NULL;
    const Pb__ScriptCall *call =
        MESSAGE_UNPACK(arena, script_call, ((struct bytes){packed, (size_t)size}));
    return call && call->provider ? call : NULL;
}

static bool send_answer(struct arena *arena, const Pb__ScriptAnswer *answer)
{
    struct bytes packed = message_pack(arena, &answer->base);
    signal(SIGPIPE, SIG_IGN);
    return file_write_fd(STDIN_FILENO, packed.data, packed.size) &&
           file_write_fd(STDIN_FILENO, "\n", 1);
}

int main(int argc, char **argv)
{
    helper_answer_help(argc, argv, "sluiced");
    if (argc != 3) {
        fputs("sluice-connector is started by the controller\n", stderr);
        return 2;
    }
    struct arena arena = {0};
    Pb__ScriptAnswer answer = PB__SCRIPT_ANSWER__INIT;
    struct error err;
    spawn_seal_inherited();
    const Pb__ScriptCall *call = receive_call(&arena, argv[2]);
    if (call && !serve(&arena, argv[1], call, &answer, &err)) {
        answer = (Pb__ScriptAnswer)PB__SCRIPT_ANSWER__INIT;
        answer.trouble = text_flatten(text_to_utf8(
            &arena, arena_printf(&arena, "%s: %s", connector_script_name(call->script), err.text)));
    }
    bool answered = call && send_answer(&arena, &answer);
    arena_free(&arena);
    return answered ? 0 : 1;
}
