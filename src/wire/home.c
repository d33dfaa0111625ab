#include "wire/home.h"

#include "base/os/files.h"
#include "base/units.h"

#include <errno.h>
#include <unistd.h>

#define SYSTEM_HOME "/var/lib/sluice"

static const char *named_home(struct arena *arena)
{
    const char *named = text_or(getenv("SLUICE_HOME"), NULL);
    char directory[PATH_MAX];
    if (named && *named != '/' && getcwd(directory, sizeof directory))
        return file_resolve(arena, directory, named);
    return named;
}

static const char *own_home(struct arena *arena)
{
    const char *user_home = text_or(getenv("HOME"), NULL);
    return user_home && geteuid() != 0 ? file_resolve(arena, user_home, ".sluice") : SYSTEM_HOME;
}

const char *home_to_start(struct arena *arena)
{
    const char *named = named_home(arena);
    return named ? named : own_home(arena);
}

const char *home_locate(struct arena *arena)
{
    const char *named = named_home(arena);
    if (named)
        return named;
    const char *own = own_home(arena);
    return file_is_directory(own) ? own : SYSTEM_HOME;
}

char *home_path(struct arena *arena, const char *home, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *relative = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return file_resolve(arena, home, relative);
}

const char *home_store(struct arena *arena, const char *home, struct error *err)
{
    const char *path = home_path(arena, home, HOME_STORE_ADDRESS);
    struct buffer text = {0};
    bool read =
        file_read(path, MIB, &text) || errno == ENOENT || FAIL(err, "cannot read %s: %m", path);
    const char *address = text_skip_blanks(text_skip_bom(text_trim(buffer_finish(&text, arena))));
    return read ? text_or(address, home_path(arena, home, HOME_STORE)) : NULL;
}

bool home_choose_store(const char *home, const char *address, struct error *err)
{
    struct arena arena = {0};
    bool chosen =
        file_replace(home_path(&arena, home, HOME_STORE_ADDRESS), text_or(address, ""), 0600, err);
    arena_free(&arena);
    return chosen;
}
