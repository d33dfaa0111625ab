/* Keys that no other suite depends on, such as those that lsb.params and profiles share with
 * queues. scripts/check_keys.py takes each out in turn, and its scenario must then fail. */
#include "engine/scenario.h"

#define URGENT NORMAL("") QUEUE("high", "PRIORITY = 9\nPREEMPTION = PREEMPTIVE")
#define RESOURCE(column, value)                                                                    \
    .shared = SECTION("Resource", "RESOURCENAME TYPE " column "\nlic Numeric " value),             \
    .cluster = SECTION("ResourceMap", "RESOURCENAME LOCATION\nlic (2@[all])")

/* 10 shares. 4 slots and 2 GPUs have run for 2 of their 5 hours, and used 3 hours of CPU. With
 * the default factors that is a load of 18.5, and of 5.1 once the job has ended. */
#define FACTOR(keys, ...)                                                                          \
    {                                                                                              \
        "the cluster's " #keys, {0}, {NORMAL("FAIRSHARE = USER_SHARES[[ann, 10]]"), keys},         \
        {                                                                                          \
            HOST("h1", {"slots", 4}, {"ngpus_physical", 2}),                                       \
                JOB(.slots = 4, .limit_s = HOURS(5), NEEDS("ngpus_physical=2")), WAIT(HOURS(2)),   \
                USE_CPU_TIME(1, HOURS(3)), __VA_ARGS__                                             \
        }                                                                                          \
    }

/* A job of the profile has started, and is to run for 100 minutes. */
#define GUARD(key, ...)                                                                            \
    {"the cluster's " key,                                                                         \
     {1, 1},                                                                                       \
     {URGENT, key, SIM("")},                                                                       \
     {JOB(IN_SIM, .limit_s = MINUTES(100)), STATES("R"), __VA_ARGS__}},                            \
    {                                                                                              \
        "a profile's " key, {1, 1}, {URGENT, SIM(key)},                                            \
        {                                                                                          \
            JOB(IN_SIM, .limit_s = MINUTES(100)), STATES("R"), __VA_ARGS__                         \
        }                                                                                          \
    }
#define PER_TASK(key)                                                                              \
    {                                                                                              \
        key, {1, 4}, {.params = key " = Y", TWO_LICENCES},                                         \
        {                                                                                          \
            JOB(.slots = 2, NEEDS("lic=1")), JOB(NEEDS("lic=1")), STATES("RP")                     \
        }                                                                                          \
    }

static const struct scenario scenarios[] = {
    {"a queue's memory ceiling",
     {1, 1},
     {NORMAL("MEMLIMIT = 100")},
     {JOB(.memory_limit_mb = 100), REFUSE(MEMORY_LIMIT, .memory_limit_mb = 101)}},
    {"a profile's memory ceiling",
     {1, 1},
     {SIM("MEMLIMIT = 100")},
     {JOB(IN_SIM, .memory_limit_mb = 100), REFUSE(MEMORY_LIMIT, IN_SIM, .memory_limit_mb = 101)}},
    {"the unit of a ceiling",
     {1, 1},
     {NORMAL("MEMLIMIT = 2"), .conf = "LSF_UNIT_FOR_LIMITS=GB"},
     {JOB(.memory_limit_mb = 2048), REFUSE(MEMORY_LIMIT, .memory_limit_mb = 2049)}},
    {"the higher queue of a set goes before the higher user",
     {1, 1},
     {NORMAL("PRIORITY = 30\nFAIRSHARE = USER_SHARES[[ann, 1] [bob, 9]]\nFAIRSHARE_QUEUES = low\n"
             "DISPATCH_ORDER = QUEUE") QUEUE("low", "PRIORITY = 20")},
     {JOB("low", "bob"), JOB("normal", "ann"), STATES("PR")}},
    {"two slot pools have a cap each",
     {1, 8},
     {NORMAL("SLOT_POOL = one\nSLOT_SHARE = 100\nMAX_SLOTS_IN_POOL = 2")
          QUEUE("other", "SLOT_POOL = two\nSLOT_SHARE = 100\nMAX_SLOTS_IN_POOL = 3")},
     {JOB(.indices = "1-8"), JOB("other", .indices = "1-8"), SLOTS("2 3")}},
    {"a queue's own accept interval",
     {1, 4},
     {NORMAL("JOB_ACCEPT_INTERVAL = 2")},
     {JOB(.indices = "1-3"), WAIT(119), STATES("RPP"), WAIT(1), STATES("RRP")}},
    {"the first default queue that accepts the job",
     {2, 1},
     {NORMAL("HOSTS = h1") QUEUE("bobs", "USERS = bob\nHOSTS = h1") QUEUE("open", "HOSTS = h2"),
      "DEFAULT_QUEUE = bobs open"},
     {JOB(.user = "ann"), ON(1, "h2"), JOB(.user = "bob"), ON(2, "h1")}},
    {"a resource that is not consumable",
     {1, 1},
     {RESOURCE("CONSUMABLE", "N")},
     {REFUSE(NOT_CONSUMABLE, NEEDS("lic=1")), JOB(.requirement = "select[lic == 2]"), STATES("R")}},
    {"a licence that a suspended job cannot release",
     {1, 4},
     {URGENT, "PREEMPTABLE_RESOURCES = lic", RESOURCE("RELEASE", "N")},
     {JOB(NEEDS("lic=2")), STATES("R"), JOB("high", NEEDS("lic=1")), STATES("RP")}},
    {"a host that is no server",
     {2, 1},
     {.cluster = SECTION("Host", "HOSTNAME server\nh1 0\nh2 1")},
     {JOB(.indices = "1-2"), STATES("RP"), ON(1, "h2")}},
    {"a host's resources",
     {2, 1},
     {.shared = SECTION("Resource", "RESOURCENAME\nfpga"),
      .cluster = SECTION("Host", "HOSTNAME RESOURCES\nh1 ()\nh2 (fpga)")},
     {JOB(.requirement = "select[fpga]"), ON(1, "h2")}},
    {"a profile's estimate",
     {1, 1},
     {SIM("ESTIMATED_RUNTIME = 7")},
     {JOB(IN_SIM), JOB(.slots = 1), PROSPECTS(2, "it could start at " TODAY "00:07, ...")}},
    {"a class for one group",
     {1, 1},
     {.users = GROUPS("team (ann)"),
      .classes = SECTION("ServiceClass", "NAME = gold\nUSER_GROUP = team")},
     {JOB(.service_class = "gold"),
      REFUSE(SERVICE_CLASS_ACCESS, .user = "bob", .service_class = "gold")}},
    PER_TASK("RESOURCE_RESERVE_PER_TASK"),
    PER_TASK("RESOURCE_RESERVE_PER_SLOT"),

    FACTOR("CPU_TIME_FACTOR = 2", ANN(0.446)),
    FACTOR("RUN_TIME_FACTOR = 2", ANN(0.474)),
    FACTOR("COMMITTED_RUN_TIME_FACTOR = 1", ANN(0.465)),
    FACTOR("FWD_JOB_FACTOR = 1.5", ANN(0.500)),
    FACTOR("GPU_RUN_TIME_FACTOR = 1\nENABLE_GPU_HIST_RUN_TIME = Y", ANN(0.444), END(1), ANN(1.099)),
    FACTOR("ENABLE_HIST_RUN_TIME = Y", END(1), ANN(1.538)),
    FACTOR("RUN_TIME_DECAY = Y\nHIST_HOURS = 2", ANN(0.567)),

    GUARD("MAX_JOB_PREEMPT = 1", JOB("high"), STATES("SR"), END(2), STATES("RD"), JOB("high"),
          STATES("RDP")),
    GUARD("MAX_TOTAL_TIME_PREEMPT = 10", JOB("high"), WAIT(MINUTES(10)), STATES("SR"), END(2),
          STATES("RD"), JOB("high"), STATES("RDP")),
    GUARD("NO_PREEMPT_RUN_TIME = 30", WAIT(MINUTES(30)), JOB("high"), STATES("RP")),
    GUARD("NO_PREEMPT_FINISH_TIME = 30", WAIT(MINUTES(70)), JOB("high"), STATES("RP")),
    GUARD("PREEMPT_DELAY = 30", JOB("high", IN_SIM), WAIT(29), STATES("RP"), WAIT(1), STATES("SR")),
};

int main(void)
{
    return RUN_SCENARIOS(scenarios);
}
