/* kinds.h - what the descriptions of the kinds share. */
#pragma once

#include "base/units.h"
#include "workloads/syntax/names.h"
#include "workloads/syntax/trees.h"
#include "workloads/workload.h"

#define NO_LIMIT INT64_MAX
#define SSH_HOME "/root/.ssh"

enum {
    PYTORCH_PORT = 23456,
    TENSORFLOW_PORT = 2222,
    SSH_PORT = 22,
    MOST_CONTAINERS = 64,
};

/* reading.c. A `path` leads from the manifest's top to `tree`, and is only for messages. */

struct number_terms {
    int64_t usual;
    int64_t least;
    int64_t most;
};

bool spec_number(const json_t *tree, const char *path, const char *key, struct number_terms terms,
                 int64_t *number, struct error *err);

/* `words` has commas between them. `*choice` stays if the key is missing. */
bool spec_choice(const json_t *tree, const char *path, const char *key, const char *words,
                 int *choice, struct error *err);

/* Reads `replicas` and `template`. The crew is good until the next is added. NULL on failure. */
struct crew *crew_read(struct workload *workload, const char *name, const json_t *spec,
                       const char *path, struct error *err);
struct crew *crew_add(struct workload *workload, struct crew crew);
bool crew_require_container(const struct workload *workload, const struct crew *crew,
                            struct error *err); /* The one that its kind names. */
uint64_t crew_bit(const struct workload *workload, const struct crew *crew);

json_t *workload_hold(struct workload *workload, json_t *tree); /* Takes it over, and returns it. */
void workload_remark(struct workload *workload, const char *format, ...) PRINTF_LIKE(2);
void workload_number_replicas(struct workload *workload);

/* The job succeeds and fails with this crew's first replica. */
void workload_follow(struct workload *workload, const struct crew *lead);

/* wiring.c */

/* An object of the job's, named after it. */
json_t *owned_object(const struct workload *workload, const char *version, const char *kind,
                     const char *suffix);

/* A suffix that no earlier job of the same name had, for an object that is not watched. */
struct short_text unique_suffix(const struct workload *workload, const char *purpose);

/* In front, so that users' values can refer to it. One of theirs with that name prevails. */
void container_offer(json_t *container, const char *name, const char *format, ...) PRINTF_LIKE(3);
void pod_offer(json_t *pod, const char *name, const char *format, ...) PRINTF_LIKE(3);
void container_run(json_t *container, json_t *command); /* Takes it over. The args go. */

/* `source` has the volume's name too, and is taken over. */
void pod_add_volume(json_t *pod, json_t *source);
void pod_mount(json_t *pod, const char *volume, const char *path, const char *file); /* Or NULL. */

void wire_torch(const struct workload *workload, json_t *pod, const struct crew *master,
                int64_t rank, int64_t world_size);

/* `names` are the crews' that stand for chief, ps, worker and evaluator. */
void wire_tensorflow(const struct workload *workload, struct replica replica, json_t *pod,
                     const char *const names[4]);

/* Each of the crew's hosts, followed by `suffix`. */
char *crew_hosts(struct arena *arena, const struct workload *workload, const struct crew *crew,
                 const char *suffix, const char *separator);

json_t *ssh_secret(const struct workload *workload, const char *more_config);
void ssh_mount(const struct workload *workload, json_t *pod, const char *folder);

/* t9k.c */

bool t9k_read_common(struct workload *workload, struct error *err);
bool t9k_read_replica_specs(struct workload *workload, struct error *err);
bool t9k_read_cleanup(struct workload *workload, const json_t *tree, const char *path,
                      enum cleanup usual, struct error *err);
bool t9k_read_run_policy(struct workload *workload, struct error *err);
bool t9k_read_elastic(struct workload *workload, struct error *err);
void t9k_dress(const struct workload *workload, struct replica replica, json_t *pod);
void t9k_resume(const struct workload *workload, struct replica replica, json_t *pod);
void t9k_debug(const struct workload *workload, struct replica replica, json_t *pod);
void t9k_equip_group(const struct workload *workload, json_t *accessories);

/* Makes the name, or else each replica's own, resolve to its pod. `ports` may be NULL. */
json_t *t9k_service(const struct workload *workload, struct replica replica, const char *name,
                    json_t *ports);
void t9k_equip_services(const struct workload *workload, json_t *accessories);

/* volcano.c and volcano_plugins.c */

void volcano_dress(const struct workload *workload, struct replica replica, json_t *pod,
                   struct pod_terms terms);
bool volcano_read_plugins(struct workload *workload, struct error *err);
void volcano_equip_plugins(const struct workload *workload, json_t *accessories);

/* The rows of the table of kinds. */

bool generic_read(struct workload *workload, struct error *err);
void generic_wire(const struct workload *workload, struct replica replica, json_t *pod);
void generic_equip(const struct workload *workload, json_t *accessories);
bool pytorch_read(struct workload *workload, struct error *err);
void pytorch_wire(const struct workload *workload, struct replica replica, json_t *pod);
bool tensorflow_read(struct workload *workload, struct error *err);
void tensorflow_wire(const struct workload *workload, struct replica replica, json_t *pod);
bool xgboost_read(struct workload *workload, struct error *err);
void xgboost_wire(const struct workload *workload, struct replica replica, json_t *pod);
bool mpi_read(struct workload *workload, struct error *err);
void mpi_wire(const struct workload *workload, struct replica replica, json_t *pod);
void mpi_equip(const struct workload *workload, json_t *accessories);
bool colossal_read(struct workload *workload, struct error *err);
void colossal_wire(const struct workload *workload, struct replica replica, json_t *pod);
void colossal_equip(const struct workload *workload, json_t *accessories);
bool deepspeed_read(struct workload *workload, struct error *err);
void deepspeed_wire(const struct workload *workload, struct replica replica, json_t *pod);
void deepspeed_equip(const struct workload *workload, json_t *accessories);
bool beam_read(struct workload *workload, struct error *err);
void beam_wire(const struct workload *workload, struct replica replica, json_t *pod);
void beam_equip(const struct workload *workload, json_t *accessories);
bool volcano_read(struct workload *workload, struct error *err);
void volcano_wire(const struct workload *workload, struct replica replica, json_t *pod);
void volcano_equip(const struct workload *workload, json_t *accessories);
