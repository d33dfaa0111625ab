/* docker_facts.c - what a keeper has learnt of its container, in a file beside the entry. */
#include "base/os/files.h"
#include "node/container/docker.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define SUFFIX ".facts"

pid_t docker_take_answer(struct arena *arena, const char *answer, struct docker_facts *facts)
{
    struct strings parts = text_split(arena, answer, ",");
    int64_t pid;
    if (parts.count != 2 || !text_to_integer(parts.items[0], 0, INT32_MAX, &pid))
        return 0;
    snprintf(facts->id, sizeof facts->id, "%s", parts.items[1]);
    return (pid_t)pid;
}

const char *docker_facts_file(struct arena *arena, const char *entry)
{
    return arena_printf(arena, "%s" SUFFIX, entry);
}

static int open_facts(const char *entry, int flags)
{
    struct arena arena = {0};
    int fd = open(docker_facts_file(&arena, entry), flags | O_CLOEXEC);
    arena_free(&arena);
    return fd;
}

/* In place, since the container has that very file mounted. */
bool docker_write_facts(const char *entry, const struct docker_facts *facts)
{
    int fd = open_facts(entry, O_WRONLY);
    if (fd < 0)
        return false;
    bool is_written = file_write_fd(fd, facts, sizeof *facts);
    close(fd);
    return is_written;
}

bool docker_read_facts(const char *entry, struct docker_facts *facts)
{
    int fd = open_facts(entry, O_RDONLY);
    if (fd < 0)
        return false;
    bool is_whole = read(fd, facts, sizeof *facts) == sizeof *facts;
    close(fd);
    return is_whole;
}

static struct strings list(struct arena *arena, const char *folder, const char *suffix)
{
    struct strings names = file_list(arena, folder);
    struct strings entries = {0};
    EACH (name, names.items, names.count) {
        int length = (int)strcspn(*name, ".");
        if (text_equal(*name + length, suffix))
            strings_add(arena, &entries, arena_printf(arena, "%s/%.*s", folder, length, *name));
    }
    return entries;
}

struct strings docker_entries(struct arena *arena, const char *folder)
{
    return list(arena, folder, "");
}

struct strings docker_entries_with_facts(struct arena *arena, const char *folder)
{
    return list(arena, folder, SUFFIX);
}

bool docker_runs_entry(pid_t process, const char *entry)
{
    struct arena arena = {0};
    struct strings words = process_words(&arena, process);
    bool runs = words.count && text_equal(basename(words.items[words.count - 1]), basename(entry));
    arena_free(&arena);
    return runs;
}
