#include "model/condition.h"

#include "base/text.h"

static bool test_is_valid(const struct clause *test)
{
    return (test->op != CLAUSE_EXIT_CODE && test->op != CLAUSE_COUNT) ||
           (test->comparison >= TERM_EQUAL && test->comparison <= TERM_AT_LEAST);
}

bool condition_is_valid(const struct condition *condition)
{
    size_t depth = 0;
    EACH (clause, condition->clauses, condition->clause_count) {
        if (clause_is_test(clause)) {
            if (!test_is_valid(clause) || ++depth > CONDITION_MAX_DEPTH)
                return false;
        } else {
            size_t operands = clause->op == CLAUSE_NOT ? 1 : 2;
            if (clause->op >= CLAUSE_OPS || depth < operands)
                return false;
            depth -= operands - 1;
        }
    }
    return depth <= 1 && condition->clause_count <= CONDITION_MAX_CLAUSES;
}

/* FNV-1a. Stored conditions hold its results, so no other hash can take its place. */
int64_t condition_word_hash(const char *text)
{
    const char *word = text_skip_blanks(text);
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    EACH (byte, word, strcspn(word, BLANKS))
        hash = (hash ^ (unsigned char)*byte) * UINT64_C(0x100000001b3);
    return (int64_t)(hash >> 1 | 1);
}
