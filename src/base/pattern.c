/* pattern.c - weighs an expression before regcomp() sees it.
 *
 * regcomp() copies whatever + or {n} repeats, so thirty nested ones fill any memory. It also lists,
 * for each fork, all that can be reached without reading a character, and may follow every way
 * there. So three things are bounded: the size once copied, the forks, and such ways. */
#include "base/pattern.h"

#include "base/text.h"

enum {
    MOST_DEPTH = 32,
    MOST_SIZE = 100000,
    MOST_FORKS = 4096,
    MOST_WAYS = 64,
};

struct weight {
    int64_t size;
    int64_t forks;
    int64_t ways; /* Through it, that read nothing. */
};

struct weighing {
    const char *at;
    int depth;
    bool too_heavy;
};

static struct weight weigh_choice(struct weighing *weighing);

static struct weight checked(struct weighing *weighing, struct weight weight)
{
    weighing->too_heavy |=
        weight.size > MOST_SIZE || weight.forks > MOST_FORKS || weight.ways > MOST_WAYS;
    return weighing->too_heavy ? (struct weight){0} : weight;
}

/* `at` follows the opening bracket. A class such as [:digit:] has a closing one of its own. */
static const char *past_brackets(const char *at)
{
    at += *at == '^';
    at += *at == ']';
    for (; *at && *at != ']'; at++) {
        if (*at != '[' || !at[1] || !strchr(":.=", at[1]))
            continue;
        const char *close = strstr(at + 2, (char[]){at[1], ']', '\0'});
        if (!close)
            return at + strlen(at);
        at = close + 1;
    }
    return at + (*at == ']');
}

static struct weight weigh_group(struct weighing *weighing)
{
    weighing->too_heavy |= ++weighing->depth > MOST_DEPTH;
    struct weight inner = weigh_choice(weighing);
    weighing->depth--;
    weighing->at += *weighing->at == ')';
    inner.size++;
    return inner;
}

static struct weight weigh_atom(struct weighing *weighing)
{
    char first = *weighing->at++;
    if (first == '(')
        return weigh_group(weighing);
    if (first == '[')
        weighing->at = past_brackets(weighing->at);
    if (first != '\\' || !*weighing->at)
        return (struct weight){1, .ways = first == '^' || first == '$'};
    char escaped = *weighing->at++;
    weighing->too_heavy |= escaped >= '1' && escaped <= '9';
    return (struct weight){1, .ways = strchr("bB<>`'", escaped) ? 2 : 0};
}

/* The copies that "{n,m}" needs at most. `at` follows the opening brace. */
static int64_t take_count(struct weighing *weighing)
{
    int64_t copies = 1;
    int64_t count;
    while (*weighing->at && *weighing->at != '}') {
        if (text_scan_number(&weighing->at, &count))
            copies = MAX(copies, MIN(count, MOST_SIZE) + (*weighing->at == ','));
        else if (*weighing->at)
            weighing->at++;
    }
    weighing->at += *weighing->at == '}';
    return copies;
}

static struct weight weigh_repeats(struct weighing *weighing)
{
    struct weight weight = weigh_atom(weighing);
    while (!weighing->too_heavy && *weighing->at && strchr("*?+{", *weighing->at)) {
        char sign = *weighing->at++;
        int64_t copies = sign == '{' ? take_count(weighing) : 1 + (sign == '+');
        int64_t ways = weight.ways ? (weight.ways + 1) << MIN(copies, 8) : sign != '+';
        weight = checked(weighing,
                         (struct weight){weight.size * copies, (weight.forks + 1) * copies, ways});
    }
    return weight;
}

static bool ends_sequence(const struct weighing *weighing)
{
    char next = *weighing->at;
    return weighing->too_heavy || !next || next == '|' || (next == ')' && weighing->depth);
}

static struct weight weigh_sequence(struct weighing *weighing)
{
    struct weight all = {.ways = 1};
    int64_t ways_lately = 1; /* Since the last part that must read. */
    while (!ends_sequence(weighing)) {
        struct weight part = weigh_repeats(weighing);
        ways_lately = MAX(ways_lately * part.ways, 1);
        weighing->too_heavy |= ways_lately > MOST_WAYS;
        all = checked(weighing, (struct weight){all.size + part.size, all.forks + part.forks,
                                                all.ways * part.ways});
    }
    return all;
}

static struct weight weigh_choice(struct weighing *weighing)
{
    struct weight all = weigh_sequence(weighing);
    while (!weighing->too_heavy && *weighing->at == '|') {
        weighing->at++;
        struct weight other = weigh_sequence(weighing);
        all = checked(weighing, (struct weight){all.size + other.size, all.forks + other.forks + 1,
                                                all.ways + other.ways});
    }
    return all;
}

bool pattern_compile(regex_t *pattern, const char *text, int flags)
{
    struct weighing weighing = {text};
    weigh_choice(&weighing);
    return !weighing.too_heavy && regcomp(pattern, text, REG_EXTENDED | REG_NOSUB | flags) == 0;
}
