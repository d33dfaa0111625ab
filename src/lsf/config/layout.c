/* layout.c - where a site keeps its files: all in one folder, or in an LSF_ENVDIR tree. */
#include "base/os/files.h"
#include "lsf/config/builder.h"
#include "lsf/config/cloud.h"
#include "lsf/config/config.h"
#include "lsf/config/variables.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define CLUSTER_FILE_PREFIX "lsf.cluster."

struct search {
    struct lsf_config *config;
    struct notebook notebook;
    struct strings folders; /* In which to look, in order. */
    bool found_any;
};

/* What may not be looked at counts as there, so that reading it fails aloud. */
static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

static void read_file(struct search *search, enum lsf_file file, const char *path)
{
    search->found_any = true;
    search->config->files[file] = lines_read(search->notebook, path, file != FILE_CONF);
    if (file != FILE_CONF)
        return;
    const char *folder = file_parent(search->notebook.arena, path);
    char whole[PATH_MAX];
    variables_expand(search->notebook, search->config->files[file],
                     text_or(realpath(folder, whole), folder));
}

static void read_first(struct search *search, enum lsf_file file, const char *name)
{
    const char *found = NULL;
    EACH (folder, search->folders.items, search->folders.count) {
        const char *path = file_resolve(search->notebook.arena, *folder, name);
        if (!exists(path))
            continue;
        if (found)
            NOTE_WARNING(search->notebook, (struct place){path}, "", STATUS_NO_EFFECT,
                         "not read, since %s comes first", found);
        else
            read_file(search, file, found = path);
    }
}

/* The folder that a key of lsf.conf names, or NULL. Sites' files often name another machine's. */
static const char *conf_folder(const struct search *search, const char *key)
{
    struct arena *arena = search->notebook.arena;
    struct source_lines lines = search->config->files[FILE_CONF];
    struct entry last = {0};
    EACH (line, lines.items, lines.count) {
        struct entry entry;
        if (entry_split(arena, FILE_CONF, line, &entry) && text_equal_nocase(entry.key, key))
            last = entry;
    }
    if (!last.key || !*last.value)
        return NULL;
    const char *folder = file_resolve(arena, file_parent(arena, last.place.file), last.value);
    if (exists(folder))
        return folder;
    NOTE_WARNING(search->notebook, last.place, last.key, STATUS_NO_EFFECT,
                 "there is no folder %s, so only the files beside lsf.conf are read", folder);
    return NULL;
}

static bool shared_file_names(const struct search *search, const char *cluster)
{
    struct source_lines lines = search->config->files[FILE_SHARED];
    EACH (line, lines.items, lines.count)
        if (text_starts(line->text, cluster) && strchr(" ", line->text[strlen(cluster)]))
            return true;
    return false;
}

/* Among backups and other clusters' files, the one that lsf.shared names; else the first. */
static const char *choose_cluster(const struct search *search, struct strings names,
                                  const char *prefix)
{
    const char *chosen = NULL;
    EACH (name, names.items, names.count) {
        const char *cluster = text_starts(*name, prefix) ? *name + strlen(prefix) : "";
        if (*cluster && shared_file_names(search, cluster))
            return cluster;
        if (*cluster && !chosen)
            chosen = cluster;
    }
    return chosen;
}

/* Such as "lsb.queue" or "lsb.queues.txt", when the file itself is missing. */
static void warn_if_misnamed(const struct search *search, struct strings neighbours,
                             const char *name, struct place place)
{
    for (enum lsf_file file = 0; file < LSF_FILES; file++) {
        const char *proper = lsf_file_names[file];
        if (file != FILE_CLUSTER && !search->config->files[file].count &&
            !strings_contain(neighbours, proper) &&
            (text_distance(name, proper) <= 1 || text_starts(name, proper)))
            NOTE_WARNING(search->notebook, place, "", STATUS_UNKNOWN,
                         "not read; should it be named %s?", proper);
    }
    if (text_equal(name, lsf_file_names[FILE_CLUSTER]))
        NOTE_WARNING(search->notebook, place, "", STATUS_UNKNOWN,
                     "not read; add the cluster's name, as in " CLUSTER_FILE_PREFIX "NAME");
}

static void warn_of_unread_files(const struct search *search, const char *folder)
{
    static const char *const unsupported[] = {"lsb.globalpolicies", "lsb.reasons",
                                              "lsf.licensescheduler", "lsf.sudoers"};
    struct arena *arena = search->notebook.arena;
    struct strings names = file_list(arena, folder);
    EACH (name, names.items, names.count) {
        struct place place = {file_resolve(arena, folder, *name)};
        EACH (known, unsupported, ARRAY_LEN(unsupported))
            if (text_equal(*name, *known))
                NOTE_WARNING(search->notebook, place, "", STATUS_UNSUPPORTED,
                             "this file is unsupported in this release, and ignored");
        if (text_starts(*name, CLUSTER_FILE_PREFIX) && search->config->cluster_name &&
            !text_equal(*name + strlen(CLUSTER_FILE_PREFIX), search->config->cluster_name))
            NOTE_WARNING(search->notebook, place, "", STATUS_NO_EFFECT,
                         "not read, since this cluster is %s", search->config->cluster_name);
        warn_if_misnamed(search, names, *name, place);
    }
}

static void read_base_files(struct search *search, const char *folder)
{
    struct arena *arena = search->notebook.arena;
    strings_add(arena, &search->folders, folder);
    read_first(search, FILE_CONF, lsf_file_names[FILE_CONF]);
    if (!exists(file_resolve(arena, folder, lsf_file_names[FILE_SHARED])) &&
        !choose_cluster(search, file_list(arena, folder), CLUSTER_FILE_PREFIX))
        search->folders.items[0] = (char *)text_or(conf_folder(search, "LSF_CONFDIR"), folder);
    read_first(search, FILE_SHARED, lsf_file_names[FILE_SHARED]);
    const char *cluster =
        choose_cluster(search, file_list(arena, search->folders.items[0]), CLUSTER_FILE_PREFIX);
    if (cluster)
        read_first(search, FILE_CLUSTER, arena_printf(arena, CLUSTER_FILE_PREFIX "%s", cluster));
    search->config->cluster_name = cluster;
    search->folders.items[0] = (char *)folder;
}

static const char *configdir(struct arena *arena, const char *batch, const char *cluster)
{
    return file_resolve(arena, batch, arena_printf(arena, "%s/configdir", cluster));
}

/* Passing over a site's queues would leave one that is open to everybody, so that is an error. */
static void add_configdir(struct search *search, const char *batch)
{
    struct lsf_config *config = search->config;
    struct arena *arena = search->notebook.arena;
    struct strings names = file_list(arena, batch);
    struct strings clusters = {0};
    EACH (name, names.items, names.count)
        if (exists(configdir(arena, batch, *name)))
            strings_add(arena, &clusters, *name);
    if (!config->cluster_name)
        config->cluster_name = choose_cluster(search, clusters, "");
    if (config->cluster_name && exists(configdir(arena, batch, config->cluster_name)))
        strings_add(arena, &search->folders, configdir(arena, batch, config->cluster_name));
    else if (clusters.count)
        NOTE_ERROR(search->notebook, (struct place){batch}, "",
                   "it has %s/configdir, but lsf.cluster.%s gives the cluster another name",
                   clusters.items[0], config->cluster_name);
    else if (access(batch, R_OK | X_OK) < 0)
        NOTE_ERROR(search->notebook, (struct place){batch}, "", "cannot read it: %m");
}

/* A copied tree's lsf.conf still names the original, so what lies in the copy comes first. */
static void read_batch_files(struct search *search, const char *folder)
{
    struct arena *arena = search->notebook.arena;
    const char *batch = file_resolve(arena, folder, "lsbatch");
    if (!exists(batch))
        batch = conf_folder(search, "LSB_CONFDIR");
    if (batch)
        add_configdir(search, batch);
    for (enum lsf_file file = FILE_HOSTS; file < LSF_FILES; file++)
        read_first(search, file, lsf_file_names[file]);
}

static bool holds_torque_files(struct arena *arena, const char *folder)
{
    static const char *const names[] = {"maui.cfg", "torque.cfg", "nodes", "server_priv",
                                        "mom_priv"};
    EACH (name, names, ARRAY_LEN(names))
        if (exists(file_resolve(arena, folder, *name)))
            return true;
    return false;
}

static void read_folder(struct search *search, const char *path)
{
    read_base_files(search, path);
    read_batch_files(search, path);
    search->config->cloud = cloud_sources_read(search->notebook, path);
    EACH (folder, search->folders.items, search->folders.count)
        warn_of_unread_files(search, *folder);
    if (!search->found_any && !search->config->findings.count &&
        !holds_torque_files(search->notebook.arena, path) &&
        file_list(search->notebook.arena, path).count)
        NOTE_WARNING(search->notebook, (struct place){path}, "", STATUS_NO_EFFECT,
                     "it holds no lsf.conf, lsb.queues or other LSF file, so the defaults apply");
}

static void read_single_file(struct search *search, const char *path)
{
    for (enum lsf_file file = 0; file < LSF_FILES; file++) {
        if (strcasestr(basename(path), lsf_file_names[file])) {
            read_file(search, file, path);
            return;
        }
    }
    NOTE_ERROR(search->notebook, (struct place){path}, "",
               "its name does not say which LSF file it is; name it like lsb.queues or lsb.params");
}

void layout_read(struct lsf_config *config, const char *path)
{
    struct search search = {config, {&config->arena, &config->findings}};
    config->whole_cluster = file_is_directory(path);
    if (access(path, config->whole_cluster ? R_OK | X_OK : R_OK) < 0)
        NOTE_ERROR(search.notebook, (struct place){path}, "", "cannot read it: %m");
    else if (config->whole_cluster)
        read_folder(&search, path);
    else
        read_single_file(&search, path);
}
