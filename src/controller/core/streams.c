/* streams.c - calls that are led on to a host, after which frames only pass through.
 * Nothing of a stream is stored. When its way is cut the command calls again, and the two ends go
 * on from where they were. */
#include "controller/core/partners/partners.h"

struct destination {
    struct host *host;
    struct run *run;          /* NULL if the element has finished. */
    const Pb__Status *status; /* Or NULL. */
    uint64_t attempt;
};

static void find_finished(const struct core *core, const struct call *call,
                          struct destination *destination)
{
    const Pb__Element *element = call->inquiry.element;
    if (element && element->n_holdings && state_in(element->state, STATES_FINISHED))
        *destination =
            (struct destination){engine_find_host(core->engine, element->holdings[0]->host),
                                 .status = element->status, .attempt = element->attempt};
}

static enum refusal_code find_element(struct core *core, struct call *call,
                                      struct destination *destination)
{
    const Pb__Attach *attach = call->message->attach;
    if (attach->purpose == PB__ATTACH__PURPOSE__OUTPUT)
        find_finished(core, call, destination);
    if (destination->host)
        return call->inquiry.owner == call->caller->uid ? REFUSED_NOTHING : REFUSED_PERMISSION;
    struct job *job;
    enum refusal_code absence = find_unfinished(core, attach->job, &job);
    if (absence)
        return absence;
    if (job->owner != call->caller->uid)
        return REFUSED_PERMISSION;
    uint32_t position =
        job->indices.range_count ? indices_position(&job->indices, attach->index) : 0;
    if (position == NO_POSITION)
        return REFUSED_NO_JOB;
    struct run *run = job_member_at(job, position)->runs;
    while (run && run->position != position)
        run = run->job_next;
    if (!run)
        return state_in(job->marks[position].state, STATES_WAITING) ? REFUSED_NOT_STARTED
                                                                    : REFUSED_FINISHED;
    *destination =
        (struct destination){run_first_host(run), run, run_status(&call->arena, run), run->attempt};
    return REFUSED_NOTHING;
}

static struct refusal find_destination(struct core *core, struct call *call,
                                       struct destination *destination)
{
    const Pb__Attach *attach = call->message->attach;
    bool is_task = attach->purpose == PB__ATTACH__PURPOSE__TASK;
    if ((unsigned)attach->purpose > PB__ATTACH__PURPOSE__OUTPUT ||
        (is_task && (!attach->task || !attach->task->id || !attach->task->n_words)) ||
        pb__attach__get_packed_size(attach) > PAYLOAD_MAX_BYTES)
        return (struct refusal){REFUSED_MALFORMED};
    enum refusal_code absence = find_element(core, call, destination);
    if (absence)
        return (struct refusal){absence};
    if (destination->run && destination->run->trip)
        return trip_refusal(destination->run, &call->arena);
    if (attach->attempt && attach->attempt != destination->attempt)
        return (struct refusal){REFUSED_FINISHED};
    if (is_task) {
        destination->host = engine_find_host(core->engine, attach->task->host);
        if (!destination->run || !run_is_on(destination->run, destination->host))
            return (struct refusal){REFUSED_NO_HOST, attach->task->host,
                                    "Tasks may run only on the job's own hosts."};
    }
    if (!link_to(core, destination->host))
        return (struct refusal){REFUSED_HOST_UNREACHABLE, destination->host->name};
    return (struct refusal){REFUSED_NOTHING};
}

static struct call *find_onward(const struct link *link, uint32_t stream)
{
    struct call *call;
    HASH_FIND(onward_hh, link->onward, &stream, sizeof stream, call);
    return call;
}

static void lead_on(struct core *core, struct call *call, const struct destination *destination)
{
    struct link *link = link_to(core, destination->host);
    do
        call->onward_stream = ++core->last_onward_stream | STREAM_ONWARD;
    while (find_onward(link, call->onward_stream));
    call->onward = link;
    HASH_ADD(onward_hh, link->onward, onward_stream, sizeof call->onward_stream, call);
    Pb__Open open = PB__OPEN__INIT;
    open.attach = call->message->attach;
    open.attempt = destination->attempt;
    open.reader = call->caller;
    const Pb__Status *status = destination->status;
    if (status && (*status->output_at || *status->errors_at || destination->run)) {
        MESSAGE_PUSH(&call->arena, &open, paths, status->output_at);
        MESSAGE_PUSH(&call->arena, &open, paths, status->errors_at);
    } else if (status) {
        open.paths = open.attach->delivered;
        open.n_paths = open.attach->n_delivered;
    }
    round_send(core->round, link->id, FRAME_OPEN, call->onward_stream, &open.base);
}

/* A host other than the first hears of a job when it is given a task. */
void handle_attach(struct core *core, struct call *call)
{
    struct destination destination = {0};
    struct refusal refusal = find_destination(core, call, &destination);
    if (refusal.code) {
        call_refuse(core, call, refusal);
        return;
    }
    bool elsewhere = destination.run && destination.host != run_first_host(destination.run);
    if (elsewhere)
        destination.run->may_have_tasks = true;
    if (elsewhere && !call->message->attach->attempt)
        order_send_launch(core, link_to(core, destination.host), destination.run);
    lead_on(core, call, &destination);
}

/* These go with a round, so as not to overtake the frame that opened the stream. */
static void send_empty(struct core *core, const struct link *link, enum frame_kind kind,
                       uint32_t stream)
{
    VEC_PUSH(core->round->outgoing, (struct outgoing){link->id, {kind, stream}});
}

void stream_leave_host(struct core *core, struct call *call, enum frame_kind how)
{
    if (!call->onward)
        return;
    send_empty(core, call->onward, how, call->onward_stream);
    HASH_DELETE(onward_hh, call->onward->onward, call);
    call->onward = NULL;
}

void stream_hang_up(struct core *core, struct call *call)
{
    send_empty(core, call->link, FRAME_CLOSE, call->stream);
    call_end(core, call);
}

void core_cut_passing(struct core *core)
{
    stream_hang_up(core, core->passing_for);
}

static void pass(struct core *core, struct call *call, const struct link *to, uint32_t stream,
                 const struct frame *frame)
{
    core->passing_for = call;
    core->passing = (struct outgoing){to->id, {frame->kind, stream, frame->body}};
}

bool streams_from_caller(struct core *core, struct call *call, const struct frame *frame)
{
    if (call->onward)
        pass(core, call, call->onward, call->onward_stream, frame);
    return frame->body.size <= DATA_MAX_BYTES;
}

bool streams_from_host(struct core *core, struct link *link, const struct frame *frame)
{
    struct call *call = find_onward(link, frame->stream);
    bool passes = frame->kind == FRAME_DATA || frame->kind == FRAME_REPLY;
    if (call && passes)
        pass(core, call, call->link, call->stream, frame);
    else if (call)
        stream_hang_up(core, call);
    return passes ? frame->body.size <= DATA_MAX_BYTES : frame->kind == FRAME_CLOSE;
}
