/* usage.c - what a started job holds, and how much of it the job uses. */
#include "lsf/commands/query/fields.h"
#include "lsf/runtime/words.h"
#include "model/resource.h"
#include "wire/granted.h"

static double held(const struct row *row, enum builtin_resource resource)
{
    return (double)lsf_amount_held(row->element->holdings, row->element->n_holdings,
                                   RESOURCE_NAME(resource));
}

static const char *percentage(const struct row *row, int64_t part, double whole)
{
    return whole > 0 ? arena_printf(row->arena, "%.2f%%", 100 * (double)part / whole) : NULL;
}

const char *row_cpu_efficiency(const struct row *row)
{
    return percentage(row, row->usage->cpu_ms,
                      held(row, RESOURCE_SLOTS) * (double)row_run_ms(row, row->usage->measured_ms));
}

const char *row_memory_efficiency(const struct row *row)
{
    return percentage(row, row->usage->max_memory_bytes, held(row, RESOURCE_MEMORY));
}

const char *holding_units_text(struct arena *arena, const Pb__Holding *holding)
{
    return granted_list(arena, holding->units, holding->n_units);
}

const char *row_gpus_text(const struct row *row)
{
    struct buffer text = {0};
    MESSAGE_EACH (each, row->element, holdings) {
        if (!(*each)->n_units || !text_equal((*each)->resource, RESOURCE_NAME(RESOURCE_GPUS)))
            continue;
        buffer_separate(&text, ";");
        buffer_printf(&text, "%s:%s", (*each)->host, holding_units_text(row->arena, *each));
    }
    return buffer_finish(&text, row->arena);
}
