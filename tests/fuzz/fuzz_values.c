/* The small notations of options and of sites' programs. Every one gets the same text. */
#include "fuzz.h"
#include "lsf/commands/query/history/interval.h"
#include "lsf/syntax/container.h"
#include "lsf/syntax/values.h"
#include "node/sense/elim_values.h"
#include "torque/commands/tools/nqs.h"
#include "torque/syntax/arrays.h"
#include "torque/syntax/values.h"

static void read_as_lsf(struct arena *arena, const char *text)
{
    struct error err;
    int64_t number;
    interval_parse(text, FUZZ_NOW_MS, &(struct interval){0});
    lsf_parse_moment(text, &number);
    lsf_parse_coming_time(text, FUZZ_NOW_MS, &number);
    lsf_parse_duration(text, &number);
    lsf_parse_quantity(text, MIB, &number);
    lsf_parse_windows(arena, text, &(struct windows){0}, &err);
    lsf_parse_members(arena, text, &(struct members){0}, &err);
    lsf_parse_container(arena, text, MESSAGE_NEW(arena, rules), &err);
    lsf_parse_driver(arena, text, &(struct lsf_driver){0}, &err);
    indices_parse(arena, text, &(struct indices){0});
}

static void read_as_torque(struct arena *arena, const char *text)
{
    int64_t number;
    int64_t again;
    if (pbs_parse_duration(text, &number))
        INVARIANT(pbs_parse_duration(pbs_duration_text(arena, number), &again) && again == number);
    if (pbs_parse_size(text, &number))
        INVARIANT(pbs_parse_size(pbs_size_text(arena, number), &again) && again == number);
    pbs_parse_date(text, FUZZ_NOW_MS, &number);
    pbs_parse_job_id(text, &(struct pbs_job_id){0});
    array_parse(arena, text, array_shift_needed(text), &(struct indices){0});
    nqs_size(arena, text);
    nqs_duration(arena, text);
    nqs_date(arena, text);
}

static void read_as_elim(struct arena *arena, const char *text)
{
    struct elim_values values = {0};
    elim_values_take(&values, text, text_split(arena, "scratch os", " "), &(struct error){""});
    elim_values_read(&values, arena, MESSAGE_NEW(arena, load));
    elim_values_clear(&values);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct strings lines = text_split(&arena, arena_copy(&arena, data, size), "\n");
    EACH (line, lines.items, lines.count) {
        read_as_lsf(&arena, *line);
        read_as_torque(&arena, *line);
        read_as_elim(&arena, *line);
    }
    arena_free(&arena);
    return 0;
}
