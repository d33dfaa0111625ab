/* draft.c - files that appear whole or not at all. */
#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/units.h"
#include "controller/backup/backup.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
static struct sigaction former_actions[ARRAY_LEN(endings)];
static const char *volatile draft_path;

static void remove_and_end(int number)
{
    if (draft_path)
        unlink(draft_path);
    /* Not SA_RESETHAND: a second signal, which timeout(1) sends, would cut in before this runs. */
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_when_signalled(void)
{
    struct sigaction action = {.sa_handler = remove_and_end};
    for (size_t i = 0; i < ARRAY_LEN(endings); i++) {
        sigaction(endings[i], NULL, &former_actions[i]);
        /* nohup must still work. */
        if (former_actions[i].sa_handler != SIG_IGN)
            sigaction(endings[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN);
}

/* The controller goes on after its draft, and has its own way of ending. */
static void give_signals_back(void)
{
    for (size_t i = 0; i < ARRAY_LEN(endings); i++)
        sigaction(endings[i], &former_actions[i], NULL);
}

const char *draft_create(struct arena *arena, const char *final_path, struct error *err)
{
    char *path = arena_printf(arena, "%s" DRAFT_MARK "XXXXXX", final_path);
    remove_when_signalled();
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0) {
        error_set(err, "cannot create %s: %m", final_path);
        give_signals_back();
        return NULL;
    }
    close(fd);
    draft_path = path;
    return path;
}

void draft_remove(void)
{
    if (!draft_path)
        return;
    unlink(draft_path);
    draft_path = NULL;
    give_signals_back();
}

bool sync_to_disk(const char *path, struct error *err)
{
    return file_sync_directory(path) || FAIL(err, "cannot sync %s: %m", path);
}

const char *moment_for_name(struct arena *arena)
{
    int64_t now_ms = clock_wall_ms();
    return arena_printf(arena, "%s.%03ld", units_format_time(arena, "%Y%m%d-%H%M%S", now_ms),
                        now_ms % SECOND_MS);
}
