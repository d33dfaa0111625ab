#include "node/job/supervisor.h"

#include "base/os/clock.h"
#include "base/os/log.h"
#include "base/units.h"
#include "node/conduct/conduct.h"
#include "wire/convert.h"
#include "wire/home.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    QUICK_SAMPLE_MS = 1000, /* For a young job, and one with a limit that only samples enforce. */
    SLOW_SAMPLE_MS = 5000,
    YOUNG_SAMPLES = 5,
    REPORT_MS = 5000,
    STEADY_REPORT_MS = 60000,
    NOTE_MAX_BYTES = 4096,
};

void supervisor_note(struct supervisor *supervisor, const char *format, ...)
{
    struct arena passing = {0};
    char **note = &supervisor->status.note;
    va_list arguments;
    va_start(arguments, format);
    const char *more = arena_vprintf(&passing, format, arguments);
    va_end(arguments);
    if (!strstr(*note, more) && strlen(*note) < NOTE_MAX_BYTES)
        *note = arena_printf(&supervisor->arena, "%s%s%s", *note, **note ? "; " : "", more);
    arena_free(&passing);
}

const char *supervisor_file(struct supervisor *supervisor, enum spool_file file)
{
    return spool_path(&supervisor->arena, supervisor->site->spool, supervisor->status.attempt,
                      file);
}

bool supervisor_confine(struct supervisor *supervisor, struct error *err)
{
    return confine_create(&supervisor->confinement, &supervisor->arena,
                          &supervisor->site->hierarchies, supervisor->job.lsf.launch,
                          supervisor_file(supervisor, SPOOL_CGROUP_LIST), err);
}

void supervisor_scan(struct supervisor *supervisor)
{
    docked_hear_keepers(supervisor);
    if (docked_is_so(supervisor))
        docker_watch_scan(&supervisor->docker, &supervisor->family);
    else
        family_scan(&supervisor->family);
}

struct confined_usage supervisor_sample(struct supervisor *supervisor)
{
    struct confined_usage own = confine_sample(&supervisor->confinement);
    return docked_is_so(supervisor) ? docker_watch_sample(&supervisor->docker, own) : own;
}

void supervisor_measure(struct supervisor *supervisor)
{
    struct warden *warden = &supervisor->warden;
    bool is_frozen = supervisor->confinement.frozen && !docked_is_so(supervisor);
    supervisor_scan(supervisor);
    helpers_dismiss(&supervisor->job, &supervisor->family);
    meter_sample(&supervisor->meter, &supervisor->family, supervisor_sample(supervisor),
                 clock_wall_ms());
    warden->memory_bytes = supervisor->meter.usage.memory_bytes;
    terms_check(supervisor);
    warden->deaf = warden->last_kill_signal && supervisor->family.members.count;
    VEC_EACH (process, supervisor->family.members) {
        warden->deaf =
            warden->deaf && (process->ignored_signals >> (warden->last_kill_signal - 1) & 1);
        warden->stirring |= warden_is_halted(warden) && !process->stopped && !is_frozen;
    }
}

static void note_leaders_exit(struct supervisor *supervisor, int wait_status)
{
    supervisor->leader = 0;
    supervisor->wait_status = wait_status;
    if (preparation_is_under_way(supervisor))
        preparation_note_exit(supervisor, process_exit_code(wait_status));
    else
        supervisor->warden.leader_gone = true;
}

static void reap(struct supervisor *supervisor)
{
    struct warden *warden = &supervisor->warden;
    int status;
    pid_t ended;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
        streams_note_exit(supervisor, ended, process_exit_code(status));
        errands_note_exit(supervisor, ended, process_exit_code(status));
        if (ended == supervisor->leader)
            note_leaders_exit(supervisor, status);
    }
    bool childless = ended < 0 && errno == ECHILD;
    docked_hear_keepers(supervisor);
    bool expects_more = !warden->leader_gone && !warden->last_kill_signal;
    warden->all_gone |= warden->started && childless && !expects_more;
    if (!warden->all_gone && warden->leader_gone && warden->last_kill_signal)
        supervisor_measure(supervisor);
}

/* SIGTERM is how `sluice down --kill`, or a machine that is shutting down, ends the job. */
static void hear_signal(struct supervisor *supervisor)
{
    struct signalfd_siginfo signal = {0};
    if (read(supervisor->signals, &signal, sizeof signal) > 0 && signal.ssi_signo == SIGTERM)
        supervisor_shut_down(supervisor);
    reap(supervisor);
}

static void note_started(struct supervisor *supervisor)
{
    supervisor->status.phase = PB__PHASE__STARTED;
    record_note(supervisor->record, &supervisor->status);
    contact_report(supervisor);
}

static bool job_has_begun(const struct supervisor *supervisor)
{
    return supervisor->status.phase == PB__PHASE__STARTED && !supervisor->hosts_only_tasks &&
           !supervisor->warden.all_gone;
}

static void hear_notice(struct supervisor *supervisor)
{
    if (!children_hear_notice(supervisor) || supervisor->status.phase != PB__PHASE__STARTING ||
        supervisor->warden.all_gone || supervisor->refused)
        return;
    note_started(supervisor);
}

/* Past its first minute, and within a tenth of the memory last reported. A large cluster's
 * controller could do little else if every job reported every few seconds. */
static bool is_steady(const struct supervisor *supervisor)
{
    int64_t change_bytes = labs(supervisor->meter.usage.memory_bytes - supervisor->reported_bytes);
    return supervisor->warden.run_ms > STEADY_REPORT_MS &&
           change_bytes <= supervisor->reported_bytes / 10;
}

static void sample(struct supervisor *supervisor, int64_t now_ms)
{
    supervisor_measure(supervisor);
    bool young = supervisor->meter.samples < YOUNG_SAMPLES;
    supervisor->sample_at_ms =
        now_ms + (young || terms_need_watching(supervisor) ? QUICK_SAMPLE_MS : SLOW_SAMPLE_MS);
    if (now_ms >=
        supervisor->reported_ms + (is_steady(supervisor) ? STEADY_REPORT_MS : REPORT_MS)) {
        supervisor->reported_ms = now_ms;
        supervisor->reported_bytes = supervisor->meter.usage.memory_bytes;
        contact_report(supervisor);
    }
}

static struct pollfd *list_sources(const struct supervisor *supervisor, size_t *count)
{
    const struct pollfd own[] = {
        {supervisor->notice, POLLIN},
        {supervisor->signals, POLLIN},
        {supervisor->node, POLLIN},
        {supervisor->confinement.memory.alarm, POLLIN},
        {display_is_awaited(supervisor) ? supervisor->display : -1, POLLIN}};
    *count = ARRAY_LEN(own) + supervisor->conduits.count * STANDARD_STREAMS;
    struct pollfd *sources = memcpy(xcalloc(*count, sizeof *sources), own, sizeof own);
    for (size_t i = 0; i < supervisor->conduits.count; i++)
        conduit_list_sources(supervisor->conduits.items[i],
                             &sources[ARRAY_LEN(own) + i * STANDARD_STREAMS]);
    return sources;
}

void supervisor_wait(struct supervisor *supervisor, int64_t wake_ms)
{
    int64_t streams_due_ms = streams_advance(supervisor);
    int64_t freeze_at_ms = signals_freeze_when_still(supervisor);
    wake_ms = MIN(MIN(wake_ms, streams_due_ms), MIN(supervisor->sample_at_ms, freeze_at_ms));
    docked_review(supervisor);
    int64_t errand_due_ms = errands_review(supervisor);
    wake_ms = MIN(wake_ms, errand_due_ms);
    if (supervisor->node < 0)
        wake_ms = MIN(wake_ms, supervisor->connect_at_ms);
    size_t count;
    struct pollfd *sources = list_sources(supervisor, &count);
    poll(sources, count, (int)MAX(MIN(wake_ms - clock_steady_ms(), HOUR_MS), 0));
    if (sources[2].revents)
        contact_hear(supervisor);
    if (sources[0].revents)
        hear_notice(supervisor);
    if (sources[1].revents)
        hear_signal(supervisor);
    free(sources);
    supervisor->warden.out_of_memory |= confine_is_out_of_memory(&supervisor->confinement);
    int64_t now_ms = clock_steady_ms();
    if (now_ms >= supervisor->sample_at_ms)
        sample(supervisor, now_ms);
    if (supervisor->node < 0 && now_ms >= supervisor->connect_at_ms)
        contact_report(supervisor);
}

/* The fault is the host's. Whatever has run so far still has to be cleared away. */
static void give_up(struct supervisor *supervisor, const char *why)
{
    supervisor_note(supervisor, "%s", why);
    supervisor->refused = true;
    supervisor->warden.leader_gone = true;
    supervisor->conduct.preparation.due = false;
    reap(supervisor);
}

static void start(struct supervisor *supervisor)
{
    struct error err;
    if (!supervisor_confine(supervisor, &err) || !children_give_files(supervisor, &err) ||
        !display_open(supervisor, &err) || !scratch_create(supervisor, &err))
        ending_refuse(supervisor, err.text);
    terms_leave_memory_to_kernel(supervisor);
    terms_set_frequency(supervisor);
    preparation_begin(supervisor);
    supervisor->sample_at_ms = clock_steady_ms() + QUICK_SAMPLE_MS;
    if (supervisor->hosts_only_tasks) {
        supervisor->status.start_ms = clock_wall_ms();
        note_started(supervisor);
    }
}

static bool start_job(struct supervisor *supervisor, struct error *err)
{
    int64_t start_ms = clock_wall_ms();
    controls_take(supervisor);
    if (supervisor->hosts_only_tasks)
        return true;
    if (!children_start_job(supervisor, err))
        return false;
    supervisor->status.start_ms = start_ms;
    supervisor->status.pid = supervisor->leader;
    if (supervisor->conduct.rules->usual->mails_start &&
        errand_fork(supervisor, ERRAND_MAIL, MINUTE_MS, false) == 0)
        owner_mail_start(&supervisor->job);
    return true;
}

static bool next_leader_is_due(const struct supervisor *supervisor)
{
    return supervisor->conduct.preparation.due && supervisor->notice < 0 &&
           warden_lets_run(&supervisor->warden) && !warden_is_ending(&supervisor->warden);
}

static void start_next_leader(struct supervisor *supervisor)
{
    struct preparation *preparation = &supervisor->conduct.preparation;
    struct error err;
    preparation->due = false;
    if (preparation_is_under_way(supervisor)
            ? !children_start_hook(supervisor, preparation_hook(supervisor), &err)
            : !start_job(supervisor, &err))
        give_up(supervisor, err.text);
}

/* The warden has just been asked, so the run time is up to date. */
static void watch_over(struct supervisor *supervisor, int64_t wake_ms)
{
    int64_t review_at_ms = NEVER_MS;
    if (job_has_begun(supervisor)) {
        exceptions_review(supervisor);
        review_at_ms = checkpoints_review(supervisor);
    }
    supervisor_wait(supervisor, MIN(wake_ms, review_at_ms));
}

static void take_launch(struct supervisor *supervisor, Pb__Launch *launch)
{
    struct arena *arena = &supervisor->arena;
    const struct site *site = supervisor->site;
    struct indices indices = indices_of_job(arena, launch->job);
    supervisor->job = (struct job_context){
        .lsf = {arena, launch, indices_at(&indices, launch->position), site->home,
                site->program_directory, supervisor_file(supervisor, SPOOL_JOB_FILE),
                supervisor_file(supervisor, SPOOL_HOST_FILE),
                supervisor_file(supervisor, SPOOL_AFFINITY_FILE), getpid(),
                .program_file = supervisor_file(supervisor, SPOOL_PROGRAM_FILE),
                .input_file = supervisor_file(supervisor, SPOOL_INPUT_FILE)},
        .manner = manner_of(launch),
        .device_file = supervisor_file(supervisor, SPOOL_DEVICE_FILE),
        .runtime_file = supervisor_file(supervisor, SPOOL_RUNTIME_FILE),
        .kept_folder = home_path(arena, site->home, HOME_OUTPUT "/%u", launch->job->owner->uid),
        .container_folder = supervisor_file(supervisor, SPOOL_CONTAINER_FOLDER),
        .file_limit = site->file_limit,
    };
    supervisor->hosts_only_tasks =
        *launch->host && !text_equal(launch->host, launch->holdings[0]->host);
    terms_take(supervisor, launch);
    streams_prepare(supervisor);
    supervisor_take_order(supervisor, launch->order);
}

static void prepare(struct supervisor *supervisor, uint64_t attempt)
{
    sigset_t heard;
    sigemptyset(&heard);
    sigaddset(&heard, SIGCHLD);
    sigaddset(&heard, SIGTERM);
    /* The job's processes share this session, and must share it with no other job's. */
    setsid();
    meter_init(&supervisor->meter);
    supervisor->family.spared = supervisor->conduct.errands.pids;
    supervisor->family.spared_count = ERRANDS;
    supervisor->status.attempt = attempt;
    supervisor->status.supervisor_pid = getpid();
    supervisor->status.exit_code = NO_EXIT_CODE;
    supervisor->status.usage = &supervisor->meter.usage;
    /* Usually the job has started by then, and one message says so. */
    contact_drop(supervisor);
    supervisor->signals = signalfd(-1, &heard, SFD_CLOEXEC | SFD_NONBLOCK);
    if (supervisor->signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        ending_refuse(supervisor, arena_printf(&supervisor->arena, "cannot supervise: %m"));
    Pb__Launch *launch = record_read_launch(supervisor->record, &supervisor->arena);
    if (!launch)
        ending_refuse(supervisor, "its record cannot be read");
    take_launch(supervisor, launch);
    if (launch->order->wish != WISH_RUN || supervisor->warden.lacks_console) {
        record_note(supervisor->record, &supervisor->status);
        contact_report(supervisor);
    }
}

void supervise(const struct site *site, int record, uint64_t attempt)
{
    struct supervisor supervisor = {.site = site,
                                    .record = record,
                                    .status = PB__STATUS__INIT,
                                    .confinement = CONFINEMENT_NONE,
                                    .notice = -1,
                                    .freeze_by_ms = NEVER_MS,
                                    .sample_at_ms = NEVER_MS,
                                    .display = -1,
                                    .node = -1};
    prepare(&supervisor, attempt);
    for (;;) {
        struct warden_step step = warden_next(&supervisor.warden, clock_steady_ms());
        if (step.kind == STEP_FINISH)
            ending_finish(&supervisor);
        else if (step.kind == STEP_START)
            start(&supervisor);
        else if (step.kind == STEP_SIGNAL)
            signals_carry_out(&supervisor, step.signal);
        else if (step.kind == STEP_CONTROL)
            controls_carry_out(&supervisor, step.control);
        else if (next_leader_is_due(&supervisor))
            start_next_leader(&supervisor);
        else
            watch_over(&supervisor, step.wake_ms);
        if (step.kind == STEP_SIGNAL && !supervisor.leader)
            reap(&supervisor);
        if (step.kind != STEP_START &&
            supervisor.status.halted != warden_is_halted(&supervisor.warden))
            contact_report(&supervisor);
    }
}
