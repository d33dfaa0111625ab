#include "client/tasks.h"

#include "base/os/files.h"
#include "base/os/random.h"
#include "base/units.h"

#include <sys/resource.h>
#include <unistd.h>

#define HOST_FILE_MAX_BYTES (64 * MIB)

bool tasks_find_job(const char *id_variable, const char *index_variable, Pb__Attach *job)
{
    int64_t id;
    int64_t index = 0;
    if (!text_to_integer(text_or(getenv(id_variable), ""), 1, INT64_MAX, &id))
        return false;
    text_to_integer(text_or(getenv(index_variable), ""), 0, UINT32_MAX, &index);
    *job = (Pb__Attach)PB__ATTACH__INIT;
    job->purpose = PB__ATTACH__PURPOSE__TASK;
    job->job = (job_id)id;
    job->index = (uint32_t)index;
    return true;
}

bool tasks_read_hosts(struct arena *arena, const char *path, struct strings *hosts)
{
    struct buffer text = {0};
    if (!file_read(path, HOST_FILE_MAX_BYTES, &text)) {
        buffer_free(&text);
        return false;
    }
    struct strings lines = text_split(arena, text_skip_bom(buffer_finish(&text, arena)), "\r\n");
    EACH (line, lines.items, lines.count)
        strings_add_all(arena, hosts, text_split(arena, strsep(line, "#"), BLANKS));
    return true;
}

Pb__Task *tasks_describe(struct arena *arena, struct strings words, const char *directory)
{
    struct buffer environment = {0};
    char own[PATH_MAX];
    for (char **variable = environ; *variable; variable++)
        buffer_append(&environment, *variable, strlen(*variable) + 1);
    Pb__Task *task = MESSAGE_NEW(arena, task);
    task->words = words.items;
    task->n_words = words.count;
    task->environment.len = environment.size;
    task->environment.data = (uint8_t *)buffer_finish(&environment, arena);
    task->directory =
        arena_string(arena, text_or(directory, text_or(getcwd(own, sizeof own), "/")));
    return task;
}

struct remote tasks_remote(struct arena *arena, Pb__Attach job, const char *host, uint32_t number)
{
    job.task = arena_copy(arena, job.task, sizeof *job.task);
    job.task->id = random_number() | 1;
    job.task->host = field_text(host);
    job.task->number = number;
    return (struct remote){job};
}

bool tasks_have_files(size_t count)
{
    enum {
        SPARE_FILES = 16
    };
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    return count + SPARE_FILES <= limit.rlim_max;
}
