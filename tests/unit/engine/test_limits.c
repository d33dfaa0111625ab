#include "engine/scenario.h"

#define LIMIT(keys) .resources = SECTION("Limit", "NAME = cap\n" keys)
#define USER_ROWS(column, rows)                                                                    \
    .users = GROUPS("team (ann bob)") SECTION("User", "USER_NAME " column "\n" rows)
#define THREE_USERS JOB(TEN), JOB(.user = "bob", TEN), JOB(.user = "cy", TEN)
#define TWO_CPUS HOST("h1", {"slots", 8}, {"ncpus", 2})
#define FULL(limit, amount) "needs 1 slot; " limit " allows " amount ", and has 0 slots left"
#define FULL_ON(hosts, limit, amount)                                                              \
    "needs 1 slot; " limit " allows " amount " and has 0 slots left on " hosts

/* Three jobs, of which the first two are named in the limit's list. */
#define LISTED(name, key, list, want, ...)                                                         \
    {                                                                                              \
        name, {3, 10},                                                                             \
            {QUEUE("a", "") QUEUE("b", "") NORMAL(""), LIMIT("SLOTS = 2\n" key " = " list),        \
             .applications =                                                                       \
                 SECTION("Application", "NAME = a") SECTION("Application", "NAME = b")},           \
        {                                                                                          \
            __VA_ARGS__, SLOTS(want)                                                               \
        }                                                                                          \
    }
#define BY(field, a, b, c) JOB(.field = (a), TEN), JOB(.field = (b), TEN), JOB(.field = (c), TEN)

/* ann holds all that the limit allows, from a queue that her next job may preempt. */
#define YIELDS(name, want, ...)                                                                    \
    {                                                                                              \
        name, {0},                                                                                 \
            {NORMAL("") QUEUE("high", "PRIORITY = 9\nPREEMPTION = PREEMPTIVE"), __VA_ARGS__},      \
        {                                                                                          \
            TWO_CPUS, JOB(.slots = 2), STATES("R"), JOB("high"), STATES(want)                      \
        }                                                                                          \
    }
#define ONE_USER_PER_HOST(slots) .hosts = SECTION("Host", "HOST_NAME MXJ JL/U\ndefault ! " #slots)

static const struct scenario scenarios[] = {
    {"a queue's slots",
     {1, 8},
     {NORMAL("QJOB_LIMIT = 3")},
     {JOB(.slots = 2), JOB(.user = "bob", .slots = 2), JOB(.slots = 1), STATES("RPR"),
      WHY(2, "needs 2 slots; queue normal may hold 3 slots in all, and has 0 slots left")}},
    {"a user's slots in a queue",
     {1, 8},
     {NORMAL("UJOB_LIMIT = 2")},
     {THREE_USERS, SLOTS("2 2 2")}},
    {"a queue's slots on a host",
     {2, 8},
     {NORMAL("HJOB_LIMIT = 3")},
     {JOB(TEN), SLOTS("6"),
      WHY(1, FULL_ON("h1 and 1 other host", "HJOB_LIMIT of queue normal", "3 slots"))}},
    {"and for each processor, rounded up",
     {0},
     {NORMAL("PJOB_LIMIT = 1.2")},
     {TWO_CPUS, JOB(TEN), SLOTS("3"),
      WHY(1, FULL_ON("h1", "PJOB_LIMIT of queue normal", "3 slots"))}},
    {"a user's slots",
     {1, 20},
     {USER_ROWS("MAX_JOBS", "ann 3")},
     {THREE_USERS, SLOTS("3 10 7"), WHY(1, FULL("MAX_JOBS of ...ann", "3 slots"))}},
    {"a group's total",
     {1, 20},
     {USER_ROWS("MAX_JOBS", "team 3")},
     {THREE_USERS, SLOTS("3 0 10"), WHY(2, FULL("MAX_JOBS of ...team", "3 slots"))}},
    {"each member's", {1, 20}, {USER_ROWS("MAX_JOBS", "team@ 3")}, {THREE_USERS, SLOTS("3 3 10")}},
    {"the default binds each user and group without a row",
     {1, 20},
     {USER_ROWS("MAX_JOBS", "default 3\nann 2")},
     {THREE_USERS, SLOTS("2 1 3")}},
    {"a user's slots for each processor",
     {0},
     {USER_ROWS("JL/P", "ann 2")},
     {TWO_CPUS, JOB(TEN), SLOTS("4"), WHY(1, FULL_ON("h1", "JL/P of ...ann", "4 slots"))}},
    {"one user's slots on a host",
     {2, 8},
     {ONE_USER_PER_HOST(2)},
     {THREE_USERS, SLOTS("4 4 4"),
      WHY(1, FULL_ON("h1 and 1 other host", "JL/U of ...", "2 slots"))}},
    {"the most specific row for a host wins",
     {3, 8},
     {.hosts = SECTION("Host", "HOST_NAME MXJ JL/U\ndefault ! 1\nbig ! 2\nh3 ! 4"),
      .cluster = SECTION("Host", "HOSTNAME model\nh2 big\nh3 big")},
     {JOB(.max_slots = 20, .hosts = "h1+2 h2+1 h3"), ON(1, "h1 2*h2 4*h3")}},
    {"a host's slots",
     {1, 8},
     {.hosts = SECTION("Host", "HOST_NAME MXJ\nh1 3")},
     {JOB(TEN), SLOTS("3")}},
    LISTED("users together", "USERS", "ann bob", "2 0 10", BY(user, "ann", "bob", "cy")),
    LISTED("each user", "PER_USER", "ann bob", "2 2 10", BY(user, "ann", "bob", "cy")),
    LISTED("each user but one", "PER_USER", "all ~cy", "2 2 10", BY(user, "ann", "bob", "cy")),
    LISTED("queues together", "QUEUES", "a b", "2 0 10", BY(queue, "a", "b", "normal")),
    LISTED("each queue", "PER_QUEUE", "a b", "2 2 10", BY(queue, "a", "b", "normal")),
    LISTED("hosts together", "HOSTS", "h1 h2", "2 0 10", BY(hosts, "h1", "h2", "h3")),
    LISTED("each host", "PER_HOST", "h1 h2", "2 2 10", BY(hosts, "h1", "h2", "h3")),
    LISTED("projects together", "PROJECTS", "a b", "2 0 10", BY(project, "a", "b", "c")),
    LISTED("each project", "PER_PROJECT", "a b", "2 2 10", BY(project, "a", "b", "c")),
    LISTED("applications together", "APPS", "a b", "2 0 10", BY(application, "a", "b", NULL)),
    LISTED("each application", "PER_APP", "a b", "2 2 10", BY(application, "a", "b", NULL)),
    LISTED("each user in one queue", "PER_USER", "all\nQUEUES = a", "2 2 10", JOB("a", TEN),
           JOB("a", "bob", TEN), JOB("b", TEN)),
    {"3 jobs and 64 slots, whichever comes first",
     {1, 100},
     {LIMIT("USERS = ann\nJOBS = 3\nSLOTS = 64")},
     {JOB(.slots = 60), JOB(.slots = 5), JOB(.slots = 1, .indices = "1-3"), STATES("RPRRP"),
      WHY(3, "needs 1 job; limit cap allows 3 jobs, and has 0 jobs left"), END(3), KILL(3),
      VICTIMS_END, WHY(2, "needs 5 slots; limit cap allows 64 slots, and has 4 slots left")}},
    {"slots for each processor",
     {0},
     {LIMIT("PER_HOST = all\nSLOTS_PER_PROCESSOR = 1.5")},
     {TWO_CPUS, JOB(TEN), SLOTS("3")}},
    {"memory",
     {2, 8, 8},
     {LIMIT("PER_USER = all\nMEM = 4096")},
     {JOB(TEN, .requirement = "rusage[mem=2G]"), JOB(.slots = 1), SLOTS("2 1"),
      WHY(1, "memory: needs 2 GB; limit cap allows 4 GB, and has 0 GB left")}},
    {"a percentage of each host's memory",
     {2, 8, 8},
     {LIMIT("PER_HOST = all\nMEM = 50%")},
     {JOB(TEN, .requirement = "rusage[mem=2G]"), SLOTS("4")}},
    {"swap and scratch space",
     {0},
     {LIMIT("USERS = ann\nSWP = 200\nTMP = 300")},
     {HOST("h1", {"slots", 20}, {"swp", GIB}, {"tmp", GIB}),
      JOB(TEN, .requirement = "rusage[swp=100]"), JOB(TEN, .requirement = "rusage[tmp=100]"),
      SLOTS("2 3")}},
    {"licences",
     {2, 8},
     {LIMIT("PER_USER = all\nRESOURCE = [lic, 1]"), TWO_LICENCES},
     {JOB(TEN, .requirement = "rusage[lic=1]"), JOB(.user = "bob", .requirement = "rusage[lic=1]"),
      JOB(.user = "cy", .requirement = "rusage[lic=1]"), SLOTS("1 1 0"),
      WHY(1, "lic: needs 1; limit cap allows 1, and has 0 left | lic: ..."),
      WHY(3, "lic: needs 1; the shared counter has 0, job 1[1] holds 1, job 2 holds 1")}},
    {"a table of limits",
     {1, 30},
     {.resources = SECTION("Limit", "USERS SLOTS JOBS\nann 3 -\nbob - 2")},
     {THREE_USERS, SLOTS("3 2 10")}},
    {"a soft limit gives way only to idle room, up to the hard one",
     {1, 7},
     {LIMIT("PER_USER = all\nJOBS = 2,4")},
     {JOB(TEN), JOB(.user = "bob", .indices = "1-2"), JOB(.user = "cy", .indices = "1-2"),
      SLOTS("3 2 2"),
      WHY(1, "needs 1 slot; h1 has 0 slots, ... | needs 1 job; limit cap allows 2 jobs, and has 0 "
             "jobs left | that limit is soft..."),
      END(2), END(2), SLOTS("4 0 2"),
      WHY(1, "needs 1 job; limit cap allows 4 jobs, and has 0 jobs left")}},
    {"even a lower queue goes before a job above its soft limit",
     {1, 4},
     {NORMAL("") QUEUE("high", "PRIORITY = 9\nPREEMPTION = PREEMPTIVE\nQJOB_LIMIT = 1,4")},
     {JOB("high", TEN), JOB(.indices = "1-2"), SLOTS("2 2"), WAIT(600), SLOTS("2 2")}},
    {"the head of a strict queue may pass a soft limit of each host",
     {1, 4},
     {NORMAL("JOB_ORDER = STRICT"), LIMIT("PER_HOST = all\nSLOTS = 2,3")},
     {JOB(TEN), SLOTS("3")}},
    {"a job with a choice that passes the limit waits for strict order",
     {1, 3, 8},
     {NORMAL("JOB_ORDER = STRICT"), LIMIT("MEM = 1024")},
     {JOB(.slots = 2), JOB(.slots = 2), JOB(.requirement = "rusage[mem=2G || mem=100M]"),
      WHY(3, "its queue starts jobs in strict order, and job 2 comes first")}},
    {"a limit yields as soon as the reservation that filled it has started",
     {2, 2},
     {NORMAL("RESERVATION_DEPTH = 1") QUEUE("high", "PRIORITY = 9\nPREEMPTION = PREEMPTIVE"),
      USER_ROWS("MAX_JOBS", "ann 2")},
     {JOB(.user = "bob", .slots = 2, .hosts = "h1"), JOB(.slots = 2, .hosts = "h1"), STATES("RP"),
      JOB("high"), STATES("RPP"), END(1), STATES("DSR")}},
    {"a reservation that loses its hosts frees its limits at once",
     {2, 2},
     {NORMAL("RESERVATION_DEPTH = 1") QUEUE("high", "PRIORITY = 9"),
      LIMIT("PER_USER = all\nSLOTS = 2")},
     {HOST("h1", {"slots", 2}, {"ut", 0}), JOB(.user = "bob", .slots = 2, .hosts = "h1"),
      JOB(.slots = 2, .hosts = "h1", .requirement = "select[ut<0.5]"), STATES("RP"), JOB("high"),
      STATES("RPP"), HOST("h1", {"slots", 2}, {"ut", 1}), STATES("RPR")}},
    {"lowering a limit stops no job",
     {1, 8},
     {NORMAL("QJOB_LIMIT = 3")},
     {JOB(TEN), SLOTS("3"), RECONFIGURE(NORMAL("QJOB_LIMIT = 2")), SLOTS("3"), END(1), SLOTS("2")}},
    YIELDS("a user's limit yields to preemption", "SR", USER_ROWS("MAX_JOBS", "ann 2")),
    YIELDS("so does one on jobs", "SR", LIMIT("USERS = ann\nJOBS = 1")),
    YIELDS("one on queues never does", "RP", "PREEMPT_FOR = GROUP_MAX",
           LIMIT("QUEUES = normal high\nSLOTS = 2")),
    YIELDS("a group's does not", "RP", USER_ROWS("MAX_JOBS", "team 2")),
    YIELDS("but for GROUP_MAX", "SR", "PREEMPT_FOR = GROUP_MAX", USER_ROWS("MAX_JOBS", "team 2")),
    YIELDS("a user's for each processor does not", "RP", "PREEMPT_FOR = GROUP_JLP",
           USER_ROWS("JL/P", "ann 1")),
    YIELDS("but for USER_JLP", "SR", "PREEMPT_FOR = USER_JLP", USER_ROWS("JL/P", "ann 1")),
    YIELDS("a group's for each processor does not", "RP", "PREEMPT_FOR = USER_JLP",
           USER_ROWS("JL/P", "team 1")),
    YIELDS("but for GROUP_JLP", "SR", "PREEMPT_FOR = GROUP_JLP", USER_ROWS("JL/P", "team 1")),
    YIELDS("a user's on a host does not", "RP", ONE_USER_PER_HOST(2)),
    YIELDS("but for HOST_JLU", "SR", "PREEMPT_FOR = HOST_JLU", ONE_USER_PER_HOST(2)),
    {"each bracket of a map is one counter",
     {4, 4},
     {.shared = SECTION("Resource", "RESOURCENAME TYPE\nlic Numeric"),
      .cluster = SECTION("ResourceMap", "RESOURCENAME LOCATION\nlic (2@[h1 h2] 3@[others])")},
     {JOB(TEN, .hosts = "h1 h2", .requirement = "rusage[lic=1]"),
      JOB(TEN, .requirement = "rusage[lic=1]"), SLOTS("2 3")}},
};

int main(void)
{
    return RUN_SCENARIOS(scenarios);
}
