/* shell.c - runs commands in this process, and leads their calls to the stage's controller. */
#include "client/console.h"
#include "client/script.h"
#include "fuzz.h"
#include "stage.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <unistd.h>

enum {
    MOST_CALLS = 20, /* Some commands would ask for ever. */
    MOST_REPLIES = 3,
};

__typeof__(client_call) staged_call WRAPS(client_call);
__typeof__(client_stream) staged_stream WRAPS(client_stream);
__typeof__(client_attach) no_attachment WRAPS(client_attach);
__typeof__(remotes_attend) no_attendance WRAPS(remotes_attend);

static struct stage *current;

static bool send_call(struct client *client, Pb__Call *call, struct error *err)
{
    if (++current->calls > MOST_CALLS)
        return FAIL(err, "too many calls");
    client->has_enough = false;
    current->replies.count = 0;
    rig_call(&current->rig, current->uid, message_pack(current->rig.arena, &call->base));
    return true;
}

static void say_of_call(enum frame_kind kind)
{
    rig_say(&current->rig, RIG_LINK, (struct frame){kind, current->rig.stream});
}

/* A command that waits sees the jobs end. */
static Pb__Reply *take_reply(struct arena *arena, size_t which, struct error *err)
{
    if (current->replies.count <= which)
        stage_direct(current, "end 0");
    if (current->replies.count <= which || which == MOST_REPLIES) {
        error_set(err, "no reply");
        return NULL;
    }
    Pb__Reply *reply = MESSAGE_UNPACK(arena, reply, current->replies.items[which]);
    INVARIANT(reply);
    return reply;
}

Pb__Reply *staged_call(struct client *client, Pb__Call *call, struct arena *arena,
                       struct error *err)
{
    if (!send_call(client, call, err))
        return NULL;
    Pb__Reply *reply = take_reply(arena, 0, err);
    say_of_call(FRAME_CLOSE);
    return reply;
}

bool staged_stream(struct client *client, Pb__Call *call, const struct receiver *receiver,
                   struct error *err)
{
    if (!send_call(client, call, err))
        return false;
    bool answered = true;
    bool more = true;
    for (size_t which = 0; more && !client->has_enough; which++) {
        struct arena passing = {0};
        const Pb__Reply *reply = take_reply(&passing, which, err);
        answered = reply;
        more = reply && reply->more;
        if (reply)
            receiver->take(reply, receiver->context);
        arena_free(&passing);
        if (more)
            say_of_call(FRAME_CREDIT);
    }
    say_of_call(FRAME_CLOSE);
    return answered;
}

Pb__Reply *no_attachment(struct client *client, Pb__Attach *attach, struct arena *arena, int *fd,
                         struct error *err)
{
    *fd = -1;
    error_set(err, "no job has streams here");
    return NULL;
}

int no_attendance(const struct caller *caller, struct remote *remotes, size_t count,
                  bool gives_input)
{
    return EXIT_FAILURE;
}

char **shell_argv(struct arena *arena, struct strings words)
{
    char **argv = arena_alloc(arena, words.count + 1, sizeof *argv);
    optind = 0;
    return memcpy(argv, words.items, words.count * sizeof *argv);
}

static void give_input(void)
{
    int fd = open("in", O_RDONLY);
    fd = fd < 0 ? open("empty", O_RDWR) : fd;
    INVARIANT(dup2(fd, STDIN_FILENO) == STDIN_FILENO);
    if (fd != STDIN_FILENO)
        close(fd);
    __fpurge(stdin);
    clearerr(stdin);
}

/* The C library reads files by some variables, such as TZ. */
static bool is_products(const char *variable)
{
    static const char *const prefixes[] = {"LS", "BSUB", "PBS", "SLUICE", "X", "DISPLAY="};
    EACH (prefix, prefixes, ARRAY_LEN(prefixes))
        if (text_starts(variable, *prefix))
            return strchr(variable, '=');
    return false;
}

static void take_line(struct arena *arena, const char *line, stage_player *player)
{
    struct strings words;
    struct strings variables = {0};
    if (split_words(arena, line, &words, &(struct error){""}) != SPLIT_COMPLETE || !words.count)
        return;
    size_t first = text_equal(words.items[0], "sudo");
    current->uid = first ? 0 : RIG_USER;
    current->calls = 0;
    strings_add(arena, &variables, arena_printf(arena, "SLUICE_HOME=%s", fence_folder()));
    while (first < words.count && is_products(words.items[first]))
        strings_add(arena, &variables, words.items[first++]);
    strings_add(arena, &variables, NULL);
    char **own = environ;
    environ = variables.items;
    give_input();
    if (first < words.count)
        player((struct strings){words.items + first, words.count - first});
    environ = own;
}

void shell_play(const char *names, struct bytes input, stage_player *player)
{
    struct arena arena = {0};
    struct stage stage;
    struct strings lines = stage_open(&stage, &arena, arena_printf(&arena, "in %s", names),
                                      arena_copy(&arena, input.data, input.size));
    current = &stage;
    EACH (line, lines.items, lines.count)
        if (!stage_direct(&stage, *line))
            take_line(&arena, *line, player);
    current = NULL;
    stage_close(&stage);
    arena_free(&arena);
}
