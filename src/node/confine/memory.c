#include "node/confine/memory.h"

#include "base/os/files.h"
#include "base/units.h"
#include "node/confine/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* How near its limit a cgroup has come, at the least, when a charge to it fails for good. */
#define LIMIT_MARGIN_BYTES MIB

struct setting {
    const char *file;
    const char *value; /* NULL: the limit. */
    bool optional;     /* The kernel may be too old, or not account for swap. */
};

/* v1, then v2. */
static const struct dialect {
    struct setting settings[3];
    const char *usage;
    const char *peak;
    const char *caches[3]; /* In memory.stat. */
} dialects[] = {
    {{{"memory.limit_in_bytes"},
      {"memory.memsw.limit_in_bytes", NULL, true},
      {"memory.swappiness", "0", true}},
     "memory.usage_in_bytes",
     "memory.max_usage_in_bytes",
     {"total_active_file", "total_inactive_file"}},
    {{{"memory.max"}, {"memory.swap.max", "0", true}, {"memory.oom.group", "1", true}},
     "memory.current",
     "memory.peak",
     {"active_file", "inactive_file", "slab_reclaimable"}},
};

/* In v1 the kernel kills one process, and the rest is for whoever hears of it. */
static bool set_alarm(struct memory_account *account, struct arena *arena, struct error *err)
{
    const char *folder = account->place.folder;
    int control = open(file_resolve(arena, folder, "memory.oom_control"), O_RDONLY | O_CLOEXEC);
    if (control < 0)
        return FAIL(err, "cannot read %s/memory.oom_control: %m", folder);
    account->alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    bool set = (account->alarm >= 0 &&
                cgroup_write(folder, "cgroup.event_control",
                             arena_printf(arena, "%d %d", account->alarm, control))) ||
               FAIL(err, "cannot watch the memory of %s: %m", folder);
    close(control);
    return set;
}

bool memory_set_limit(struct memory_account *account, int64_t limit_bytes, struct error *err)
{
    struct arena arena = {0};
    const struct dialect *dialect = &dialects[account->place.unified];
    const char *folder = account->place.folder;
    const char *limit = arena_printf(&arena, "%ld", limit_bytes);
    bool set = true;
    account->limit_bytes = limit_bytes;
    EACH (setting, dialect->settings, ARRAY_LEN(dialect->settings))
        set = set && (cgroup_write(folder, setting->file, text_or(setting->value, limit)) ||
                      (setting->optional && errno == ENOENT) ||
                      FAIL(err, "cannot write %s/%s: %m", folder, setting->file));
    set = set && (account->place.unified || account->alarm >= 0 || set_alarm(account, &arena, err));
    arena_free(&arena);
    return set;
}

/* In v1 the limit with swap may never be the lower, so both are lifted before either is set. */
void memory_change_limit(struct memory_account *account, int64_t limit_bytes)
{
    const struct setting *settings = dialects[account->place.unified].settings;
    const char *folder = account->place.folder;
    struct error err;
    cgroup_write(folder, settings[1].file, account->place.unified ? "max" : "-1");
    cgroup_write(folder, settings[0].file, account->place.unified ? "max" : "-1");
    if (!limit_bytes || !memory_set_limit(account, limit_bytes, &err))
        account->limit_bytes = 0;
}

/* A cgroup that another made has no alarm, only a count. Both also tell of a cgroup above this one
 * that has run out. */
static bool v1_shows_kill(const struct memory_account *account)
{
    const char *folder = account->place.folder;
    eventfd_t rings;
    bool has_run_out = account->alarm >= 0
                           ? eventfd_read(account->alarm, &rings) == 0
                           : cgroup_number(folder, "memory.oom_control", "oom_kill") > 0;
    return has_run_out && MAX(cgroup_number(folder, "memory.max_usage_in_bytes", NULL),
                              cgroup_number(folder, "memory.memsw.max_usage_in_bytes", NULL)) >=
                              account->limit_bytes - LIMIT_MARGIN_BYTES;
}

/* `oom_kill` alone would also count a process that was killed because the whole host ran out. */
static bool events_show_kill(const struct memory_account *account)
{
    return cgroup_number(account->place.folder, "memory.events", "oom") > 0 &&
           cgroup_number(account->place.folder, "memory.events", "oom_kill") > 0;
}

bool memory_is_exhausted(struct memory_account *account)
{
    if (account->limit_bytes)
        account->exhausted |=
            account->place.unified ? events_show_kill(account) : v1_shows_kill(account);
    return account->exhausted;
}

/* The kernel's figures include cached files, so a job that copies a large one would seem to need
 * that much. It keeps no peak without them; the most that was seen cached is taken off. */
void memory_measure(struct memory_account *account, int64_t *now_bytes, int64_t *peak_bytes)
{
    struct arena arena = {0};
    const struct dialect *dialect = &dialects[account->place.unified];
    struct strings statistics = cgroup_words(&arena, account->place.folder, "memory.stat");
    int64_t usage = cgroup_number(account->place.folder, dialect->usage, NULL);
    int64_t peak = cgroup_number(account->place.folder, dialect->peak, NULL);
    int64_t cache = 0;
    EACH (key, dialect->caches, ARRAY_LEN(dialect->caches)) {
        int64_t bytes = *key ? cgroup_number_among(statistics, *key) : 0;
        cache += MIN(MAX(bytes, 0), AMOUNT_MAX);
    }
    account->most_cache_bytes = MAX(account->most_cache_bytes, cache);
    *now_bytes = usage < 0 ? -1 : MAX(usage - cache, 0);
    *peak_bytes = peak < 0 ? -1 : MAX(peak - account->most_cache_bytes, 0);
    if (account->exhausted)
        *peak_bytes = MAX(*peak_bytes, account->limit_bytes);
    arena_free(&arena);
}
