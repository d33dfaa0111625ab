#include "controller/backup/invocation.h"

#include "controller/backup/backup.h"
#include "store/location.h"
#include "wire/home.h"

#include <getopt.h>

#define MAX_NEXT_JOB INT64_C(1000000000000000)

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
    *order = (struct invocation){verb->run};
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

bool invocation_parse(int argc, char **argv, struct invocation *order, struct error *err)
{
    EACH (verb, verbs, ARRAY_LEN(verbs))
        if (argc > 1 && text_equal(argv[1], verb->name))
            return parse(verb, argc - 1, argv + 1, order, err);
    return FAIL(err, "say backup, restore or import");
}
