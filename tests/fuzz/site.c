/* site.c - configuration folders, from one text. */
#include "base/os/files.h"
#include "fuzz.h"
#include "lsf/config/config.h"

#include <fcntl.h>
#include <unistd.h>

#define MARK "@@ "

static void write_file(struct arena *arena, const char *name, const char *text, size_t size)
{
    const char *path = file_resolve(arena, fence_folder(), name);
    if (strchr(name, '/'))
        file_make_directories(file_parent(arena, path), 0700, &(struct error){""});
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    INVARIANT(fd >= 0 && file_write_fd(fd, text, size));
    close(fd);
}

const char *site_write(struct arena *arena, const char *names, const char *text)
{
    struct strings allowed = text_split(arena, names, " ");
    EACH (name, allowed.items, allowed.count)
        unlink(file_resolve(arena, fence_folder(), *name));
    while (*text) {
        const char *name = "";
        if (text_starts(text, MARK)) {
            name = arena_copy(arena, text + strlen(MARK), strcspn(text + strlen(MARK), "\n"));
            text += strcspn(text, "\n");
        }
        const char *next = strstr(text, "\n" MARK);
        size_t size = next ? (size_t)(next + 1 - text) : strlen(text);
        write_file(arena, strings_contain(allowed, name) ? name : allowed.items[0], text, size);
        text += size;
    }
    return fence_folder();
}

const struct policy *site_load(const char *names, const char *text)
{
    struct arena arena = {0};
    struct lsf_config *config = lsf_config_read(site_write(&arena, names, text));
    EACH (finding, config->findings.items, config->findings.count)
        if (finding->severity == SEVERITY_ERROR)
            invariant_broken(finding_text(&arena, finding), __FILE__, __LINE__);
    const struct policy *policy = lsf_config_policy(config, 0);
    lsf_config_destroy(config);
    site_write(&arena, names, "");
    arena_free(&arena);
    return policy;
}

const struct policy *site_policy(void)
{
    static const char files[] =
        "Begin Queue\nQUEUE_NAME = normal\nPRIORITY = 1\nFAIRSHARE = USER_SHARES[[default, 1]]\n"
        "BACKFILL = Y\nEXCLUSIVE = Y\nEnd Queue\n"
        "Begin Queue\nQUEUE_NAME = high\nPRIORITY = 2\nPREEMPTION = PREEMPTIVE\nRUNLIMIT = 60\n"
        "SLOT_RESERVE = MAX_RESERVE_TIME[10]\nQJOB_LIMIT = 6\nEnd Queue\n"
        "@@ lsb.params\n"
        "Begin Parameters\nDEFAULT_QUEUE = normal\nMAX_USER_PRIORITY = 100\nEnd Parameters\n";
    static const struct policy *policy;
    if (!policy)
        policy = site_load("lsb.queues lsb.params", files);
    return policy;
}
