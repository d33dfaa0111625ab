/* names.h - the versions, keys, labels and annotations that more than one file knows. */
#pragma once

#define T9K_SCHEDULER "t9k-scheduler"
#define VOLCANO_SCHEDULER "volcano"
#define DEFAULT_QUEUE "default"
#define T9K_TOP_PRIORITY 100

/* Of queues and PodGroups. */
#define T9K_VERSION "scheduler.tensorstack.dev/v1beta1"
#define VOLCANO_VERSION "scheduling.volcano.sh/v1beta1"

/* The two halves of any affinity. */
#define AFFINITY_REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"
#define AFFINITY_PREFERRED "preferredDuringSchedulingIgnoredDuringExecution"

/* Labels of pods. */
#define T9K_QUEUE "scheduler.tensorstack.dev/queue"
#define T9K_GROUP "scheduler.tensorstack.dev/group-name"
#define T9K_ROLE "scheduler.tensorstack.dev/role"
#define COSCHEDULING_GROUP "scheduling.x-k8s.io/pod-group"

/* Annotations of pods and of their groups. Some may be labels too. */
#define KUBE_GROUP "scheduling.k8s.io/group-name"
#define VOLCANO_GROUP "scheduling.volcano.sh/group-name"
#define VOLCANO_QUEUE "scheduling.volcano.sh/queue-name"
#define VOLCANO_MIN_MEMBER "scheduling.volcano.sh/group-min-member"
#define VOLCANO_JOB_NAME "volcano.sh/job-name"
#define VOLCANO_JOB_SPACE "volcano.sh/job-namespace"
#define VOLCANO_TASK "volcano.sh/task-spec"
#define VOLCANO_PREEMPTABLE "volcano.sh/preemptable"
#define VOLCANO_COOLDOWN "volcano.sh/cooldown-time"
#define VOLCANO_NUMA_POLICY "volcano.sh/numa-topology-policy"
#define VOLCANO_WAITING_TIME "volcano.sh/sla-waiting-time"
#define VOLCANO_OLD_WAITING_TIME "sla-waiting-time"
#define VOLCANO_AFFINITY "volcano.sh/task-topology-affinity"
#define VOLCANO_ANTI_AFFINITY "volcano.sh/task-topology-anti-affinity"
#define VOLCANO_TASK_ORDER "volcano.sh/task-topology-task-order"

#define VOLCANO_HIERARCHY "volcano.sh/hierarchy"
#define VOLCANO_HIERARCHY_WEIGHTS "volcano.sh/hierarchy-weights"
#define VOLCANO_NODE_GROUP "volcano.sh/nodegroup-name"
#define LAST_APPLIED "kubectl.kubernetes.io/last-applied-configuration"
#define SELECTED_NODE "volume.kubernetes.io/selected-node"

/* Who may use a T9k Queue, and who owns a Namespace. */
#define QUEUE_USERS "scheduler.sluice/users"
#define QUEUE_GROUPS "scheduler.sluice/groups"
#define SPACE_OWNER "scheduler.sluice/owner"
#define SPACE_OWNER_GROUPS "scheduler.sluice/owner-groups"

/* Pods that are bound together each name the next one's UID, in a ring. So they are half bound
 * exactly if one of them names a pod that has no node. */
#define BOUND_IN "scheduler.sluice/queue"
#define BOUND_WITH "scheduler.sluice/bound-with"
