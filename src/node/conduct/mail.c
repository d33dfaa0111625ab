/* mail.c - mail about a job, handed to the site's sendmail program as the job's owner. */
#include "base/os/files.h"
#include "base/units.h"
#include "lsf/syntax/conduct.h"
#include "node/job/owner.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PATIENCE_S = 50,
    OUTPUT_MAX_BYTES = 1024 * 1024,
};

static const char *by_pattern(const struct lsf_job *job, const char *user)
{
    struct buffer address = {0};
    for (const char *at = text_or(job->rules->mail_pattern, "!U"); *at; at++) {
        if (text_starts(at, "!U") || text_starts(at, "!H"))
            buffer_puts(&address, *++at == 'U' ? user : job->launch->job->submit_host);
        else
            buffer_putc(&address, *at);
    }
    return buffer_finish(&address, job->arena);
}

static struct strings recipients(const struct lsf_job *job)
{
    const char *asked = text_or(job->rules->usual->mail_to, job->launch->job->owner->user);
    struct strings names = text_split(job->arena, asked, ", ");
    EACH (name, names.items, names.count)
        if (!strchr(*name, '@'))
            *name = (char *)by_pattern(job, *name);
    return text_split(job->arena, strings_join(job->arena, names, " "), ", ");
}

/* A dot alone on a line would end the message there. */
static void put_body(struct buffer *message, struct bytes body)
{
    const char *text = body.data;
    for (size_t i = 0; i < body.size; i++) {
        buffer_append(message, text[i] ? &text[i] : "?", 1);
        if (text[i] == '.' && (!i || text[i - 1] == '\n') &&
            (i + 1 == body.size || text[i + 1] == '\n' || text[i + 1] == '\r'))
            buffer_putc(message, ' ');
    }
}

static struct buffer compose(const struct lsf_job *job, struct strings to, const char *subject,
                             struct bytes body)
{
    struct buffer message = {0};
    buffer_printf(&message, "To: %s\nSubject: %s\n", strings_join(job->arena, to, ", "), subject);
    buffer_puts(&message, "Auto-Submitted: auto-generated\nMIME-Version: 1.0\n"
                          "Content-Type: text/plain; charset=UTF-8\n"
                          "Content-Transfer-Encoding: 8bit\n\n");
    put_body(&message, body);
    return message;
}

/* The arguments are in the order that sites' own mail programs expect of LSF. */
static int hand_over(const struct job_context *context, const char *program, struct strings to,
                     int message)
{
    const struct lsf_job *job = &context->lsf;
    const char *first[] = {program, "-F", context->manner->mail_sender, "-f",
                           job->launch->job->owner->user};
    struct lsf_job clean = *job;
    struct strings words = {0};
    clean.inherits_nothing = true;
    EACH (word, first, ARRAY_LEN(first))
        strings_add(job->arena, &words, *word);
    EACH (address, to.items, to.count)
        strings_add(job->arena, &words, *address);
    strings_add(job->arena, &words, NULL);
    return program_finish((const char *const *)words.items, lsf_environment(&clean, "/", getpid()),
                          message, PATIENCE_S);
}

static bool send_mail(const struct job_context *context, const char *subject, struct bytes body,
                      struct error *err)
{
    const struct lsf_job *job = &context->lsf;
    const char *program = text_or(job->rules->mail_program, USUAL_MAIL_PROGRAM);
    struct strings to = recipients(job);
    bool addressed = to.count > 0;
    EACH (address, to.items, to.count)
        addressed &= lsf_is_address(*address);
    if (!addressed)
        return FAIL(err, "no mail was sent, since its address is not sound");
    struct buffer message = compose(job, to, subject, body);
    int fd = memfd_create("mail", MFD_CLOEXEC);
    bool written =
        fd >= 0 && file_write_fd(fd, message.data, message.size) && lseek(fd, 0, SEEK_SET) == 0;
    buffer_free(&message);
    if (!written || chdir("/") < 0)
        return FAIL(err, "no mail was sent: %m");
    int code = hand_over(context, program, to, fd);
    close(fd);
    return !code || FAIL(err, "no mail was sent: %s exited with code %d", program, code);
}

void owner_mail_start(const struct job_context *job)
{
    struct error err;
    _exit(!owner_become(job, &err) ||
          !mail_send(job, job->manner->letter(job, NULL, NULL), NULL, &err));
}

static void put_output(struct buffer *body, const char *path)
{
    struct buffer output = {0};
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool cut = fd >= 0 && !file_read_fd(fd, OUTPUT_MAX_BYTES, &output) && errno == EFBIG;
    buffer_append(body, buffer_text(&output), MIN(output.size, OUTPUT_MAX_BYTES));
    if (cut)
        buffer_printf(body, "\n(... more ...)\n\nThe whole output is in <%s>.\n", path);
    if (fd >= 0)
        close(fd);
    buffer_free(&output);
}

bool mail_send(const struct job_context *job, struct letter letter, const char *output,
               struct error *err)
{
    struct buffer body = {0};
    buffer_puts(&body, letter.before);
    if (output)
        put_output(&body, output);
    buffer_puts(&body, letter.after);
    bool sent = send_mail(job, letter.subject, buffer_bytes(&body), err);
    buffer_free(&body);
    return sent;
}
