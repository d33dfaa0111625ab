/* badmin.c - its subcommands. */
#include "lsf/commands/amend/amend.h"
#include "lsf/commands/cluster/admin/admin.h"
#include "lsf/commands/cluster/cloud.h"

static int change_group(struct session *session, const struct subcommand *subcommand)
{
    return amend_host_group(session, session->line.operands, subcommand->set);
}

static int run_connector(struct session *session, const struct subcommand *subcommand)
{
    return administer_cloud(session, session->line.operands);
}

#define FOR_HOSTS OPTIONS("C:", "i"), "[-C comment] [host ... | host_group ... | all]", run_latch
#define FOR_QUEUES OPTIONS("C:", "i"), "[-C comment] queue ... | all", run_latch
#define HISTORY_OF(operands) OPTIONS("t:", "f"), "[-t time0,time1]" operands, run_history

static const struct subcommand subcommands[] = {
    {"hclose", FOR_HOSTS, PB__SET_LATCH__KIND__HOST_CLOSED, true, "Close"},
    {"hopen", FOR_HOSTS, PB__SET_LATCH__KIND__HOST_CLOSED, false, "Open"},
    {"qclose", FOR_QUEUES, PB__SET_LATCH__KIND__QUEUE_CLOSED, true, "closed"},
    {"qopen", FOR_QUEUES, PB__SET_LATCH__KIND__QUEUE_CLOSED, false, "opened"},
    {"qinact", FOR_QUEUES, PB__SET_LATCH__KIND__QUEUE_INACTIVE, true, "inactivated"},
    {"qact", FOR_QUEUES, PB__SET_LATCH__KIND__QUEUE_INACTIVE, false, "activated"},
    {"hghostadd", OPTIONS("", "C"), "host_group host ...", change_group, .set = true},
    {"hghostdel", OPTIONS("", "C f"), "host_group host ...", change_group},
    {"ckconfig", RECONFIGURE_SYNTAX, run_reconfigure, PB__RECONFIGURE__DEPTH__CHECK, .word = ""},
    {"reconfig", RECONFIGURE_SYNTAX, run_reconfigure, PB__RECONFIGURE__DEPTH__APPLY,
     .word = "Reconfiguration initiated\n"},
    {"mbdrestart", RECONFIGURE_SYNTAX, run_reconfigure, PB__RECONFIGURE__DEPTH__RESTART,
     .word = "mbatchd restart initiated\n"},
    {"showconf", OPTIONS(""), "mbd [all] | sbd [host ... | all]", run_showconf, .word = "mbd sbd"},
    {"showstatus", OPTIONS(""), "", run_showstatus},
    {"perfmon", OPTIONS("", "json"), "start | view [seconds]", run_perfmon},
    {"rc", OPTIONS(""), "status | forget host", run_connector},
    {"hhist", HISTORY_OF(" [host ...]"), TOPIC_HOSTS},
    {"qhist", HISTORY_OF(" [queue ...]"), TOPIC_QUEUES},
    {"mbdhist", HISTORY_OF(""), TOPIC_CONTROLLER},
    {"hist", HISTORY_OF(""), TOPIC_ALL},
};

static int run(struct session *session)
{
    return tool_run(session, &(struct tool){"badmin", subcommands, ARRAY_LEN(subcommands)});
}

const struct lsf_command badmin_command = {"badmin", OPTIONS(""), "[help | subcommand ...]", run};
