/* node_sheet.h - a node's attributes: what qmgr has set, what its host reports, and its jobs. */
#pragma once

#include "torque/commands/session.h"
#include "torque/syntax/pairs.h"

/* Looks at the hosts and their jobs, unless the session has. False once it has said why it cannot.
 */
bool nodes_survey(struct pbs_session *session);

/* Adds to `sheet`, in the order in which they are shown. The survey must have been made. */
void node_sheet(struct pbs_session *session, const Pb__PbsObject *node, struct pairs *sheet);
