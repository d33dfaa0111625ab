#include "base/os/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read_fd(int fd, size_t limit, struct buffer *content)
{
    char chunk[16384];
    for (;;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
        if (got <= 0)
            return got == 0;
        buffer_append(content, chunk, (size_t)got);
        if (content->size > limit) {
            errno = EFBIG;
            return false;
        }
    }
}

bool file_read(const char *path, size_t limit, struct buffer *content)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool complete = file_read_fd(fd, limit, content);
    close(fd);
    return complete;
}

bool file_write_fd(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

bool file_replace(const char *path, const char *text, mode_t mode, struct error *err)
{
    struct arena arena = {0};
    char *draft = arena_printf(&arena, "%s.XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);
    bool replaced = fd >= 0 && fchmod(fd, mode) == 0 && file_write_fd(fd, text, strlen(text)) &&
                    fdatasync(fd) == 0 && rename(draft, path) == 0;
    if (!replaced)
        error_set(err, "cannot write %s: %m", path);
    if (fd >= 0) {
        close(fd);
        unlink(draft);
    }
    arena_free(&arena);
    return replaced;
}

bool file_update(const char *path, const char *text, mode_t mode, struct error *err)
{
    struct buffer present = {0};
    bool same = file_read(path, strlen(text), &present) && text_equal(buffer_text(&present), text);
    buffer_free(&present);
    return same || file_replace(path, text, mode, err);
}

bool file_sync_directory(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool synced = fd >= 0 && fsync(fd) == 0;
    if (fd >= 0)
        close(fd);
    return synced;
}

bool file_is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_is_same(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool file_make_directories(const char *path, mode_t mode, struct error *err)
{
    if (file_is_directory(path))
        return true;
    char *partial = xstrdup(path);
    for (char *slash = strchr(partial, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(partial, slash[strspn(slash + 1, "/") + 1] ? 0777 : mode);
        *slash = '/';
    }
    free(partial);
    if (mkdir(path, mode) == 0 || (errno == EEXIST && file_is_directory(path)))
        return true;
    return FAIL(err, "cannot create %s: %m", path);
}

char *file_resolve(struct arena *arena, const char *directory, const char *path)
{
    if (*path == '/')
        return arena_string(arena, path);
    return arena_printf(arena, "%s%s%s", directory, text_ends(directory, "/") ? "" : "/", path);
}

char *file_parent(struct arena *arena, const char *path)
{
    return arena_string(arena, dirname(arena_string(arena, path)));
}

char *file_program_directory(struct arena *arena)
{
    char path[PATH_MAX] = "";
    INVARIANT(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
    return file_parent(arena, path);
}

struct strings file_list(struct arena *arena, const char *folder)
{
    struct strings names = {0};
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            strings_add(arena, &names, arena_string(arena, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return names;
}

char *file_working_directory(struct arena *arena)
{
    char *path = get_current_dir_name();
    char *copy = arena_string(arena, path);
    free(path);
    return copy;
}
