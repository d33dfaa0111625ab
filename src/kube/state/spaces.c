/* spaces.c - namespaces, which last as long as their object or anything in them. */
#include "kube/rules/rules.h"

struct space *space_take(struct cluster *cluster, const char *name)
{
    struct space *space = intern_take(&cluster->spaces, text_as_bytes(name), sizeof *space);
    space->name = intern_key(&space->interned);
    return space;
}

void space_drop(struct cluster *cluster, struct space *space)
{
    if (!intern_drop(&cluster->spaces, &space->interned))
        return;
    VEC_FREE(space->budgets);
    arena_free(&space->memory);
    free(space);
}

/* Its labels decide which affinity terms its pods match, and which queues they may use. */
void space_changed(struct cluster *cluster, struct record *record)
{
    struct space *space = record->reading ? record->reading : space_take(cluster, record->name);
    record->reading = space;
    arena_free(&space->memory);
    space->object = record->object;
    space->labels = labels_read(&space->memory, field(record->object, "metadata.labels"));
    for (struct pod *pod = space->pods; pod; pod = pod->space_next) {
        tallies_rematch(cluster, pod);
        group_note_change(cluster, pod->group);
    }
    if (space->pods)
        cluster_reconsider(cluster);
    if (!record->object)
        space_drop(cluster, space);
}
