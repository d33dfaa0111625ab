/* Objects from an API server, one to a line, each after the number of its kind. A minus deletes. */
#include "fuzz.h"
#include "kube/admission/verdict.h"
#include "kube/writes/census.h"
#include "workloads/syntax/trees.h"

static void review(struct cluster *cluster, const json_t *object, struct arena *arena)
{
    struct petition petition = petition_read(object, cluster->terms.scheduler_names);
    struct petition nothing = petition_read(NULL, cluster->terms.scheduler_names);
    if (petition.dialect != DIALECT_FOREIGN)
        verdict_on(cluster, "default", &petition, &nothing, arena);
    arena_free(&petition.memory);
    arena_free(&nothing.memory);
}

/* The server sees to it that an object has a name and a UID, and a namespace if it should. */
static void complete(json_t *object, enum kind kind)
{
    static const unsigned everywhere =
        1 << KIND_NODE | 1 << KIND_NAMESPACE | 1 << KIND_PRIORITY_CLASS | 1 << KIND_VOLUME |
        1 << KIND_STORAGE_CLASS | 1 << KIND_CSI_NODE | 1 << KIND_VOLCANO_QUEUE |
        1 << KIND_HYPERNODE | 1 << KIND_NUMA;
    json_t *metadata = map_at(object, "metadata");
    if (!*field_string(metadata, "name"))
        map_print(metadata, "name", "default");
    map_print(metadata, "uid", "%d-%s", kind, field_string(metadata, "name"));
    if (!(everywhere >> kind & 1))
        map_print(metadata, "namespace", "default");
    else
        json_object_del(metadata, "namespace");
}

static void take_line(struct cluster *cluster, char *line, struct arena *arena)
{
    char *text;
    enum kind kind = (enum kind)(strtoul(line + (*line == '-'), &text, 10) % KINDS);
    json_t *object = document_decode(text, strlen(text));
    if (json_is_object(field(object, "metadata"))) {
        complete(object, kind);
        review(cluster, object, arena);
        if (*line == '-')
            cluster_delete(cluster, kind, object);
        else
            cluster_put(cluster, kind, object);
    }
    json_decref(object);
    cluster_set_time(cluster, cluster->now_ms + MINUTE_MS);
    cluster_decide(cluster, true);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct strings names = text_split(&arena, "t9k-scheduler volcano sluice", " ");
    struct cluster *cluster =
        cluster_create((struct cluster_terms){names, "default", true}, FUZZ_NOW_MS);
    struct strings lines = text_split(&arena, arena_copy(&arena, data, size), "\n");
    EACH (line, lines.items, lines.count)
        take_line(cluster, *line, &arena);
    struct census census = census_of(cluster);
    census_free(&census);
    cluster_destroy(cluster);
    arena_free(&arena);
    return 0;
}
