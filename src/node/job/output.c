/* output.c - where a job's standard output and error go.
 * Each is written to a file that Sluice keeps for the owner, and copied at the end; or straight to
 * its destination, if that was asked for. Whatever cannot be delivered stays in the kept file. */
#include "base/os/files.h"
#include "base/units.h"
#include "lsf/runtime/rules.h"
#include "node/job/owner.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Output up to this size reaches its file with the report in one write, so that jobs which share a
 * file never interleave, even where locks do not work. */
#define ONE_WRITE_BYTES (4 * MIB)

struct stream {
    const Pb__Redirection *asked; /* Or NULL. */
    const char *destination;      /* Or NULL. */
    const char *kept;
    bool direct;
    bool overwrite;
};

static bool is_discarded(const Pb__Redirection *asked)
{
    return asked && text_equal(asked->path, "/dev/null");
}

bool owner_has_output(const struct job_context *job)
{
    const Pb__JobSpec *spec = job->lsf.launch->job->spec;
    const Pb__Redirection *errors = job->manner->outlet(job, true).asked;
    return spec->console == PB__JOB_SPEC__CONSOLE__BATCH &&
           (!is_discarded(job->manner->outlet(job, false).asked) ||
            (errors && !is_discarded(errors)));
}

bool owner_has_delivery(const struct job_context *job)
{
    return owner_has_output(job) || job->manner->mails(job, NULL) ||
           job->lsf.rules->usual->n_transfers;
}

static struct stream make_stream(const struct job_context *job, const char *directory,
                                 bool of_errors)
{
    struct outlet outlet = job->manner->outlet(job, of_errors);
    const Pb__Redirection *asked = outlet.asked;
    return (struct stream){
        .asked = asked,
        .destination = asked ? job->manner->destination(job, directory, of_errors) : NULL,
        .kept = lsf_file_in(&job->lsf, job->kept_folder, of_errors ? "err" : "out"),
        .direct = asked && (outlet.direct || is_discarded(asked)),
        .overwrite = asked && asked->overwrite,
    };
}

static void add_note(const struct job_context *job, Pb__Status *notice, const char *more)
{
    notice->note =
        arena_printf(job->lsf.arena, "%s%s%s", notice->note, *notice->note ? "; " : "", more);
}

/* Returns whether standard error has a stream of its own. */
static bool find_streams(const struct job_context *job, const char *directory,
                         struct stream *output, struct stream *errors)
{
    *output = make_stream(job, directory, false);
    *errors = make_stream(job, directory, true);
    if (!errors->destination || !output->destination ||
        !text_equal(output->destination, errors->destination))
        return errors->destination != NULL;
    output->overwrite |= errors->overwrite;
    return false;
}

/* A named pipe with no reader fails at once, and does not hang the job. */
static int open_destination(const struct job_context *job, const struct stream *stream,
                            bool truncate)
{
    struct error err;
    if (text_ends(stream->asked->path, "/"))
        file_make_directories(file_parent(job->lsf.arena, stream->destination), 0777, &err);
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC | (truncate ? O_TRUNC : 0);
    int fd = open(stream->destination, flags | O_NONBLOCK, 0666);
    if (fd >= 0)
        fcntl(fd, F_SETFL, O_APPEND);
    return fd;
}

static int open_kept(const struct stream *stream, int flags)
{
    return open(stream->kept, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | flags, 0600);
}

/* The folder is the owner's, who must not be able to get hosts closed by spoiling it. */
static bool is_owners_doing(const struct job_context *job, int cause)
{
    static const int causes[] = {EACCES, EPERM, EDQUOT, EISDIR, ELOOP, ENXIO, ETXTBSY};
    EACH (each, causes, ARRAY_LEN(causes))
        if (*each == cause)
            return access(job->kept_folder, F_OK) == 0;
    return false;
}

static bool redirect(const struct job_context *job, const struct stream *stream, int to,
                     Pb__Status *notice, struct error *err)
{
    char **at = to == STDOUT_FILENO ? &notice->output_at : &notice->errors_at;
    int fd =
        stream->direct ? open_destination(job, stream, stream->overwrite && !job->has_written) : -1;
    const char *path = fd >= 0 ? stream->destination : stream->kept;
    bool appends = job->lsf.launch->keeps_output || job->has_written;
    if (fd < 0)
        fd = open_kept(stream, O_NOFOLLOW | (appends ? 0 : O_TRUNC));
    if (fd < 0 || dup2(fd, to) < 0) {
        int cause = errno;
        if (!is_owners_doing(job, cause))
            notice->phase = PB__PHASE__REFUSED;
        return FAIL(err, "cannot write %s: %s", path, strerror(cause));
    }
    *at = field_text(is_discarded(stream->asked) ? NULL : path);
    return true;
}

/* An interactive job's streams stay on its console, unless they have somewhere else to go. */
static bool divert(const struct job_context *job, const struct stream *stream, int to,
                   struct error *err)
{
    if (!stream->asked)
        return true;
    int fd = open_destination(job, stream, stream->overwrite);
    return (fd >= 0 && dup2(fd, to) >= 0) || FAIL(err, "cannot write %s: %m", stream->destination);
}

bool output_redirect(const struct job_context *job, Pb__Status *notice, struct error *err)
{
    struct stream output;
    struct stream errors;
    bool separate = find_streams(job, notice->directory, &output, &errors);
    if (*job->lsf.rules->usual->output_directory &&
        !file_make_directories(lsf_output_directory(&job->lsf, notice->directory), 0777, err))
        add_note(job, notice, err->text);
    if (job->lsf.launch->job->spec->console != PB__JOB_SPEC__CONSOLE__BATCH)
        return divert(job, &output, STDOUT_FILENO, err) && divert(job, &errors, STDERR_FILENO, err);
    if (!redirect(job, &output, STDOUT_FILENO, notice, err))
        return false;
    if (separate)
        return redirect(job, &errors, STDERR_FILENO, notice, err);
    return dup2(STDOUT_FILENO, STDERR_FILENO) >= 0 || FAIL(err, "cannot redirect errors: %m");
}

static bool copy_out(int from, int to, struct lsf_report report)
{
    struct buffer pending = {0};
    bool copied = true;
    buffer_puts(&pending, report.before);
    while (copied && from >= 0 && !file_read_fd(from, ONE_WRITE_BYTES, &pending)) {
        copied = errno == EFBIG && file_write_fd(to, pending.data, pending.size);
        buffer_truncate(&pending, 0);
    }
    buffer_puts(&pending, report.after);
    copied = copied && file_write_fd(to, pending.data, pending.size);
    buffer_free(&pending);
    return copied;
}

static bool copy_to_destination(const struct job_context *job, const struct stream *stream,
                                struct lsf_report report)
{
    int from = open(stream->kept, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    int to = open_destination(job, stream, stream->overwrite && !stream->direct);
    if (to < 0)
        return false;
    flock(to, LOCK_EX);
    /* A network file system may report a failed write only on closing. */
    return copy_out(from, to, report) && close(to) == 0;
}

/* Returns where the stream is kept, or "" if it has been delivered. */
static char *deliver(const struct job_context *job, const struct stream *stream,
                     struct lsf_report report, const char *kept_ending, Pb__Status *notice)
{
    if (is_discarded(stream->asked))
        return field_text(NULL);
    if (stream->destination && copy_to_destination(job, stream, report)) {
        unlink(stream->kept);
        return field_text(NULL);
    }
    if (stream->destination)
        add_note(job, notice,
                 arena_printf(job->lsf.arena, "cannot write %s: %m", stream->destination));
    file_write_fd(open_kept(stream, O_NONBLOCK), kept_ending, strlen(kept_ending));
    return field_text(stream->kept);
}

static bool share_a_file(const struct stream *a, const struct stream *b)
{
    return a->destination && b->destination && file_is_same(a->destination, b->destination);
}

/* Two names may lead to one file, and then overwriting it with the output would lose the errors. */
static void deliver_errors(const struct job_context *job, struct stream *errors,
                           struct stream *output, const char *last_words, Pb__Status *notice)
{
    errors->overwrite |= output->overwrite && share_a_file(output, errors);
    notice->errors_at =
        deliver(job, errors, (struct lsf_report){"", last_words}, last_words, notice);
    output->overwrite &= !share_a_file(output, errors);
}

/* The report that has been mailed is left out of the file, as in LSF. One that could not be is not
 * lost. Returns whether it went. */
static bool mail(const struct job_context *job, const Pb__Status *result,
                 const struct stream *output, const char *errors_path, Pb__Status *notice)
{
    struct error err;
    bool has_output = !output->asked && owner_has_output(job);
    if (!job->manner->mails(job, result))
        return false;
    if (mail_send(job, job->manner->letter(job, result, errors_path),
                  has_output ? output->kept : NULL, &err))
        return true;
    add_note(job, notice, err.text);
    return false;
}

static void discard(const struct stream *output, const struct stream *errors, Pb__Status *notice)
{
    unlink(output->kept);
    unlink(errors->kept);
    notice->output_at = field_text(NULL);
    notice->errors_at = field_text(NULL);
}

static void deliver_output(const struct job_context *job, const Pb__Status *result,
                           const struct stream *output, const char *errors_path, Pb__Status *notice)
{
    const struct manner *manner = job->manner;
    struct lsf_report report = mail(job, result, output, errors_path, notice)
                                   ? (struct lsf_report){"", ""}
                                   : manner->report(job, result, output->direct, errors_path);
    const char *kept_ending = manner->report(job, result, true, errors_path).after;
    const char *last_words = errors_path ? "" : manner->last_words(job, result);
    report.after = arena_printf(job->lsf.arena, "%s%s", last_words, report.after);
    if (owner_has_output(job))
        notice->output_at =
            deliver(job, output, report,
                    arena_printf(job->lsf.arena, "%s%s", last_words, kept_ending), notice);
}

void output_deliver(const struct job_context *job, const Pb__Status *result, Pb__Status *notice)
{
    struct stream output;
    struct stream errors;
    struct error err;
    bool separate = find_streams(job, result->directory, &output, &errors);
    if (lsf_sequel_discards(result->sequel)) {
        discard(&output, &errors, notice);
        return;
    }
    if (result->start_ms && !transfers_after(job, result->directory, &err))
        add_note(job, notice, err.text);
    /* Errors go first, since clients take the report as the sign that all is there. */
    if (separate && owner_has_output(job))
        deliver_errors(job, &errors, &output, job->manner->last_words(job, result), notice);
    deliver_output(job, result, &output,
                   separate ? text_or(notice->errors_at, errors.destination) : NULL, notice);
}
