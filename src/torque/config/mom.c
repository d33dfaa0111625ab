/* mom.c - the mom_priv folder: prologues, epilogues and the file `config`. */
#include "base/os/files.h"
#include "base/units.h"
#include "torque/config/config.h"
#include "torque/runtime/scripts.h"

#include <sys/stat.h>
#include <unistd.h>

static Pb__Housekeeping *housekeeping_of(struct torque_config *config)
{
    if (!config->housekeeping)
        config->housekeeping = MESSAGE_NEW(&config->arena, housekeeping);
    return config->housekeeping;
}

static bool read_scratch_folder(Pb__Housekeeping *housekeeping, char *value)
{
    housekeeping->scratch_folder = value;
    return *value == '/' && strlen(value) < PATH_MAX;
}

static bool read_patience(Pb__Housekeeping *housekeeping, char *value)
{
    int64_t seconds = 0;
    bool is_sound = text_to_integer(value, 1, INT32_MAX, &seconds);
    housekeeping->patience_ms = seconds * SECOND_MS;
    return is_sound;
}

static const struct key {
    const char *name;
    bool (*read)(Pb__Housekeeping *housekeeping, char *value); /* NULL: it has no effect. */
    const char *remark;                                        /* What it takes, or else why. */
} keys[] = {
    {"$tmpdir", read_scratch_folder, "it takes an absolute path"},
    {"$prologalarm", read_patience, "it takes seconds, from 1"},
    {"$pbsserver", NULL, "a host finds its controller through \"sluice join\""},
    {"$usecp", NULL, "output is always written from the job's first host"},
    {"$logevent", NULL, "the daemons' logs have one level"},
    {"$loglevel", NULL, "the daemons' logs have one level"},
};

static void read_line(struct torque_config *config, struct place place, char *line)
{
    struct notebook notebook = torque_config_notebook(config);
    const char *name = strsep(&line, BLANKS);
    const struct key *key = &(struct key){.remark = "Sluice's hosts have no such setting"};
    EACH (each, keys, ARRAY_LEN(keys))
        key = text_equal_nocase(each->name, name) ? each : key;
    if (!key->read)
        NOTE_WARNING(notebook, place, name, STATUS_NO_EFFECT, "%s", key->remark);
    else if (!line || !key->read(housekeeping_of(config), text_trim(line)))
        NOTE_ERROR(notebook, place, name, "%s", key->remark);
    else
        note(notebook, (struct finding){place, name, STATUS_ENFORCED}, "%s", "");
}

void mom_config_read(struct torque_config *config, const char *path, const char *text)
{
    torque_config_lines(config, path, text, read_line);
}

/* The kernel would look for an interpreter whose name ends in a carriage return. */
static bool starts_well(const char *path, struct error *err)
{
    struct buffer content = {0};
    file_read(path, MIB, &content);
    const char *text = buffer_text(&content);
    bool is_clean = text == text_skip_bom(text) &&
                    !(text_starts(text, "#!") && text[strcspn(text, "\r\n")] == '\r');
    buffer_free(&content);
    return is_clean || FAIL(err, "it has CRLF line ends or a byte-order mark");
}

static bool is_within_reach(const char *folder, enum script_kind kind, struct error *err)
{
    struct stat status;
    return kind != SCRIPT_FOR_USERS || geteuid() || stat(folder, &status) < 0 ||
           (status.st_mode & S_IXOTH) || FAIL(err, "everyone must be able to enter its folder");
}

static void read_script(struct torque_config *config, const char *folder, char *name)
{
    struct notebook notebook = torque_config_notebook(config);
    struct place place = {file_resolve(&config->arena, folder, name)};
    enum script_kind kind;
    struct error err;
    if (!pbs_script_kind(name, &kind)) {
        NOTE_WARNING(notebook, place, name, STATUS_NO_EFFECT, "no script of this name is run");
    } else if (!pbs_script_is_safe(place.file, kind, geteuid(), &err) ||
               !is_within_reach(folder, kind, &err) || !starts_well(place.file, &err)) {
        NOTE_ERROR(notebook, place, name, "it cannot be run: %s", err.text);
    } else {
        MESSAGE_PUSH(&config->arena, housekeeping_of(config), scripts, name);
        note(notebook, (struct finding){place, name, STATUS_ENFORCED}, "it runs as %s",
             kind == SCRIPT_PRIVILEGED ? "the daemons' user" : "the job's owner");
    }
}

bool mom_scripts_read(struct torque_config *config, const char *path)
{
    char absolute[PATH_MAX];
    const char *folder = file_resolve(&config->arena, path, "mom_priv");
    if (!file_is_directory(folder) || !realpath(folder, absolute))
        return false;
    if (access(folder, R_OK | X_OK) < 0)
        NOTE_ERROR(torque_config_notebook(config), (struct place){folder}, "",
                   "cannot read it: %m");
    housekeeping_of(config)->folder = arena_string(&config->arena, absolute);
    struct strings names = file_list(&config->arena, folder);
    EACH (name, names.items, names.count)
        if (strcasestr(*name, "prolog") || strcasestr(*name, "epilog"))
            read_script(config, folder, *name);
    return true;
}
