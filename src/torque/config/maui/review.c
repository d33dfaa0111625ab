/* review.c - settings that are well formed, and that the rest of the file leaves without effect. */
#include "torque/config/maui/reader.h"

#define NO_SOFT_LIMIT "no limit has a soft value"

struct review {
    const struct maui_reader *reader;
    const struct maui *maui;
    struct formula formula;
    unsigned flags;
    bool keeps_usage;
    bool has_soft_limits;
    bool has_value[FACTORS]; /* For a factor that needs one from a credential. */
    bool adds_weight;        /* Some QOS does, to waiting. */
};

static const char *weight_name(enum maui_role role, size_t which)
{
    EACH (key, maui_keys, maui_key_count)
        if (key->role == role && key->which == which)
            return key->name;
    return "";
}

/* The factor that a credential's term feeds, or FACTORS. */
static size_t factor_fed_by(const struct maui_setting *setting)
{
    static const struct {
        size_t offset;
        enum factor factor;
        bool by_kind;
    } rows[] = {
        {offsetof(struct credential, priority), FACTOR_PRIORITY_OF, true},
        {offsetof(struct credential, target_percent), FACTOR_USAGE_OF, true},
        {offsetof(struct credential, target_wait_minutes), FACTOR_TARGET_WAIT},
        {offsetof(struct credential, target_expansion), FACTOR_TARGET_EXPANSION},
    };
    EACH (row, rows, ARRAY_LEN(rows))
        if (row->offset == setting->key->which)
            return row->factor + (row->by_kind ? setting->subject.section : 0);
    return FACTORS;
}

static bool blocks(const struct maui_setting *setting)
{
    return setting->key->type == MAUI_TARGET && setting->second == TARGET_BLOCKS;
}

/* Why a factor adds nothing to any priority, or NULL. */
static const char *why_factor_idle(const struct review *review, size_t factor)
{
    struct arena *arena = review->reader->arena;
    enum component component = component_of(factor);
    if (component == COMPONENT_FAIR_SHARE && !review->keeps_usage)
        return "FSPOLICY is not set";
    if (!review->formula.components[component].factor)
        return arena_printf(arena, "%s is 0", weight_name(MAUI_COMPONENT_WEIGHT, component));
    if (!review->formula.factors[factor].factor &&
        !(review->adds_weight && component == COMPONENT_SERVICE))
        return arena_printf(arena, "%s is 0", weight_name(MAUI_FACTOR_WEIGHT, factor));
    if (factor == FACTOR_ABOVE_SOFT_LIMIT && !review->has_soft_limits)
        return NO_SOFT_LIMIT;
    /* A class may have its priority from qmgr. */
    bool needs_value = component == COMPONENT_FAIR_SHARE || component == COMPONENT_TARGETS ||
                       (component == COMPONENT_CREDENTIALS && factor != MAUI_CLASS);
    if (!needs_value || review->has_value[factor])
        return NULL;
    return component == COMPONENT_CREDENTIALS ? "no such credential has a PRIORITY"
                                              : "no such credential has a target";
}

static const char *why_weight_idle(const struct review *review, const struct maui_setting *setting)
{
    size_t which = setting->key->which;
    if (!setting->number)
        return NULL;
    if (setting->key->role >= MAUI_FACTOR_WEIGHT)
        return why_factor_idle(review, which);
    bool weighted = false;
    for (size_t factor = first_factors[which]; factor < first_factors[which + 1]; factor++) {
        weighted |= review->formula.factors[factor].factor != 0;
        if (!why_factor_idle(review, factor))
            return NULL;
    }
    return weighted ? "none of its subcomponents counts" : "none of its subcomponents has a weight";
}

static const char *why_term_idle(const struct review *review, const struct maui_setting *setting)
{
    size_t factor = factor_fed_by(setting);
    if (!setting->number)
        return "0 counts as not set";
    if (blocks(setting))
        return review->keeps_usage ? NULL : "FSPOLICY is not set";
    return factor == FACTORS ? NULL : why_factor_idle(review, factor);
}

static bool is_key(const struct maui_setting *setting, const char *name)
{
    return text_equal(setting->key->name, name);
}

static const char *why_progress_idle(const struct review *review)
{
    if (!review->formula.progress.factor)
        return "USAGEWEIGHT is 0";
    EACH (weight, review->formula.progresses, PROGRESSES)
        if (weight->factor)
            return NULL;
    return "no subcomponent of USAGE has a weight";
}

static const char *why_global_idle(const struct review *review, const struct maui_setting *setting)
{
    const struct maui *maui = review->maui;
    bool preempts = (review->flags & FLAG_PREEMPTS) && (review->flags & MAUI_FLAGS_OF_VICTIMS);
    bool is_progress = setting->key->role == MAUI_PROGRESS;
    if (text_starts(setting->key->name, "FS") && !is_key(setting, "FSPOLICY"))
        return review->keeps_usage ? NULL : "FSPOLICY is not set";
    if ((is_progress || is_key(setting, "PREEMPTPOLICY")) && !preempts)
        return "preemption needs both a PREEMPTOR and a PREEMPTEE";
    if (is_progress)
        return why_progress_idle(review);
    if (is_key(setting, "RESERVATIONDEPTH") &&
        maui_number(maui_global(maui, "RESERVATIONPOLICY"), 0) == MAUI_NEVER)
        return "RESERVATIONPOLICY is NEVER";
    if (is_key(setting, "XFMINWCLIMIT") && why_factor_idle(review, FACTOR_EXPANSION))
        return why_factor_idle(review, FACTOR_TARGET_EXPANSION) ? "XFACTORWEIGHT is 0" : NULL;
    return NULL;
}

static const char *why_attribute_idle(const struct review *review,
                                      const struct maui_setting *setting)
{
    const struct maui *maui = review->maui;
    const char *name = setting->subject.name;
    if (setting->subject.section == MAUI_NODE)
        return (is_key(setting, "PRIORITYF") || is_key(setting, "PRIORITY")) &&
                       maui_number(maui_global(maui, "NODEALLOCATIONPOLICY"), 0) != MAUI_BY_FORMULA
                   ? "NODEALLOCATIONPOLICY is not PRIORITY"
                   : NULL;
    if (setting->subject.section != MAUI_STANDING)
        return NULL;
    double period = maui_number(maui_own(maui, MAUI_STANDING, name, "PERIOD"), DAY_MINUTES);
    if (is_key(setting, "DAYS") && period != DAY_MINUTES)
        return "PERIOD is not DAY";
    if ((is_key(setting, "STARTTIME") || is_key(setting, "ENDTIME")) && !period)
        return "PERIOD is INFINITY";
    return is_key(setting, "RESOURCES") && !maui_own(maui, MAUI_STANDING, name, "TASKCOUNT")
               ? "without TASKCOUNT the whole of each node is reserved"
               : NULL;
}

static const char *why_idle(const struct review *review, const struct maui_setting *setting)
{
    enum maui_role role = setting->key->role;
    if (role >= MAUI_COMPONENT_WEIGHT && role <= MAUI_FACTOR_CAP)
        return why_weight_idle(review, setting);
    if (role == MAUI_TERM)
        return why_term_idle(review, setting);
    return setting->subject.section == MAUI_GLOBAL ? why_global_idle(review, setting)
                                                   : why_attribute_idle(review, setting);
}

#define WARN(review, setting, status, ...)                                                         \
    NOTE_WARNING((review)->reader->notebook, (setting)->place, (setting)->typed, status,           \
                 __VA_ARGS__)
#define REJECT(review, setting, ...)                                                               \
    NOTE_ERROR((review)->reader->notebook, (setting)->place, (setting)->typed, __VA_ARGS__)

static void review_flags(const struct review *review, const struct maui_setting *setting)
{
    unsigned flags = (unsigned)setting->number;
    if ((flags & FLAG_PREEMPTS) && !(review->flags & MAUI_FLAGS_OF_VICTIMS))
        WARN(review, setting, STATUS_NO_EFFECT, "PREEMPTOR finds no victim: nobody is a PREEMPTEE");
    if ((flags & FLAG_PREEMPTIBLE) && !(review->flags & FLAG_PREEMPTS))
        WARN(review, setting, STATUS_NO_EFFECT, "PREEMPTEE does nothing: nobody is a PREEMPTOR");
    if ((flags & FLAG_PREEMPTIBLE_ABOVE_SOFT) &&
        !((review->flags & FLAG_PREEMPTS) && review->has_soft_limits))
        WARN(review, setting, STATUS_NO_EFFECT, "PREEMPTSPV does nothing: %s",
             review->has_soft_limits ? "nobody is a PREEMPTOR" : NO_SOFT_LIMIT);
    if (flags >= MAUI_FLAG_IGNORES &&
        (setting->subject.section != MAUI_QOS || maui_is_usual(setting->subject.name)))
        WARN(review, setting, STATUS_UNSUPPORTED, "only a named QOS can ignore limits");
}

static void review_node(const struct review *review, const struct maui_setting *setting)
{
    if (is_key(setting, "PRIORITYF") && !maui_is_usual(setting->subject.name))
        WARN(review, setting, STATUS_UNSUPPORTED,
             "only that of NODECFG[DEFAULT] counts; a node can have a PRIORITY of its own");
    bool is_counted = setting->key->type == MAUI_AMOUNTS;
    for (size_t i = 0; i < setting->words.count; i += 1 + is_counted)
        if (builtin_resource_named(setting->words.items[i]))
            REJECT(review, setting, "a built-in resource is named %s", setting->words.items[i]);
    if (text_equal_nocase(setting->subject.name, "GLOBAL"))
        WARN(review, setting, STATUS_UNSUPPORTED,
             "lsf.cluster declares a resource that all nodes share");
}

static void review_standing(const struct review *review, const struct maui_setting *setting)
{
    static const char *const places[] = {"HOSTLIST", "TASKCOUNT", "NODEFEATURES", "PARTITION"};
    const struct maui *maui = review->maui;
    const char *name = setting->subject.name;
    bool has_place = false;
    EACH (key, places, ARRAY_LEN(places))
        has_place |= maui_own(maui, MAUI_STANDING, name, *key) != NULL;
    if (!has_place)
        WARN(review, setting, STATUS_NO_EFFECT, "the reservation has no HOSTLIST or TASKCOUNT");
    for (size_t i = 0; is_key(setting, "RESOURCES") && i < setting->words.count; i += 2)
        if (!text_equal_nocase(setting->words.items[i], "PROCS"))
            WARN(review, setting, STATUS_UNSUPPORTED, "only PROCS are reserved");
    if ((is_key(setting, "STARTTIME") || is_key(setting, "ENDTIME")) &&
        setting->number > DAY_MINUTES * 60 &&
        maui_number(maui_own(maui, MAUI_STANDING, name, "PERIOD"), DAY_MINUTES) == DAY_MINUTES)
        REJECT(review, setting, "it lies beyond the day; PERIOD=WEEK takes DD:HH:MM:SS");
}

static void review_setting(const struct review *review, const struct maui_setting *setting)
{
    enum maui_section section = setting->subject.section;
    const char *idle = why_idle(review, setting);
    if (idle)
        note(review->reader->notebook,
             (struct finding){setting->place, setting->typed, STATUS_NO_EFFECT,
                              setting->number ? SEVERITY_WARNING : SEVERITY_NONE},
             "%s%s", setting->number ? "it does nothing: " : "", idle);
    if (section < MAUI_CREDENTIALS && setting->key->type == MAUI_FLAGS)
        review_flags(review, setting);
    else if (section == MAUI_NODE)
        review_node(review, setting);
    else if (section == MAUI_STANDING)
        review_standing(review, setting);
    else if (setting->key->role == MAUI_OVERRIDE && maui_is_usual(setting->subject.name))
        WARN(review, setting, STATUS_UNSUPPORTED, "only a named QOS can override limits");
}

static void survey(struct review *review, const struct maui_setting *setting)
{
    review->has_soft_limits |=
        (setting->key->role == MAUI_STARTED_LIMIT || setting->key->role == MAUI_OVERRIDE) &&
        setting->number && setting->number < setting->second;
    if (setting->key->role != MAUI_TERM || !setting->number || blocks(setting))
        return;
    size_t factor = factor_fed_by(setting);
    if (factor == FACTORS)
        review->adds_weight = true;
    else
        review->has_value[factor] = true;
}

static void note_usual_weights(const struct review *review)
{
    const struct maui_setting *first = NULL;
    EACH (setting, review->maui->items, review->maui->count)
        if (setting->key->role == MAUI_TERM && is_key(setting, "PRIORITY") && setting->number &&
            (!first || setting->serial < first->serial))
            first = setting;
    if (first)
        WARN(review, first, STATUS_ENFORCED,
             "no credential weight is set, so USERWEIGHT, GROUPWEIGHT, ACCOUNTWEIGHT, QOSWEIGHT "
             "and CLASSWEIGHT each count as 1; Maui would ignore this priority, as USERWEIGHT 0 "
             "does");
}

void maui_review(const struct maui_reader *reader)
{
    const struct maui *maui = reader->maui;
    struct review review = {reader, maui, maui_formula(maui), maui_all_flags(maui),
                            maui_number(maui_global(maui, "FSPOLICY"), 0) != 0};
    size_t reservations = 0;
    EACH (setting, maui->items, maui->count)
        survey(&review, setting);
    EACH (setting, maui->items, maui->count) {
        review_setting(&review, setting);
        if (setting->subject.section == MAUI_STANDING && maui_opens_section(maui, setting) &&
            ++reservations > MAX_ADVANCE_RESERVATIONS)
            REJECT(&review, setting, "there may be %d reservations", MAX_ADVANCE_RESERVATIONS);
    }
    if (!maui_weighs_credentials(maui))
        note_usual_weights(&review);
}
