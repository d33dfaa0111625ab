/* words.c - times, names and states, as Maui writes them. */
#include "model/reason.h"
#include "torque/commands/maui/maui.h"
#include "wire/explain.h"

#include <time.h>

#define SYSTEM_PRIORITY_BASE 1e9

static const char *const credential_words[CREDENTIAL_KINDS] = {
    [CREDENTIAL_USER] = "user",    [CREDENTIAL_GROUP] = "group",
    [CREDENTIAL_PROJECT] = "acct", [CREDENTIAL_SERVICE_CLASS] = "qos",
    [CREDENTIAL_QUEUE] = "class",  [CREDENTIAL_APPLICATION] = "application",
};

static struct short_text short_printf(const char *format, ...) PRINTF_LIKE(1);

static struct short_text short_printf(const char *format, ...)
{
    struct short_text made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

struct short_text maui_duration(int64_t duration_ms)
{
    int64_t seconds = llabs(duration_ms / SECOND_MS);
    const char *sign = duration_ms <= -SECOND_MS ? "-" : "";
    int64_t hours = seconds / 3600;
    if (seconds > MAUI_NO_WALLTIME_MS / SECOND_MS)
        return short_printf("%sINFINITY", sign);
    if (hours >= 24)
        return short_printf("%s%ld:%02ld:%02ld:%02ld", sign, hours / 24, hours % 24,
                            seconds / 60 % 60, seconds % 60);
    return short_printf("%s%0*ld:%02ld:%02ld", sign, hours ? 1 : 2, hours, seconds / 60 % 60,
                        seconds % 60);
}

/* Whole seconds are subtracted, so that the answer agrees with the dates beside it. */
struct short_text maui_until(int64_t time_ms, int64_t now_ms)
{
    return maui_duration((time_ms / SECOND_MS - now_ms / SECOND_MS) * SECOND_MS);
}

struct short_text maui_date(int64_t time_ms)
{
    struct short_text made = {"N/A"};
    struct tm local;
    if (explain_time_is_known(time_ms) && localtime_r(&(time_t){time_ms / SECOND_MS}, &local))
        strftime(made.text, sizeof made.text, "%a %b %e %H:%M:%S", &local);
    return made;
}

struct short_text maui_name(job_id job, uint32_t index, uint32_t index_shift)
{
    return index ? short_printf("%lu[%u]", job, index - index_shift) : short_printf("%lu", job);
}

struct short_text maui_size(int64_t bytes)
{
    return bytes >= 10 * GIB ? short_printf("%ldG", bytes / GIB)
                             : short_printf("%ldM", bytes / MIB);
}

const char *maui_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

int64_t entry_walltime_ms(const Pb__Entry *entry)
{
    return entry->run_limit_ms ? entry->run_limit_ms : MAUI_NO_WALLTIME_MS;
}

int64_t entry_eligible_ms(const Pb__Entry *entry)
{
    return MAX(entry->submit_ms, entry->eligible_ms);
}

double entry_priority(const Pb__Entry *entry)
{
    return entry->system_priority > 0 ? SYSTEM_PRIORITY_BASE + entry->system_priority
                                      : entry->priority;
}

const char *entry_state(const Pb__Entry *entry)
{
    static const char *const of_obstacles[REASON_CODES] = {
        [REASON_HELD_BY_OWNER] = "Hold",
        [REASON_HELD_BY_ADMIN] = "Hold",
        [REASON_BARRED] = "Hold",
        [REASON_DEPENDENCY] = "Hold",
        [REASON_DEPENDENCY_NEVER] = "Hold",
        [REASON_AWAITED_LINKS] = "Hold",
        [REASON_BEGIN_TIME] = "Hold",
        [REASON_RETRY] = "Deferred",
        [REASON_CONTAINER_RETRY] = "Deferred",
    };
    if (entry->attempt)
        return entry->state == STATE_RUNNING ? "Running" : "Suspended";
    if (entry->obstacle == REASON_PAUSED)
        return entry->bars & BAR_BATCH_PAUSE    ? "BatchHold"
               : entry->bars & BAR_SYSTEM_PAUSE ? "SystemHold"
                                                : "UserHold";
    return text_or(entry->obstacle < REASON_CODES ? of_obstacles[entry->obstacle] : NULL, "Idle");
}

const char *entry_obstacle(struct arena *arena, const Pb__Entry *entry, const Pb__Cohort *cohort,
                           const char *name)
{
    const Pb__Hindrance *hindrance = entry->hindrance;
    const Pb__Reason *reason = hindrance->reason;
    uint32_t kind = hindrance->credential - 1;
    int64_t unit = reason->in_bytes ? MIB : 1;
    if (kind >= CREDENTIAL_KINDS)
        return pbs_plain(arena, explain_reason_in_full(arena, reason));
    /* Only maui.cfg makes limits on credentials, and it begins their names with the key. */
    const char *key = reason->subject + (*reason->subject == 'O');
    return arena_printf(arena,
                        "job %s violates %s HARD %.*s limit of %ld for %s %s  (R: %ld, U: %ld)",
                        name, text_starts(key, "MAXI") ? "idle" : "active", (int)strcspn(key, " ["),
                        key, reason->capacity / unit, credential_words[kind],
                        cohort->credentials[kind], reason->need / unit, hindrance->used / unit);
}
