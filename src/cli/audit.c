/* audit.c - sluice audit: who did what to the cluster, and when. */
#include "base/units.h"
#include "cli/cli.h"

#include <stdio.h>

static void print_record(struct arena *arena, const Pb__AuditRecord *record)
{
    printf("%s  %s@%s  %s", units_format_time(arena, CLI_TIME, record->time_ms),
           text_flatten(arena_string(arena, text_or(record->user, "(sluice)"))),
           text_flatten(arena_string(arena, record->host)), record->action);
    MESSAGE_EACH (change, record, changes)
        printf("%s%s", record->n_changes > 1 ? "\n    " : "  ",
               text_flatten(arena_string(arena, *change)));
    putchar('\n');
}

/* One to a line, so that a long log need not be held in memory at either end. */
static void print_record_as_json(struct arena *arena, const Pb__AuditRecord *record)
{
    json_t *changes = json_texts(arena, (struct strings){record->changes, record->n_changes});
    json_t *value =
        json_pack("{sI so so so so}", "time_ms", (json_int_t)record->time_ms, "user",
                  json_text(arena, record->user), "host", json_text(arena, record->host), "action",
                  json_text(arena, record->action), "changes", changes);
    json_dumpf(value, stdout, 0);
    putchar('\n');
    json_decref(value);
}

int run_audit(struct arena *arena, struct strings words)
{
    bool json = take_flag(&words, "--json");
    const char *since = take_value(&words, "--since");
    Pb__ReadAudit wanted = PB__READ_AUDIT__INIT;
    if (words.count)
        return EXIT_USAGE;
    if (!time_option_read((struct time_option){"--since", -1, "2d, 9:00"}, since, &wanted.since_ms))
        return EXIT_TROUBLE;

    for (bool more = true; more;) {
        struct arena passing = {0};
        const Pb__Reply *reply = call_cluster(
            &passing, (Pb__Call){.kind_case = PB__CALL__KIND_READ_AUDIT, .read_audit = &wanted});
        const Pb__AuditPage *page = reply ? reply->audit : NULL;
        more = page && page->n_records;
        EACH (record, more ? page->records : NULL, more ? page->n_records : 0)
            (json ? print_record_as_json : print_record)(&passing, *record);
        wanted.cursor = page ? page->cursor : 0;
        arena_free(&passing);
        if (!page)
            return EXIT_TROUBLE;
    }
    return 0;
}
