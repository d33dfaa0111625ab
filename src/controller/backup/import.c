/* import.c - a site's old accounting logs, brought into the store in one transaction.
 * An array's elements lie scattered through the files, so the records are sorted on disk first. */
#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/os/lines.h"
#include "base/window.h"
#include "controller/backup/backup.h"
#include "controller/backup/history.h"
#include "controller/backup/logs.h"
#include "controller/backup/upgrade.h"
#include "lsf/config/config.h"
#include "torque/accounting/book.h"
#include "torque/config/config.h"
#include "wire/home.h"

#include <stdio.h>

#define GZIP_MAGIC "\x1F\x8B"

enum {
    MAX_LINES_BEFORE_A_RECORD = 100
};

struct import {
    struct arena *arena;
    const char *home;
    const struct import_options *options;
    struct policy *policy;
    struct torque_config *torque; /* Or NULL. */
    struct store *sorter;
    uint64_t damaged;
    uint64_t repeated;
    struct tally tally;
    job_id last_named; /* Even by a record that is no end. */
    job_id next_job;
};

static bool load_policy(struct import *import, struct error *err)
{
    struct lsf_config *config = lsf_config_read(import->options->config);
    import->torque = torque_config_read(import->options->config);
    if (config->loads && (!import->torque || import->torque->loads)) {
        import->policy = lsf_config_policy(config, window_week_minute(clock_wall_ms()));
        import->policy->torque = import->torque;
    }
    lsf_config_destroy(config);
    return import->policy || FAIL(err, "the configuration in %s has errors; see \"sluice check\"",
                                  import->options->config);
}

static bool take_line(struct import *import, const struct log_line *line, struct error *damage)
{
    if (line->flaw)
        return FAIL(damage, "%s", line->flaw);
    struct arena arena = {0};
    struct log_entry entry;
    int64_t keys[SORT_KEYS];
    bool sound =
        log_entry_read(&arena, arena_string(&arena, line->text), &entry, damage) &&
        (!entry.is_end || entry.finish.element->end_ms || FAIL(damage, "the job has no end time"));
    if (sound)
        import->last_named = MAX(import->last_named, entry.job);
    if (sound && entry.is_end) {
        history_keys(&entry.finish, keys);
        import->repeated += !sorter_add(import->sorter, keys, line->text);
    }
    arena_free(&arena);
    return sound;
}

static bool take_lines(struct import *import, const char *path, struct line_reader *reader,
                       struct error *err)
{
    struct log_line line = {0};
    struct error damage;
    bool is_log = false;
    while ((is_log || line.number < MAX_LINES_BEFORE_A_RECORD) && line_reader_next(reader, &line)) {
        if (line.number == 1 && text_starts(line.text, GZIP_MAGIC))
            return FAIL(err, "%s is compressed; use: zcat -f FILE... | sluice import -", path);
        is_log |= log_recognises(line.text);
        if (!take_line(import, &line, &damage) && import->damaged++ < MAX_WARNINGS)
            fprintf(stderr, "sluice: warning: %s:%zu: %s\n", path, line.number,
                    text_flatten(damage.text));
    }
    return is_log || !line.number || FAIL(err, "%s is not an lsb.acct file or a Torque log", path);
}

static bool take_file(struct import *import, const char *path, struct error *err)
{
    struct line_reader *reader = line_reader_open(path, err);
    if (!reader)
        return false;
    bool taken = take_lines(import, path, reader, err);
    return line_reader_close(reader, err) && taken;
}

/* A day that has been compressed is refused by name, and so not left out in silence. */
static bool take_folder(struct import *import, const char *folder, struct error *err)
{
    struct strings names = file_list(import->arena, folder);
    bool found = false;
    EACH (name, names.items, names.count) {
        if (!book_is_day(arena_copy(import->arena, *name, strcspn(*name, "."))))
            continue;
        if (!take_file(import, file_resolve(import->arena, folder, *name), err))
            return false;
        found = true;
    }
    return found || FAIL(err, "%s has no Torque logs, which are named YYYYMMDD", folder);
}

static bool take_files(struct import *import, struct error *err)
{
    EACH (path, import->options->files.items, import->options->files.count)
        if (!(file_is_directory(*path) ? take_folder : take_file)(import, *path, err))
            return false;
    return true;
}

static bool enter_jobs(struct import *import, struct store *store, struct error *err)
{
    struct history *history = history_begin(store, import->policy);
    struct arena arena = {0};
    struct log_entry entry;
    sorter_rewind(import->sorter);
    for (char *line; (line = sorter_next(import->sorter, &arena)); arena_free(&arena))
        if (log_entry_read(&arena, line, &entry, err))
            history_add(history, &entry.finish);
    import->tally = history_end(history);
    return store_end(import->sorter, err) || FAIL(err, "cannot sort the records: %s", err->text);
}

static bool set_next_job(struct import *import, struct store *store, struct error *err)
{
    struct counters counters = store_read_counters(store);
    counters.last_job = MAX(counters.last_job, import->last_named);
    job_id wanted = (job_id)import->options->next_job;
    if (wanted && wanted <= counters.last_job)
        return FAIL(err, "--next-job must be above %lu, an id that has been given out",
                    counters.last_job);
    counters.last_job = wanted ? wanted - 1 : counters.last_job;
    store_write_counters(store, &counters);
    import->next_job = counters.last_job + 1;
    return true;
}

static void audit(const struct import *import, struct store *store)
{
    char *change = arena_printf(import->arena, "%lu jobs; the next is %lu", import->tally.jobs,
                                import->next_job);
    Pb__AuditRecord record = PB__AUDIT_RECORD__INIT;
    record.time_ms = clock_wall_ms();
    record.action = field_text("import");
    record.changes = &change;
    record.n_changes = 1;
    store_add_audit(store, record.time_ms, message_pack(import->arena, &record.base));
}

/* Closing the store undoes a transaction that has not ended. */
static bool fill_store(struct import *import, struct error *err)
{
    const char *location = home_store(import->arena, import->home, err);
    struct store *store = location ? upgrade_open(import->home, location, NULL, err) : NULL;
    if (!store)
        return false;
    if (store_is_shared(store))
        store_begin_takeover(store);
    else
        store_begin(store, STORE_WRITE);
    bool filled = enter_jobs(import, store, err) && set_next_job(import, store, err);
    if (filled)
        audit(import, store);
    filled = filled && (store_end(store, err) ||
                        FAIL(err, "cannot write to %s: %s", store_name(store), err->text));
    store_close(store);
    return filled;
}

static void report(const struct import *import)
{
    const struct tally *tally = &import->tally;
    const struct {
        const char *what;
        uint64_t count;
    } others[] = {
        {"Records that were there already", tally->known + import->repeated},
        {"Records left out", tally->left_out},
        {"Damaged lines", import->damaged},
    };
    if (import->options->files.count)
        printf("Imported %lu job%s from %lu record%s, of which fair share counts %lu, by the "
               "configuration in %s.\n",
               tally->jobs, tally->jobs == 1 ? "" : "s", tally->entered,
               tally->entered == 1 ? "" : "s", tally->charged, import->options->config);
    EACH (other, others, ARRAY_LEN(others))
        if (other->count)
            printf("%s: %lu.\n", other->what, other->count);
    printf("The next job will be %lu.\n", import->next_job);
}

bool import_run(struct arena *arena, const char *home, const struct import_options *options,
                struct error *err)
{
    struct import import = {arena, home, options};
    const char *scratch =
        premises_occupy(arena, home, err) && load_policy(&import, err)
            ? draft_create(arena, home_path(arena, home, HOME_STATE "/import"), err)
            : NULL;
    import.sorter = scratch ? sorter_open(scratch, err) : NULL;
    bool imported = import.sorter && take_files(&import, err) && fill_store(&import, err);
    store_close(import.sorter);
    draft_remove();
    policy_destroy(import.policy);
    torque_config_destroy(import.torque);
    if (imported)
        report(&import);
    return imported || FAIL(err, "nothing was imported: %s", err->text);
}
