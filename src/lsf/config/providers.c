/* providers.c - resource_connector/hostProviders.json and policy_config.json. */
#include "base/os/files.h"
#include "lsf/config/cloud.h"
#include "lsf/connector/connector.h"
#include "wire/ties.h"

#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <unistd.h>

struct reading {
    struct notebook notebook;
    const char *folder;
    struct cloud_sources sources;
    struct place place; /* Of the key that is being read. */
    const char *key;
    const char *rest; /* Of the text, from that key on. */
};

/* False if the value is not what the member expects. */
typedef bool member_reader(struct reading *reading, json_t *value, void *field);

/* Without a reader it is reported, with `status`. */
struct json_member {
    const char *key;
    member_reader *read;
    size_t offset;
    const char *words; /* What is expected, or why it is not read. */
    enum setting_status status;
};

#define WARN(reading, status, ...)                                                                 \
    NOTE_WARNING((reading)->notebook, (reading)->place, (reading)->key, status, __VA_ARGS__)
#define ERROR(reading, ...)                                                                        \
    NOTE_ERROR((reading)->notebook, (reading)->place, (reading)->key, __VA_ARGS__)

/* The parser keeps no lines, but it does keep the order of the keys. */
static void go_to_key(struct reading *reading, const char *key)
{
    struct arena *arena = reading->notebook.arena;
    const char *found = strstr(reading->rest, arena_printf(arena, "\"%s\"", key));
    for (; found && reading->rest <= found; reading->rest++)
        reading->place.line += *reading->rest == '\n';
    reading->key = arena_string(arena, key);
}

static void read_member(struct reading *reading, const struct json_member *member, json_t *value,
                        void *draft)
{
    struct finding enforced = {reading->place, reading->key, STATUS_ENFORCED};
    if (!member)
        WARN(reading, STATUS_UNKNOWN, "unknown key, which is ignored");
    else if (!member->read && member->status == STATUS_NO_EFFECT)
        note(reading->notebook, (struct finding){reading->place, reading->key, STATUS_NO_EFFECT},
             "%s", member->words);
    else if (!member->read)
        WARN(reading, member->status, "%s", member->words);
    else if (member->read(reading, value, (char *)draft + member->offset))
        note(reading->notebook, enforced, "%s", "");
    else
        NOTE_ERROR(reading->notebook, enforced.place, enforced.key, "expected %s", member->words);
}

/* `members` ends with one that has no key. */
static bool read_object(struct reading *reading, json_t *object, const struct json_member *members,
                        void *draft)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        const struct json_member *member = members;
        while (member->key && !text_equal(member->key, key))
            member++;
        go_to_key(reading, key);
        read_member(reading, member->key ? member : NULL, value, draft);
    }
    return json_is_object(object);
}

static bool read_string(struct reading *reading, json_t *value, void *field)
{
    *(const char **)field = arena_string(reading->notebook.arena, json_string_value(value));
    return json_is_string(value);
}

static bool read_path(struct reading *reading, json_t *value, void *field)
{
    const char *path = text_or(json_string_value(value), NULL);
    if (path)
        *(const char **)field = file_resolve(reading->notebook.arena, reading->folder, path);
    return path != NULL;
}

/* LSF keeps its providers' scripts beside the configuration's folder, under its version. */
static bool read_script_path(struct reading *reading, json_t *value, void *field)
{
    struct arena *arena = reading->notebook.arena;
    const char *path = text_or(json_string_value(value), NULL);
    if (!path)
        return false;
    const char *scripts = arena_printf(arena, "%s/scripts", path);
    const char *own = file_resolve(arena, reading->folder, scripts);
    const char *of_lsf =
        file_resolve(arena, file_resolve(arena, reading->sources.top_folder, "10.1"), scripts);
    const char *folder = !file_is_directory(own) && file_is_directory(of_lsf) ? of_lsf : own;
    *(const char **)field = folder;
    for (Pb__Script script = 0; script < PB__SCRIPT__LIST_MACHINES; script++) {
        const char *program = file_resolve(arena, folder, connector_script_name(script));
        if (access(program, X_OK) < 0) {
            WARN(reading, STATUS_ENFORCED, "cannot run %s: %s", program, strerror(errno));
            break;
        }
    }
    return true;
}

#define NOT_BUILT(key)                                                                             \
    {                                                                                              \
        key, .words = "unsupported in this release, and ignored", STATUS_UNSUPPORTED               \
    }
#define OF_PROVIDER(name) offsetof(struct cloud_provider, name)

static const struct json_member provider_members[] = {
    {"name", read_string, OF_PROVIDER(name), "a name"},
    {"confPath", read_path, OF_PROVIDER(conf_folder), "a path"},
    {"scriptPath", read_script_path, OF_PROVIDER(script_folder), "a path"},
    {"dataPath", read_path, OF_PROVIDER(data_folder), "a path"},
    {"scriptOptions", read_string, OF_PROVIDER(options), "a string"},
    {"type", .words = "Every provider is called in the same way.", STATUS_NO_EFFECT},
    NOT_BUILT("preProvPath"),
    NOT_BUILT("postProvPath"),
    NOT_BUILT("provTimeOut"),
    NOT_BUILT("provHostTimeOut"),
    {NULL},
};

static const char *provider_fault(const struct cloud_sources *sources,
                                  const struct cloud_provider *provider)
{
    if (!provider->name || !provider->conf_folder || !provider->script_folder)
        return "a provider needs a name, a confPath and a scriptPath";
    if (!host_name_is_valid(provider->name))
        return "a provider's name is of letters, digits, dots, dashes and underscores";
    EACH (other, sources->providers, sources->provider_count)
        if (text_equal(other->name, provider->name))
            return "an earlier provider has the same name";
    return NULL;
}

static bool read_providers(struct reading *reading, json_t *list, void *field)
{
    struct cloud_sources *sources = field;
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct cloud_provider provider = {0};
        if (!read_object(reading, json_array_get(list, i), provider_members, &provider))
            return false;
        const char *fault = provider_fault(sources, &provider);
        if (fault)
            ERROR(reading, "%s", fault);
        else
            ARENA_PUSH(reading->notebook.arena, sources->providers, sources->provider_count,
                       provider);
    }
    return json_is_array(list);
}

static bool read_names(struct reading *reading, json_t *list, void *field)
{
    struct strings names = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        if (!name)
            return false;
        strings_add(reading->notebook.arena, &names, arena_string(reading->notebook.arena, name));
    }
    *(struct strings *)field = strings_contain(names, "all") ? (struct strings){0} : names;
    return json_is_array(list);
}

/* Counting them together errs on the side of the bill. */
static bool read_separate_names(struct reading *reading, json_t *list, void *field)
{
    WARN(reading, STATUS_UNSUPPORTED, "a count for each is unsupported, so they share MaxNumber");
    return read_names(reading, list, field);
}

#define LIST_OF(trait) offsetof(struct cloud_cap, lists[trait]), "a list of names"

static bool read_consumer(struct reading *reading, json_t *value, void *cap)
{
    static const struct json_member members[] = {
        {"provider", read_names, LIST_OF(TRAIT_PROVIDER)},
        {"templateName", read_names, LIST_OF(TRAIT_TEMPLATE)},
        {"rcAccount", read_names, LIST_OF(TRAIT_ACCOUNT)},
        {"perProvider", read_separate_names, LIST_OF(TRAIT_PROVIDER)},
        {"perTemplateName", read_separate_names, LIST_OF(TRAIT_TEMPLATE)},
        {"perRcAccount", read_separate_names, LIST_OF(TRAIT_ACCOUNT)},
        {NULL},
    };
    return read_object(reading, value, members, cap);
}

static bool read_count(struct reading *reading, json_t *value, void *field)
{
    return connector_integer(value, 0, field);
}

static bool read_caps(struct reading *reading, json_t *list, void *field)
{
    static const struct json_member members[] = {
        {"Name", read_string, offsetof(struct cloud_cap, name), "a name"},
        {"Consumer", read_consumer, 0, "an object"},
        {"MaxNumber", read_count, offsetof(struct cloud_cap, most), "a whole number"},
        {"StepValue", .words = "unsupported, and ignored; LSB_RC_MAX_NEWDEMAND limits growth",
         STATUS_UNSUPPORTED},
        {NULL},
    };
    struct cloud_sources *sources = field;
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct cloud_cap cap = {.most = INT32_MAX};
        if (!read_object(reading, json_array_get(list, i), members, &cap))
            return false;
        if (text_or(cap.name, NULL))
            ARENA_PUSH(reading->notebook.arena, sources->caps, sources->cap_count, cap);
        else
            ERROR(reading, "a policy needs a Name");
    }
    return json_is_array(list);
}

static void read_file(struct reading *reading, const char *name, const struct json_member *members)
{
    struct arena *arena = reading->notebook.arena;
    const char *path = arena_printf(arena, "%s/resource_connector/%s", reading->folder, name);
    struct buffer text = {0};
    json_error_t fault;
    reading->place = (struct place){path};
    reading->key = "";
    if (!file_read(path, MIB, &text)) {
        if (errno != ENOENT)
            ERROR(reading, "cannot read it: %s", strerror(errno));
        buffer_free(&text);
        return;
    }
    reading->rest = text_skip_bom(buffer_text(&text));
    json_t *root = json_loads(reading->rest, JSON_REJECT_DUPLICATES, &fault);
    reading->place.line = root ? 1 : MAX(fault.line, 0);
    if (!root)
        ERROR(reading, "it is not JSON: %s", fault.text);
    else if (!read_object(reading, root, members, &reading->sources))
        ERROR(reading, "expected an object with \"%s\"", members->key);
    json_decref(root);
    buffer_free(&text);
}

struct cloud_sources cloud_sources_read(struct notebook notebook, const char *folder)
{
    static const struct json_member of_providers[] = {
        {"providers", read_providers, 0, "a list of objects"}, {NULL}};
    static const struct json_member of_policies[] = {
        {"Policies", read_caps, 0, "a list of objects"},
        NOT_BUILT("UserDefinedScriptPath"),
        {NULL}};
    char whole[PATH_MAX];
    struct reading reading = {
        notebook, arena_string(notebook.arena, text_or(realpath(folder, whole), folder))};
    reading.sources.top_folder = file_parent(notebook.arena, reading.folder);
    read_file(&reading, "hostProviders.json", of_providers);
    read_file(&reading, "policy_config.json", of_policies);
    return reading.sources;
}

static struct cloud_cap copy_cap(struct arena *arena, const struct cloud_cap *cap)
{
    struct cloud_cap copy = {arena_string(arena, cap->name), .most = cap->most};
    for (enum cloud_trait trait = 0; trait < CLOUD_TRAITS; trait++)
        EACH (name, cap->lists[trait].items, cap->lists[trait].count)
            strings_add(arena, &copy.lists[trait], arena_string(arena, *name));
    return copy;
}

struct cloud_sources cloud_sources_copy(struct arena *arena, const struct cloud_sources *sources)
{
    struct cloud_sources copy = {arena_string(arena, sources->top_folder)};
    EACH (each, sources->providers, sources->provider_count)
        ARENA_PUSH(arena, copy.providers, copy.provider_count,
                   (struct cloud_provider){
                       arena_string(arena, each->name), arena_string(arena, each->conf_folder),
                       arena_string(arena, each->script_folder),
                       arena_string(arena, each->data_folder), arena_string(arena, each->options)});
    EACH (cap, sources->caps, sources->cap_count)
        ARENA_PUSH(arena, copy.caps, copy.cap_count, copy_cap(arena, cap));
    return copy;
}
