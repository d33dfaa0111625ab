#include "engine/scenario.h"

#define HIGH(keys) QUEUE("high", "PRIORITY = 9\n" keys)
#define QUEUES(low_keys) NORMAL(low_keys) HIGH("PREEMPTION = PREEMPTIVE")
#define CONTEST(want) JOB(.slots = 1), STATES("R"), JOB("high"), STATES(want)
#define MAY(name, queues, want)                                                                    \
    {                                                                                              \
        name, {1, 1}, {queues},                                                                    \
        {                                                                                          \
            CONTEST(want)                                                                          \
        }                                                                                          \
    }
#define ACTION(name, keys, wish, want)                                                             \
    {                                                                                              \
        name, {1, 1}, {QUEUES(keys)},                                                              \
        {                                                                                          \
            CONTEST("SR"), WISH(1, wish), VICTIMS_END, STATES(want)                                \
        }                                                                                          \
    }
#define SPARED(id, why)                                                                            \
    WHY(id, "needs 1 slot; h1 has 0 slots, job 1 holds 1 slot | it may not preempt job 1, "        \
            "because of " why)

/* The guard begins to hold when the job has run for so long, of its 100 minutes. */
#define FROM(name, key, minutes, why)                                                              \
    {name ", just before",                                                                         \
     {1, 1},                                                                                       \
     {QUEUES(key)},                                                                                \
     {JOB(.limit_s = MINUTES(100)), WAIT(MINUTES(minutes) - 1), JOB("high"), STATES("SR")}},       \
    {                                                                                              \
        name, {1, 1}, {QUEUES(key)},                                                               \
        {                                                                                          \
            JOB(.limit_s = MINUTES(100)), WAIT(MINUTES(minutes)), JOB("high"), SPARED(2, why)      \
        }                                                                                          \
    }

/* The job may be preempted once it has run unbroken for so long. */
#define UNTIL(name, minutes, ...)                                                                  \
    {                                                                                              \
        name, {1, 1}, {__VA_ARGS__},                                                               \
        {                                                                                          \
            JOB(.application = "sim"), STATES("R"), JOB("high"), WAIT(MINUTES(minutes) - 1),       \
                SPARED(2, "how lately it started or resumed"), WAIT(1), STATES("SR")               \
        }                                                                                          \
    }
#define WIDE_THEN_NARROW                                                                           \
    JOB(.slots = 2), WAIT(60), JOB(.indices = "1-2"), WAIT(60), JOB("high", .slots = 2)

static const struct scenario scenarios[] = {
    {"a victim does not resume into the room of a stopped job",
     {1, 2},
     {NORMAL("") QUEUE("other", "") HIGH("PREEMPTION = PREEMPTIVE[normal]")},
     {JOB("other"), JOB(.slots = 1), STATES("RR"), STOP(1), JOB("high"), STATES("USR"), RESUME(1),
      STATES("RSR"), END(3), STATES("RRD")}},
    MAY("a preemptable queue", NORMAL("PREEMPTION = PREEMPTABLE") HIGH(""), "SR"),
    MAY("preemptable by name", NORMAL("PREEMPTION = PREEMPTABLE[high]") HIGH(""), "SR"),
    MAY("preemptable by another",
        NORMAL("PREEMPTION = PREEMPTABLE[other]") HIGH("") QUEUE("other", "PRIORITY = 5"), "RP"),
    MAY("one side is enough",
        QUEUES("PREEMPTION = PREEMPTABLE[other]") QUEUE("other", "PRIORITY = 5"), "SR"),
    MAY("an equal priority is not", QUEUES("PRIORITY = 9"), "RP"),
    {"a queue may be both",
     {1, 1},
     {NORMAL("PREEMPTION = PREEMPTABLE[top]") HIGH("PREEMPTION = PREEMPTIVE PREEMPTABLE")
          QUEUE("top", "PRIORITY = 20")},
     {CONTEST("SR"), JOB("top"), STATES("SSR"), END(3), STATES("SRD"), END(2), STATES("RDD")}},
    {"two slots with one victim in reach suspend nobody",
     {1, 2},
     {QUEUES("")},
     {JOB("high"), JOB(.slots = 1), STATES("RR"), JOB("high", .slots = 2), STATES("RRP"),
      WHY(3, "needs 2 slots; h1 has 0 slots, ...; preempting would bring that to only 1 slot")}},
    {"the fewest victims",
     {1, 4},
     {QUEUES(""), "PREEMPT_FOR = MINI_JOB"},
     {WIDE_THEN_NARROW, STATES("SRRR")}},
    {"or the youngest",
     {1, 4},
     {QUEUES(""), "PREEMPT_FOR = LEAST_RUN_TIME"},
     {WIDE_THEN_NARROW, STATES("RSSR")}},
    {"a victim resumes on its own host",
     {2, 1},
     {QUEUES("")},
     {JOB(.slots = 1), JOB(.slots = 1), ON(1, "h1"), JOB("high", .hosts = "h1"), STATES("SRR"),
      END(2),
      WHY(1, "it was preempted by job 3 | needs 1 slot; h1 has 0 slots, job 3 holds 1 slot"),
      JOB(.hosts = "h1"), END(3), STATES("RDDP")}},
    ACTION("suspending", "", "warn", "SR"),
    ACTION("requeueing", "PREEMPT_ACTION = REQUEUE", "end", "PR"),
    ACTION("killing", "PREEMPT_ACTION = KILL", "end", "FR"),
    ACTION("TERMINATE_WHEN kills", "TERMINATE_WHEN = PREEMPT", "end", "FR"),
    ACTION("unless there is an action", "TERMINATE_WHEN = PREEMPT\nPREEMPT_ACTION = SUSPEND",
           "warn", "SR"),
    ACTION("brequeue as a control", "JOB_CONTROLS = SUSPEND[brequeue $LSB_JOBID]", "end", "PR"),
    ACTION("bkill as a control", "JOB_CONTROLS = SUSPEND[bkill $LSB_JOBID]", "end", "FR"),
    ACTION("a control yields to the keys",
           "JOB_CONTROLS = SUSPEND[brequeue $LSB_JOBID]\nTERMINATE_WHEN = PREEMPT", "end", "FR"),
    {"a requeued job runs again under its number",
     {1, 1},
     {QUEUES("PREEMPT_ACTION = REQUEUE")},
     {CONTEST("SR"), VICTIMS_END, END(2), STATES("RD")}},
    {"within a queue, only a strictly lower priority is requeued",
     {1, 1},
     {NORMAL("PREEMPT_WITHIN_QUEUE = PRIORITY"), "MAX_USER_PRIORITY = 100"},
     {JOB(.priority = 10), STATES("R"), JOB(.priority = 10), STATES("RP"), JOB(.priority = 11),
      VICTIMS_END, STATES("PPR")}},
    {"by share, while the preemptor's stays at or below the victim's",
     {1, 5},
     {NORMAL("FAIRSHARE = DRF\nPREEMPT_WITHIN_QUEUE = SHARE")},
     {JOB(.indices = "1-5"), SLOTS("5"), JOB(.user = "bob", .indices = "1-5"), VICTIMS_END,
      SLOTS("3 2"), WAIT(600), VICTIMS_END, SLOTS("3 2")}},
    {"a job with a reservation preempts as soon as another's share has grown",
     {2, 2},
     {NORMAL("FAIRSHARE = DRF\nPREEMPT_WITHIN_QUEUE = SHARE\nRESERVATION_DEPTH = 1")},
     {JOB(.slots = 2, .hosts = "h1"), STATES("R"), JOB(.user = "bob", .slots = 2, .hosts = "h1"),
      STATES("RP"), JOB(.slots = 2, .hosts = "h2"), STATES("SRR")}},
    {"evicting frees even what is not preemptable",
     {1, 4, 8},
     {QUEUES("PREEMPT_ACTION = KILL")},
     {JOB(NEEDS("mem=8G")), STATES("R"), JOB("high", NEEDS("mem=1G")), VICTIMS_END, STATES("FR")}},
    {"a site's resource on each host",
     {2, 4},
     {QUEUES(""), "PREEMPTABLE_RESOURCES = card",
      .shared = SECTION("Resource", "RESOURCENAME TYPE\ncard Numeric"),
      .cluster = SECTION("ResourceMap", "RESOURCENAME LOCATION\ncard (1@[default])")},
     {JOB(NEEDS("card=1")), JOB(NEEDS("card=1")), JOB(.hosts = "h1"), STATES("RRR"),
      JOB("high", NEEDS("card=1"), .hosts = "h1"), STATES("SRRR")}},
    {"scratch space",
     {0},
     {QUEUES(""), "PREEMPTABLE_RESOURCES = tmp"},
     {HOST("h1", {"slots", 4}, {"tmp", GIB}), JOB(NEEDS("tmp=1G")), STATES("R"),
      JOB("high", NEEDS("tmp=1")), STATES("SR")}},
    {"a licence that is not listed",
     {1, 4},
     {QUEUES(""), TWO_LICENCES},
     {JOB(NEEDS("lic=2")), STATES("R"), JOB("high", NEEDS("lic=1")),
      WHY(2,
          "lic: needs 1; the shared counter has 0, job 1 holds 2; preemption does not free lic")}},
    {"an exclusive job is spared",
     {1, 1},
     {QUEUES("EXCLUSIVE = Y")},
     {JOB(.exclusive = true), STATES("R"), JOB("high"),
      WHY(2, "it cannot share h1 with an exclusive job, such as job 1 | it may not preempt job 1, "
             "because of its exclusive hold on its hosts"),
      RECONFIGURE(QUEUES("EXCLUSIVE = Y"), "PREEMPT_JOBTYPE = EXCLUSIVE"), STATES("SR")}},
    {"an exclusive preemptor clears the host",
     {1, 4},
     {NORMAL("") HIGH("PREEMPTION = PREEMPTIVE\nEXCLUSIVE = Y"), "PREEMPT_JOBTYPE = EXCLUSIVE"},
     {JOB(.indices = "1-2"), STATES("RR"), JOB("high", .exclusive = true), STATES("SSR")}},
    {"a backfilled job is spared",
     {1, 2},
     {QUEUES("BACKFILL = Y\nRESERVATION_DEPTH = 1")},
     {JOB("high", .limit_s = 600), JOB(.slots = 2), JOB(.limit_s = 60), STATES("RPR"), JOB("high"),
      WHY(4, "...it may not preempt job 3, because of its start by backfill"),
      RECONFIGURE(QUEUES("BACKFILL = Y\nRESERVATION_DEPTH = 1"), "PREEMPT_JOBTYPE = BACKFILL"),
      STATES("RPSR")}},
    {"MAX_JOB_PREEMPT",
     {1, 1},
     {QUEUES("MAX_JOB_PREEMPT = 2")},
     {CONTEST("SR"), END(2), STATES("RD"), JOB("high"), STATES("SDR"), END(3), STATES("RDD"),
      JOB("high"), SPARED(4, "how often it has been preempted")}},
    {"it counts requeues",
     {1, 1},
     {QUEUES("MAX_JOB_PREEMPT = 1\nPREEMPT_ACTION = REQUEUE")},
     {CONTEST("SR"), VICTIMS_END, END(2), STATES("RD"), JOB("high"),
      SPARED(3, "how often it has been preempted")}},
    {"MAX_TOTAL_TIME_PREEMPT",
     {1, 1},
     {QUEUES("MAX_TOTAL_TIME_PREEMPT = 10")},
     {CONTEST("SR"), WAIT(599), END(2), WAIT(600), JOB("high"), STATES("SDR"), WAIT(1), END(3),
      STATES("RDD"), JOB("high"), SPARED(4, "how long it has been preempted in all")}},
    FROM("NO_PREEMPT_RUN_TIME", "NO_PREEMPT_RUN_TIME = 30", 30, "how long it has run"),
    FROM("as a percentage", "NO_PREEMPT_RUN_TIME = 40%", 40, "how long it has run"),
    FROM("NO_PREEMPT_FINISH_TIME", "NO_PREEMPT_FINISH_TIME = 30", 70, "how soon it will end"),
    FROM("as a percentage left", "NO_PREEMPT_FINISH_TIME = 10%", 90, "how soon it will end"),
    {"a job without a limit is never near its end",
     {1, 1},
     {QUEUES("NO_PREEMPT_FINISH_TIME = 99%")},
     {JOB(.slots = 1), WAIT(HOURS(9)), JOB("high"), STATES("SR")}},
    UNTIL("the cluster's NO_PREEMPT_INTERVAL", 5, QUEUES(""), "NO_PREEMPT_INTERVAL = 5", SIM("")),
    UNTIL("the queue's wins", 3, QUEUES("NO_PREEMPT_INTERVAL = 3"), "NO_PREEMPT_INTERVAL = 5",
          SIM("")),
    UNTIL("the application's wins", 2, QUEUES("NO_PREEMPT_INTERVAL = 3"),
          SIM("NO_PREEMPT_INTERVAL = 2")),
    UNTIL("but cannot turn it off", 3, QUEUES("NO_PREEMPT_INTERVAL = 3"),
          SIM("NO_PREEMPT_INTERVAL = 0")),
    {"the interval begins again on resuming",
     {1, 1},
     {QUEUES("NO_PREEMPT_INTERVAL = 1")},
     {JOB(.slots = 1), WAIT(60), JOB("high"), WAIT(600), END(2), STATES("RD"), JOB("high"),
      WAIT(59), STATES("RDP"), WAIT(1), STATES("SDR")}},
    {"PREEMPT_DELAY",
     {1, 1},
     {NORMAL("") HIGH("PREEMPTION = PREEMPTIVE\nPREEMPT_DELAY = 30")},
     {CONTEST("RP"), WAIT(29), STATES("RP"),
      WHY(2, "needs 1 slot; h1 has 0 slots, job 1 holds 1 slot | ...preempt..."), WAIT(1),
      STATES("SR")}},
    {"time spent suspended does not count toward the run limit",
     {1, 1},
     {QUEUES("")},
     {JOB(.limit_s = 600), WAIT(60), JOB("high"), WAIT(300), END(2), JOB(.slots = 1),
      PROSPECTS(3, "it could start at " TODAY "00:15, ...")}},
    {"a preemptor's estimate allows for its right to preempt",
     {1, 2},
     {QUEUES("")},
     {JOB("high", .limit_s = 600), JOB(.limit_s = 6000), STATES("RR"), JOB("high", .slots = 2),
      PROSPECTS(3, "it could start at " TODAY "00:10, ...")}},
    {"and for the end of NO_PREEMPT_INTERVAL",
     {2, 1},
     {QUEUES("NO_PREEMPT_INTERVAL = 5")},
     {JOB("high", .limit_s = 600), JOB(.limit_s = 6000), STATES("RR"), JOB("high"),
      PROSPECTS(3, "it could start at " TODAY "00:05, ..."), WAIT(299), STATES("RRP"), WAIT(1),
      STATES("RSR")}},
    {"unless another guard holds by then",
     {1, 1},
     {QUEUES("NO_PREEMPT_INTERVAL = 5\nNO_PREEMPT_RUN_TIME = 5")},
     {JOB(.limit_s = 6000), STATES("R"), JOB("high"),
      PROSPECTS(2, "it could start at " TODAY "01:40, ...")}},
    {"a reservation begins as the interval ends",
     {1, 1},
     {NORMAL("NO_PREEMPT_INTERVAL = 5") HIGH("PREEMPTION = PREEMPTIVE\nRESERVATION_DEPTH = 1")},
     {JOB(.slots = 1), STATES("R"), JOB("high"), WAIT(299),
      PROSPECTS(2, "room is reserved for it on h1, to start at " TODAY "00:05"), WAIT(1),
      STATES("SR")}},
};

int main(void)
{
    return RUN_SCENARIOS(scenarios);
}
