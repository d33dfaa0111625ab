#include "model/predicate.h"

#include "base/text.h"

struct operand {
    struct value value;
    const char *word; /* What a TERM_WORD spells. */
};

size_t term_operand_count(enum term_op op)
{
    if (op <= TERM_DEFINED)
        return 0;
    return op <= TERM_NEGATE ? 1 : 2;
}

bool term_names_resource(const struct term *term)
{
    return term->op >= TERM_VALUE && term->op <= TERM_DEFINED;
}

bool predicate_is_valid(const struct predicate *predicate)
{
    size_t depth = 0;
    EACH (term, predicate->terms, predicate->term_count) {
        if (term->op >= TERM_OPS || depth < term_operand_count(term->op))
            return false;
        if (term_names_resource(term) && !(term->number >= 1))
            return false;
        depth = depth - term_operand_count(term->op) + 1;
        if (depth > PREDICATE_MAX_DEPTH)
            return false;
    }
    return depth <= 1 && predicate->term_count <= PREDICATE_MAX_TERMS;
}

static struct value number(double amount)
{
    return (struct value){.known = true, .number = amount};
}

static bool is_true(struct value value)
{
    return value.known && (value.text || value.number != 0);
}

bool term_compares(enum term_op op, double left, double right)
{
    const bool outcomes[TERM_OPS] = {
        [TERM_EQUAL] = (left == right),  [TERM_UNEQUAL] = (left != right),
        [TERM_LESS] = (left < right),    [TERM_AT_MOST] = (left <= right),
        [TERM_GREATER] = (left > right), [TERM_AT_LEAST] = (left >= right),
    };
    return outcomes[op];
}

static bool compare(enum term_op op, struct value left, struct operand right)
{
    const char *right_text = right.word ? right.word : right.value.text;
    if (left.text && right_text) {
        int order = strcmp(left.text, right_text);
        return term_compares(op, order, 0);
    }
    if (!left.known || !right.value.known || left.text || right.value.text)
        return op == TERM_UNEQUAL;
    return term_compares(op, left.number, right.value.number);
}

static struct value calculate(enum term_op op, struct value left, struct value right)
{
    if (!left.known || !right.known || (op == TERM_DIVIDE && right.number == 0))
        return (struct value){0};
    switch (op) {
    case TERM_ADD:
        return number(left.number + right.number);
    case TERM_SUBTRACT:
        return number(left.number - right.number);
    case TERM_MULTIPLY:
        return number(left.number * right.number);
    default:
        return number(left.number / right.number);
    }
}

static struct value apply(const struct term *term, const struct operand *operands,
                          value_source source, void *host)
{
    switch (term->op) {
    case TERM_NUMBER:
        return number(term->number);
    case TERM_STRING:
        return (struct value){.known = true, .text = term->text};
    case TERM_VALUE:
    case TERM_CAPACITY:
    case TERM_WORD: {
        struct value value = source(term, host);
        value.number /= term->number;
        return value;
    }
    case TERM_DEFINED:
        return number(source(term, host).known);
    case TERM_NOT:
        return number(!is_true(operands[0].value));
    case TERM_NEGATE:
        return calculate(TERM_SUBTRACT, number(0), operands[0].value);
    case TERM_AND:
        return number(is_true(operands[0].value) && is_true(operands[1].value));
    case TERM_OR:
        return number(is_true(operands[0].value) || is_true(operands[1].value));
    default:
        if (term->op >= TERM_ADD)
            return calculate(term->op, operands[0].value, operands[1].value);
        return number(compare(term->op, operands[0].value, operands[1]));
    }
}

bool predicate_holds(const struct predicate *predicate, value_source source, void *host)
{
    /* One more than a valid predicate needs, since predicate_both() may have joined two. */
    struct operand stack[PREDICATE_MAX_DEPTH + 1];
    size_t depth = 0;
    EACH (term, predicate->terms, predicate->term_count) {
        INVARIANT(depth >= term_operand_count(term->op));
        depth -= term_operand_count(term->op);
        struct value value = apply(term, &stack[depth], source, host);
        stack[depth++] = (struct operand){value, term->op == TERM_WORD ? term->text : NULL};
    }
    return !depth || is_true(stack[0].value);
}

static void copy_terms(struct arena *arena, struct predicate *to, const struct predicate *from)
{
    EACH (term, from->terms, from->term_count) {
        to->terms[to->term_count] = *term;
        to->terms[to->term_count++].text = arena_string(arena, term->text);
    }
}

struct predicate predicate_both(struct arena *arena, const struct predicate *first,
                                const struct predicate *second)
{
    bool two = first->term_count && second->term_count;
    size_t count = first->term_count + second->term_count + two;
    struct predicate both = {.terms = arena_alloc(arena, count, sizeof *both.terms)};
    copy_terms(arena, &both, first);
    copy_terms(arena, &both, second);
    if (two) {
        both.terms[both.term_count++] = (struct term){.op = TERM_AND};
        both.text = arena_printf(arena, "(%s) && (%s)", first->text, second->text);
    } else {
        both.text = arena_string(arena, text_or(first->text, second->text));
    }
    return both;
}
