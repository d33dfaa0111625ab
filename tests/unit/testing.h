/* testing.h - cmocka, and what every suite wants besides. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/arena.h"

/* Memory that lasts until the suite ends. */
extern struct arena *const scratch;

/* Both name the row of a table that fails. */
#define expect_number(row, got, want) expect_number_at(row, got, want, __FILE__, __LINE__)
#define expect_text(row, got, want) expect_text_at(row, got, want, __FILE__, __LINE__)
void expect_number_at(const char *row, int64_t got, int64_t want, const char *file, int line);
void expect_text_at(const char *row, const char *got, const char *want, const char *file, int line);

/* A new, empty folder, removed when the suite ends. */
const char *scratch_folder(void);

/* `part` so many times, between the other two. It lies in `scratch`. */
char *repeated(const char *head, const char *part, int times, const char *tail);

/* The same seed always gives the same numbers. Returns one from 0 to `bound` - 1. */
uint32_t random_below(uint64_t *seed, uint32_t bound);

/* Steps `*seed` from 0 through 1 to `count`, or only to SEED if the environment has that. A suite
 * that fails on the way prints the seed. */
bool next_seed(uint64_t *seed, uint64_t count);

/* For main(). */
#define TEST(function) cmocka_unit_test(function)
#define RUN_SUITE(tests) cmocka_run_group_tests(tests, NULL, scratch_release)
int scratch_release(void **state);
