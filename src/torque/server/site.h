/* site.h - the server, queues and nodes that qmgr has made, and what follows from them. No I/O. */
#pragma once

#include "model/policy.h"
#include "torque/config/config.h"
#include "torque/server/attributes.h"

/* A zeroed site has nothing set. */
struct pbs_site {
    const Pb__PbsObject *server;
    struct pbs_objects queues;
    struct pbs_objects nodes; /* By name. Of those in the nodes file, only what differs. */
    struct strings hosts;     /* All that the cluster knows, for expressions to match. */
};

/* site.c */

const Pb__PbsObject *objects_find(struct pbs_objects objects, const char *name); /* Or NULL. */
const char *site_server_name(const struct pbs_site *site, const struct policy *policy);
const char *site_suffix(const struct pbs_site *site, const struct policy *policy); /* Of job ids. */

/* Nodes are too many for objects_find(), so they are kept in order of name. */
void nodes_sort(struct pbs_objects nodes);
const Pb__PbsObject *nodes_find(struct pbs_objects sorted, const char *name); /* Or NULL. */

/* A node as the file has it, or NULL. */
const Pb__PbsObject *node_listed(const struct policy *policy, const char *name);

/* What qmgr has changed of a listed node, with an empty value for what it has unset; and the node
 * that the two make. `listed` may be NULL, and so may `changed`. */
const Pb__PbsObject *node_difference(struct arena *arena, const Pb__PbsObject *node,
                                     const Pb__PbsObject *listed);
const Pb__PbsObject *node_merged(struct arena *arena, const Pb__PbsObject *listed,
                                 const Pb__PbsObject *changed);

/* Those of the nodes file too, in order of name. */
struct pbs_objects site_nodes(struct arena *arena, const struct pbs_site *site,
                              const struct policy *policy);

/* The queue's value, or else the server's. `queue` may be NULL, and so may the result. */
const char *site_text(const struct pbs_site *site, const Pb__PbsObject *queue, const char *name);

/* What a job gets that does not ask for the resource, or NULL. */
const char *site_default(const struct pbs_site *site, const Pb__PbsObject *queue,
                         const char *resource);

/* A queue that both qmgr and the files define, or NULL. */
const char *site_clash(const struct pbs_site *site, const struct policy *stated);

/* Whether the implied queue is all that the files give. It goes once qmgr has a queue. */
bool policy_has_only_implied_queue(const struct policy *stated);

/* lay.c */

/* Adds the site, and the policy's own Torque files, to a policy from policy_derive(). The site must
 * outlive it. */
void site_lay(struct policy *policy, const struct pbs_site *site);

/* access.c */

struct applicant {
    const Pb__Identity *owner;
    const char *host;          /* From which the job was submitted. */
    bool at_controller;        /* That is the controller's own. */
    const char *present_queue; /* NULL for a new job, as is the next. */
    const Pb__JobSpec *stored;
    bool has_started;
};

struct refusal access_to_server(struct arena *arena, const struct pbs_site *site,
                                const struct applicant *applicant);
struct refusal access_to_queue(struct arena *arena, const struct pbs_site *site,
                               const Pb__PbsObject *queue, const struct applicant *applicant,
                               const Pb__JobSpec *spec);

/* intake.c */

struct pbs_intake {
    struct arena *arena;
    const struct pbs_site *site;
    const struct policy *policy;
    struct applicant applicant;

    /* Whether a routing queue is enabled and started. */
    struct refusal (*passes)(struct pbs_intake *intake, const char *queue);

    /* The scheduler's verdict on a spec that names one queue. */
    struct refusal (*admits)(struct pbs_intake *intake, const Pb__JobSpec *spec);
};

/* Leads a job from the queues that it names to the first that takes it. The spec gains that queue's
 * defaults, and its `queues` stay as they were. It is unchanged if the job is refused. */
struct refusal intake_route(struct pbs_intake *intake, Pb__JobSpec *spec);
