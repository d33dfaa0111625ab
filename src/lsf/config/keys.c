/* keys.c - every kind of section, and those in which nothing is built yet. */
#include "lsf/config/keys.h"

const char *const lsf_file_names[LSF_FILES] = {
    [FILE_CONF] = "lsf.conf",
    [FILE_SHARED] = "lsf.shared",
    [FILE_CLUSTER] = "lsf.cluster",
    [FILE_HOSTS] = "lsb.hosts",
    [FILE_USERS] = "lsb.users",
    [FILE_PARAMS] = "lsb.params",
    [FILE_QUEUES] = "lsb.queues",
    [FILE_RESOURCES] = "lsb.resources",
    [FILE_APPLICATIONS] = "lsb.applications",
    [FILE_SERVICE_CLASSES] = "lsb.serviceclasses",
    [FILE_MODULES] = "lsb.modules",
};

#define UNBUILT(in_file, called, with_body, known)                                                 \
    &(const struct section_kind)                                                                   \
    {                                                                                              \
        in_file, called, with_body, .unsupported = (known), .any_key_is_unsupported = true         \
    }

const struct section_kind *const section_kinds[] = {
    &conf_section,
    &cluster_section,
    UNBUILT(FILE_SHARED, "HostType", BODY_TABLE, "TYPENAME"),
    &host_model_section,
    &resource_section,
    &admins_section,
    UNBUILT(FILE_CLUSTER, "Parameters", BODY_PAIRS,
            "LSF_HOST_ADDR_RANGE FLOAT_CLIENTS FLOAT_CLIENTS_ADDR_RANGE EXINTERVAL ELIMARGS"),
    &cluster_host_section,
    &resource_map_section,
    UNBUILT(FILE_CLUSTER, "RemoteClusters", BODY_TABLE, "CLUSTERNAME"),
    &host_section,
    &host_group_section,
    UNBUILT(FILE_HOSTS, "HostPartition", BODY_PAIRS, "HPART_NAME HOSTS USER_SHARES"),
    &compute_unit_section,
    &user_group_section,
    &user_section,
    &credential_section,
    &user_map_section,
    &params_section,
    &queue_section,
    &limit_section,
    &guarantee_section,
    &reservation_section,
    UNBUILT(FILE_RESOURCES, "ReservationUsage", BODY_TABLE, "RESOURCE METHOD"),
    UNBUILT(FILE_RESOURCES, "ResourceReservation", BODY_PAIRS, "NAME USERS HOSTS TIME_WINDOW"),
    UNBUILT(FILE_RESOURCES, "HostExport", BODY_PAIRS, "PER_HOST RES_SELECT NHOSTS DISTRIBUTION"),
    UNBUILT(FILE_RESOURCES, "SharedResourceExport", BODY_PAIRS, "NAME NINSTANCES DISTRIBUTION"),
    &application_section,
    &service_class_section,
    UNBUILT(FILE_MODULES, "PluginModule", BODY_TABLE, "SCH_PLUGIN RB_PLUGIN SCH_DISABLE_PHASES"),
};

const size_t section_kind_count = ARRAY_LEN(section_kinds);

const struct key *section_key(const struct section_kind *kind, const char *name)
{
    EACH (key, kind->keys, kind->key_count)
        if (text_equal_nocase(key->name, name))
            return key;
    return NULL;
}

static bool is_among(const char *name, const char *words)
{
    size_t length = strlen(name);
    for (const char *word = words; *word; word = text_skip_blanks(word)) {
        size_t word_length = strcspn(word, BLANKS);
        if (word_length == length && strncasecmp(word, name, length) == 0)
            return true;
        word += word_length;
    }
    return false;
}

bool section_knows_unsupported(const struct section_kind *kind, const char *name)
{
    return is_among(name, text_or(kind->unsupported, ""));
}

bool entry_is_among(const struct entry *entry, const char *names)
{
    return entry->key && *entry->value && is_among(entry->key, names);
}

const struct entry *section_entry(const struct section *section, const char *name)
{
    const struct key *key = section_key(section->kind, name);
    INVARIANT(key);
    const struct entry *entry = &section->entries[key - section->kind->keys];
    return entry->key && *entry->value ? entry : NULL;
}

const struct entry *section_any_entry(const struct section *section, const char *names)
{
    EACH (entry, section->entries, section->kind->key_count)
        if (entry_is_among(entry, names))
            return entry;
    return NULL;
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    /* No two texts are nearer than their lengths are. */
    size_t gap = (size_t)labs((long)strlen(suggestion->typed) - (long)strlen(candidate));
    if (suggestion->nearest && gap >= suggestion->distance)
        return;
    size_t distance = text_distance(suggestion->typed, candidate);
    if (!suggestion->nearest || distance < suggestion->distance) {
        suggestion->nearest = candidate;
        suggestion->distance = distance;
    }
}

bool suggestion_is_near(const struct suggestion *suggestion)
{
    return suggestion->nearest && suggestion->distance <= 2;
}
