/* queues.c - what is shown of a queue, and the fields of `bqueues -o`. */
#include "base/units.h"
#include "lsf/commands/cluster/policy/policy.h"
#include "lsf/runtime/words.h"
#include "lsf/syntax/conduct.h"
#include "lsf/syntax/values.h"
#include "model/queue.h"

const char *queue_status(struct arena *arena, const Pb__QueueView *queue, bool spelled_out)
{
    const char *activity = "Active";
    if (queue->inactive->set || queue->outside_windows)
        activity = spelled_out && !queue->inactive->set ? "Inact_Win" : "Inact";
    return arena_printf(arena, "%s:%s", queue->closed->set ? "Closed" : "Open", activity);
}

const char *queue_setting(const Pb__QueueView *queue, const char *key)
{
    return setting_value(queue->settings, queue->n_settings, key);
}

const char *queue_processor_limit(struct arena *arena, const Pb__QueueView *queue)
{
    return queue->processor_slot_limit > 0 ? arena_printf(arena, "%g", queue->processor_slot_limit)
                                           : "-";
}

const char *queue_hosts(struct arena *arena, const Pb__Cluster *cluster, const Pb__QueueView *queue)
{
    struct strings words = {queue->hosts, queue->n_hosts};
    struct members members = {0};
    struct error err;
    if (!words.count &&
        lsf_parse_members(arena, text_or(queue_setting(queue, "HOSTS"), "all"), &members, &err))
        words = members_words(
            arena, members, groups_from_views(arena, cluster->host_groups, cluster->n_host_groups));
    return strings_join(arena, words, " ");
}

static int64_t amount_of(struct arena *arena, const struct session *session, enum usage_limit which,
                         const char *word)
{
    int64_t amount;
    const char *host;
    struct error err;
    const int64_t units[] = {
        [COUNTS_KILOBYTES] = KIB, [COUNTS_SIZE] = session_unit(session), [COUNTS_THINGS] = 1};
    bool sound =
        limit_kinds[which].counts == COUNTS_TIME
            ? lsf_parse_cpu_limit((struct conduct_value){arena, word}, &amount, &host, &err)
            : lsf_parse_quantity(word, units[limit_kinds[which].counts], &amount);
    return sound ? amount : NO_LIMIT;
}

struct queue_limit queue_limit(const struct session *session, const Pb__QueueView *queue,
                               enum usage_limit which)
{
    struct arena arena = {0};
    struct queue_limit limit = {NO_LIMIT, NO_LIMIT};
    struct strings words =
        lsf_split_limits(&arena, text_or(queue_setting(queue, limit_kinds[which].key), ""));
    if (which == LIMIT_RUN || which == LIMIT_MEMORY) {
        const Pb__JobLimit *known =
            which == LIMIT_RUN ? queue->run_limit_ms : queue->memory_limit_bytes;
        limit.usual = known->usual == UNLIMITED ? NO_LIMIT : known->usual;
        limit.ceiling = known->ceiling == UNLIMITED ? NO_LIMIT : known->ceiling;
    } else if (words.count) {
        limit.usual = amount_of(&arena, session, which, words.items[0]);
        limit.ceiling = amount_of(&arena, session, which, words.items[words.count - 1]);
    }
    arena_free(&arena);
    return (struct queue_limit){limit.usual == limit.ceiling ? NO_LIMIT : limit.usual,
                                limit.ceiling};
}

static const struct queue_style *style_of(const struct cell *cell)
{
    return cell->format->context;
}

static const char *number(const struct cell *cell, int64_t value)
{
    return value == UNLIMITED ? NULL : arena_printf(cell->arena, "%ld", value);
}

static const char *limit_text(const struct cell *cell, bool usual)
{
    enum usage_limit which = cell->column->field->which;
    struct queue_limit limit = queue_limit(style_of(cell)->session, cell->item, which);
    return usage_limit_text(cell->arena, which, usual ? limit.usual : limit.ceiling,
                            cell->column->unit);
}

static const char *maximum(const struct cell *cell)
{
    return limit_text(cell, false);
}

static const char *usual(const struct cell *cell)
{
    return limit_text(cell, true);
}

/* TASKLIMIT is [minimum [default]] maximum, and its field says which of the three is meant. */
static const char *task_limit(const struct cell *cell)
{
    const char *value =
        text_or(queue_setting(cell->item, "TASKLIMIT"), queue_setting(cell->item, "PROCLIMIT"));
    struct strings words = text_split(cell->arena, text_or(value, ""), BLANKS);
    size_t which = (size_t)cell->column->field->which;
    if (!words.count)
        return NULL;
    if (which == 2)
        return words.items[words.count - 1];
    return words.count == 1 ? "1" : words.items[MIN(which, words.count - 2)];
}

#define VALUE(name, expression)                                                                    \
    static const char *name(const struct cell *cell)                                               \
    {                                                                                              \
        const Pb__QueueView *queue = cell->item;                                                   \
        return expression;                                                                         \
    }

/* clang-format off */
VALUE(name, queue->name)
VALUE(description, queue->description)
VALUE(priority, number(cell, queue->priority))
VALUE(niceness, number(cell, queue->nice))
VALUE(status, queue_status(cell->arena, queue, false))
VALUE(slot_limit, number(cell, queue->slot_limit))
VALUE(user_limit, number(cell, queue->user_slot_limit))
VALUE(processor_limit,
      queue->processor_slot_limit > 0 ? queue_processor_limit(cell->arena, queue) : NULL)
VALUE(host_limit, number(cell, queue->host_slot_limit))
VALUE(slots, number(cell, sum_over(queue->slots, (unsigned)cell->column->field->which)))
VALUE(reserved, number(cell, queue->reserved_slots))
VALUE(requirement, queue_setting(queue, "RES_REQ"))
VALUE(hosts, queue_hosts(cell->arena, style_of(cell)->cluster, queue))
/* clang-format on */

static const struct field fields[] = {
    {"QUEUE_NAME", "qname", 15, name},
    {"DESCRIPTION", "desc", 50, description},
    {"PRIORITY", "prio", 10, priority},
    {"STATUS", "stat", 12, status},
    {"MAX", NULL, 10, slot_limit},
    {"JL_U", "jlu", 10, user_limit},
    {"JL_P", "jlp", 10, processor_limit},
    {"JL_H", "jlh", 10, host_limit},
    {"NJOBS", NULL, 10, slots, STATES_UNFINISHED},
    {"PEND", NULL, 10, slots, STATES_WAITING},
    {"RUN", NULL, 10, slots, STATE_BIT(STATE_RUNNING)},
    {"SUSP", NULL, 10, slots, STATES_PAUSED},
    {"RSV", NULL, 10, reserved},
    {"USUSP", NULL, 10, slots, STATE_BIT(STATE_STOPPED)},
    {"SSUSP", NULL, 10, slots, STATE_BIT(STATE_SUSPENDED)},
    {"NICE", NULL, 6, niceness},
    {"MAX_CORELIMIT", "corelimit", 13, maximum, LIMIT_CORE},
    {"MAX_CPULIMIT", "cpulimit", 30, maximum, LIMIT_CPU},
    {"DEFAULT_CPULIMIT", "def_cpulimit", 30, usual, LIMIT_CPU},
    {"MAX_DATALIMIT", "datalimit", 13, maximum, LIMIT_DATA},
    {"DEFAULT_DATALIMIT", "def_datalimit", 17, usual, LIMIT_DATA},
    {"MAX_FILELIMIT", "filelimit", 13, maximum, LIMIT_FILE},
    {"MAX_MEMLIMIT", "memlimit", 12, maximum, LIMIT_MEMORY},
    {"DEFAULT_MEMLIMIT", "def_memlimit", 16, usual, LIMIT_MEMORY},
    {"MAX_PROCESSLIMIT", "processlimit", 16, maximum, LIMIT_PROCESSES},
    {"DEFAULT_PROCESSLIMIT", "def_processlimit", 20, usual, LIMIT_PROCESSES},
    {"MAX_RUNLIMIT", "runlimit", 12, maximum, LIMIT_RUN},
    {"DEFAULT_RUNLIMIT", "def_runlimit", 16, usual, LIMIT_RUN},
    {"MAX_STACKLIMIT", "stacklimit", 14, maximum, LIMIT_STACK},
    {"MAX_SWAPLIMIT", "swaplimit", 13, maximum, LIMIT_SWAP},
    {"MIN_TASKLIMIT", NULL, 13, task_limit, 0},
    {"DEFAULT_TASKLIMIT", "def_tasklimit", 17, task_limit, 1},
    {"MAX_TASKLIMIT", "tasklimit", 13, task_limit, 2},
    {"MAX_THREADLIMIT", "threadlimit", 15, maximum, LIMIT_THREADS},
    {"DEFAULT_THREADLIMIT", "def_threadlimit", 19, usual, LIMIT_THREADS},
    {"RES_REQ", NULL, 20, requirement},
    {"HOSTS", NULL, 50, hosts},
};

struct format queue_format(const struct queue_style *style)
{
    return (struct format){fields, ARRAY_LEN(fields), style};
}
