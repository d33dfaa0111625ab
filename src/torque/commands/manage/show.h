/* show.h - objects as qmgr lists and prints them. */
#pragma once

#include "torque/commands/session.h"
#include "torque/syntax/directives.h"

/* `directive` may name the attributes to show. It follows reports_prepare(). */
void object_list_out(struct pbs_session *session, const Pb__PbsObject *object,
                     const struct directive *directive);

/* As commands that make it again. For the server, its queues come first. */
void object_print_out(struct pbs_session *session, const Pb__PbsObject *object,
                      const struct directive *directive);
