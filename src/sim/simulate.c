/* simulate.c - `sluice simulate`: one replay, and its report. */
#include "sim/command.h"
#include "sim/options.h"
#include "sim/replay/replay.h"
#include "sim/report/report.h"

struct simulation {
    struct arena arena;
    struct options options;
    struct progress progress;
    struct configuration files;
    struct timetable timetable;
    struct trace trace;
    struct machine machine;
    struct results results;
};

static bool fail_for_lack_of_jobs(struct simulation *simulation, struct error *err)
{
    command_warn_of_omissions(&simulation->results);
    if (!simulation->trace.format)
        return FAIL(err, "the trace is empty");
    if (!simulation->results.omission_count && !simulation->trace.damaged_lines)
        return FAIL(err, "the %s log has no record of a finished job", simulation->trace.format);
    return FAIL(err, "the trace has no job that can be replayed");
}

static bool replay(struct simulation *simulation, struct error *err)
{
    const struct trace *trace = &simulation->trace;
    if (!trace->jobs.count) {
        simulation->results = results_create(trace);
        return fail_for_lack_of_jobs(simulation, err);
    }
    if (!machine_build(&simulation->arena, trace, simulation->options.machine, &simulation->machine,
                       err))
        return false;
    simulation->timetable =
        timetable_create(&simulation->files, (struct overlay){simulation->options.preset});
    struct scenario scenario = {trace, &simulation->machine, &simulation->timetable,
                                .keeps_queues = simulation->options.config};
    simulation->results = replay_run(scenario, &simulation->progress);
    progress_clear(&simulation->progress);
    return true;
}

static bool print_report(struct simulation *simulation, struct error *err)
{
    const struct options *options = &simulation->options;
    struct report report = {&simulation->trace, &simulation->results,
                            options->preset ? options->preset->name : NULL, options->config,
                            simulation->machine.host_count};
    report_compute(&simulation->arena, &report);
    if (!report.overall.jobs)
        return fail_for_lack_of_jobs(simulation, err);
    if (options->json)
        report_print_json(&simulation->arena, &report);
    else
        report_print_text(&simulation->arena, &report, options->all_users);
    return command_flush(err);
}

static int simulate(struct simulation *simulation, int argc, char **argv, struct error *err)
{
    if (!options_of_simulate(argc, argv, &simulation->options, err)) {
        error_set(err, "%s; see sluice simulate --help", err->text);
        return EXIT_USAGE;
    }
    bool done = command_read_configuration(simulation->options.config, &simulation->files, err) &&
                command_read_logs(simulation->options.traces, &simulation->trace,
                                  &simulation->progress, err) &&
                replay(simulation, err) && print_report(simulation, err);
    return done ? 0 : EXIT_TROUBLE;
}

int simulate_run(int argc, char **argv, struct error *err)
{
    struct simulation simulation = {.progress = progress_create()};
    int code = simulate(&simulation, argc, argv, err);
    arena_free(&simulation.results.arena);
    trace_free(&simulation.trace);
    timetable_free(&simulation.timetable);
    command_free_configuration(&simulation.files);
    arena_free(&simulation.arena);
    return code;
}
