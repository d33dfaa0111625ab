#include "torque/config/config.h"

#include "base/os/files.h"
#include "base/units.h"
#include "client/script.h"

#include <errno.h>
#include <sys/stat.h>

#define FILE_MAX_BYTES (16 * MIB)

static const struct reader {
    const char *mark;  /* A part of the name of a file that is checked by itself. */
    const char *paths; /* In a configuration folder. The first that exists is read. */
    void (*read)(struct torque_config *config, const char *path, const char *text);
} readers[] = {
    {"torque.cfg", "torque.cfg", client_settings_read},
    {"maui", "maui.cfg", maui_read},
    {"qmgr", "", directives_check},
    {"pbs_server", "", directives_check},
    {"nodes", "nodes server_priv/nodes", nodes_read},
    {"mom_config", "mom_priv/config", mom_config_read},
};

static const struct reader *reader_for(const char *path)
{
    EACH (reader, readers, ARRAY_LEN(readers))
        if (strcasestr(basename(path), reader->mark))
            return reader;
    return NULL;
}

bool torque_config_claims(const char *path)
{
    return !file_is_directory(path) && !text_starts(basename(path), "ls") && reader_for(path);
}

const char *torque_config_text(struct torque_config *config, const char *path, struct place blamed)
{
    struct notebook notebook = torque_config_notebook(config);
    const char *name = text_equal(blamed.file, path) ? "it" : path;
    const char *text = NULL;
    struct buffer content = {0};
    if (!file_read(path, FILE_MAX_BYTES, &content))
        NOTE_ERROR(notebook, blamed, "", "cannot read %s: %m", name);
    else if (strlen(buffer_text(&content)) != content.size)
        NOTE_ERROR(notebook, blamed, "", "%s holds NUL bytes; save it as UTF-8, not UTF-16", name);
    else
        text = script_normalise(&config->arena, buffer_bytes(&content)).data;
    buffer_free(&content);
    return text;
}

struct notebook torque_config_notebook(struct torque_config *config)
{
    return (struct notebook){&config->arena, &config->findings};
}

void torque_config_lines(struct torque_config *config, const char *path, const char *text,
                         void (*read)(struct torque_config *config, struct place place, char *line))
{
    char *rest = arena_string(&config->arena, text);
    for (int number = 1; rest; number++) {
        char *whole = strsep(&rest, "\n");
        char *line = text_trim(strsep(&whole, "#"));
        if (*line)
            read(config, (struct place){path, number}, line);
    }
}

static void read_file(struct torque_config *config, const struct reader *reader, const char *path)
{
    const char *text = torque_config_text(config, path, (struct place){path});
    if (text)
        reader->read(config, path, text);
}

/* What may not be looked at counts as there, so that reading it fails aloud. */
static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

static bool read_first(struct torque_config *config, const struct reader *reader,
                       const char *folder)
{
    struct strings names = text_split(&config->arena, reader->paths, " ");
    const char *found = NULL;
    EACH (name, names.items, names.count) {
        const char *path = file_resolve(&config->arena, folder, *name);
        if (!exists(path))
            continue;
        if (found)
            NOTE_WARNING(torque_config_notebook(config), (struct place){path}, "", STATUS_NO_EFFECT,
                         "not read, since %s comes first", found);
        else
            read_file(config, reader, found = path);
    }
    return found;
}

struct torque_config *torque_config_read(const char *path)
{
    struct torque_config *config = xcalloc(1, sizeof *config);
    bool found = torque_config_claims(path);
    if (found)
        read_file(config, reader_for(path), arena_string(&config->arena, path));
    EACH (reader, readers, file_is_directory(path) ? ARRAY_LEN(readers) : 0)
        found |= read_first(config, reader, path);
    found |= mom_scripts_read(config, path);
    findings_merge(torque_config_notebook(config));
    config->loads = true;
    EACH (finding, config->findings.items, config->findings.count)
        config->loads &= finding->severity != SEVERITY_ERROR;
    if (found)
        return config;
    torque_config_destroy(config);
    return NULL;
}

void torque_config_destroy(struct torque_config *config)
{
    if (config)
        arena_free(&config->arena);
    free(config);
}
