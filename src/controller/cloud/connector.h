/* connector.h - the controller's end of running providers' scripts.
 * Each call is handed to a sluice-connector of its own, which outlives the controller if need be.
 */
#pragma once

#include "controller/server.h"

struct connector *connector_create(struct server *server);
void connector_destroy(struct connector *connector);

/* `call` is a packed ScriptCall. The core is given exactly one answer, later. */
void connector_start(struct connector *connector, struct bytes call);

/* For when the core is replaced. Scripts that have begun go on, and nobody hears their answers. */
void connector_drop_all(struct connector *connector);
