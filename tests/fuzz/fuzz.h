/* fuzz.h - what the fuzz targets share. A target reports a fault by breaking an INVARIANT. */
#pragma once

#include "base/text.h"
#include "base/units.h"
#include "model/policy.h"

#include <limits.h>

#define FUZZ_NOW_MS (20000 * DAY_MS)

/* The linker's --wrap sends the calls of a function to one that is declared with the first. */
#define WRAPS(function) __asm__("__wrap_" #function)
#define IS_REAL(function) __asm__("__real_" #function)

/* Each fuzz_NAME.c defines this. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* fence.c */

/* An empty folder of this process's own. The product can reach no file outside it. */
const char *fence_folder(void);

struct fenced_path {
    char text[PATH_MAX];
};

/* A relative path starts in that folder. One that leads out becomes that of no file. */
struct fenced_path fence_in(const char *path);

/* Writes the file `name` of that folder afresh, and returns its path. */
char *fence_write(struct arena *arena, const char *name, const void *data, size_t size);

/* site.c */

/* Leaves in that folder only the files of `text`, each of which follows a line "@@ NAME". `names`
 * are those allowed, with blanks between them, and the first stands for any other. */
const char *site_write(struct arena *arena, const char *names, const char *text);

/* The policy of those files of LSF's, which must have no error. It is never freed. */
const struct policy *site_load(const char *names, const char *text);

/* A small cluster that uses most kinds of rule. It lasts as long as the process. */
const struct policy *site_policy(void);
