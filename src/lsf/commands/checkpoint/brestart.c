/* brestart.c - submits a job that goes on from another's checkpoint. */
#include "base/os/files.h"
#include "lsf/commands/commands.h"
#include "lsf/commands/submit/submit.h"
#include "lsf/runtime/runtime.h"
#include "wire/convert.h"
#include "wire/frame.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* The folder of element 101[3] is 101.3. */
static const char *folder_named(struct arena *arena, struct strings operands)
{
    const char *here = text_or(file_working_directory(arena), ".");
    char *directory = file_resolve(arena, here, operands.items[0]);
    while (text_ends(directory, "/") && directory[1])
        directory[strlen(directory) - 1] = '\0';
    if (operands.count == 1)
        return directory;
    return file_resolve(arena, directory,
                        strings_join(arena, text_split(arena, operands.items[1], "[]"), "."));
}

/* Somebody else's would run their commands with the caller's rights. */
static bool read_own_file(const char *path, struct buffer *content, struct error *err)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return FAIL(err, "Cannot read the checkpoint: %m");
    bool read = fstat(fd, &status) == 0 && status.st_uid == geteuid()
                    ? file_read_fd(fd, FRAME_MAX_BYTES, content) ||
                          FAIL(err, "Cannot read the checkpoint: %m")
                    : FAIL(err, "The checkpoint is another user's");
    close(fd);
    return read;
}

static Pb__Launch *read_record(struct arena *arena, const char *folder)
{
    const char *path = file_resolve(arena, folder, LSF_CHECKPOINT_RECORD);
    struct buffer content = {0};
    struct error err = {"The checkpoint is damaged"};
    bool read = read_own_file(path, &content, &err);
    struct bytes packed = {content.data, content.size};
    Pb__Launch *launch = read ? MESSAGE_UNPACK(arena, launch, packed) : NULL;
    buffer_free(&content);
    if (launch && launch->job && launch->job->spec && launch->job->spec->request &&
        launch->job->spec->conduct)
        return launch;
    complain("%s: %s. Job not submitted.", path, err.text);
    return NULL;
}

/* What the first job had to wait for is past. An element keeps its index. */
static void renew(struct arena *arena, const Pb__Launch *launch, const char *folder)
{
    Pb__JobSpec *spec = launch->job->spec;
    struct indices all = indices_of_job(arena, launch->job);
    if (all.range_count && launch->position < indices_count(&all)) {
        uint32_t index = indices_at(&all, launch->position);
        struct indices one = {0};
        indices_add(arena, &one, (struct index_range){index, index, 1});
        spec->indices = indices_to_wire(arena, &one, &spec->n_indices);
    }
    spec->dependency = NULL;
    spec->held = false;
    spec->leader = 0;
    spec->begin_ms = 0;
    spec->deadline_ms = 0;
    spec->dies_orphaned = false;
    spec->console = PB__JOB_SPEC__CONSOLE__BATCH;
    spec->queues = &launch->job->queue;
    spec->n_queues = 1;
    spec->conduct->checkpoint_directory = file_parent(arena, folder);
    spec->conduct->restart_from = field_text(folder);
}

/* The options are bmod's, but for -f. */
static bool apply_options(struct draft *draft, const struct command_line *given)
{
    struct command_line line = options_without(draft->arena, given, "f");
    draft->spec->conduct->forces_restart = option_given(given, "f");
    return draft_apply_options(draft, &line);
}

static int run(struct session *session)
{
    struct strings operands = session->line.operands;
    if (!operands.count || operands.count > 2)
        return complain("Usage: brestart %s", brestart_command.usage);
    const char *folder = folder_named(&session->arena, operands);
    const Pb__Launch *launch = read_record(&session->arena, folder);
    if (!launch)
        return LSF_FAILURE;
    renew(&session->arena, launch, folder);
    struct batch batch;
    batch_open(&batch, session, false);
    struct draft draft = {session,
                          &batch.arena,
                          launch->job->spec,
                          bytes_of(launch->script),
                          .names_queue = true,
                          .modifies = true};
    /* The job has the variables that it had before, and not this command's. */
    MESSAGE_PUSH(&batch.arena, &batch.submit, payloads, launch->environment);
    batch.whole_environment = (uint32_t)batch.submit.n_payloads;
    bool made = apply_options(&draft, &session->line) && batch_add(&batch, &draft, 0);
    if (!made)
        complain_of_draft(&draft, 0);
    return batch_send(&batch) && made && !batch.any_refused ? 0 : LSF_FAILURE;
}

const struct lsf_command brestart_command = {
    "brestart", OPTIONS("f B N Ne x b: C: c: D: E: F: G: m: M: q: S: t: w: W:"),
    "[-f] [-B] [-N | -Ne] [-x] [-q queue] [-m hosts] [-G user_group] [-w \"condition\"]\n"
    "                [-W [hours:]minutes] [-c [hours:]minutes] [-M size] [-C size] [-S size]\n"
    "                [-D KB] [-F KB] [-E command] [-b time] [-t time]\n"
    "                checkpoint_dir [job_id | \"job_id[index]\"]",
    run};
