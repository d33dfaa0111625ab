#include "wire/ties.h"

#include "base/os/files.h"
#include "base/units.h"
#include "wire/home.h"

#include <ctype.h>
#include <errno.h>

enum {
    HOST_NAME_MAX_BYTES = 64
};

static bool read_line(struct arena *arena, char *value, struct ties *ties)
{
    const char *name = text_trim(strsep(&value, "="));
    if (!value)
        return !*name;
    value = text_trim(value);
    if (text_equal_nocase(name, "cluster-key"))
        ties->cluster_key = value;
    else if (text_equal_nocase(name, "controller"))
        strings_add(arena, &ties->controllers, value);
    else if (text_equal_nocase(name, "invitation"))
        ties->invitation = value;
    else if (text_equal_nocase(name, "joined-by"))
        ties->joined_by = value;
    else
        return text_equal_nocase(name, "epoch") &&
               text_to_integer(value, 0, INT64_MAX, &ties->epoch);
    return true;
}

bool ties_read(struct arena *arena, const char *home, struct ties *ties, struct error *err)
{
    const char *path = home_path(arena, home, HOME_TIES);
    struct buffer text = {0};
    *ties = (struct ties){0};
    bool read =
        file_read(path, MIB, &text) || errno == ENOENT || FAIL(err, "cannot read %s: %m", path);
    struct strings lines = text_split(arena, text_skip_bom(buffer_finish(&text, arena)), "\r\n");
    EACH (line, lines.items, lines.count)
        if (!read_line(arena, *line, ties))
            return FAIL(err, "%s: cannot make sense of \"%s\"", path, *line);
    return read && (!lines.count || ties->cluster_key || FAIL(err, "%s has no cluster-key", path));
}

bool ties_write(const char *home, const struct ties *ties, struct error *err)
{
    struct arena arena = {0};
    struct buffer text = {0};
    buffer_printf(&text, "cluster-key=%s\nepoch=%ld\n", ties->cluster_key, ties->epoch);
    EACH (controller, ties->controllers.items, ties->controllers.count)
        buffer_printf(&text, "controller=%s\n", *controller);
    if (ties->invitation)
        buffer_printf(&text, "invitation=%s\n", ties->invitation);
    if (ties->joined_by)
        buffer_printf(&text, "joined-by=%s\n", ties->joined_by);
    bool written =
        file_update(home_path(&arena, home, HOME_TIES), buffer_finish(&text, &arena), 0600, err);
    arena_free(&arena);
    return written;
}

bool host_name_is_valid(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == name || !strchr(".-_", *at)))
            return false;
    return *name && strlen(name) <= HOST_NAME_MAX_BYTES;
}
