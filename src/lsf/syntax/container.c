#include "lsf/syntax/container.h"

#include "base/buffer.h"

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define ALPHANUMERIC LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define CHOICE_WITH_DEFAULT "${" LSF_IMAGE_VARIABLE ":-"

enum {
    IMAGE_MAX_BYTES = 512
};

struct clause {
    const char *name;
    const char *body;
};

/* Moves past one `name[body]`, or `name(body)`. Brackets of that kind may nest in the body. */
static bool take_clause(struct arena *arena, const char **cursor, const char *brackets,
                        struct clause *clause, struct error *err)
{
    size_t length = strspn(*cursor, ALPHANUMERIC "-");
    const char *opening = text_skip_blanks(*cursor + length);
    if (!length || *opening != brackets[0])
        return FAIL(err, "expected name%c...%c, but found \"%.40s\"", brackets[0], brackets[1],
                    *cursor);
    const char *end = opening + 1;
    for (int depth = 1; *end && (depth += (*end == brackets[0]) - (*end == brackets[1]));)
        end++;
    if (!*end)
        return FAIL(err, "\"%.40s\" lacks its %c", *cursor, brackets[1]);
    clause->name = arena_copy(arena, *cursor, length);
    clause->body = text_trim(arena_copy(arena, opening + 1, (size_t)(end - opening - 1)));
    *cursor = text_skip_blanks(end + 1);
    return true;
}

/* Docker takes only names, and the others take paths too. */
static bool check_image(const Pb__Container *container, const char *image, struct error *err)
{
    bool takes_paths = container->runtime != PB__CONTAINER__RUNTIME__DOCKER;
    size_t length = strspn(image, ALPHANUMERIC "._-+/:@");
    if (!length || image[length] || length > IMAGE_MAX_BYTES)
        return FAIL(err, "an image's name is 1 to %d letters, digits and any of . _ - + / : @",
                    IMAGE_MAX_BYTES);
    return strchr(takes_paths ? ALPHANUMERIC "./" : ALPHANUMERIC, *image) ||
           FAIL(err, "an image's name cannot begin with \"%c\"", *image);
}

const char *lsf_container_image(const Pb__Container *container, const char *chosen,
                                struct error *err)
{
    const char *image = text_or(container->job_chooses ? chosen : NULL, container->image);
    if (*image)
        return check_image(container, image, err) ? image : NULL;
    error_set(err, "the job must name its image in " LSF_IMAGE_VARIABLE);
    return NULL;
}

static bool parse_image(struct arena *arena, const char *text, Pb__Container *container,
                        struct error *err)
{
    bool has_default = text_starts(text, CHOICE_WITH_DEFAULT) && text_ends(text, "}");
    container->job_chooses = has_default || text_equal(text, "$" LSF_IMAGE_VARIABLE) ||
                             text_equal(text, "${" LSF_IMAGE_VARIABLE "}");
    if (container->job_chooses && !has_default)
        return true;
    const char *name = has_default ? text + strlen(CHOICE_WITH_DEFAULT) : text;
    container->image = arena_copy(arena, name, strlen(name) - has_default);
    return check_image(container, container->image, err);
}

/* Moves past one word, in which quotes keep blanks. NULL if a quote is left open. */
static char *take_word(struct arena *arena, const char **cursor)
{
    struct buffer text = {0};
    char quote = '\0';
    for (; **cursor && (quote || !strchr(BLANKS, **cursor)); ++*cursor) {
        if (**cursor == quote)
            quote = '\0';
        else if (!quote && strchr("'\"", **cursor))
            quote = **cursor;
        else
            buffer_putc(&text, **cursor);
    }
    char *word = buffer_finish(&text, arena);
    *cursor = text_skip_blanks(*cursor);
    return quote ? NULL : word;
}

/* These would undo who the job runs as, or how it is followed. */
static bool is_reserved(struct arena *arena, const char *word)
{
    struct strings reserved = text_split(
        arena, "--user --name --privileged --detach --entrypoint --restart --cap-add", " ");
    size_t flags = *word == '-' ? strspn(word + 1, "itPq") : 0;
    return strings_contain(reserved, arena_copy(arena, word, strcspn(word, "="))) ||
           (*word == '-' && (word[flags + 1] == 'u' || word[flags + 1] == 'd'));
}

static bool parse_options(struct arena *arena, const char *text, Pb__Container *container,
                          struct error *err)
{
    struct strings words = {container->options, container->n_options};
    if (*text && *text != '-' && *text != '@')
        return FAIL(err, "expected an option, but found \"%.40s\"", text);
    while (*text) {
        const char *word = take_word(arena, &text);
        if (!word)
            return FAIL(err, "a quote in the options is not closed");
        if (*word == '@' || strpbrk(word, "$`"))
            return FAIL(err, "options are taken literally, so \"%.40s\" cannot be expanded", word);
        if (container->runtime == PB__CONTAINER__RUNTIME__DOCKER && is_reserved(arena, word))
            return FAIL(err, "%.40s is not allowed: Docker must run the job as Sluice says", word);
        strings_add(arena, &words, word);
    }
    container->options = words.items;
    container->n_options = words.count;
    return true;
}

static bool parse_runtime(const char *name, Pb__Container *container, struct error *err)
{
    static const struct {
        const char *name;
        Pb__Container__Runtime runtime;
    } names[] = {
        {"apptainer", PB__CONTAINER__RUNTIME__APPTAINER},
        {"singularity", PB__CONTAINER__RUNTIME__APPTAINER},
        {"podman", PB__CONTAINER__RUNTIME__PODMAN},
        {"enroot", PB__CONTAINER__RUNTIME__ENROOT},
        {"docker", PB__CONTAINER__RUNTIME__DOCKER},
        {"nvidia-docker", PB__CONTAINER__RUNTIME__DOCKER},
    };
    EACH (known, names, ARRAY_LEN(names)) {
        if (text_equal_nocase(known->name, name)) {
            container->runtime = known->runtime;
            return true;
        }
    }
    return FAIL(err, "expected apptainer, singularity, podman, enroot or docker, but found \"%s\"",
                name);
}

static bool parse_user(const char *text, const char **user, struct error *err)
{
    *user = text;
    return (*text && !strpbrk(text, BLANKS)) ||
           FAIL(err, "expected one user, but found \"%.40s\"", text);
}

static bool parse_part(struct arena *arena, struct clause part, Pb__Container *container,
                       const char **user, struct error *err)
{
    if (text_equal(part.name, "image") && !*container->image && !container->job_chooses)
        return parse_image(arena, part.body, container, err);
    if (text_equal(part.name, "options"))
        return parse_options(arena, part.body, container, err);
    if (text_equal(part.name, "starter") && !*user)
        return parse_user(part.body, user, err);
    return FAIL(err, "expected one each of image(), options() and starter(), but found %s()",
                part.name);
}

static bool parse_parts(struct arena *arena, const char *text, Pb__Container *container,
                        const char **user, struct error *err)
{
    for (struct clause part; *text;)
        if (!take_clause(arena, &text, "()", &part, err) ||
            !parse_part(arena, part, container, user, err))
            return false;
    return *container->image || container->job_chooses || FAIL(err, "image() is missing");
}

bool lsf_parse_container(struct arena *arena, const char *text, Pb__Rules *rules, struct error *err)
{
    Pb__Container *container = MESSAGE_NEW(arena, container);
    const char *user = NULL;
    struct clause whole;
    if (!take_clause(arena, &text, "[]", &whole, err))
        return false;
    if (*text)
        return FAIL(err, "expected one runtime, but \"%.40s\" follows", text);
    if (!parse_runtime(whole.name, container, err) ||
        !parse_parts(arena, whole.body, container, &user, err))
        return false;
    rules->container = container;
    rules->container_user = field_text(text_or(rules->container_user, user));
    return true;
}

static bool parse_context(struct arena *arena, const char *text, struct lsf_driver *driver,
                          struct error *err)
{
    const char *rest = text;
    struct clause user;
    if (!take_clause(arena, &rest, "()", &user, err) || *rest || !text_equal(user.name, "user"))
        return FAIL(err, "expected user(name), but found \"%.40s\"", text);
    return parse_user(user.body, &driver->user, err);
}

bool lsf_parse_driver(struct arena *arena, const char *text, struct lsf_driver *driver,
                      struct error *err)
{
    struct strings programs = text_split(arena, "starter controller monitor", " ");
    *driver = (struct lsf_driver){0};
    for (struct clause part; *text;) {
        if (!take_clause(arena, &text, "[]", &part, err))
            return false;
        if (strings_contain(programs, part.name))
            strings_add(arena, &driver->programs, part.name);
        else if (driver->user || !text_equal(part.name, "context"))
            return FAIL(err, "expected one context[], but found %s[]", part.name);
        else if (!parse_context(arena, part.body, driver, err))
            return false;
    }
    return true;
}
