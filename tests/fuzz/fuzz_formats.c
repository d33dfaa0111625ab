/* Lines of LSF commands, all about one job. bsub replaces the job and bmod changes it. Any other
 * command has its ids, filters, times and -o read, and the job is laid out by them. No command is
 * run, so none calls a controller or an esub. */
#include "fuzz.h"
#include "lsf/commands/cluster/policy/policy.h"
#include "lsf/commands/control/redraft.h"
#include "lsf/commands/query/details.h"
#include "lsf/commands/query/history/interval.h"
#include "lsf/commands/query/tables.h"
#include "wire/convert.h"

#include <jansson.h>

enum {
    JOB = 101,
    MOST_LINES = 20,
    MOST_COLUMNS = 300, /* Of a format that is also used. Each "all" adds over a hundred. */
};

struct listing {
    struct query query;
    struct time_filter filter;
    struct job_style style;
    struct format format;
};

static void check_spec(struct arena *arena, const Pb__JobSpec *spec)
{
    INVARIANT(request_from_wire(arena, spec->request, &(struct request){0}));
    INVARIANT(indices_from_wire(arena, spec->indices, spec->n_indices, &(struct indices){0}));
}

/* As the store gives it back, with no room for its lists to grow. */
static Pb__JobSpec *stored(struct arena *arena, const Pb__JobSpec *spec)
{
    Pb__JobSpec *copy = MESSAGE_UNPACK(arena, job_spec, message_pack(arena, &spec->base));
    INVARIANT(copy);
    check_spec(arena, copy);
    return copy;
}

static Pb__JobSpec *submit(struct session *session, Pb__JobSpec *before)
{
    struct draft draft = {session, &session->arena};
    return draft_make_remote(&draft, &session->line, fence_folder())
               ? stored(draft.arena, draft.spec)
               : before;
}

static Pb__JobSpec *modify(struct session *session, Pb__JobSpec *before)
{
    struct arena *arena = &session->arena;
    struct draft draft = {session, arena, stored(arena, before), .is_remote = true,
                          .modifies = true};
    const char *priority = option_value(&session->line, "aps");
    query_read_ids(&(struct query){0}, session, session->line.operands);
    if (priority)
        redraft_priority(priority, MESSAGE_NEW(arena, set_priority));
    filter_parameters(&draft, &session->line);
    if (redraft_job(&draft, &session->line, MESSAGE_NEW(arena, redraft)))
        return stored(arena, draft.spec);
    INVARIANT(draft.objection.words);
    return before;
}

/* A record must be JSON, whatever bytes the job holds. */
static void lay_out(const struct format *format, const void *item)
{
    struct buffer out = {0};
    if (!format->column_count || format->column_count > MOST_COLUMNS)
        return;
    if (!format->json)
        format_header(format, &out);
    format_row(format, item, &out);
    json_t *record = format->json ? json_loads(buffer_text(&out), 0, NULL) : NULL;
    INVARIANT(!format->json || json_is_object(record));
    json_decref(record);
    buffer_free(&out);
}

static void show_row(struct query *query, const struct row *row)
{
    const struct listing *listing = CONTAINER_OF(query, struct listing, query);
    const struct command_line *line = &query->session->line;
    struct buffer out = {0};
    if (!time_filter_passes(&listing->filter, row))
        return;
    lay_out(&listing->format, row);
    job_table_chosen(line)->put(&out, row, &listing->style);
    if (option_given(line, "l"))
        details_print(&(struct page){&out, row, true}, (struct reason_detail){0});
    if (option_given(line, "A"))
        array_label(row->arena, row, option_given(line, "w"));
    buffer_free(&out);
}

/* Its first element has run for an hour. */
static Pb__JobView *view_of(struct arena *arena, Pb__JobSpec *spec)
{
    Pb__Holding *holding = MESSAGE_NEW(arena, holding);
    holding->host = "host1";
    holding->resource = field_text(RESOURCE_NAME(RESOURCE_SLOTS));
    holding->amount = 2;
    Pb__Element *element = MESSAGE_NEW(arena, element);
    element->count = 1;
    element->attempt = 1;
    element->state = STATE_RUNNING;
    element->dispatch_ms = element->start_ms = FUZZ_NOW_MS - HOUR_MS;
    MESSAGE_PUSH(arena, element, holdings, holding);
    Pb__Span *span = MESSAGE_NEW(arena, span);
    span->element = element;
    Pb__JobView *view = MESSAGE_NEW(arena, job_view);
    MESSAGE_PUSH(arena, view, spans, span);
    view->job = MESSAGE_NEW(arena, job_record);
    view->job->id = JOB;
    view->job->owner = MESSAGE_NEW(arena, identity);
    view->job->spec = spec;
    view->job->submit_ms = element->start_ms;
    view->job->run_limit_ms = spec->run_limit_ms;
    view->job->memory_limit_bytes = spec->memory_limit_bytes;
    return view;
}

/* The controller must take whatever list of indices the command has taken. */
static void check_targets(struct arena *arena, const struct query *query)
{
    EACH (target, query->targets, query->target_count) {
        const Pb__Target *wire = query_target_to_wire(arena, target);
        struct indices again;
        INVARIANT(wire->job && indices_from_wire(arena, wire->indices, wire->n_indices, &again));
        INVARIANT(indices_count(&again) == indices_count(&target->indices));
    }
}

static void list_job(struct session *session, Pb__JobSpec *spec)
{
    const struct command_line *line = &session->line;
    struct listing listing = {.style = {FUZZ_NOW_MS, MIB, .hms = option_given(line, "hms")}};
    listing.format = job_format(&listing.style);
    if (!query_prepare(&listing.query, session) ||
        !time_filter_prepare(&listing.filter, &listing.query) ||
        !interval_option(line, "T", &(struct interval){0}) ||
        !format_choose(session, "LSB_BJOBS_FORMAT", "l A", &listing.format))
        return;
    check_targets(&session->arena, &listing.query);
    job_format_ask_for(&listing.format, &listing.query.list);
    listing.query.visit = show_row;
    query_visit(&listing.query, view_of(&session->arena, spec));
}

/* The operands stand for the values of its keys, as KEY=value. */
static void list_queue(struct session *session)
{
    struct arena *arena = &session->arena;
    Pb__QueueView *queue = MESSAGE_NEW(arena, queue_view);
    queue->closed = queue->inactive = MESSAGE_NEW(arena, latch);
    queue->run_limit_ms = queue->memory_limit_bytes = MESSAGE_NEW(arena, job_limit);
    queue->slots = arena_alloc(arena, JOB_STATES, sizeof *queue->slots);
    queue->n_slots = JOB_STATES;
    EACH (operand, session->line.operands.items, session->line.operands.count) {
        Pb__Setting *setting = MESSAGE_NEW(arena, setting);
        char *value = *operand;
        setting->key = strsep(&value, "=");
        setting->value = field_text(value);
        MESSAGE_PUSH(arena, queue, settings, setting);
    }
    struct queue_style style = {session, session->hosts};
    struct format format = queue_format(&style);
    if (format_choose(session, "LSB_BQUEUES_FORMAT", "l r", &format))
        lay_out(&format, queue);
}

/* Returns the job as the line leaves it. */
static Pb__JobSpec *take_line(struct session *session, const char *text, Pb__JobSpec *spec)
{
    struct strings words;
    struct error err;
    if (split_words(&session->arena, text, &words, &err) != SPLIT_COMPLETE || !words.count)
        return spec;
    const struct lsf_command *command = lsf_command_named(words.items[0]);
    session->line = (struct command_line){0};
    if (!command ||
        !options_parse(&session->arena, command->syntax,
                       (struct strings){words.items + 1, words.count - 1}, &session->line, &err))
        return spec;
    if (command == &bsub_command)
        return submit(session, spec);
    if (command == &bmod_command)
        return modify(session, spec);
    if (command == &bqueues_command)
        list_queue(session);
    else
        list_job(session, spec);
    return spec;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct session session = {0};
    struct arena *arena = &session.arena;
    /* With its hosts known, a session has nothing to ask a controller. */
    session.hosts = MESSAGE_NEW(arena, cluster);
    struct request plain = request_plain(arena);
    Pb__JobSpec *spec = MESSAGE_NEW(arena, job_spec);
    spec->request = request_to_wire(arena, &plain);
    struct strings lines = text_split(arena, arena_copy(arena, data, size), "\n");
    EACH (line, lines.items, MIN(lines.count, MOST_LINES))
        spec = take_line(&session, *line, spec);
    session_close(&session);
    return 0;
}
