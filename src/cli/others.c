/* others.c - subcommands that are programs of their own, so that no other command has to load the
 * engine, zlib, libcurl or the store's libraries. */
#include "base/os/files.h"
#include "cli/cli.h"
#include "cli/daemons.h"
#include "wire/home.h"

#include <unistd.h>

static int become(struct arena *arena, const char *program, const char *first, struct strings words)
{
    struct strings argv = {0};
    strings_add(arena, &argv, file_resolve(arena, file_program_directory(arena), program));
    if (first)
        strings_add(arena, &argv, first);
    strings_add_all(arena, &argv, words);
    strings_add(arena, &argv, NULL);
    execv(argv.items[0], argv.items);
    return trouble("cannot run %s: %m", argv.items[0]);
}

int run_simulate(struct arena *arena, struct strings words)
{
    return words.count ? become(arena, "sluice-sim", "simulate", words) : EXIT_USAGE;
}

/* Moves a time as people type it from `words` to `passed`, in milliseconds. */
static bool pass_time(struct arena *arena, struct strings *words, const char *option,
                      const char *passed_as, struct strings *passed)
{
    const char *text = take_value(words, option);
    int64_t time_ms;
    if (!text && !strings_contain(*words, option))
        return true;
    if (!time_option_read((struct time_option){option, -1, "30d, 9:00"}, text_or(text, ""),
                          &time_ms))
        return false;
    strings_add(arena, passed, arena_printf(arena, "%s=%ld", passed_as, MAX(time_ms, 1)));
    return true;
}

/* Anyone may ask, so unlike run_import() this neither makes a home nor takes charge of one. */
int run_whatif(struct arena *arena, struct strings words)
{
    const char *home = home_locate(arena);
    struct strings all = {0};
    struct up_settings settings;
    struct error err;
    if (!words.count || !pass_time(arena, &words, "--since", "--from-ms", &all) ||
        !pass_time(arena, &words, "--until", "--to-ms", &all))
        return EXIT_USAGE;
    if (!settings_load(arena, home, &settings, &err))
        return trouble("%s", err.text);
    const char *config = daemons_config_path(arena, home, &settings);
    if (settings.joined <= 0 && (settings.config || file_is_directory(config)))
        strings_add(arena, &all, arena_printf(arena, "--remembered=%s", config));
    strings_add_all(arena, &all, words);
    return become(arena, "sluice-sim", "whatif", all);
}

int run_submit(struct arena *arena, struct strings words)
{
    return become(arena, "sluice-submit", NULL, words);
}

int run_kube(struct arena *arena, struct strings words)
{
    return become(arena, "sluice-kube", NULL, words);
}

int run_why_pod(struct arena *arena, struct strings words)
{
    return become(arena, "sluice-kube", "why", words);
}

int run_web(struct arena *arena, struct strings words)
{
    return become(arena, "sluice-web", NULL, words);
}

int run_backup(struct arena *arena, struct strings words)
{
    return words.count ? become(arena, "sluice-store", "backup", words) : EXIT_USAGE;
}

int run_restore(struct arena *arena, struct strings words)
{
    return words.count ? become(arena, "sluice-store", "restore", words) : EXIT_USAGE;
}

/* Fair share goes by the configuration that `sluice up` remembers, unless the words name another.
 */
int run_import(struct arena *arena, struct strings words)
{
    const char *home = home_to_start(arena);
    struct up_settings settings;
    struct error err;
    if (!words.count)
        return EXIT_USAGE;
    if (!cluster_open(arena, home, &settings, &err))
        return trouble("%s", err.text);
    if (settings.joined > 0)
        return trouble("this host joins another's cluster; import on a controller's host");
    struct strings all = {0};
    strings_add(arena, &all, "--config");
    strings_add(arena, &all, daemons_config_path(arena, home, &settings));
    strings_add_all(arena, &all, words);
    return become(arena, "sluice-store", "import", all);
}
