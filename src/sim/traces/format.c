#include "sim/traces/format.h"

#include "base/units.h"

bool reading_drop(struct reading *reading, enum drop cause)
{
    reading->trace->dropped[cause]++;
    return true;
}

static bool name_fits(const char *name, struct error *err)
{
    return !name || strlen(name) <= TRACE_MAX_NAME_BYTES ||
           FAIL(err, "a name is longer than %d bytes: \"%.40s\"", TRACE_MAX_NAME_BYTES, name);
}

static const char *keep_charge(struct trace *trace, const char *name)
{
    return name && *name ? labels_add(&trace->charges, name)->text : NULL;
}

bool reading_add_job(struct reading *reading, struct trace_job job, struct job_names names,
                     struct error *err)
{
    const char *const all[] = {names.job, names.user, names.queue, names.group, names.project};
    EACH (name, all, ARRAY_LEN(all))
        if (!name_fits(*name, err))
            return false;
    if (job.slots > REQUEST_MAX_TASKS)
        return FAIL(err, "a job may have %d slots, not %ld", REQUEST_MAX_TASKS, job.slots);
    struct trace *trace = reading->trace;
    job.name = arena_string(&trace->arena, names.job);
    job.user = labels_add(&trace->users, text_or(names.user, "unknown"));
    job.queue = labels_add(&trace->queues, text_or(names.queue, "unknown"));
    job.group = keep_charge(trace, names.group);
    job.project = keep_charge(trace, names.project);
    job.position = trace->jobs.count;
    VEC_PUSH(trace->jobs, job);
    return true;
}

bool reading_add_share(struct reading *reading, const char *host, int64_t slots, struct error *err)
{
    if (!*host || slots < 1 || slots > REQUEST_MAX_TASKS)
        return FAIL(err, "the job cannot have had %ld slots on host \"%.40s\"", slots, host);
    VEC_PUSH(reading->shares, (struct host_share){host, slots});
    return name_fits(host, err);
}

static int compare_hosts(const void *a, const void *b)
{
    return strcmp(((const struct host_share *)a)->host, ((const struct host_share *)b)->host);
}

int64_t reading_merge_shares(struct reading *reading)
{
    struct host_share *merged = reading->shares.items;
    size_t count = 0;
    int64_t slots = 0;
    VEC_SORT(reading->shares, compare_hosts);
    VEC_EACH (share, reading->shares) {
        slots += share->slots;
        if (count && text_equal(merged[count - 1].host, share->host))
            merged[count - 1].slots += share->slots;
        else
            merged[count++] = *share;
    }
    reading->shares.count = count;
    return slots;
}

static void add_stays(struct reading *reading, struct job_times times)
{
    struct trace *trace = reading->trace;
    VEC_EACH (share, reading->shares)
        VEC_PUSH(trace->stays,
                 (struct stay){labels_add(&trace->hosts, share->host)->index, share->slots,
                               times.start_s * SECOND_MS, times.end_s * SECOND_MS});
}

bool reading_add_finished(struct reading *reading, struct trace_job job, struct job_names names,
                          struct job_times times, struct error *err)
{
    if (!times.start_s || !reading->shares.count)
        return reading_drop(reading, DROP_NEVER_RAN);
    if (!times.submit_s)
        return reading_drop(reading, DROP_NO_SUBMIT_TIME);
    if (times.end_s < times.start_s)
        return reading_drop(reading, DROP_NO_RUN_TIME);
    /* Holds and begin times are not replayed, so the job arrives as they end. */
    job.submit_ms = MAX(times.submit_s, MIN(times.eligible_s, times.start_s)) * SECOND_MS;
    int64_t held_s = times.end_s - times.start_s;
    int64_t run_s = times.running_s > 0 ? MIN(times.running_s, held_s) : held_s;
    job.run_ms = MAX(run_s, 1) * SECOND_MS;
    job.start_ms = times.start_s * SECOND_MS;
    job.end_ms = times.end_s * SECOND_MS;
    job.has_defaults = true;
    if (!reading_add_job(reading, job, names, err))
        return false;
    add_stays(reading, times);
    return true;
}
