/* prepare.c - gathers the jobs, the hosts and the two policies. */
#include "base/os/files.h"
#include "base/units.h"
#include "sim/command.h"
#include "sim/whatif/study.h"

#include <stdio.h>
#include <sys/stat.h>

void study_note(struct study *study, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    strings_add(&study->arena, &study->notes, arena_vprintf(&study->arena, format, arguments));
    va_end(arguments);
}

/* A log needs the cluster only for what qmgr has added to its configuration. */
static bool consult_cluster(struct study *study, struct error *err)
{
    const struct question *question = &study->question;
    if (study_is_of_history(study))
        return cluster_ask(&study->cluster, true, err) ||
               FAIL(err, "%s; or name a log to replay", err->text);
    if (question->remembered && !question->current && !cluster_ask(&study->cluster, false, err))
        study_caution(study, "The cluster does not answer, so what qmgr has made or set is missing "
                             "from both replays.");
    return true;
}

static bool read_configurations(struct study *study, struct error *err)
{
    const struct question *question = &study->question;
    struct variant *current = &study->variants[SIDE_CURRENT];
    struct variant *proposed = &study->variants[SIDE_PROPOSED];
    const char *proposal = question->options.config;
    current->config = text_or(question->current, question->remembered);
    if (!current->config && study_is_of_history(study))
        return FAIL(err, "the cluster's configuration is not on this host; name a copy of it "
                         "with --current");
    current->preset = current->config ? NULL : preset_named("easy");
    proposed->config = text_or(proposal, current->config);
    proposed->preset =
        question->options.preset || proposal ? question->options.preset : current->preset;
    if (proposal && current->config && file_is_same(proposal, current->config))
        study_caution(study, "--config names the current configuration, so both replays read the "
                             "same files. To try a change, make it in a copy.");
    return command_read_configuration(current->config, &current->files, err) &&
           command_read_configuration(proposal, &proposed->files, err);
}

static bool read_history(struct study *study, struct error *err)
{
    size_t unfinished;
    if (!cluster_read_history(&study->cluster, study->question.period, &study->trace, &unfinished,
                              &study->progress, err))
        return false;
    if (!cluster_shows_all_jobs(&study->cluster))
        study_caution(study, "You can see only your own jobs, so the replays lack everyone else's. "
                             "Ask an operator to run this.");
    if (study->cluster.lacks_units)
        study_note(study, "The hosts are too many to describe in full, so the replays know neither "
                          "the models of their GPUs nor the layout of their processors.");
    if (unfinished)
        study_note(study, "Jobs that are still running, replayed with their time so far: %zu",
                   unfinished);
    return true;
}

static bool read_jobs(struct study *study, struct error *err)
{
    const struct question *question = &study->question;
    struct trace *trace = &study->trace;
    study->progress.tells_of_reading = true;
    if (study_is_of_history(study)
            ? !read_history(study, err)
            : !command_read_logs(question->options.traces, trace, &study->progress, err))
        return false;
    trace_narrow(trace, question->period);
    if (trace->jobs.count)
        return true;

    study->real = results_create(trace);
    command_warn_of_omissions(&study->real);
    bool is_narrowed = question->period.from_ms || question->period.to_ms != NEVER_MS;
    return FAIL(err, "%s has no job that ran%s",
                study_is_of_history(study) ? "the cluster's history" : "the log",
                is_narrowed ? " and was submitted in that period" : "");
}

/* An SWF machine is replayed as one host, and nobody means to buy another of those. */
static int64_t nodes_in_a_host(const struct study *study)
{
    const struct trace *trace = &study->trace;
    const struct machine *machine = &study->variants[SIDE_CURRENT].machine;
    if (study_is_of_history(study) || trace->hosts.all.count ||
        study->question.options.machine.hosts)
        return 1;
    return trace->declared_nodes ? trace->declared_nodes : machine->slots;
}

static bool build_machines(struct study *study, struct error *err)
{
    const struct question *question = &study->question;
    struct machine *present = &study->variants[SIDE_CURRENT].machine;
    struct machine *future = &study->variants[SIDE_PROPOSED].machine;
    if (study_is_of_history(study)
            ? !cluster_machine(&study->cluster, present, err)
            : !machine_build(&study->arena, &study->trace, question->options.machine, present, err))
        return false;
    *future = *present;
    EACH (purchase, question->purchases, question->purchase_count) {
        purchase->parts = nodes_in_a_host(study);
        if (!machine_extend(&study->arena, future, present, *purchase, err))
            return false;
        if (purchase->gpus >= 0 && !study_is_of_history(study))
            study_note(study, "A log does not say which jobs need GPUs, so new ones go unused.");
    }
    return true;
}

static void gather_site(struct study *study)
{
    struct cluster *cluster = &study->cluster;
    const struct variant *current = &study->variants[SIDE_CURRENT];
    if (cluster->server)
        study->site = cluster_site(cluster, study->question.current ? NULL : current->files.torque);
    EACH (host, current->machine.hosts, current->machine.host_count)
        strings_add(&study->arena, &study->site.hosts, host->name);
    if (study->site.queues.count)
        study_note(study, "Queues that qmgr made, which both replays have: %zu",
                   study->site.queues.count);
    if (cluster->amendments)
        study_note(study,
                   "Reservations, limits of job groups and changes to host groups that commands "
                   "made, which neither replay has: %zu",
                   cluster->amendments);
}

static void build_policies(struct study *study)
{
    const struct question *question = &study->question;
    const struct variant *current = &study->variants[SIDE_CURRENT];
    struct variant *proposed = &study->variants[SIDE_PROPOSED];
    const Pb__Cluster *cluster = study->cluster.description;
    EACH (variant, study->variants, SIDES) {
        variant->timetable =
            timetable_create(question->options.config ? &variant->files : &current->files,
                             (struct overlay){variant->preset, &study->site, &variant->machine});
        variant->reception =
            (struct reception){&study->site, first_policy(current), cluster ? cluster->owner : 0,
                               cluster ? cluster->controller_host : ""};
    }
    proposed->reception.moves = question->moves;
    proposed->reception.move_count = question->move_count;
    const char *clash = site_clash(&study->site, first_policy(proposed));
    if (clash)
        study_note(study,
                   "Queue %s is replayed as the proposed files define it. The cluster will take "
                   "them only once qmgr has deleted its own.",
                   clash);
}

static bool check_moves(const struct study *study, struct error *err)
{
    EACH (move, study->question.moves, study->question.move_count) {
        if (!labels_find(&study->trace.queues, move->from))
            return FAIL(err, "--move: no job ran in queue %s", move->from);
        if (!policy_queue(first_policy(&study->variants[SIDE_PROPOSED]), move->to))
            return FAIL(err, "--move: the proposed configuration has no queue %s", move->to);
    }
    return true;
}

/* After `--html` without its value, the next word is a log. */
static bool may_write_page(const char *path, struct error *err)
{
    struct stat facts;
    FILE *file =
        path && stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return true;
    int first = getc(file);
    fclose(file);
    return first == EOF || first == '<' ||
           FAIL(err, "--html would overwrite %s, which is not a web page", path);
}

bool study_prepare(struct study *study, struct error *err)
{
    if (!may_write_page(study->question.html, err) || !consult_cluster(study, err) ||
        !read_configurations(study, err) || !read_jobs(study, err) || !build_machines(study, err))
        return false;
    gather_site(study);
    build_policies(study);
    return check_moves(study, err);
}

void study_free(struct study *study)
{
    EACH (variant, study->variants, SIDES) {
        arena_free(&variant->results.arena);
        timetable_free(&variant->timetable);
        command_free_configuration(&variant->files);
    }
    arena_free(&study->real.arena);
    trace_free(&study->trace);
    cluster_close(&study->cluster);
    arena_free(&study->arena);
}
