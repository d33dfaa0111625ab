/* mutate.c - changes to whole words and numbers. libFuzzer's own changes to bytes mostly turn a
 * command line into one that is refused at its first option, and seldom make a large number. */
#include "base/buffer.h"
#include "fuzz.h"

#include <ctype.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

enum {
    WORD_MAX_BYTES = 64
};

struct span {
    size_t from;
    size_t to;
};

struct mutation {
    const uint8_t *data;
    size_t size;
    unsigned seed;
    struct buffer text; /* What replaces the span. */
};

static size_t draw(struct mutation *mutation, size_t bound)
{
    return (size_t)rand_r(&mutation->seed) % bound;
}

/* The first run of such bytes at or after a random place. Empty at the end, if there is none. */
static struct span draw_run(struct mutation *mutation, int (*belongs)(int))
{
    size_t from = draw(mutation, mutation->size + 1);
    while (from < mutation->size && !belongs(mutation->data[from]))
        from++;
    size_t to = from;
    while (from && belongs(mutation->data[from - 1]))
        from--;
    while (to < mutation->size && belongs(mutation->data[to]))
        to++;
    return (struct span){from, to};
}

static void put_copy(struct mutation *mutation, struct span span)
{
    buffer_append(&mutation->text, mutation->data + span.from, span.to - span.from);
}

static struct span change_number(struct mutation *mutation)
{
    static const int bits[] = {0, 1, 2, 3, 8, 16, 24, 31, 32, 40, 53, 56, 62, 63};
    uint64_t edge = UINT64_C(1) << bits[draw(mutation, ARRAY_LEN(bits))];
    buffer_printf(&mutation->text, "%s%lu", draw(mutation, 8) ? "" : "-", edge - draw(mutation, 2));
    return draw_run(mutation, isdigit);
}

static struct span change_word(struct mutation *mutation)
{
    uint8_t word[WORD_MAX_BYTES];
    struct span span = draw_run(mutation, isgraph);
    size_t size = MIN(span.to - span.from, sizeof word);
    memcpy(word, mutation->data + span.from, size);
    buffer_append(&mutation->text, word, LLVMFuzzerMutate(word, size, sizeof word));
    return span;
}

static struct span swap_word(struct mutation *mutation)
{
    if (draw(mutation, 3))
        put_copy(mutation, draw_run(mutation, isgraph));
    return draw_run(mutation, isgraph);
}

/* In notation, a letter picks a field. */
static struct span add_option(struct mutation *mutation)
{
    int letter = (draw(mutation, 2) ? 'a' : 'A') + (int)draw(mutation, 'z' - 'a' + 1);
    buffer_printf(&mutation->text, " %s%c ", draw(mutation, 3) ? "-" : "", letter);
    if (draw(mutation, 2))
        put_copy(mutation, draw_run(mutation, isgraph));
    size_t at = draw_run(mutation, isgraph).to;
    return (struct span){at, at};
}

static struct span repeat_line(struct mutation *mutation)
{
    put_copy(mutation, draw_run(mutation, isprint));
    buffer_putc(&mutation->text, '\n');
    size_t at = draw_run(mutation, isprint).from;
    return (struct span){at, at};
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    static struct span (*const ways[])(struct mutation *) = {
        change_number, change_number, change_word, change_word, swap_word, add_option, repeat_line};
    struct mutation mutation = {data, size, seed};
    if (!draw(&mutation, 3))
        return LLVMFuzzerMutate(data, size, max_size);
    struct span span = ways[draw(&mutation, ARRAY_LEN(ways))](&mutation);
    put_copy(&mutation, (struct span){span.to, size});
    size_t kept = MIN(span.from, max_size);
    size_t added = MIN(mutation.text.size, max_size - kept);
    memcpy(data + kept, buffer_text(&mutation.text), added);
    buffer_free(&mutation.text);
    return kept + added;
}
