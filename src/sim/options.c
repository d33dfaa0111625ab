#include "sim/options.h"

#include "base/units.h"

#include <getopt.h>

static const struct option known[] = {
    {"policy", required_argument, NULL, 'p'}, {"config", required_argument, NULL, 'c'},
    {"hosts", required_argument, NULL, 'n'},  {"slots", required_argument, NULL, 's'},
    {"mem", required_argument, NULL, 'm'},    {"json", no_argument, NULL, 'j'},
    {"all-users", no_argument, NULL, 'a'},    {0},
};

static bool read_count(const char *name, int64_t max, int64_t *value, struct error *err)
{
    return text_to_integer(optarg, 1, max, value) ||
           FAIL(err, "%s takes a whole number from 1 to %ld, not \"%s\"", name, max, optarg);
}

bool options_apply(int option, const char *word, struct options *options, struct error *err)
{
    struct machine_wishes *machine = &options->machine;
    switch (option) {
    case 'p':
        options->preset = preset_named(optarg);
        return options->preset ||
               FAIL(err, "--policy takes fcfs, easy or adaptive, not \"%s\"", optarg);
    case 'c':
        if (options->config)
            return FAIL(err, "--config is given twice");
        options->config = optarg;
        return *optarg || FAIL(err, "--config takes the path of a folder");
    case 'n':
        return read_count("--hosts", TRACE_MAX_HOSTS, &machine->hosts, err);
    case 's':
        return read_count("--slots", REQUEST_MAX_TASKS, &machine->slots, err);
    case 'm':
        return (units_parse_size(optarg, MIB, &machine->memory_bytes) && machine->memory_bytes) ||
               FAIL(err, "--mem takes a size such as 512M or 6.6G, not \"%s\"", optarg);
    case 'j':
        options->json = true;
        return true;
    case 'a':
        options->all_users = true;
        return true;
    case ':':
        return FAIL(err, "%s needs a value", word);
    default:
        return FAIL(err, "there is no option \"%s\"", word);
    }
}

bool options_of_simulate(int argc, char **argv, struct options *options, struct error *err)
{
    *options = (struct options){0};
    for (int option; (option = getopt_long_only(argc, argv, ":", known, NULL)) != -1;)
        if (!options_apply(option, argv[optind - 1], options, err))
            return false;
    options->traces = (struct strings){argv + optind, (size_t)MAX(argc - optind, 0)};
    if (!options->preset && !options->config)
        options->preset = preset_named("easy");
    return options->traces.count || FAIL(err, "name a trace to replay");
}
