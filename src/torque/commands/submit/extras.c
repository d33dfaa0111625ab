/* extras.c - the attributes that -W sets. */
#include "base/os/files.h"
#include "torque/commands/submit/submit.h"

#include <ctype.h>

static bool take_depend(struct pbs_draft *draft, const char *value)
{
    strings_add(draft->arena, &draft->depend_parts, value);
    return depend_parse(draft->arena, value, &(struct job_links){0}, &draft->err);
}

static bool take_group(struct pbs_draft *draft, const char *value)
{
    draft->spec->user_group = pbs_without_server(draft->arena, value);
    return !strchr(value, ',') || FAIL(&draft->err, "group_list takes one group, for every host");
}

static bool take_umask(struct pbs_draft *draft, const char *value)
{
    enum {
        OCTAL = 8,
        ALL_BITS = 0777,
    };
    char *end;
    unsigned long mask = strtoul(value, &end, OCTAL);
    draft->spec->umask = (uint32_t)mask;
    return (isdigit((unsigned char)*value) && !*end && mask <= ALL_BITS) ||
           FAIL(&draft->err, "umask takes an octal number");
}

/* "local@host:remote". Both are reached from the job's first host, so the host is dropped. */
static bool take_staging(struct pbs_draft *draft, const char *value, bool before)
{
    struct strings items = text_split(draft->arena, value, ",");
    EACH (item, items.items, items.count) {
        char *rest = *item;
        Pb__Transfer *transfer = MESSAGE_NEW(draft->arena, transfer);
        transfer->remote = strsep(&rest, "@");
        if (!rest || !strsep(&rest, ":") || !rest || !*rest || !*transfer->remote)
            return FAIL(&draft->err, "a file is staged as local@host:remote");
        transfer->local = file_resolve(draft->arena, draft->directory, rest);
        transfer->before = before;
        transfer->after = !before;
        MESSAGE_PUSH(draft->arena, draft->spec->conduct, transfers, transfer);
    }
    return true;
}

static bool take_stage_in(struct pbs_draft *draft, const char *value)
{
    return take_staging(draft, value, true);
}

static bool take_stage_out(struct pbs_draft *draft, const char *value)
{
    return take_staging(draft, value, false);
}

/* "QOS:hi;ADVRES:name". Each has a resource of the same name. */
static bool take_extensions(struct pbs_draft *draft, const char *value)
{
    static const char *const names[] = {"qos",      "advres", "naccesspolicy", "partition",
                                        "hostlist", "gres",   "flags"};
    struct strings items = text_split(draft->arena, value, ";?\"'");
    EACH (item, items.items, items.count) {
        char *rest = *item;
        const char *given = strsep(&rest, ":=");
        const char *name = NULL;
        EACH (each, names, ARRAY_LEN(names))
            name = text_equal_nocase(*each, given) ? *each : name;
        if (!name || !rest || !*rest)
            return FAIL(&draft->err, "x=%.64s is not supported, or lacks its value", given);
        for (char *comma = rest; (comma = strchr(comma, ','));)
            *comma = '+';
        draft->resources = pairs_with(draft->arena, draft->resources, name, rest);
        draft->has_new_resources = true;
    }
    return true;
}

static const struct extra {
    const char *name;
    bool (*take)(struct pbs_draft *draft, const char *value);
    bool only_at_submission;
} extras[] = {
    {"depend", take_depend},
    {"group_list", take_group},
    {"umask", take_umask, true},
    {"stagein", take_stage_in, true},
    {"stageout", take_stage_out, true},
    {"x", take_extensions},
};

static bool take_one(struct pbs_draft *draft, char *text)
{
    const char *name = text_trim(strsep(&text, "="));
    EACH (extra, extras, text ? ARRAY_LEN(extras) : 0)
        if (text_equal_nocase(extra->name, name) && !(draft->alters && extra->only_at_submission))
            return extra->take(draft, text_trim(text));
    return FAIL(&draft->err, "%.64s is not supported here, or lacks its value", name);
}

/* A comma begins another attribute only where a name and "=" follow it. */
static bool begins_attribute(const char *text)
{
    text = text_skip_blanks(text);
    return text[strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_")] == '=';
}

bool draft_take_extras(struct pbs_draft *draft, const char *value)
{
    for (const char *start = value; *start;) {
        const char *end = start + strcspn(start, ",");
        while (*end && !begins_attribute(end + 1))
            end += 1 + strcspn(end + 1, ",");
        if (!take_one(draft, arena_copy(draft->arena, start, (size_t)(end - start))))
            return false;
        start = end + (*end == ',');
    }
    return true;
}
