/* entries.c - what becomes of one key: applied, or reported. */
#include "lsf/config/builder.h"
#include "lsf/syntax/select.h"

static void start_section(struct builder *builder, const struct section_kind *kind, void *draft)
{
    builder->shown = NULL;
    if (kind->begin)
        kind->begin(builder, draft);
}

void draft_fill(struct builder *builder, const struct section_kind *kind, void *draft)
{
    start_section(builder, kind, draft);
    EACH (key, kind->keys, kind->key_count)
        if (key->fallback)
            entry_apply(builder, key, &(struct entry){.key = key->name, .value = key->fallback},
                        draft);
}

void *draft_begin(struct builder *builder, const struct section_kind *kind, struct place place)
{
    builder->section = (struct section){
        kind, place, arena_alloc(&builder->scratch, kind->key_count, sizeof(struct entry))};
    if (!kind->draft_size) {
        start_section(builder, kind, builder);
        return builder;
    }
    void *draft = arena_alloc(&builder->scratch, 1, kind->draft_size);
    draft_fill(builder, kind, draft);
    return draft;
}

static bool has_foreign_prefix(const struct builder *builder, const struct section_kind *kind,
                               const char *name)
{
    struct suggestion suggestion = {name};
    EACH (key, kind->keys, kind->key_count)
        suggestion_consider(&suggestion, key->name);
    if (!kind->unsupported_prefixes || (suggestion.nearest && suggestion.distance <= 1))
        return false;
    struct strings prefixes = text_split(builder->arena, kind->unsupported_prefixes, BLANKS);
    EACH (prefix, prefixes.items, prefixes.count)
        if (strncasecmp(name, *prefix, strlen(*prefix)) == 0)
            return true;
    return false;
}

static bool is_load_index(const struct builder *builder, const char *name)
{
    const struct policy *policy = &builder->policy;
    EACH (resource, policy->resources, policy->resource_count)
        if (resource->kind == RESOURCE_NUMERIC &&
            text_equal_nocase(resource->name, lsf_resource_name(name)))
            return true;
    return false;
}

static struct suggestion nearest_key(struct arena *arena, const struct section_kind *kind,
                                     const char *typed)
{
    struct suggestion suggestion = {typed};
    struct strings unsupported = text_split(arena, text_or(kind->unsupported, ""), BLANKS);
    EACH (key, kind->keys, kind->key_count)
        suggestion_consider(&suggestion, key->name);
    EACH (name, unsupported.items, unsupported.count)
        suggestion_consider(&suggestion, *name);
    return suggestion;
}

/* "USER" and "ALLOWED_USERS" alike are surely meant as USERS, but "HOST_PRE_EXE" not as HOSTS. */
static const struct key *access_key_like(struct arena *scratch, const struct section_kind *kind,
                                         struct suggestion best)
{
    const char *typed = best.typed;
    const struct key *meant = NULL;
    EACH (key, kind->keys, kind->key_count) {
        if (!key->guards_access)
            continue;
        const char *singular = arena_copy(scratch, key->name, strlen(key->name) - 1);
        if (suggestion_is_near(&best) ? text_distance(typed, key->name) == best.distance
                                      : strcasestr(typed, singular) != NULL)
            meant = key;
    }
    return meant;
}

static const struct section_kind *section_with_key(const char *name)
{
    EACH (kind, section_kinds, section_kind_count)
        if ((*kind)->body == BODY_PAIRS && section_key(*kind, name))
            return *kind;
    return NULL;
}

static void report_unknown(struct builder *builder, const struct section_kind *kind,
                           const struct entry *entry)
{
    struct arena scratch = {0};
    struct suggestion suggestion = nearest_key(&scratch, kind, entry->key);
    const struct key *access = access_key_like(&scratch, kind, suggestion);
    const struct section_kind *home = section_with_key(entry->key);
    if (access)
        note(builder->notebook,
             (struct finding){entry->place, entry->key, STATUS_UNKNOWN, SEVERITY_ERROR},
             "unknown key; did you mean %s? Without it there would be no restriction",
             access->name);
    else if (home)
        WARN_ABOUT(builder, entry, STATUS_UNKNOWN, "unknown here, and ignored; it belongs in %s",
                   lsf_file_names[home->file]);
    else
        WARN_ABOUT(builder, entry, STATUS_UNKNOWN,
                   suggestion_is_near(&suggestion) ? "unknown key, ignored; did you mean %s?"
                                                   : "unknown key, ignored; the nearest is %s",
                   suggestion.nearest);
    arena_free(&scratch);
}

const struct key *entry_classify(struct builder *builder, const struct section_kind *kind,
                                 const struct entry *entry)
{
    const struct key *key = section_key(kind, entry->key);
    if (key && key->is_foreign) {
        WARN_ABOUT(builder, entry, STATUS_UNSUPPORTED, "unsupported, and ignored. %s", key->doc);
    } else if (key) {
        enum setting_status status = key_has_effect(key) ? STATUS_ENFORCED : STATUS_NO_EFFECT;
        note(builder->notebook, (struct finding){entry->place, entry->key, status}, "%s", key->doc);
    } else if (kind->has_thresholds && load_index_named(builder, entry->key) != NO_RESOURCE) {
        note(builder->notebook, (struct finding){entry->place, entry->key, STATUS_ENFORCED},
             "loadSched/loadStop: past the first no job starts, and past the second jobs are "
             "suspended.");
    } else if (kind->any_key_is_unsupported || section_knows_unsupported(kind, entry->key) ||
               has_foreign_prefix(builder, kind, entry->key) ||
               (kind->takes_load_indices && is_load_index(builder, entry->key))) {
        WARN_ABOUT(builder, entry, STATUS_UNSUPPORTED, "unsupported in this release, and ignored");
    } else {
        report_unknown(builder, kind, entry);
    }
    return key && key->read ? key : NULL;
}

void entry_apply(struct builder *builder, const struct key *key, const struct entry *entry,
                 void *draft)
{
    struct error err;
    if (!*entry->value && key->guards_access)
        NOTE_ERROR(builder->notebook, entry->place, entry->key,
                   "it has no value; remove the line if there is to be no restriction");
    else if (!*entry->value)
        WARN_ABOUT(builder, entry, STATUS_NO_EFFECT, "it has no value, so the default applies");
    else if (!key->read(builder, key, entry, (char *)draft + key->offset, &err))
        NOTE_ERROR(builder->notebook, entry->place, entry->key, "%s", err.text);
    else if (builder->shown)
        settings_put(builder->arena, builder->shown, key->name, entry->value);
}

void entry_reject_stray(struct builder *builder, enum lsf_file file, const struct source_line *line,
                        const char *problem)
{
    const char *word = arena_copy(builder->arena, line->text, strcspn(line->text, "=:" BLANKS));
    /* An exclusion that has lost the backslash before it would let somebody in. */
    bool guards_access = *word == '~';
    struct arena scratch = {0};
    EACH (kind, section_kinds, section_kind_count)
        if ((*kind)->file == file)
            guards_access |=
                access_key_like(&scratch, *kind, nearest_key(&scratch, *kind, word)) != NULL;
    arena_free(&scratch);
    note(builder->notebook,
         (struct finding){line->place, word, STATUS_INVALID,
                          guards_access ? SEVERITY_ERROR : SEVERITY_WARNING},
         "%s%s", problem, guards_access ? "" : "; the line is ignored");
}
