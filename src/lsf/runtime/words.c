#include "lsf/runtime/words.h"

#include "lsf/syntax/requirement.h"
#include "model/queue.h"
#include "wire/convert.h"

const char *lsf_state_name(enum job_state state)
{
    static const char *const names[JOB_STATES] = {
        [STATE_PENDING] = "PEND",    [STATE_HELD] = "PSUSP",    [STATE_RUNNING] = "RUN",
        [STATE_SUSPENDED] = "SSUSP", [STATE_STOPPED] = "USUSP", [STATE_DONE] = "DONE",
        [STATE_FAILED] = "EXIT",
    };
    return state < JOB_STATES ? names[state] : "UNKWN";
}

const char *lsf_ending_text(enum ending ending)
{
    static const char *const texts[ENDINGS] = {
        [ENDING_OWNER] = "TERM_OWNER: job killed by owner",
        [ENDING_ADMIN] = "TERM_ADMIN: job killed by root or LSF administrator",
        [ENDING_OWNER_FORCED] = "TERM_FORCE_OWNER: job killed by owner without time for cleanup",
        [ENDING_ADMIN_FORCED] =
            "TERM_FORCE_ADMIN: job killed by root or LSF administrator without time for cleanup",
        [ENDING_RUN_LIMIT] = "TERM_RUNLIMIT: job killed after reaching LSF run time limit",
        [ENDING_MEMORY_LIMIT] = "TERM_MEMLIMIT: job killed after reaching LSF memory usage limit",
        [ENDING_OUTSIDE_SIGNAL] = "TERM_EXTERNAL_SIGNAL: job killed by a signal external to LSF",
        [ENDING_LOST] =
            "TERM_UNKNOWN: job lost when its host restarted or its supervisor was killed",
        [ENDING_PREEMPTED] = "TERM_PREEMPT: job killed after preemption",
        [ENDING_WINDOW] = "TERM_WINDOW: job killed after queue run window closed",
        [ENDING_LOAD] = "TERM_LOAD: job killed after load exceeds threshold",
        [ENDING_REBALANCED] = "TERM_LOAD: job killed and requeued to rebalance the hosts",
        [ENDING_SENT_HOME] = "TERM_MC_RECALL: job returned to its submission cluster",
        [ENDING_CPU_LIMIT] = "TERM_CPULIMIT: job killed after reaching LSF CPU usage limit",
        [ENDING_SWAP_LIMIT] = "TERM_SWAP: job killed after reaching LSF swap usage limit",
        [ENDING_PROCESS_LIMIT] = "TERM_PROCESSLIMIT: job killed after reaching LSF process limit",
        [ENDING_THREAD_LIMIT] = "TERM_THREADLIMIT: job killed after reaching LSF thread limit",
        [ENDING_DEADLINE] = "TERM_DEADLINE: job killed after deadline expires",
        [ENDING_OWNER_REQUEUED] = "TERM_REQUEUE_OWNER: job killed and requeued by owner",
        [ENDING_ADMIN_REQUEUED] =
            "TERM_REQUEUE_ADMIN: job killed and requeued by root or LSF administrator",
        [ENDING_CHECKPOINT] = "TERM_CHKPNT: job killed after checkpointing",
        [ENDING_NO_DIRECTORY] = "TERM_CWD_NOTEXIST: its working directory cannot be entered",
        [ENDING_ORPHANED] = "TERM_ORPHAN_SYSTEM: job killed because its dependency can never hold",
        [ENDING_PREPARATION] = "TERM_PRE_EXEC_FAIL: job killed after reaching pre-exec retry limit",
    };
    return ending < ENDINGS ? texts[ending] : texts[ENDING_LOST];
}

char *lsf_element_id(struct arena *arena, job_id job, uint32_t index)
{
    return index ? arena_printf(arena, "%lu[%u]", job, index) : arena_printf(arena, "%lu", job);
}

char *lsf_job_name(struct arena *arena, const Pb__JobSpec *spec, uint32_t index)
{
    const char *name = text_or(spec->name, spec->command);
    return text_flatten(index ? arena_printf(arena, "%s[%u]", name, index)
                              : arena_string(arena, name));
}

enum {
    UTF8_MAX_TAIL = 3
};

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

size_t lsf_fitting_length(const char *text, size_t limit)
{
    size_t length = strnlen(text, limit);
    for (size_t back = 0; back <= MIN(length, UTF8_MAX_TAIL); back++)
        if (!continues_character(text[length - back]))
            return (unsigned char)text[length - back] >= 0xC0 ? length - back : length;
    return length;
}

const char *lsf_keep_tail(struct arena *arena, const char *text, size_t width)
{
    size_t length = strlen(text);
    if (length <= width)
        return text;
    const char *tail = text + length - width + 1;
    for (int skipped = 0; skipped < UTF8_MAX_TAIL && continues_character(*tail); skipped++)
        tail++;
    return arena_printf(arena, "*%s", tail);
}

struct host_slots lsf_host_slots(struct arena *arena, Pb__Holding *const *holdings, size_t count)
{
    struct host_slots hosts = {0};
    EACH (holding, holdings, count) {
        if (!text_equal((*holding)->resource, RESOURCE_NAME(RESOURCE_SLOTS)))
            continue;
        ARENA_PUSH(arena, hosts.items, hosts.count, *holding);
        hosts.total += (*holding)->amount;
    }
    return hosts;
}

char *lsf_join_hosts(struct arena *arena, struct host_slots hosts, const char *separator,
                     bool counted)
{
    struct buffer text = {0};
    EACH (host, hosts.items, hosts.count) {
        for (int64_t i = 0; i < (counted ? 1 : (*host)->amount); i++) {
            buffer_separate(&text, separator);
            if (counted && (*host)->amount > 1)
                buffer_printf(&text, "%ld*", (*host)->amount);
            buffer_puts(&text, (*host)->host);
        }
    }
    return buffer_finish(&text, arena);
}

int64_t lsf_amount_held(Pb__Holding *const *holdings, size_t count, const char *resource)
{
    int64_t amount = 0;
    EACH (holding, holdings, count)
        amount += text_equal((*holding)->resource, resource) ? (*holding)->amount : 0;
    return amount;
}

const char *lsf_slot_limit_text(struct arena *arena, int64_t slots)
{
    return slots == UNLIMITED ? "-" : arena_printf(arena, "%ld", slots);
}

struct task_range lsf_task_range(const Pb__Request *request)
{
    struct task_range range = {0};
    MESSAGE_EACH (group, request, groups) {
        range.least += (*group)->min_tasks;
        range.most += (*group)->max_tasks;
    }
    return range;
}

const char *lsf_requirement_text(struct arena *arena, const Pb__Request *request)
{
    struct request parsed;
    return request_from_wire(arena, request, &parsed) ? lsf_format_requirement(arena, &parsed) : "";
}
