/* exports.c - the variables that go with a job: PBS_O_*, and those of -V and -v. */
#include "base/buffer.h"
#include "client/script.h"
#include "torque/commands/submit/submit.h"
#include "torque/syntax/resources.h"
#include "wire/frame.h"

#include <unistd.h>

/* An item ends at a comma, unless that is inside a quoted value. NULL if the quote stays open. */
static char *take_item(struct arena *arena, const char **cursor)
{
    const char *start = text_skip_blanks(*cursor);
    const char *end = start + strcspn(start, "=,");
    if (*end == '=' && end[1] && strchr("\"'", end[1])) {
        const char *close = strchr(end + 2, end[1]);
        *cursor = close ? close + 1 : end;
        return close ? arena_printf(arena, "%.*s=%.*s", (int)(end - start), start,
                                    (int)(close - end - 2), end + 2)
                     : NULL;
    }
    *cursor = end + strcspn(end, ",");
    return text_trim(arena_copy(arena, start, (size_t)(*cursor - start)));
}

static bool read_list(struct pbs_draft *draft, const char *text, struct strings *named)
{
    while (*text) {
        char *item = take_item(draft->arena, &text);
        if (!item || (*text && *text != ','))
            return FAIL(&draft->err, "a quote must enclose the whole of a value");
        text += *text == ',';
        size_t length = strcspn(item, "=");
        if (*item && (!length || strcspn(item, BLANKS) < length))
            return FAIL(&draft->err, "its items are NAME or NAME=value");
        if (*item && named->count == NAMED_VARIABLES_MAX)
            return FAIL(&draft->err, "it may name %d variables", NAMED_VARIABLES_MAX);
        if (item[length])
            strings_add(draft->arena, named, item);
        else if (*item)
            strings_add(draft->arena, named,
                        arena_printf(draft->arena, "%s=%s", item, text_or(getenv(item), "")));
    }
    return true;
}

static bool is_among(const char *assignment, char *const *others, size_t count)
{
    size_t length = strcspn(assignment, "=") + 1;
    EACH (other, others, count)
        if (strncmp(*other, assignment, length) == 0)
            return true;
    return false;
}

static void put(struct buffer *out, const char *assignment)
{
    buffer_append(out, assignment, strlen(assignment) + 1);
}

/* What a surrounding job has been told of itself is not for the job that it submits. */
static bool is_of_a_job(const char *assignment)
{
    return text_starts(assignment, "PBS_") || text_starts(assignment, "CUDA_VISIBLE_DEVICES=");
}

static void put_origins(const struct pbs_draft *draft, struct buffer *out)
{
    static const char *const names[] = {"HOME", "LANG", "LOGNAME", "PATH", "MAIL", "SHELL", "TZ"};
    EACH (name, names, ARRAY_LEN(names))
        if (getenv(*name))
            put(out, arena_printf(draft->arena, "PBS_O_%s=%s", *name, getenv(*name)));
    if (*draft->spec->directory)
        put(out, arena_printf(draft->arena, "PBS_O_INITDIR=%s", draft->spec->directory));
    if (draft->spec->console && !draft->exports_all && getenv("TERM"))
        put(out, arena_printf(draft->arena, "TERM=%s", getenv("TERM")));
}

int exports_gather(struct pbs_draft *draft, struct bytes *environment)
{
    struct strings named = {0};
    struct chunks chunks;
    if (chunks_read(draft->arena, draft->resources, &chunks, &draft->err) && chunks.items->threads)
        strings_add(draft->arena, &named,
                    arena_printf(draft->arena, "OMP_NUM_THREADS=%ld", chunks.items->threads));
    EACH (list, draft->variable_lists.items, draft->variable_lists.count)
        if (!read_list(draft, *list, &named))
            return pbs_usage(draft->session, "illegal -v value: %s", draft->err.text);
    struct buffer out = {0};
    put_origins(draft, &out);
    for (char **inherited = environ; draft->exports_all && *inherited; inherited++)
        if (!is_of_a_job(*inherited) && !is_among(*inherited, named.items, named.count))
            put(&out, *inherited);
    for (size_t i = 0; i < named.count; i++)
        if (!is_among(named.items[i], named.items + i + 1, named.count - i - 1))
            put(&out, named.items[i]);
    environment->size = out.size;
    environment->data = buffer_finish(&out, draft->arena);
    return environment->size <= PAYLOAD_MAX_BYTES
               ? 0
               : pbs_usage(draft->session, "the environment may have 12 MB");
}
