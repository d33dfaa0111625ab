/* bclusters.c - the queues that send jobs to other clusters, and receive theirs. */
#include "lsf/commands/cluster/policy/policy.h"

#include <stdio.h>

#define ROW "%-15s %-10s %-10s %-10s %s"

static void print_flow(const Pb__FlowView *flow, bool explains)
{
    static const char *const statuses[] = {
        [PB__FLOW_VIEW__STATUS__OK] = "ok",
        [PB__FLOW_VIEW__STATUS__DISCONNECTED] = "disc",
        [PB__FLOW_VIEW__STATUS__REJECTED] = "reject",
    };
    const char *status = (size_t)flow->status < ARRAY_LEN(statuses) ? statuses[flow->status] : "-";
    printf(ROW "\n", flow->queue, *flow->remote_queue ? "send" : "recv",
           text_or(flow->remote_queue, "-"), flow->cluster, status);
    if (explains && *flow->trouble)
        printf("    %s\n", flow->trouble);
}

static int run_bclusters(struct session *session)
{
    if (session->line.operands.count)
        return complain("Usage: bclusters %s", bclusters_command.usage);
    Pb__Call call = PB__CALL__INIT;
    call.kind_case = PB__CALL__KIND_SHOW_PARTNERS;
    const Pb__Reply *reply = session_call(session, &call);
    if (!reply)
        return LSF_FAILURE;
    const Pb__Partnerships *all = reply->partnerships;
    puts("[Job Forwarding Information ]");
    if (all->n_flows)
        printf(ROW "\n", "LOCAL_QUEUE", "JOB_FLOW", "REMOTE", "CLUSTER", "STATUS");
    else
        puts("No local queue sending/receiving jobs from remote clusters");
    MESSAGE_EACH (flow, all, flows)
        print_flow(*flow, option_given(&session->line, "l"));
    puts("\n[Resource Lease Information ]\nNo resources have been exported or borrowed");
    return 0;
}

const struct lsf_command bclusters_command = {"bclusters", OPTIONS("l w", "app attr"), "[-l] [-w]",
                                              run_bclusters};
