/* What a node reads on its host: files of /proc and of cgroups, and records in its spool. A record
 * is the whole input, and so is the script that nqs2pbs gets. */
#include "base/os/files.h"
#include "fuzz.h"
#include "node/confine/confine.h"
#include "node/job/process.h"
#include "node/sense/load.h"
#include "node/spool.h"
#include "torque/commands/commands.h"

#include <fcntl.h>
#include <unistd.h>

#define NAMES                                                                                      \
    "stat loadavg vmstat meminfo cgroup mountinfo cpu.stat cpuacct.usage memory.stat "             \
    "memory.current memory.peak memory.events memory.usage_in_bytes memory.max_usage_in_bytes "    \
    "memory.memsw.max_usage_in_bytes memory.oom_control"

enum {
    ATTEMPT = 1
};

static void read_load(struct arena *arena, const char *folder)
{
    struct load_meter meter;
    load_begin(&meter, folder, 0);
    load_sample_queue(&meter);
    load_count(&meter, MINUTE_MS);
    load_read(&meter, arena, MESSAGE_NEW(arena, load));
}

/* The input names these folders, so nothing is done with them. */
static void find_cgroups(struct arena *arena, const char *folder)
{
    for (enum duty duty = 0; duty < DUTIES; duty++)
        hierarchies_place_of(arena, folder, folder, duty, "/");
}

static void measure_cgroup(struct place place)
{
    struct confinement confinement = CONFINEMENT_NONE;
    confinement.places[DUTY_CPU_TIME] = place;
    confinement.memory.place = place;
    confinement.memory.limit_bytes = GIB;
    confine_is_out_of_memory(&confinement);
    struct confined_usage usage = confine_sample(&confinement);
    INVARIANT(usage.cpu_ms >= -1 && usage.memory_bytes >= -1 && usage.peak_memory_bytes >= -1);
}

static void read_record(struct arena *arena, const char *spool, int record)
{
    record_read_launch(record, arena);
    INVARIANT(!spool_inspect(spool, ATTEMPT, arena).locked);
}

static void convert_nqs(struct arena *arena, char *script)
{
    char *paths[] = {script, file_resolve(arena, fence_folder(), "converted")};
    struct pbs_session session = {&nqs2pbs_command, .line.operands = {paths, ARRAY_LEN(paths)}};
    nqs2pbs_command.run(&session);
    arena_free(&session.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const char *text = arena_copy(&arena, data, size);
    const char *folder = site_write(&arena, NAMES, text);
    char *path = spool_path(&arena, folder, ATTEMPT, SPOOL_RECORD);
    int whole = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    INVARIANT(whole >= 0 && file_write_fd(whole, data, size));
    process_parse_stat(text, &(struct process){0});
    read_load(&arena, folder);
    find_cgroups(&arena, folder);
    measure_cgroup((struct place){folder, .unified = true});
    measure_cgroup((struct place){folder, .unified = false});
    read_record(&arena, folder, whole);
    convert_nqs(&arena, path);
    close(whole);
    arena_free(&arena);
    return 0;
}
