/* cloud.h - the keys and files of LSF's resource connector. */
#pragma once

#include "base/units.h"
#include "lsf/config/builder.h"

/* cloud.c */

key_reader read_host_kinds;    /* struct borrowing */
key_reader read_demand_policy; /* struct borrowing */

/* int64_t, from a number of the key's `scale` that may have a fraction. `min` is in milliseconds.
 */
key_reader read_fractional_time;

/* providers.c */

/* Reads resource_connector/ in the configuration's folder, if it is there. */
struct cloud_sources cloud_sources_read(struct notebook notebook, const char *folder);
struct cloud_sources cloud_sources_copy(struct arena *arena, const struct cloud_sources *sources);

#define CLOUD_FIELD(base, name) ((base) + offsetof(struct cloud_policy, name))

/* clang-format off */
#define CLOUD_CONF_KEYS(base)                                                                      \
    {"LSB_RC_EXTERNAL_HOST_FLAG", read_words, CLOUD_FIELD(base, kinds),                            \
     .doc = "Boolean resources. Only templates that have one are borrowed. Unset: any."},          \
    {"LSB_RC_EXTERNAL_HOST_IDLE_TIME", read_fractional_time, CLOUD_FIELD(base, idle_ms),           \
     .scale = MINUTE_MS, .fallback = "60",                                                         \
     .doc = "Minutes without a job after which a borrowed host is returned. 0: never."},           \
    {"LSB_RC_EXTERNAL_HOST_MAX_TTL", read_fractional_time, CLOUD_FIELD(base, life_ms),             \
     .scale = MINUTE_MS, .fallback = "0",                                                          \
     .doc = "Minutes after which a borrowed host is drained and returned. 0: never."},             \
    {"LSB_RC_UPDATE_INTERVAL", read_fractional_time, CLOUD_FIELD(base, demand_interval_ms),        \
     .min = 50, .scale = SECOND_MS, .fallback = "30",                                              \
     .doc = "Seconds between reckonings of which hosts to borrow and return."},                    \
    {"LSB_RC_QUERY_INTERVAL", read_fractional_time, CLOUD_FIELD(base, query_interval_ms),          \
     .min = 50, .scale = SECOND_MS, .fallback = "30",                                              \
     .doc = "Seconds between questions to a provider about its requests and hosts."},              \
    {"LSB_RC_MAX_INSTANCES_PER_TEMPLATE", read_integer, CLOUD_FIELD(base, most_of_template),       \
     .min = 1, .doc = "Most hosts of any one template, whatever its maxNumber."},                  \
    {"LSB_RC_MAX_NEWDEMAND", read_integer, CLOUD_FIELD(base, most_at_once), .min = 1,              \
     .fallback = "300", .doc = "Most hosts that one reckoning asks for."},                         \
    {"SLUICE_RC_ARRIVAL_TIME", read_fractional_time, CLOUD_FIELD(base, arrival_ms), .min = 50,     \
     .scale = MINUTE_MS, .fallback = "10",                                                         \
     .doc = "Minutes from asking for a host until it must have joined. Sluice's own."},            \
    {"SLUICE_RC_SCRIPT_TIMEOUT", read_fractional_time, CLOUD_FIELD(base, script_ms), .min = 50,    \
     .scale = SECOND_MS, .fallback = "300",                                                        \
     .doc = "Seconds after which a provider's script is killed. Sluice's own."},

#define CLOUD_PARAMS_KEYS(base)                                                                    \
    {"RC_MAX_REQUESTS", read_integer, CLOUD_FIELD(base, most_coming), .min = 1, .fallback = "300", \
     .doc = "Most borrowed hosts that are on their way at once."},

#define CLOUD_QUEUE_KEYS(base)                                                                     \
    {"RC_HOSTS", read_host_kinds, base,                                                            \
     .doc = "none, all, or Boolean resources: the cloud hosts that it borrows and uses."},         \
    {"RC_ACCOUNT", read_name, (base) + offsetof(struct borrowing, account), .fallback = "default", \
     .doc = "Tags the hosts that it borrows. Only queues with the same tag use them."},            \
    {"RC_DEMAND_POLICY", read_demand_policy, base,                                                 \
     .doc = "THRESHOLD[[jobs, minutes] ...]: it borrows once so many jobs have waited so long."},
/* clang-format on */
