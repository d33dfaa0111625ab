#include "engine/scenario.h"

#define PRIORITIES "MAX_USER_PRIORITY = 100"
#define PREEMPTING(action)                                                                         \
    NORMAL("PREEMPT_ACTION = " action) QUEUE("high", "PRIORITY = 9\nPREEMPTION = PREEMPTIVE")

/* A low gang of 4 tasks with a minimum of 2: two that began it, and two that joined. */
#define LOW_GANG(keys)                                                                             \
    {1, 4},                                                                                        \
    {                                                                                              \
        NORMAL("PREEMPT_WITHIN_QUEUE = PRIORITY\n" keys), PRIORITIES                               \
    }
#define LOW_GANG_STARTS                                                                            \
    JOB(.slots = 2, .priority = 10), JOB(.leader = 1, .indices = "1-2", .priority = 10),           \
        STATES("RRR")

static const struct scenario scenarios[] = {
    {"two gangs of 4 on 6 slots get 4 and 0",
     {2, 3},
     {0},
     {JOB(.slots = 4), JOB(.slots = 4), SLOTS("4 0"),
      WHY(2, "needs 4 slots at once; the hosts together have room for 2 slots...")}},
    {"on full hosts it is still told its whole need",
     {2, 3},
     {0},
     {JOB(.slots = 6), JOB(.slots = 4), SLOTS("6 0"),
      WHY(2, "needs 4 slots at once; the hosts together have room for 0 slots | ...")}},
    {"with a minimum of 2, 4 and 2",
     {2, 3},
     {0},
     {JOB(.slots = 4), JOB(.slots = 2, .max_slots = 4), SLOTS("4 2")}},
    {"or its other tasks join it as room frees",
     {2, 3},
     {0},
     {JOB(.slots = 4), JOB(.slots = 2), JOB(.leader = 2, .indices = "1-2"), SLOTS("4 2 0"), END(1),
      SLOTS("0 2 2")}},
    {"tasks join only a job that runs",
     {1, 3},
     {0},
     {JOB(.slots = 2), JOB(.slots = 2), JOB(.leader = 2), STATES("RPP"),
      WHY(3, "the job that it is to join, 2, is not running"), END(1), STATES("DRR")}},
    {"and not one that is stopped, or over",
     {1, 3},
     {0},
     {JOB(.slots = 1), STATES("R"), STOP(1), JOB(.leader = 1), STATES("UP"), RESUME(1),
      STATES("RR"), END(1), JOB(.leader = 1), STATES("DRP")}},
    {"every role needs its minimum",
     {2, 4},
     {TWO_LICENCES},
     {JOB(.requirement = "rusage[lic=1]"),
      JOB(.slots = 5, .requirement = "3*{select[hname == h1]} + 2*{rusage[lic=1/task]}"),
      STATES("RP"), WHY(2, "...lic: needs ..."), END(1), SLOTS("0 5")}},
    {"the last role takes the remaining tasks",
     {2, 4},
     {0},
     {JOB(.slots = 4, .requirement = "1*{select[hname == h2]} + {select[hname == h1]}"),
      ON(1, "h2 3*h1")}},
    {"an easy role leaves a choosy one its only host",
     {2, 2, 1},
     {0},
     {JOB(.slots = 4, .requirement = "2*{rusage[mem=1]} + 2*{select[hname == h1]}"),
      ON(1, "2*h2 2*h1")}},
    {"workers stay near their servers, which keep apart",
     {0},
     {0},
     {HOST("h1", {"slots", 2}), HOST("h2", {"slots", 1}), HOST("h3", {"slots", 4}),
      JOB(.slots = 5, .requirement = "2*{span[ptile=1]} + 3*{near[1]}"), ON(1, "4*h3 h1")}},
    {"the design note's six tasks",
     {0},
     {0},
     {HOST("h1", {"slots", 2}), HOST("h2", {"slots", 1}), HOST("h3", {"slots", 4}),
      JOB(.slots = 6, .requirement = "2*{span[ptile=1]} + 4*{near[1]}"), ON(1, "4*h3 2*h1")}},
    {"nearness beats an emptier host, and is only a preference",
     {2, 4},
     {0},
     {JOB(.slots = 3, .requirement = "1*{select[hname == h2]} + 2*{near[1]}"), ON(1, "3*h2"),
      JOB(.slots = 3, .requirement = "1*{select[hname == h2]} + 2*{near[1]}"), ON(2, "h2 2*h1")}},
    {"a gang that fails to launch gives back everything",
     {2, 2},
     {0},
     {JOB(.slots = 4), JOB(.slots = 2), STATES("RP"), FAIL_LAUNCH(1), STATES("PR"),
      WHY(1, "...a job just failed to start on h1 (no image)..."), END(2), WAIT(60), STATES("RD")}},
    {"a preemptor waits for every slow victim, and nobody takes its room",
     {1, 2},
     {PREEMPTING("REQUEUE")},
     {JOB(.slots = 1), JOB(.slots = 1), STATES("RR"), JOB("high", .slots = 2), WISH(3, "stop"),
      WHY(3, "it starts as soon as the jobs that it displaced have made way"),
      WHY(1, "it is being ended to make room for job 3"), END(1), WAIT(600), STATES("PSR"),
      WISH(3, "stop"), END(2), WISH(3, "run"), STATES("PPR")}},
    {"room that is being vacated serves a second preemptor",
     {1, 3},
     {PREEMPTING("KILL")},
     {JOB(.slots = 1), JOB(.slots = 2), STATES("RR"), JOB("high"), STATES("RSR"), JOB("high"),
      STATES("RSRR"), WISH(4, "stop"), VICTIMS_END, WISH(4, "run"), STATES("RFRR")}},
    {"a high gang of 2 evicts exactly the 2 that joined",
     LOW_GANG("PROTECT_GANGS = Y"),
     {LOW_GANG_STARTS, JOB(.slots = 2, .priority = 100), VICTIMS_END, STATES("RPPR")}},
    {"a high gang of 3 evicts none",
     LOW_GANG("PROTECT_GANGS = Y"),
     {LOW_GANG_STARTS, JOB(.slots = 3, .priority = 100), STATES("RRRP"),
      WHY(3, "needs 3 slots; h1 has 0 slots, ...; preempting would bring that to only 2 slots | it "
             "may not preempt job 1, because of the protection of gangs")}},
    {"without protection it evicts 3",
     LOW_GANG(""),
     {LOW_GANG_STARTS, JOB(.slots = 3, .priority = 100), VICTIMS_END, SLOTS("0 1 3")}},
    {"a task never preempts the job that it is to join",
     LOW_GANG(""),
     {JOB(.slots = 4, .priority = 10), STATES("R"), JOB(.leader = 1, .priority = 100),
      STATES("RP")}},
};

int main(void)
{
    return RUN_SCENARIOS(scenarios);
}
