/* limits.c - the limits of credentials. They bind the jobs of every queue. */
#include "base/units.h"
#include "torque/config/maui/lay/lay.h"

struct limiting {
    struct policy *policy;
    const struct maui *maui;
    struct strings exempt[JOB_SIZES]; /* Each QOS that ignores or overrides such limits. */
};

static void find_exemptions(struct limiting *limiting)
{
    const struct maui *maui = limiting->maui;
    EACH (setting, maui->items, maui->count) {
        const struct maui_key *key = setting->key;
        if (setting->subject.section != MAUI_QOS || maui_is_usual(setting->subject.name))
            continue;
        for (size_t size = 0; size < JOB_SIZES; size++)
            if (key->type == MAUI_FLAGS ? (unsigned)setting->number & (MAUI_FLAG_IGNORES << size)
                                        : key->role == MAUI_OVERRIDE && key->which == size)
                strings_add(&limiting->policy->arena, &limiting->exempt[size],
                            setting->subject.name);
    }
}

/* The credentials that have a value of their own in place of this one: in its brackets, if
 * `second`. */
static struct strings exceptions(const struct limiting *limiting, const struct maui_setting *usual,
                                 bool second)
{
    const struct maui_subject *own = &usual->subject;
    struct strings names = {0};
    const struct maui *maui = limiting->maui;
    const struct maui_setting *first = second ? usual : maui->items;
    while (!maui_opens_section(maui, first))
        first--;
    EACH (setting, first, (size_t)(maui->items + maui->count - first)) {
        const struct maui_subject *other = &setting->subject;
        if (second && setting > first && maui_opens_section(maui, setting))
            break;
        if (setting->key == usual->key && setting != usual && other->section == own->section &&
            other->per == own->per && !*other->per_name == !*own->per_name &&
            (second ? text_equal(other->name, own->name)
                    : text_equal(other->per_name, own->per_name)))
            strings_add(&limiting->policy->arena, &names, second ? other->per_name : other->name);
    }
    return names;
}

/* A job that names no account has none, though it has the default project. */
static void add_scope(const struct limiting *limiting, struct limit *limit,
                      const struct maui_setting *setting, bool second)
{
    struct policy *policy = limiting->policy;
    const struct maui_subject *subject = &setting->subject;
    struct scope scope = {(enum credential_kind)(second ? subject->per : subject->section),
                          second ? subject->per_name : subject->name};
    if (maui_is_usual(scope.name)) {
        scope.name = NULL;
        scope.except = exceptions(limiting, setting, second);
        if (scope.kind == CREDENTIAL_PROJECT)
            strings_add(&policy->arena, &scope.except, policy->default_project);
    }
    ARENA_PUSH(&policy->arena, limit->scopes, limit->scope_count, scope);
}

static const char *limit_name(struct arena *arena, const struct maui_subject *subject)
{
    const char *title = maui_section_names[subject->per];
    bool each = maui_is_usual(subject->per_name);
    const char *per = *subject->per_name
                          ? arena_printf(arena, "[%.*s%s%s]", (int)(strlen(title) - strlen("CFG")),
                                         title, each ? "" : ":", each ? "" : subject->per_name)
                          : "";
    if (subject->section == MAUI_SYSTEM)
        return arena_printf(arena, "%s%s of SYSCFG", subject->key, per);
    return arena_printf(arena, "%s%s of %s[%s]", subject->key, per,
                        maui_section_names[subject->section], subject->name);
}

/* Jobs, slots and memory are counted as they are held, which also counts reservations. */
static void set_measure(struct limit *limit, const struct maui_key *key)
{
    if (key->role == MAUI_IDLE_LIMIT) {
        limit->measure = MEASURE_ELIGIBLE_SIZE;
        limit->size = key->which;
        limit->soft = limit->hard;
    } else if (key->which == SIZE_JOBS) {
        limit->measure = MEASURE_JOBS;
    } else if (key->which == SIZE_SLOTS) {
        limit->resource = RESOURCE_NAME(RESOURCE_SLOTS);
    } else if (key->which == SIZE_MEMORY_MB) {
        limit->resource = RESOURCE_NAME(RESOURCE_MEMORY);
        limit->soft *= MIB;
        limit->hard *= MIB;
    } else {
        limit->measure = MEASURE_STARTED_SIZE;
        limit->size = key->which;
    }
}

static void lay_limit(const struct limiting *limiting, const struct maui_setting *setting)
{
    struct policy *policy = limiting->policy;
    const struct maui_subject *subject = &setting->subject;
    const struct maui_key *key = setting->key;
    struct limit limit = {limit_name(&policy->arena, subject), REASON_LIMIT,
                          .soft = setting->number ? setting->number : setting->second,
                          .hard = setting->second,
                          .cited = cite(&policy->arena, setting->place, setting->typed)};
    set_measure(&limit, key);
    if (subject->section != MAUI_SYSTEM)
        add_scope(limiting, &limit, setting, false);
    if (*subject->per_name)
        add_scope(limiting, &limit, setting, true);
    if (key->role == MAUI_OVERRIDE)
        ARENA_PUSH(&policy->arena, limit.scopes, limit.scope_count,
                   (struct scope){CREDENTIAL_USER});
    else if (key->role == MAUI_STARTED_LIMIT && subject->section != MAUI_QOS)
        limit.exempt_classes = limiting->exempt[key->which];
    ARENA_PUSH(&policy->arena, policy->limits, policy->limit_count, limit);
}

void maui_lay_limits(struct policy *policy, const struct maui *maui)
{
    struct limiting limiting = {policy, maui};
    find_exemptions(&limiting);
    EACH (setting, maui->items, maui->count)
        if (setting->key->type == MAUI_LIMIT && setting->second &&
            !(setting->key->role == MAUI_OVERRIDE && maui_is_usual(setting->subject.name)))
            lay_limit(&limiting, setting);
}
