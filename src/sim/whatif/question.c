#include "sim/whatif/question.h"

#include "base/units.h"

#include <getopt.h>

/* Small letters are those of options.c. The last three are how `sluice` passes on what it has
 * worked out. */
static const struct option known[] = {
    {"add-hosts", required_argument, NULL, 'A'},
    {"all-users", no_argument, NULL, 'a'},
    {"config", required_argument, NULL, 'c'},
    {"current", required_argument, NULL, 'C'},
    {"hosts", required_argument, NULL, 'n'},
    {"html", required_argument, NULL, 'H'},
    {"json", no_argument, NULL, 'j'},
    {"mem", required_argument, NULL, 'm'},
    {"move", required_argument, NULL, 'M'},
    {"policy", required_argument, NULL, 'p'},
    {"slots", required_argument, NULL, 's'},
    {"remembered", required_argument, NULL, 'R'},
    {"from-ms", required_argument, NULL, 'F'},
    {"to-ms", required_argument, NULL, 'T'},
    {0},
};

static bool add_purchase(struct arena *arena, struct question *question, struct error *err)
{
    struct purchase purchase;
    if (!purchase_parse(arena, optarg, &purchase, err))
        return false;
    ARENA_PUSH(arena, question->purchases, question->purchase_count, purchase);
    return true;
}

static bool add_move(struct arena *arena, struct question *question, struct error *err)
{
    struct strings names = text_split(arena, optarg, "=");
    if (names.count != 2)
        return FAIL(err, "--move takes two queues, as in short=normal, not \"%s\"", optarg);
    EACH (move, question->moves, question->move_count)
        if (text_equal(move->from, names.items[0]))
            return FAIL(err, "--move names queue %s twice", move->from);
    ARENA_PUSH(arena, question->moves, question->move_count,
               (struct move){names.items[0], names.items[1]});
    return true;
}

static bool read_time(int64_t *time_ms, struct error *err)
{
    return text_to_integer(optarg, 0, NEVER_MS, time_ms) || FAIL(err, "\"%s\" is no time", optarg);
}

static bool apply(struct arena *arena, int option, const char *word, struct question *question,
                  struct error *err)
{
    switch (option) {
    case 'A':
        return add_purchase(arena, question, err);
    case 'M':
        return add_move(arena, question, err);
    case 'C':
        if (question->current)
            return FAIL(err, "--current is given twice");
        question->current = optarg;
        return *optarg || FAIL(err, "--current takes the path of a folder");
    case 'H':
        question->html = optarg;
        return *optarg || FAIL(err, "--html takes the path of a file");
    case 'R':
        question->remembered = optarg;
        return true;
    case 'F':
        return read_time(&question->period.from_ms, err);
    case 'T':
        return read_time(&question->period.to_ms, err);
    default:
        return options_apply(option, word, &question->options, err);
    }
}

static bool makes_sense(const struct question *question, struct error *err)
{
    const struct options *options = &question->options;
    const struct machine_wishes *machine = &options->machine;
    if (!options->config && !options->preset && !question->purchase_count && !question->move_count)
        return FAIL(err, "propose something with --config, --add-hosts, --move or --policy");
    if (!options->traces.count && (machine->hosts || machine->slots || machine->memory_bytes))
        return FAIL(err, "--hosts, --slots and --mem describe the machine of a log; the cluster's "
                         "history is replayed on its own hosts, and on those of --add-hosts");
    return question->period.from_ms < question->period.to_ms ||
           FAIL(err, "--since must be before --until");
}

bool question_parse(struct arena *arena, int argc, char **argv, struct question *question,
                    struct error *err)
{
    *question = (struct question){.period = {0, NEVER_MS}};
    for (int option; (option = getopt_long_only(argc, argv, ":", known, NULL)) != -1;)
        if (!apply(arena, option, argv[optind - 1], question, err))
            return false;
    question->options.traces = (struct strings){argv + optind, (size_t)(argc - optind)};
    return makes_sense(question, err);
}
