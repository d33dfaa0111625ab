#include "kube/options.h"

#include "workloads/syntax/names.h"
#include "workloads/workload.h"

#include <getopt.h>

enum {
    LONGEST_LEASE_S = 3600
};

static const struct option known[] = {
    {"kubeconfig", required_argument, NULL, 'k'},
    {"scheduler-names", required_argument, NULL, 's'},
    {"job-kinds", required_argument, NULL, 'j'},
    {"dry-run", no_argument, NULL, 'd'},
    {"no-events", no_argument, NULL, 'e'},
    {"listen", required_argument, NULL, 'l'},
    {"webhook", required_argument, NULL, 'w'},
    {"webhook-cert", required_argument, NULL, 'C'},
    {"webhook-key", required_argument, NULL, 'K'},
    {"lease", required_argument, NULL, 'L'},
    {"lease-duration", required_argument, NULL, 'D'},
    {"no-leader-election", no_argument, NULL, 'n'},
    {"t9k-namespace", required_argument, NULL, 't'},
    {"volcano-config", required_argument, NULL, 'v'},
    {"install", no_argument, NULL, 'i'},
    {"json", no_argument, NULL, 'J'},
    {0},
};

static bool is_name(const char *text)
{
    return *text && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-.")];
}

static bool read_object_name(struct arena *arena, const char *option, struct object_name *name,
                             struct error *err)
{
    struct strings parts = text_split(arena, optarg, "/");
    if (parts.count != 2 || !is_name(parts.items[0]) || !is_name(parts.items[1]))
        return FAIL(err, "%s takes NAMESPACE/NAME, not \"%s\"", option, optarg);
    *name = (struct object_name){parts.items[0], parts.items[1]};
    return true;
}

/* The scheduler name that a kind goes with, or NULL if there is no such kind. */
static const char *family_of(const char *kind)
{
    if (text_equal_nocase(kind, "CronJob") || text_equal_nocase(kind, "Balancer"))
        return VOLCANO_SCHEDULER;
    EACH (each, workload_kinds, WORKLOAD_KINDS)
        if (text_equal_nocase(kind, each->name))
            return workload_kind_is_volcano(each) ? VOLCANO_SCHEDULER : T9K_SCHEDULER;
    return NULL;
}

static bool read_job_kinds(struct kube_options *options, struct error *err)
{
    options->job_kinds = text_split(&options->memory, optarg, "," BLANKS);
    EACH (word, options->job_kinds.items, options->job_kinds.count)
        if (!text_equal(*word, "*") && !text_equal_nocase(*word, "none") &&
            !family_of(*word + (**word == '-')))
            return FAIL(err, "--job-kinds: there is no kind \"%s\"", *word + (**word == '-'));
    return true;
}

/* A scheduler whose name is switched off is taken to have controllers of its own. */
bool kube_options_control(const struct kube_options *options, const char *kind)
{
    bool usual = true;
    EACH (word, options->job_kinds.items, options->job_kinds.count) {
        if (text_equal_nocase(*word + (**word == '-'), kind))
            return **word != '-';
        usual &= **word == '-';
    }
    return (usual || strings_contain(options->job_kinds, "*")) &&
           strings_contain(options->scheduler_names, family_of(kind));
}

static bool apply_value(int option, const char *word, struct kube_options *options,
                        struct error *err)
{
    switch (option) {
    case 's':
        options->scheduler_names = text_split(&options->memory, optarg, "," BLANKS);
        return options->scheduler_names.count ||
               FAIL(err, "--scheduler-names takes at least one name");
    case 'j':
        return read_job_kinds(options, err);
    case 'L':
        return read_object_name(&options->memory, "--lease", &options->lease, err);
    case 'v':
        return read_object_name(&options->memory, "--volcano-config", &options->volcano_config,
                                err);
    case 'D':
        return text_to_integer(optarg, 1, LONGEST_LEASE_S, &options->lease_s) ||
               FAIL(err, "--lease-duration takes seconds from 1 to %d, not \"%s\"", LONGEST_LEASE_S,
                    optarg);
    case 't':
        options->t9k_space = optarg;
        return is_name(optarg) ||
               FAIL(err, "--t9k-namespace takes a namespace, not \"%s\"", optarg);
    case ':':
        return FAIL(err, "%s needs a value", word);
    default:
        return FAIL(err, "there is no option \"%s\"", word);
    }
}

static bool *flag_of(int option, struct kube_options *options)
{
    static const char letters[] = "deniJ";
    bool *flags[] = {&options->dry_run, &options->without_events, &options->without_election,
                     &options->install, &options->as_json};
    const char *found = strchr(letters, option);
    return found && *found ? flags[found - letters] : NULL;
}

static const char **text_of(int option, struct kube_options *options)
{
    static const char letters[] = "klwCK";
    const char **texts[] = {&options->kubeconfig, &options->listen, &options->webhook,
                            &options->webhook_certificate, &options->webhook_key};
    const char *found = strchr(letters, option);
    return found && *found ? texts[found - letters] : NULL;
}

/* "pod/NAME" or "pod/NAMESPACE/NAME". */
static bool read_pod(const char *word, struct kube_options *options, struct error *err)
{
    struct strings parts = text_split(&options->memory, word, "/");
    if (parts.count < 2 || parts.count > 3 || !is_name(parts.items[1]) ||
        !is_name(parts.items[parts.count - 1]))
        return FAIL(err, "a pod is named as pod/NAME or pod/NAMESPACE/NAME, not \"%s\"", word);
    options->pod = (struct object_name){parts.count == 3 ? parts.items[1] : "default",
                                        parts.items[parts.count - 1]};
    options->dry_run = true;
    return (!options->listen && !options->webhook) ||
           FAIL(err, "why serves nothing, so it takes no address");
}

bool kube_options_parse(int argc, char **argv, struct kube_options *options, struct error *err)
{
    *options = (struct kube_options){
        .lease = {"kube-system", "sluice"},
        .lease_s = 15,
        .t9k_space = "t9k-system",
        .volcano_config = {"volcano-system", "volcano-scheduler-configmap"},
    };
    options->scheduler_names =
        text_split(&options->memory, T9K_SCHEDULER "," VOLCANO_SCHEDULER ",sluice", ",");
    for (int option; (option = getopt_long(argc, argv, ":", known, NULL)) != -1;) {
        if (flag_of(option, options))
            *flag_of(option, options) = true;
        else if (text_of(option, options))
            *text_of(option, options) = optarg;
        else if (!apply_value(option, argv[optind - 1], options, err))
            return false;
    }
    options->crds = optind < argc && text_equal(argv[optind], "crds");
    optind += options->crds;
    if (optind + 2 == argc && text_equal(argv[optind], "why")) {
        if (!read_pod(argv[optind + 1], options, err))
            return false;
        optind = argc;
    }
    if (options->as_json && !options->pod.name)
        return FAIL(err, "--json goes with \"sluice why\"");
    if (optind < argc)
        return FAIL(err, "there is no subcommand \"%s\"", argv[optind]);
    if (!options->webhook != !options->webhook_certificate ||
        !options->webhook != !options->webhook_key)
        return FAIL(err, "--webhook, --webhook-cert and --webhook-key go together");
    if (options->crds && options->dry_run)
        return FAIL(err, "--dry-run does not go with crds, which writes nothing without --install");
    return options->crds || !options->install || FAIL(err, "--install goes with crds");
}
