#include "torque/runtime/scripts.h"

#include "base/os/files.h"
#include "base/units.h"
#include "torque/accounting/record.h"

#include <sys/stat.h>

#define USUAL_PATIENCE_MS (5 * MINUTE_MS)

/* In the order of the prologues. The epilogues go the other way. */
static const struct stage {
    const char *suffix; /* NULL: from the job's -T. */
    enum script_kind kind;
    bool on_other_hosts;
} stages[] = {
    {"", SCRIPT_PRIVILEGED},
    {NULL, SCRIPT_PRIVILEGED},
    {".user", SCRIPT_FOR_USERS},
    {"", SCRIPT_OF_JOB},
    {".parallel", SCRIPT_PRIVILEGED, true},
    {".user.parallel", SCRIPT_FOR_USERS, true},
};

static const struct stage *stage_with(const char *suffix)
{
    EACH (stage, stages, ARRAY_LEN(stages))
        if (stage->suffix && text_equal(stage->suffix, suffix))
            return stage;
    return NULL;
}

/* What editors and package managers leave behind must not be there for any user to run as root. */
static bool is_for_named_use(const char *suffix)
{
    static const char *const others[] = {"*~",     "*.precancel", "*.bak",   "*.old",
                                         "*.orig", "*.rpm*",      "*.dpkg-*"};
    EACH (other, others, ARRAY_LEN(others))
        if (text_glob(*other, suffix))
            return false;
    return *suffix == '.' && !stage_with(suffix);
}

bool pbs_script_kind(const char *name, enum script_kind *kind)
{
    if (!text_starts(name, "prologue") && !text_starts(name, "epilogue"))
        return false;
    const char *suffix = name + strlen("prologue");
    const struct stage *stage = stage_with(suffix);
    *kind = stage ? stage->kind : SCRIPT_PRIVILEGED;
    return stage || is_for_named_use(suffix);
}

bool pbs_script_is_safe(const char *path, enum script_kind kind, uint32_t trusted_uid,
                        struct error *err)
{
    struct stat status;
    mode_t needed =
        kind == SCRIPT_FOR_USERS && !trusted_uid ? S_IROTH | S_IXOTH : S_IRUSR | S_IXUSR;
    if (stat(path, &status) < 0)
        return FAIL(err, "%m");
    if (!S_ISREG(status.st_mode))
        return FAIL(err, "it is not a plain file");
    if (status.st_uid && status.st_uid != trusted_uid)
        return FAIL(err, "it belongs to another user");
    if (status.st_mode & (S_IWGRP | S_IWOTH))
        return FAIL(err, "others than its owner may write to it");
    return (status.st_mode & needed) == needed ||
           FAIL(err, "%s must be able to read and execute it",
                needed & S_IXOTH ? "everyone" : "its owner");
}

static const Pb__Housekeeping *site_of(const Pb__Launch *launch)
{
    static const Pb__Housekeeping none = PB__HOUSEKEEPING__INIT;
    return launch->briefing && launch->briefing->housekeeping ? launch->briefing->housekeeping
                                                              : &none;
}

static bool site_has(const Pb__Launch *launch, const char *stem, const char *suffix)
{
    const Pb__Housekeeping *site = site_of(launch);
    MESSAGE_EACH (name, site, scripts)
        if (text_starts(*name, stem) && text_equal(*name + strlen(stem), suffix))
            return true;
    return false;
}

bool pbs_has_parallel_scripts(const Pb__Launch *launch)
{
    EACH (stage, stages, ARRAY_LEN(stages))
        if (stage->on_other_hosts && (site_has(launch, "prologue", stage->suffix) ||
                                      site_has(launch, "epilogue", stage->suffix)))
            return true;
    return false;
}

static const char *named_suffix(struct arena *arena, const Pb__JobSpec *spec)
{
    if (!spec->pbs || !*spec->pbs->script_name)
        return NULL;
    const char *suffix = arena_printf(arena, ".%s", spec->pbs->script_name);
    return is_for_named_use(suffix) ? suffix : NULL;
}

bool pbs_has_named_scripts(const Pb__Launch *launch)
{
    struct arena arena = {0};
    const Pb__JobSpec *spec = launch->job->spec;
    const char *suffix = named_suffix(&arena, spec);
    bool found =
        suffix && (site_has(launch, "prologue", suffix) || site_has(launch, "epilogue", suffix));
    arena_free(&arena);
    return found || !spec->pbs || !*spec->pbs->script_name;
}

static const char *list_of(struct arena *arena, struct pairs pairs)
{
    struct buffer text = {0};
    EACH (pair, pairs.items, pairs.count) {
        buffer_separate(&text, ",");
        buffer_printf(&text, "%s=%s", (*pair)->name, (*pair)->value);
    }
    return buffer_finish(&text, arena);
}

static char **words_for(const struct pbs_attempt *job, const char *path, const Pb__Status *result)
{
    struct arena *arena = job->arena;
    const Pb__JobRecord *record = job->launch->job;
    const char *const all[] = {
        path,
        pbs_attempt_id(job),
        record->owner->user,
        pbs_group(record),
        pbs_job_name(arena, record->spec, job->index),
        result ? arena_printf(arena, "%d", result->supervisor_pid) : NULL,
        list_of(arena, pbs_resources_asked(arena, record)),
        result ? list_of(arena, pbs_resources_used(arena, result)) : NULL,
        record->queue,
        text_or(pbs_account(record->spec), ""),
        result ? arena_printf(arena, "%d", pbs_result_status(result)) : NULL,
    };
    struct strings words = {0};
    EACH (word, all, ARRAY_LEN(all))
        if (*word)
            strings_add(arena, &words, *word);
    strings_add(arena, &words, NULL);
    return words.items;
}

/* NULL if there is none. */
static const char *path_at(const struct pbs_attempt *job, const struct stage *stage, bool after)
{
    const Pb__Launch *launch = job->launch;
    const Pb__JobSpec *spec = launch->job->spec;
    const char *stem = after ? "epilogue" : "prologue";
    if (stage->kind == SCRIPT_OF_JOB)
        return pairs_get(PAIRS_OF(spec->pbs, resources), stem);
    const char *suffix = stage->suffix ? stage->suffix : named_suffix(job->arena, spec);
    return suffix && site_has(launch, stem, suffix)
               ? arena_printf(job->arena, "%s/%s%s", site_of(launch)->folder, stem, suffix)
               : NULL;
}

struct pbs_scripts pbs_scripts_for(const struct pbs_attempt *job, const Pb__Status *result)
{
    const Pb__Launch *launch = job->launch;
    const Pb__Housekeeping *site = site_of(launch);
    bool is_other_host = *launch->host && !text_equal(launch->host, launch->holdings[0]->host);
    struct pbs_scripts scripts = {0};
    for (size_t i = 0; i < ARRAY_LEN(stages); i++) {
        const struct stage *stage = &stages[result ? ARRAY_LEN(stages) - 1 - i : i];
        const char *path = path_at(job, stage, result != NULL);
        bool is_privileged = stage->kind == SCRIPT_PRIVILEGED;
        /* The site's own prologue may have left something to undo, even if the job never began. */
        if (!path || stage->on_other_hosts != is_other_host ||
            (result && !result->start_ms && !is_privileged))
            continue;
        ARENA_PUSH(job->arena, scripts.items, scripts.count,
                   (struct pbs_script){stage->kind,
                                       stage->kind == SCRIPT_OF_JOB ? path : basename(path),
                                       is_privileged ? site->folder : launch->job->owner->home,
                                       words_for(job, path, result),
                                       site->patience_ms ? site->patience_ms : USUAL_PATIENCE_MS});
    }
    return scripts;
}
