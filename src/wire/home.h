/* home.h - where a cluster keeps its things, and so where commands find it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#define HOME_CONFIG "conf"     /* Unless `sluice up --config` names another. */
#define HOME_OPTIONS "options" /* What `sluice up` remembers. */
#define HOME_STATE "state"     /* Private. */
#define HOME_STORE HOME_STATE "/sluice.db"
#define HOME_STORE_ADDRESS HOME_STATE "/store-address" /* Of PostgreSQL, if that is the store. */
#define HOME_TIES HOME_STATE "/ties"
#define HOME_KEY HOME_STATE "/key.pem" /* The node's; in a controller's home, the cluster's. */
#define HOME_NEXT_KEY HOME_STATE "/next-key.pem"
#define HOME_RUN "run"
#define HOME_CONTROLLER_PID HOME_RUN "/controller.pid"
#define HOME_NODE_PID HOME_RUN "/node-%s.pid"
#define HOME_COMMAND_SOCKET HOME_RUN "/commands.sock" /* Absent when the cluster is shut down. */
#define HOME_CONTROLLER_SOCKET HOME_STATE "/controller.sock"
#define HOME_LOG "log"
#define HOME_SPOOL "spool"   /* A folder for each node. */
#define HOME_OUTPUT "output" /* A folder for each uid. */
#define HOME_LSF "lsf"       /* LSF_ENVDIR: the files that LSF's clients open. */

#define HOME_RECORD_SUFFIX ".record" /* In a node's spool, one for each attempt. */

/* SLUICE_HOME; else the user's own cluster, if there is one; else the system's. Absolute. */
const char *home_locate(struct arena *arena);

/* The same for starting a cluster: a user's own is made if it is not there. */
const char *home_to_start(struct arena *arena);

char *home_path(struct arena *arena, const char *home, const char *format, ...) PRINTF_LIKE(3);

/* For store_open(). An address may hold a password, so it is kept apart from the options and never
 * goes on a command line. NULL on failure. */
const char *home_store(struct arena *arena, const char *home, struct error *err);

/* `address` is a postgresql:// URL, or NULL for the SQLite file in the home. */
bool home_choose_store(const char *home, const char *address, struct error *err);
