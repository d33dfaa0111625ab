/* alternatives.c - requirements with || outside select[]. Part of requirement.h.
 * Each is written out as several strings that have none, and those are read in the usual way. */
#include "lsf/syntax/requirement.h"
#include "lsf/syntax/values.h"

enum {
    MOST_CHOICES = REQUEST_MAX_ALTERNATIVES + 1
};

/* The next || that stands in no braces or brackets, or NULL. */
static char *find_outer_bar(char *text)
{
    int depth = 0;
    for (char *at = text; *at; at++) {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (!depth && text_starts(at, "||"))
            return at;
    }
    return NULL;
}

/* Takes off the braces round a whole alternative, but not those of "{a} + {b}". */
static char *unwrap(char *text)
{
    int depth = 0;
    char *at = text;
    do
        depth += (*at == '{') - (*at == '}');
    while (depth && *++at);
    if (*text != '{' || !*at || at[1])
        return text;
    *at = '\0';
    return text + 1;
}

static struct strings split_outer(struct arena *arena, char *text)
{
    struct strings parts = {0};
    for (char *bar;
         strchr(text, '{') && (bar = find_outer_bar(text)) && parts.count <= MOST_CHOICES;
         text = bar + 2) {
        *bar = '\0';
        strings_add(arena, &parts, unwrap(text_trim(text)));
    }
    strings_add(arena, &parts, parts.count ? unwrap(text_trim(text)) : text);
    return parts;
}

/* The body of the first rusage[] that has a ||, or NULL. */
static const char *find_forked_usage(const char *text)
{
    for (const char *at = text; *at; at++) {
        if (strncasecmp(at, "rusage", strlen("rusage")) != 0)
            continue;
        const char *open = text_skip_blanks(at + strlen("rusage"));
        if (*open != '[')
            continue;
        size_t length = strcspn(open, "]");
        if (memmem(open, length, "||", 2))
            return open + 1;
        at = open + length - 1;
    }
    return NULL;
}

/* Texts are replaced in place by their forks, so the order is that in which they were written. */
static struct strings write_out(struct arena *arena, const char *text)
{
    struct strings texts =
        split_outer(arena, text_trim(lsf_unquote(text_trim(arena_string(arena, text)))));
    for (size_t i = 0; i < texts.count && texts.count <= MOST_CHOICES;) {
        const char *whole = texts.items[i];
        const char *body = find_forked_usage(whole);
        if (!body) {
            i++;
            continue;
        }
        const char *bar = strstr(body, "||");
        strings_add(arena, &texts, NULL);
        memmove(texts.items + i + 1, texts.items + i, (texts.count - i - 1) * sizeof *texts.items);
        texts.items[i] =
            arena_printf(arena, "%.*s%s", (int)(bar - whole), whole, bar + strcspn(bar, "]"));
        texts.items[i + 1] = arena_printf(arena, "%.*s%s", (int)(body - whole), whole, bar + 2);
    }
    return texts;
}

/* A copy whose lists can grow by themselves. */
static struct requirement branch_off(struct arena *arena, const struct requirement *from)
{
    struct requirement copy = *from;
    copy.request.groups = NULL;
    copy.request.group_count = 0;
    copy.request.same = (struct strings){0};
    copy.request.alternatives = NULL;
    copy.request.alternative_count = 0;
    EACH (group, from->request.groups, from->request.group_count) {
        struct task_group own = *group;
        own.amounts = NULL;
        own.amount_count = 0;
        EACH (amount, group->amounts, group->amount_count)
            ARENA_PUSH(arena, own.amounts, own.amount_count, *amount);
        ARENA_PUSH(arena, copy.request.groups, copy.request.group_count, own);
    }
    EACH (name, from->request.same.items, from->request.same.count)
        strings_add(arena, &copy.request.same, *name);
    return copy;
}

static void gather(struct arena *arena, struct requirement *choices, size_t count,
                   struct requirement *whole)
{
    *whole = choices[0];
    whole->others = choices + 1;
    EACH (other, whole->others, count - 1) {
        ARENA_PUSH(arena, whole->request.alternatives, whole->request.alternative_count,
                   other->request);
        whole->unsupported = text_or(whole->unsupported, other->unsupported);
    }
}

bool lsf_parse_requirement(struct arena *arena, const char *text, int64_t unit,
                           struct requirement *requirement, struct error *err)
{
    struct strings texts = write_out(arena, text);
    size_t earlier = requirement->request.alternative_count + 1;
    if (texts.count * earlier == 1)
        return lsf_choice_add(arena, text, unit, requirement, err);
    if (texts.count * earlier > MOST_CHOICES)
        return FAIL(err, "There may be %d alternatives", MOST_CHOICES);
    requirement->copied_bytes += texts.count * earlier * sizeof *requirement;
    if (requirement->copied_bytes > REQUIREMENT_MAX_COPIED_BYTES)
        return FAIL(err, "There are too many strings for a requirement that has alternatives");
    struct requirement *choices = arena_alloc(arena, texts.count * earlier, sizeof *choices);
    struct requirement *choice = choices;
    for (size_t stem = 0; stem < earlier; stem++) {
        EACH (branch, texts.items, texts.count) {
            *choice = branch_off(arena, stem ? &requirement->others[stem - 1] : requirement);
            if (!lsf_choice_add(arena, *branch, unit, choice, err))
                return false;
            if (choice++->request.locality.exclusive != choices->request.locality.exclusive)
                return FAIL(err, "cu[excl] must stand in every alternative, or in none");
        }
    }
    gather(arena, choices, texts.count * earlier, requirement);
    return true;
}

/* An alternative shares its groups with the request that stands for it. */
bool lsf_requirement_set_tasks(struct requirement *requirement, int64_t least, int64_t most,
                               struct error *err)
{
    EACH (other, requirement->others, requirement->request.alternative_count)
        if (!lsf_choice_set_tasks(other, least, most, err))
            return false;
    return lsf_choice_set_tasks(requirement, least, most, err);
}
