/* commands.c - from a command's name, and a subcommand's, to what runs it. */
#include "lsf/commands/commands.h"
#include "cli/cli.h"
#include "torque/commands/commands.h"

#include <stdio.h>

static const struct subcommand {
    const char *name;
    const char *arguments;
    const char *purpose;
    int (*run)(struct arena *arena, struct strings words);
} subcommands[] = {
    {"up",
     "[--config DIR] [--slots N] [--mem SIZE] [--gpus N] [--hosts N]\n"
     "            [--name NAME] [--listen ADDR:PORT] [--store postgresql://...]",
     "start the daemons that are not running; the options are remembered", run_up},
    {"down", "[--kill]", "stop the daemons; running jobs go on unless --kill", run_down},
    {"env", "", "print shell exports, for: eval \"$(sluice env)\"", run_env},
    {"check", "(PATH [--live] | --keys) [--json]", "check a configuration, or list every known key",
     run_check},
    {"submit", "[-K] [-q QUEUE] [-o FILE] [-e FILE] [OPTION...] MANIFEST|-",
     "run a training job's Kubernetes manifest on the hosts, as one job", run_submit},
    {"why",
     "JOB [--json]\n  sluice why pod/[NAMESPACE/]NAME [--json] [--kubeconfig FILE] [OPTION of "
     "sluice kube...]",
     "say why a job waits and what would start it, or why it was suspended or ended", run_why},
    {"status", "[--json]", "show the cluster on one screen", run_overview},
    {"report",
     "[--by user|queue|project|name,...]\n"
     "                [--since TIME] [--until TIME] [--csv | --json]",
     "sum up use, waits, and requested against used memory", run_report},
    {"invite", "HOST|PATTERN [--admin] [--login] [--provider NAME] [--expires TIME]",
     "print the line that makes a host, or many, join this cluster", run_invite},
    {"join", "ADDR:PORT TOKEN|@FILE [--name NAME] [--slots N] [--mem SIZE] [--gpus N]",
     "make this host part of a cluster", run_join},
    {"hosts", "[HOST...] [--json]", "list hosts, their keys, controllers and invitations",
     run_hosts},
    {"drain", "HOST... [--by TIME] [--wait] [--cancel]", "let only jobs start that end in time",
     run_drain},
    {"abandon", "HOST...", "stop waiting for lost hosts, and requeue their jobs", run_abandon},
    {"renew", "HOST...", "have hosts make new keys", run_renew},
    {"revoke", "HOST|INVITATION...", "shut hosts out, or withdraw invitations", run_revoke},
    {"pair", "[CLUSTER [--expires TIME] | CLUSTER ADDR:PORT TOKEN|@FILE]",
     "list the clusters that jobs may be forwarded between; invite one; take up an invitation",
     run_pair},
    {"unpair", "CLUSTER [--force]", "end a pairing", run_unpair},
    {"token",
     "[--expires TIME] [--label TEXT] [--read-only]\n"
     "  sluice token --list [--json] | --revoke ID...",
     "print a token with which the page or a program acts as you; list or revoke them", run_token},
    {"web", "[--listen ADDR:PORT] [--user NAME] [--skip-esub]",
     "serve the page, the JSON API and metrics, in the foreground", run_web},
    {"audit", "[--since TIME] [--json]", "list administrative actions", run_audit},
    {"backup", "FILE", "copy the store, while the cluster runs", run_backup},
    {"restore", "FILE [--store postgresql://...|sqlite] [--next-job N]",
     "put a backup in place of the store, or move to another store", run_restore},
    {"import", "[LOG...] [--config DIR] [--next-job N]",
     "bring LSF's or Torque's old jobs into history and fair share, or set the next job id",
     run_import},
    {"simulate",
     "TRACE... [--policy fcfs|easy|adaptive] [--config DIR]\n"
     "                  [--hosts N] [--slots N] [--mem SIZE] [--all-users] [--json]",
     "replay an SWF, lsb.acct or Torque log, and report the waits", run_simulate},
    {"whatif",
     "[LOG...] [--config DIR] [--add-hosts N[:like=HOST,slots=N,mem=SIZE,gpus=N]]...\n"
     "                [--move QUEUE=QUEUE]... [--policy fcfs|easy|adaptive] [--current DIR]\n"
     "                [--since TIME] [--until TIME] [--hosts N] [--slots N] [--mem SIZE]\n"
     "                [--all-users] [--json] [--html FILE]",
     "replay the cluster's history, or a log, as things are and as they might be", run_whatif},
    {"kube",
     "[--kubeconfig FILE] [--scheduler-names NAME,...] [--dry-run] [--no-events]\n"
     "              [--listen ADDR:PORT] [--lease NAMESPACE/NAME] [--lease-duration SECONDS]\n"
     "              [--no-leader-election] [--job-kinds KIND,...] [--t9k-namespace NAMESPACE]\n"
     "              [--volcano-config NAMESPACE/NAME]\n"
     "              [--webhook ADDR:PORT --webhook-cert FILE --webhook-key FILE]\n"
     "  sluice kube crds [--install] [--kubeconfig FILE]",
     "schedule the pods of a Kubernetes cluster; print its CRDs, or create those that it lacks",
     run_kube},
};

static void print_usage(FILE *to, const struct subcommand *only)
{
    fputs("Usage:\n", to);
    EACH (subcommand, subcommands, ARRAY_LEN(subcommands))
        if (!only || only == subcommand)
            fprintf(to, "  sluice %s %s\n      %s\n", subcommand->name, subcommand->arguments,
                    subcommand->purpose);
}

static int run_sluice(struct strings words)
{
    const struct subcommand *chosen = NULL;
    EACH (subcommand, subcommands, ARRAY_LEN(subcommands))
        if (words.count && text_equal(subcommand->name, words.items[0]))
            chosen = subcommand;
    if (take_flag(&words, "--version")) {
        puts("sluice " SLUICE_VERSION);
        return 0;
    }
    if (take_flag(&words, "--help") || take_flag(&words, "-h") ||
        (words.count && text_equal(words.items[0], "help"))) {
        print_usage(stdout, chosen);
        return 0;
    }
    struct arena arena = {0};
    int code = chosen ? chosen->run(&arena, (struct strings){words.items + 1, words.count - 1})
                      : EXIT_USAGE;
    arena_free(&arena);
    if (!chosen && words.count)
        trouble("there is no subcommand \"%s\"", words.items[0]);
    if (code == EXIT_USAGE)
        print_usage(stderr, chosen);
    return code;
}

int run_named(const char *name, struct strings words)
{
    const struct lsf_command *of_lsf = lsf_command_named(name);
    if (of_lsf)
        return lsf_command_run(of_lsf, words);
    const struct pbs_command *of_torque = pbs_command_named(name);
    return of_torque ? pbs_command_run(of_torque, words) : run_sluice(words);
}
