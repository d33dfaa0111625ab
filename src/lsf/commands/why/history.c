/* history.c - how a job ended, came to run, or came to wait again. */
#include "base/text.h"
#include "base/units.h"
#include "client/advice_json.h"
#include "lsf/commands/query/rows.h"
#include "lsf/commands/why/why.h"
#include "lsf/runtime/words.h"
#include "wire/explain.h"

static const char *killer(const struct row *row)
{
    struct row_events events = row_events(row);
    const char *who = "an administrator, or a shutdown";
    EACH (event, events.items, events.count)
        if ((*event)->kind == EVENT_KILLED)
            who = *(*event)->comment
                      ? arena_printf(row->arena, "%s (%s)", (*event)->actor, (*event)->comment)
                      : (*event)->actor;
    return who;
}

/* During its latest attempt, or NULL. */
static const char *failed_host(const struct row *row)
{
    struct row_events events = row_events(row);
    const char *host = NULL;
    EACH (event, events.items, events.count)
        if ((*event)->kind == EVENT_HOST_LOST || (*event)->kind == EVENT_DISPATCHED)
            host = (*event)->kind == EVENT_HOST_LOST ? (*event)->comment : NULL;
    return host;
}

/* For the other endings that nobody ordered, or NULL. */
static const char *limit_sentence(enum ending ending)
{
    static const char *const sentences[ENDINGS] = {
        [ENDING_CPU_LIMIT] = "it reached its limit of processor time",
        [ENDING_SWAP_LIMIT] = "it reached its limit of virtual memory",
        [ENDING_PROCESS_LIMIT] = "it reached its limit of processes",
        [ENDING_THREAD_LIMIT] = "it reached its limit of threads",
        [ENDING_DEADLINE] = "its deadline passed",
        [ENDING_CHECKPOINT] = "it was ended after a checkpoint",
        [ENDING_NO_DIRECTORY] = "its working directory could not be entered",
        [ENDING_ORPHANED] = "its dependency can never hold",
        [ENDING_SENT_HOME] = "it went back to the cluster that had forwarded it",
        [ENDING_PREPARATION] = "a command that must succeed before it starts has failed",
    };
    return ending < ENDINGS ? sentences[ending] : NULL;
}

static const char *ending_sentence(const struct row *row)
{
    struct arena *arena = row->arena;
    const Pb__JobRecord *job = row->job;
    switch (row->element->ending) {
    case ENDING_NATURAL:
        return "it ended by itself";
    case ENDING_RUN_LIMIT:
        return arena_printf(arena, "it reached its run limit of %ld min",
                            job->run_limit_ms / MINUTE_MS);
    case ENDING_MEMORY_LIMIT:
        return arena_printf(
            arena, "it used %s of memory, and its limit is %s",
            units_format_size(arena, row->usage->max_memory_bytes, job->memory_limit_bytes),
            units_format_size(arena, job->memory_limit_bytes, job->memory_limit_bytes));
    case ENDING_OUTSIDE_SIGNAL:
        return "it died of a signal that Sluice did not send";
    case ENDING_LOST:
        return failed_host(row) ? arena_printf(arena, "host %s failed, so its result is unknown",
                                               failed_host(row))
                                : "its supervisor was killed, so its result is unknown";
    case ENDING_PREEMPTED:
        return row->element->preempted_by
                   ? arena_printf(arena, "it was preempted by job %s, and killed",
                                  explain_element(arena, row->element->preempted_by))
                   : "it was killed to make room for other jobs";
    case ENDING_WINDOW:
        return "it was killed when its queue's run window closed";
    case ENDING_LOAD:
        return "it was killed because of the load on its host";
    default:
        return limit_sentence(row->element->ending)
                   ? limit_sentence(row->element->ending)
                   : arena_printf(arena, "it was killed by %s", killer(row));
    }
}

/* `variant` and `subject` let a program say it in its own words. Either may be NULL. */
static json_t *add(const struct row *row, json_t *reasons, const char *code, const char *text,
                   const char *variant, const char *subject)
{
    json_t *sentence = sentence_json(row->arena, code, text);
    json_object_update_new(sentence, json_pack("{ss* so*}", "variant", variant, "subject",
                                               subject ? json_text(row->arena, subject) : NULL));
    json_array_append_new(reasons, sentence);
    return sentence;
}

static void name_preemptor(const struct row *row, json_t *sentence, const Pb__ElementName *name)
{
    if (name)
        json_object_set_new(sentence, "jobs",
                            json_pack("[{ss}]", "job", explain_element(row->arena, name)));
}

static void add_end(const struct row *row, json_t *reasons)
{
    static const char *const variants[ENDINGS] = {
        [ENDING_NATURAL] = "natural",
        [ENDING_RUN_LIMIT] = "run-limit",
        [ENDING_MEMORY_LIMIT] = "memory-limit",
        [ENDING_OUTSIDE_SIGNAL] = "signal",
        [ENDING_LOST] = "lost",
        [ENDING_PREEMPTED] = "preempted",
        [ENDING_WINDOW] = "window",
        [ENDING_LOAD] = "load",
    };
    const Pb__Element *element = row->element;
    const char *variant = element->ending < ENDINGS ? variants[element->ending] : NULL;
    variant = limit_sentence(element->ending) ? "other" : variant;
    const char *host = element->ending == ENDING_LOST ? failed_host(row) : NULL;
    const char *text = ending_sentence(row);
    if (element->exit_code != NO_EXIT_CODE)
        text = arena_printf(row->arena, "%s, with exit code %d", text, element->exit_code);
    json_t *sentence =
        add(row, reasons, "ended", text, text_or(variant, "killed"), variant ? host : killer(row));
    name_preemptor(row, sentence,
                   element->ending == ENDING_PREEMPTED ? element->preempted_by : NULL);
}

static void add_present(const struct row *row, json_t *reasons)
{
    struct arena *arena = row->arena;
    const Pb__Element *element = row->element;
    if (element->ending == ENDING_LOST) {
        add(row, reasons, "ending", ending_sentence(row), "lost", failed_host(row));
    } else if (element->ending != ENDING_NATURAL && !ending_is_eviction(element->ending)) {
        add(row, reasons, "ending", arena_printf(arena, "it is being killed by %s", killer(row)),
            "killed", killer(row));
    } else if (row->state == STATE_RUNNING) {
        struct host_slots hosts = row_hosts(row);
        add(row, reasons, "running",
            arena_printf(arena, "it was given %s at %s", lsf_join_hosts(arena, hosts, ", ", true),
                         units_format_time(arena, LSF_TIME_LONG, element->dispatch_ms)),
            NULL, NULL);
    }
}

static const char *eviction_sentence(struct arena *arena, const Pb__Event *eviction)
{
    const char *time = units_format_time(arena, LSF_TIME_LONG, eviction->time_ms);
    if (eviction->kind == EVENT_REBALANCED)
        return arena_printf(
            arena, "it had to leave %s at %s to rebalance the hosts, and will start afresh",
            eviction->comment, time);
    if (!eviction->other)
        return arena_printf(arena, "it had to make way at %s, and will start afresh", time);
    return arena_printf(arena, "it was preempted by job %s at %s, and will start afresh",
                        explain_element(arena, eviction->other), time);
}

/* Why an element that had started waits again. */
static void add_requeue(const struct row *row, json_t *reasons)
{
    struct row_events events = row_events(row);
    const Pb__Event *eviction = NULL;
    EACH (event, events.items, events.count)
        if ((*event)->kind == EVENT_EVICTED || (*event)->kind == EVENT_REBALANCED)
            eviction = *event;
        else if ((*event)->kind == EVENT_DISPATCHED)
            eviction = NULL;
    const char *host = failed_host(row);
    if (host)
        add(row, reasons, "requeued",
            arena_printf(row->arena, "host %s failed, so it will start afresh", host), "lost",
            host);
    if (host || !eviction)
        return;
    bool rebalanced = eviction->kind == EVENT_REBALANCED;
    json_t *sentence =
        add(row, reasons, "requeued", eviction_sentence(row->arena, eviction),
            rebalanced ? "rebalanced" : "preempted", rebalanced ? eviction->comment : NULL);
    json_object_set_new(sentence, "time", json_integer(eviction->time_ms / SECOND_MS));
    name_preemptor(row, sentence, eviction->other);
}

void why_add_history(const struct row *row, json_t *reasons)
{
    const char *output = row->status->output_at;
    bool finished = state_in(row->state, STATES_FINISHED);
    (finished ? add_end : add_present)(row, reasons);
    if (state_in(row->state, STATES_WAITING))
        add_requeue(row, reasons);
    if (*row->status->note)
        add(row, reasons, "note", row->status->note, NULL, NULL);
    if (finished && *output)
        add(row, reasons, "output", arena_printf(row->arena, "its output is kept in %s", output),
            NULL, output);
}
