#include "testing.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/text.h"

static struct arena memory;
static struct strings folders;
static uint64_t seed_under_way;
static uint64_t failed_seed;

struct arena *const scratch = &memory;

void expect_number_at(const char *row, int64_t got, int64_t want, const char *file, int line)
{
    if (got == want)
        return;
    print_error("%s: got %ld, want %ld\n", row, got, want);
    _fail(file, line);
}

void expect_text_at(const char *row, const char *got, const char *want, const char *file, int line)
{
    if (got && text_equal(got, want))
        return;
    print_error("%s: got \"%s\", want \"%s\"\n", row, got ? got : "(null)", want);
    _fail(file, line);
}

const char *scratch_folder(void)
{
    char *path = arena_printf(scratch, "%s/sluice-unit-XXXXXX", text_or(getenv("TMPDIR"), "/tmp"));
    assert_non_null(mkdtemp(path));
    strings_add(scratch, &folders, path);
    return path;
}

char *repeated(const char *head, const char *part, int times, const char *tail)
{
    struct buffer text = {0};
    buffer_puts(&text, head);
    for (int i = 0; i < times; i++)
        buffer_puts(&text, part);
    buffer_puts(&text, tail);
    return buffer_finish(&text, scratch);
}

/* SplitMix64. */
uint32_t random_below(uint64_t *seed, uint32_t bound)
{
    uint64_t bits = *seed += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (uint32_t)((bits ^ (bits >> 31)) % bound);
}

bool next_seed(uint64_t *seed, uint64_t count)
{
    const char *only = getenv("SEED");
    bool more = only ? !*seed : *seed < count;
    if (!*seed && seed_under_way)
        failed_seed = seed_under_way;
    *seed = only ? strtoull(only, NULL, 10) : *seed + 1;
    seed_under_way = more ? *seed : 0;
    return more;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    return remove(path);
}

int scratch_release(void **state)
{
    enum {
        OPEN_FOLDERS = 8
    };
    if (seed_under_way || failed_seed)
        print_error("Replay with SEED=%lu\n", MAX(seed_under_way, failed_seed));
    EACH (folder, folders.items, folders.count)
        nftw(*folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    folders = (struct strings){0};
    arena_free(scratch);
    return 0;
}
