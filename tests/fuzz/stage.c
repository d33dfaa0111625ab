#include "stage.h"

#include "base/os/files.h"
#include "cage.h"
#include "fuzz.h"
#include "launch.h"
#include "notation.h"

#include <unistd.h>

#define CHECKPOINT_FILE "ck/1/chklog"

enum {
    MOST_LINES = 30
};

static const struct policy *stage_policy(void)
{
    static const char files[] =
        "Begin Queue\nQUEUE_NAME = normal\nPRIORITY = 1\nFAIRSHARE = USER_SHARES[[default, 1]]\n"
        "BACKFILL = Y\nEXCLUSIVE = Y\nRCVJOBS_FROM = far\nEnd Queue\n"
        "Begin Queue\nQUEUE_NAME = high\nPRIORITY = 2\nPREEMPTION = PREEMPTIVE\nRUNLIMIT = 60\n"
        "USERS = team\nHOSTS = rack\nQJOB_LIMIT = 6\nRES_REQ = rusage[lic=1]\nMEMLIMIT = 100\n"
        "JOB_STARTER = env %USRCMD\nPRE_EXEC = true\nRUN_WINDOW = 1:00-23:00\nEnd Queue\n"
        "Begin Queue\nQUEUE_NAME = away\nSNDJOBS_TO = normal@far\nHOSTS = none\nEnd Queue\n"
        "@@ lsb.params\n"
        "Begin Parameters\nDEFAULT_QUEUE = normal\nMAX_USER_PRIORITY = 100\nEnd Parameters\n"
        "@@ lsb.hosts\nBegin HostGroup\nGROUP_NAME GROUP_MEMBER\nrack (h1 h2)\nEnd HostGroup\n"
        "@@ lsb.users\nBegin UserGroup\nGROUP_NAME GROUP_MEMBER\nteam (ann)\nEnd UserGroup\n"
        "@@ lsb.resources\nBegin Limit\nNAME = each\nPER_USER = all\nSLOTS = 7\nEnd Limit\n"
        "@@ lsb.applications\n"
        "Begin Application\nNAME = box\nCONTAINER = docker[image($LSB_CONTAINER_IMAGE)]\n"
        "End Application\n"
        "@@ lsf.shared\nBegin Resource\nRESOURCENAME TYPE INTERVAL INCREASING\n"
        "lic Numeric 30 N\nEnd Resource\n";
    static const struct policy *policy;
    if (!policy)
        policy = site_load(
            "lsb.queues lsb.params lsb.hosts lsb.users lsb.resources lsb.applications lsf.shared",
            files);
    return policy;
}

static void hear_link(struct stage *stage, size_t host, struct bytes body)
{
    struct arena arena = {0};
    Pb__Link *message = MESSAGE_UNPACK(&arena, link, body);
    INVARIANT(message);
    if (message->kind_case == PB__LINK__KIND_LAUNCH) {
        launch_rehearse(&arena, message->launch);
        VEC_PUSH(stage->attempts[host], message->launch->order->attempt);
    }
    arena_free(&arena);
}

static void hear(struct rig *rig, const struct outgoing *outgoing)
{
    struct stage *stage = CONTAINER_OF(rig, struct stage, rig);
    const struct frame *frame = &outgoing->frame;
    size_t host = outgoing->link - RIG_LINK;
    if (frame->kind == FRAME_REPLY && frame->stream == rig->stream)
        VEC_PUSH(stage->replies, arena_bytes(rig->arena, frame->body));
    else if (frame->kind == FRAME_LINK && host < ARRAY_LEN(stage->attempts))
        hear_link(stage, host, frame->body);
}

static const char *read_file(struct arena *arena, const char *name)
{
    struct buffer text = {0};
    file_read(file_resolve(arena, fence_folder(), name), SIZE_MAX, &text);
    return buffer_finish(&text, arena);
}

/* An input gives it in notation. */
static void pack_checkpoint(struct arena *arena)
{
    struct strings words = text_split(arena, read_file(arena, CHECKPOINT_FILE), BLANKS);
    struct bytes launch = notation_pack(arena, &pb__launch__descriptor, words);
    if (access(fence_in(CHECKPOINT_FILE).text, F_OK) == 0)
        fence_write(arena, CHECKPOINT_FILE, launch.data, launch.size);
}

struct strings stage_open(struct stage *stage, struct arena *arena, const char *names,
                          const char *input)
{
    struct policy *policy = policy_derive(stage_policy());
    site_write(arena, arena_printf(arena, "lines " CHECKPOINT_FILE " %s", names), input);
    *stage = (struct stage){{arena, policy, hear}, torque_config_read(fence_folder()), policy};
    if (stage->torque && stage->torque->loads)
        policy->torque = stage->torque;
    pack_checkpoint(arena);
    struct strings lines = text_split(arena, read_file(arena, "lines"), "\n");
    rig_open(&stage->rig);
    cage_shut(&stage->rig.now_ms);
    core_open_own_link(stage->rig.core, RIG_LINK + 1);
    for (size_t host = 0; host < ARRAY_LEN(stage->attempts); host++)
        rig_say_words(
            &stage->rig, RIG_LINK + host,
            arena_printf(
                arena,
                "hello { host h%zu boot_id b load { "
                "attributes { resource slots number 4 } "
                "attributes { resource lic number 2 } "
                "attributes { resource maxmem number 8e9 } "
                "attributes { resource mem number 8e9 } "
                "attributes { resource ncpus number 2 units { } units { index 1 core 1 } } "
                "attributes { resource ngpus_physical number 1 units { } } } }",
                host + 1));
    return (struct strings){lines.items, MIN(lines.count, MOST_LINES)};
}

void stage_close(struct stage *stage)
{
    rig_close(&stage->rig);
    cage_open();
    policy_destroy(stage->policy);
    torque_config_destroy(stage->torque);
    EACH (attempts, stage->attempts, ARRAY_LEN(stage->attempts))
        VEC_FREE(*attempts);
    VEC_FREE(stage->replies);
}

/* A job that starts meanwhile is left for the next line. */
static void report(struct stage *stage, size_t host, Pb__Phase phase, const char *code)
{
    struct rig *rig = &stage->rig;
    size_t count = stage->attempts[host].count;
    for (size_t i = 0; i < count && core_has_link(rig->core, RIG_LINK + host); i++)
        rig_say_words(
            rig, RIG_LINK + host,
            arena_printf(rig->arena,
                         "status { attempt %lu phase %d start_ms %ld end_ms %ld run_ms 9000 "
                         "usage { cpu_ms 5000 memory_bytes 9000000 } exit_code %s }",
                         stage->attempts[host].items[i], phase, FUZZ_NOW_MS,
                         phase == PB__PHASE__FINISHED ? rig->now_ms : 0, code));
    while (phase == PB__PHASE__FINISHED && count--)
        VEC_REMOVE(stage->attempts[host], 0);
}

bool stage_direct(struct stage *stage, const char *line)
{
    bool ends = text_starts(line, "end ");
    if (text_equal(line, "wait")) {
        rig_take_line(&stage->rig, line);
        return true;
    }
    if (!ends && !text_equal(line, "start"))
        return false;
    for (size_t host = 0; host < ARRAY_LEN(stage->attempts); host++)
        report(stage, host, ends ? PB__PHASE__FINISHED : PB__PHASE__STARTED,
               ends ? line + strlen("end ") : "0");
    return true;
}
