/* launchers.h - the kinds whose workers run sshd, and are called by one replica. */
#pragma once

#include "workloads/kinds/kinds.h"

#define HOSTS_VOLUME "sluice-hosts"
#define HOSTFILE "/t9k/hostfile"
#define USUAL_SSHD "/usr/sbin/sshd"

const struct crew *workers_of(const struct workload *workload);

/* Returns the files of its ConfigMap, to which more may be added. */
json_t *equip_ssh(const struct workload *workload, json_t *accessories, int64_t slots);

void wire_ssh(const struct workload *workload, json_t *pod, const char *folder_key);
void run_sshd(const struct workload *workload, json_t *container);
json_t *launcher_template(struct workload *workload);
bool add_launcher(struct workload *workload, json_t *template, struct error *err);
bool read_workers(struct workload *workload, const json_t *spec, const char *path,
                  struct error *err);
