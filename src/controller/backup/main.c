/* main.c - sluice-store, which runs `sluice backup`, `restore` and `import`. It stands apart so
 * that no other command loads the databases' libraries. */
#include "base/os/helper.h"
#include "controller/backup/backup.h"
#include "store/location.h"
#include "wire/home.h"

#include <getopt.h>
#include <stdio.h>

#define MAX_NEXT_JOB INT64_C(1000000000000000)

enum {
    EXIT_TROUBLE = 1,
    EXIT_USAGE = 2,
};

static const char usage[] =
    "Usage:\n"
    "  sluice backup FILE\n"
    "  sluice restore FILE [--store postgresql://...|sqlite] [--next-job N]\n"
    "  sluice import [LOG...] [--config DIR] [--next-job N]\n";

struct invocation {
    struct strings files;
    const char *store;
    const char *config;
    int64_t next_job;
};

static bool run_backup(struct arena *arena, const struct invocation *order, struct error *err)
{
    return backup_make(arena, home_locate(arena), order->files.items[0], err);
}

static bool run_restore(struct arena *arena, const struct invocation *order, struct error *err)
{
    struct restore_options options = {order->files.items[0], order->store, order->next_job};
    return backup_restore(arena, home_to_start(arena), &options, err);
}

static bool run_import(struct arena *arena, const struct invocation *order, struct error *err)
{
    const char *home = home_to_start(arena);
    struct import_options options = {
        order->files, text_or(order->config, home_path(arena, home, HOME_CONFIG)), order->next_job};
    return import_run(arena, home, &options, err);
}

static const struct verb {
    const char *name;
    const char *letters; /* Of its options. */
    bool takes_many_files;
    bool (*run)(struct arena *arena, const struct invocation *order, struct error *err);
} verbs[] = {
    {"backup", "", false, run_backup},
    {"restore", "sn", false, run_restore},
    {"import", "cn", true, run_import},
};

/* No error quotes a word, since any of them may be a URL with a password. */
static bool take_option(int letter, struct invocation *order, struct error *err)
{
    switch (letter) {
    case 's':
        order->store = optarg;
        return text_equal(optarg, WORD_FOR_SQLITE) || location_is_url(optarg) ||
               FAIL(err, "--store takes a postgresql:// URL, or sqlite");
    case 'n':
        return text_to_integer(optarg, 1, MAX_NEXT_JOB, &order->next_job) ||
               FAIL(err, "--next-job takes a number from 1 to %ld", MAX_NEXT_JOB);
    case 'c':
        order->config = optarg;
        return true;
    default:
        return FAIL(err, "an option is unknown, or lacks its value");
    }
}

static bool parse(const struct verb *verb, int argc, char **argv, struct invocation *order,
                  struct error *err)
{
    static const struct option known[] = {
        {"store", required_argument, NULL, 's'},
        {"next-job", required_argument, NULL, 'n'},
        {"config", required_argument, NULL, 'c'},
        {0},
    };
    if (!verb)
        return FAIL(err, "say backup, restore or import");
    opterr = 0;
    for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;)
        if (!take_option(strchr(verb->letters, letter) ? letter : '?', order, err))
            return false;
    order->files = (struct strings){argv + optind, (size_t)(argc - optind)};
    if (verb->takes_many_files)
        return order->files.count || order->next_job || FAIL(err, "name files, or give --next-job");
    return (order->files.count == 1 && *argv[optind] && !location_is_url(argv[optind])) ||
           FAIL(err, "name one file");
}

int main(int argc, char **argv)
{
    helper_answer_help(argc, argv, "sluice backup, restore and import");
    const struct verb *chosen = NULL;
    struct invocation order = {0};
    struct arena arena = {0};
    struct error err;
    EACH (verb, verbs, ARRAY_LEN(verbs))
        chosen = argc > 1 && text_equal(argv[1], verb->name) ? verb : chosen;
    if (!parse(chosen, argc - 1, argv + 1, &order, &err)) {
        fprintf(stderr, "sluice: %s\n%s", err.text, usage);
        return EXIT_USAGE;
    }
    bool done = chosen->run(&arena, &order, &err);
    arena_free(&arena);
    done = done && (fflush(stdout) == 0 || FAIL(&err, "cannot write the output: %m"));
    if (!done)
        fprintf(stderr, "sluice: %s\n", err.text);
    return done ? 0 : EXIT_TROUBLE;
}
