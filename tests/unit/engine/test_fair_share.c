#include "engine/scenario.h"

#define SHARING(shares, keys) NORMAL("FAIRSHARE = USER_SHARES[" shares "]\n" keys)
#define SLOTS_ONLY "CPU_TIME_FACTOR = 0\nRUN_TIME_FACTOR = 0\n"
#define GREEDY(who) JOB(.user = (who), .indices = "1-100")
#define TEAM GROUPS("team (ann bob)")
#define TWO_TEAMS GROUPS("small (ann)\nbig (ann)")

/* 10 shares. 4 slots and 2 GPUs have run for 2 of their 5 hours, and used 3 hours of CPU. */
#define AFTER_TWO_HOURS(name, keys, params, ...)                                                   \
    {                                                                                              \
        name, {0}, {SHARING("[ann, 10]", keys), params},                                           \
        {                                                                                          \
            HOST("h1", {"slots", 4}, {"ngpus_physical", 2}),                                       \
                JOB(.slots = 4, .limit_s = HOURS(5), .requirement = "rusage[ngpus_physical=2]"),   \
                WAIT(HOURS(2)), USE_CPU_TIME(1, HOURS(3)), __VA_ARGS__                             \
        }                                                                                          \
    }

static const struct scenario scenarios[] = {
    {"an idle user with one share has 0.333",
     {1, 1},
     {SHARING("[default, 1]", "")},
     {CLOSE("h1"), JOB(.user = "ann"),
      PROSPECTS(
          1,
          "ann has fair-share priority 0.333 (shares 1, slots 0, run hours 0.0, CPU hours 0.0)")}},
    AFTER_TWO_HOURS("the default factors: 10 / 18.5", "", "", ANN(0.541), JOB(.slots = 1),
                    PROSPECTS(2, "ann has fair-share priority 0.541 (shares 10, slots 4, run hours "
                                 "2.0, CPU hours 3.0) | it could start at " TODAY
                                 "05:00, unless jobs ahead of it take the room")),
    AFTER_TWO_HOURS("CPU time: 10 / 22.4", "CPU_TIME_FACTOR = 2", "", ANN(0.446)),
    AFTER_TWO_HOURS("run time: 10 / 21.1", "RUN_TIME_FACTOR = 2", "", ANN(0.474)),
    AFTER_TWO_HOURS("slots: 10 / 8.5", "RUN_JOB_FACTOR = 1", "", ANN(1.176)),
    AFTER_TWO_HOURS("committed time: 10 / 21.5", "COMMITTED_RUN_TIME_FACTOR = 1", "", ANN(0.465)),
    AFTER_TWO_HOURS("GPU time: 10 / 22.5", "GPU_RUN_TIME_FACTOR = 1", "", ANN(0.444), END(1),
                    ANN(1.961)),
    AFTER_TWO_HOURS("forwarded slots: 10 / 20", "FWD_JOB_FACTOR = 1.5", "", ANN(0.500)),
    AFTER_TWO_HOURS("nothing to adjust by", "FAIRSHARE_ADJUSTMENT_FACTOR = 5", "", ANN(0.541)),
    AFTER_TWO_HOURS("adjusted by GPUs held: 10 / 28.5", "FAIRSHARE_ADJUSTMENT_FACTOR = 5",
                    "FAIRSHARE_ADJUSTMENT_RESOURCE = ngpus_physical", ANN(0.351), END(1),
                    ANN(1.961)),
    {"adjusted by gigabytes held: 10 / (6 + 2 * 1.5)",
     {0},
     {SHARING("[ann, 10]", "FAIRSHARE_ADJUSTMENT_RESOURCE = mem"),
      "FAIRSHARE_ADJUSTMENT_FACTOR = 2"},
     {HOST("h1", {"slots", 4}, {"mem", 4 * GIB}), JOB(.requirement = "rusage[mem=1536]"),
      ANN(1.111), END(1), ANN(3.333)}},
    AFTER_TWO_HOURS("the floor: 10 / 0.01", SLOTS_ONLY "RUN_JOB_FACTOR = 0", "", ANN(1000.000)),
    AFTER_TWO_HOURS("the cluster's factor", "", "RUN_JOB_FACTOR = 1", ANN(1.176)),
    AFTER_TWO_HOURS("the queue's factor wins", "RUN_JOB_FACTOR = 3", "RUN_JOB_FACTOR = 1",
                    ANN(0.541)),
    AFTER_TWO_HOURS("two hours fade to 1.8 / ln 10", "RUN_TIME_DECAY = Y\nHIST_HOURS = 2", "",
                    ANN(0.567)),
    AFTER_TWO_HOURS("only CPU time outlasts a job, and fades to a tenth", "", "", END(1),
                    ANN(1.961), WAIT(HOURS(5)), ANN(3.115)),
    AFTER_TWO_HOURS("slower fading", "HIST_HOURS = 10", "", END(1), WAIT(HOURS(10)), ANN(3.115)),
    AFTER_TWO_HOURS("no fading", "HIST_HOURS = 0", "", END(1), WAIT(HOURS(50)), ANN(1.961)),
    AFTER_TWO_HOURS("past run time", "ENABLE_HIST_RUN_TIME = Y", "", END(1), ANN(1.538),
                    WAIT(HOURS(5)), ANN(2.985)),
    AFTER_TWO_HOURS("past GPU time", "GPU_RUN_TIME_FACTOR = 1\nENABLE_GPU_HIST_RUN_TIME = Y", "",
                    END(1), ANN(1.099), WAIT(HOURS(5)), ANN(2.770)),
    AFTER_TWO_HOURS("use outlasts a new configuration", "", "",
                    RECONFIGURE(SHARING("[ann, 20]", "")), ANN(1.081), END(1),
                    RECONFIGURE(SHARING("[ann, 10]", "")), JOB(.slots = 4), ANN(0.585)),
    {"shares of 3:1 settle at 29:9",
     {1, 38},
     {SHARING("[ann, 3] [bob, 1]", SLOTS_ONLY)},
     {GREEDY("ann"), GREEDY("bob"), SLOTS("29 9")}},
    {"with no factors the larger share always wins",
     {1, 8},
     {SHARING("[ann, 2] [bob, 3]", SLOTS_ONLY "RUN_JOB_FACTOR = 0")},
     {GREEDY("ann"), GREEDY("bob"), SLOTS("0 8")}},
    {"shares cap nobody", {1, 8}, {SHARING("[ann, 1] [bob, 99]", "")}, {GREEDY("ann"), SLOTS("8")}},
    {"an account whose job cannot start is passed over",
     {1, 2},
     {SHARING("[ann, 1] [bob, 99]", "")},
     {JOB(.user = "ann"), STATES("R"), JOB(.user = "bob", .slots = 2), JOB(.user = "ann"),
      STATES("RPR")}},
    {"reserved slots count: 1 / 15",
     {1, 4},
     {SHARING("[default, 1]", "RESERVATION_DEPTH = 1")},
     {JOB(.user = "bob", .limit_s = 60), STATES("R"), JOB(.slots = 4),
      SHARES("normal", "ann=0.067 bob=0.167")}},
    {"a group divides its part",
     {1, 76},
     {SHARING("[team, 1] [cy, 1]", ""),
      .users = SECTION("UserGroup",
                       "GROUP_NAME GROUP_MEMBER USER_SHARES\nteam (ann bob) ([ann, 3] [bob, 1])")},
     {GREEDY("ann"), GREEDY("bob"), GREEDY("cy"), SLOTS("29 9 38"),
      PROSPECTS(2, "team has fair-share priority 0.009 (shares 1, slots 38, ...; team/bob has "
                   "fair-share priority 0.033 (shares 1, slots 9, ...")}},
    {"three levels",
     {1, 16},
     {SHARING("[site, 1] [di, 1]", ""),
      .users = SECTION("UserGroup", "GROUP_NAME GROUP_MEMBER USER_SHARES\nteam (ann bob) "
                                    "([default, 1])\nsite (team cy) ([team, 1] [others, 1])")},
     {GREEDY("ann"), GREEDY("bob"), GREEDY("cy"), GREEDY("di"), SLOTS("2 2 4 8")}},
    {"groups whose shares name each other are entered once",
     {1, 1},
     {SHARING("[a, 3]", ""), .users = SECTION("UserGroup", "GROUP_NAME GROUP_MEMBER USER_SHARES\n"
                                                           "a (ann bob) ([a, 1] [b, 3])\n"
                                                           "b (ann bob) ([a, 9] [b, 9] [ann, 3])")},
     {REFUSE(NO_SHARE, .user = "bob"), CLOSE("h1"), JOB(.user = "ann"),
      SHARES("normal", "a=1.000 a/b=1.000 a/b/ann=1.000")}},
    {"the largest share that leads to the user counts",
     {1, 1},
     {SHARING("[small, 3] [big, 9] [shut, 12]", ""),
      .users = SECTION("UserGroup", "GROUP_NAME GROUP_MEMBER USER_SHARES\n"
                                    "small (ann) ()\nbig (ann) ()\nshut (ann bob) ([bob, 1])")},
     {JOB(.user = "ann"), SHARES("normal", "big=1.500")}},
    {"a group without shares serves its members as they come",
     {1, 8},
     {SHARING("[team, 1] [cy, 1]", ""), .users = TEAM},
     {GREEDY("bob"), GREEDY("ann"), GREEDY("cy"), SLOTS("4 0 4")}},
    {"group@ is for each member",
     {1, 9},
     {SHARING("[team@, 1] [cy, 1]", ""), .users = TEAM},
     {GREEDY("bob"), GREEDY("ann"), GREEDY("cy"), SLOTS("3 3 3")}},
    {"default is for each other user",
     {1, 9},
     {SHARING("[ann, 1] [default, 1]", "")},
     {GREEDY("ann"), GREEDY("bob"), GREEDY("cy"), SLOTS("3 3 3")}},
    {"others is for all of them together",
     {1, 8},
     {SHARING("[ann, 1] [others, 1]", "")},
     {GREEDY("ann"), GREEDY("bob"), GREEDY("cy"), SLOTS("4 4 0")}},
    {"a job picks its group",
     {1, 1},
     {SHARING("[big, 9] [small, 3]", ""), .users = TWO_TEAMS},
     {JOB(.group = "small"), SHARES("normal", "small=0.500")}},
    {"or is charged to the default group",
     {1, 1},
     {SHARING("[big, 9] [small, 3]", ""), "DEFAULT_USER_GROUP = small", .users = TWO_TEAMS},
     {JOB(.slots = 1), SHARES("normal", "small=0.500")}},
    {"or else to its owner's best account",
     {1, 1},
     {SHARING("[small, 3] [big, 9]", ""), .users = TWO_TEAMS},
     {JOB(.slots = 1), SHARES("normal", "big=1.500...")}},
    {"use is counted in each queue, and equal queues go in file order",
     {1, 2},
     {QUEUE("b", "FAIRSHARE = USER_SHARES[[default, 3]]")
          QUEUE("a", "FAIRSHARE = USER_SHARES[[default, 3]]")},
     {JOB("a"), JOB("b", .indices = "1-2"), SLOTS("0 2"), SHARES("a", "ann=1.000"),
      SHARES("b", "ann=0.333")}},
    {"across queues, user priority outranks queue priority",
     {1, 4},
     {SHARING("[default, 9]", "PRIORITY = 30\nFAIRSHARE_QUEUES = low")
          QUEUE("low", "PRIORITY = 20")},
     {GREEDY("ann"), JOB("low", "bob", .indices = "1-9"), SLOTS("2 2"),
      SHARES("low", "ann=1.000 bob=1.000")}},
    {"unless they dispatch by queue, which still pools their use",
     {1, 4},
     {SHARING("[default, 9]", "PRIORITY = 30\nFAIRSHARE_QUEUES = low\nDISPATCH_ORDER = QUEUE")
          QUEUE("low", "PRIORITY = 20")},
     {JOB("low", "ann"), JOB("low", "bob", .indices = "1-2"), JOB(.indices = "1-2"),
      SLOTS("0 2 2")}},
    {"DRF gives 3 tasks and 2",
     {1, 9, 18},
     {NORMAL("FAIRSHARE = DRF")},
     {JOB(.user = "ann", .requirement = "rusage[mem=4G]", .indices = "1-9"),
      JOB(.user = "bob", .slots = 3, .requirement = "rusage[mem=1G]", .indices = "1-9"),
      SLOTS("3 6"), SHARES("normal", "ann=0.667 bob=0.667"),
      PROSPECTS(2, "bob has a dominant share of 0.667, and the smallest goes next")}},
    {"weighted DRF",
     {1, 9},
     {NORMAL("FAIRSHARE = DRF[[ann, 2] [default, 1]]")},
     {GREEDY("bob"), GREEDY("ann"), SLOTS("3 6")}},
};

int main(void)
{
    return RUN_SCENARIOS(scenarios);
}
