/* `sluice submit`, and for the line "run" what its job makes of the manifest "a" and of the hosts
 * that it is given. */
#include "fuzz.h"
#include "stage.h"
#include "workloads/hosts/hosts.h"

static void seat(struct arena *arena, const struct workload *workload)
{
    struct seating seating;
    if (!seats_assign(arena, workload, &seating, &(struct error){""}))
        return;
    EACH (crew, workload->crews, workload->crew_count)
        if (crew->size)
            json_decref(orders_for(workload, &seating, crew->first));
}

static void run_job(struct arena *arena)
{
    struct workload workload = {0};
    struct error err;
    json_t *job = manifest_load(arena, "a", &(struct strings){0}, &err);
    if (job && manifest_read(job, &workload, &err))
        seat(arena, &workload);
    workload_free(&workload);
    json_decref(job);
}

static void play(struct strings words)
{
    struct arena arena = {0};
    if (text_equal(words.items[0], "run"))
        run_job(&arena);
    else
        submit_main(&arena, (struct strings){words.items + 1, words.count - 1});
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    shell_play("a hosts", (struct bytes){data, size}, play);
    return 0;
}
