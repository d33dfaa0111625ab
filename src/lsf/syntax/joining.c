/* joining.c - several requirement strings as one, which may have each section only once. Part of
 * requirement.h. */
#include "lsf/syntax/requirement.h"
#include "lsf/syntax/values.h"

#include <ctype.h>

enum {
    MOST_PARTS = 64,
    MOST_COPIED_BYTES = 32 << 20, /* Each body that is added copies those before it. */
};

struct joining {
    struct arena *arena;
    size_t copied_bytes;
    struct part {
        const char *name;
        const char *body;
    } * parts;
    size_t count;
};

/* Each alternative of the one goes with each of the other. NULL if that makes too many. */
static const char *join_usages(struct arena *arena, const char *first, const char *second)
{
    struct strings earlier = text_split(arena, first, "|");
    struct strings later = text_split(arena, second, "|");
    struct strings all = {0};
    if (earlier.count * later.count > REQUEST_MAX_ALTERNATIVES + 1)
        return NULL;
    EACH (one, earlier.items, earlier.count)
        EACH (other, later.items, later.count)
            strings_add(arena, &all,
                        arena_printf(arena, "%s,%s", text_trim(*one), text_trim(*other)));
    return strings_join(arena, all, " || ");
}

static const char *join_bodies(struct arena *arena, struct part first, const char *second)
{
    if (!*first.body || !*second)
        return text_or(first.body, second);
    if (text_equal_nocase(first.name, "select"))
        return arena_printf(arena, "(%s) && (%s)", first.body, second);
    if (text_equal_nocase(first.name, "same"))
        return arena_printf(arena, "%s:%s", first.body, second);
    return text_equal_nocase(first.name, "rusage") ? join_usages(arena, first.body, second)
                                                   : second;
}

static bool add_part(struct joining *joining, struct part part)
{
    EACH (earlier, joining->parts, joining->count) {
        if (text_equal_nocase(earlier->name, part.name)) {
            joining->copied_bytes += strlen(earlier->body);
            earlier->body = join_bodies(joining->arena, *earlier, part.body);
            return earlier->body && joining->copied_bytes <= MOST_COPIED_BYTES;
        }
    }
    ARENA_PUSH(joining->arena, joining->parts, joining->count, part);
    return joining->count <= MOST_PARTS;
}

/* Takes the section's name off the end of `head`. */
static char *take_name(struct arena *arena, char *head)
{
    char *start = head + strlen(head);
    while (start > head && isalpha((unsigned char)start[-1]))
        start--;
    char *name = arena_string(arena, start);
    *start = '\0';
    return name;
}

static bool add_text(struct joining *joining, const char *text)
{
    char *rest = lsf_unquote(text_trim(arena_string(joining->arena, text)));
    for (bool first = true; rest && *rest; first = false) {
        char *head = text_trim(strsep(&rest, "["));
        const char *name = rest ? take_name(joining->arena, head) : NULL;
        char *body = strsep(&rest, "]");
        bool selects = head[strspn(head, SECTION_SEPARATORS)];
        if (selects && (!first || !add_part(joining, (struct part){"select", text_trim(head)})))
            return false;
        if (name && (!rest || !add_part(joining, (struct part){name, text_trim(body)})))
            return false;
    }
    return true;
}

const char *lsf_join_requirements(struct arena *arena, struct strings texts)
{
    struct joining joining = {arena};
    const char *plain = strings_join(arena, texts, " ");
    if (texts.count < 2 || strchr(plain, '{'))
        return plain;
    EACH (text, texts.items, texts.count)
        if (!add_text(&joining, *text))
            return plain;
    struct strings sections = {0};
    EACH (part, joining.parts, joining.count)
        strings_add(arena, &sections, arena_printf(arena, "%s[%s]", part->name, part->body));
    return strings_join(arena, sections, " ");
}
