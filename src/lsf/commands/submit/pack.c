/* pack.c - bsub -pack: a file with one job on each line. */
#include "base/os/files.h"
#include "base/units.h"
#include "lsf/commands/submit/submit.h"

enum {
    JOBS_PER_CALL = 2000
};

#define PACK_MAX_BYTES GIB
#define BYTES_PER_CALL (4 * MIB)

struct pack {
    struct batch batch;
    size_t jobs_per_call;
    bool stopped;
};

static void send_batch(struct pack *pack)
{
    bool sent = batch_send(&pack->batch);
    pack->batch.any_refused |= !sent;
    pack->stopped = !sent || (pack->batch.any_refused && !pack->batch.submit.skip_refused);
}

static bool read_line(struct draft *draft, const char *text)
{
    struct strings words;
    struct command_line line = {0};
    struct error err;
    if (split_words(draft->arena, text, &words, &err) != SPLIT_COMPLETE ||
        !options_parse(draft->arena, &bsub_syntax, words, &line, &err))
        return OBJECT(draft, arena_string(draft->arena, err.text));
    return draft_make(draft, &line, false) &&
           (!draft->waits || OBJECT(draft, "-K: This option cannot be used in a pack"));
}

static bool depends_on_a_name(const Pb__Condition *dependency)
{
    EACH (clause, dependency ? dependency->clauses : NULL, dependency ? dependency->n_clauses : 0)
        if (*(*clause)->name)
            return true;
    return false;
}

/* The draft in hand lives in the batch's memory, and making it again would run the filters twice.
 */
static void send_earlier_lines(struct pack *pack)
{
    struct arena kept = pack->batch.arena;
    pack->batch.arena = (struct arena){0};
    send_batch(pack);
    pack->batch.arena = kept;
}

static void take_line(struct pack *pack, const char *text, int number)
{
    struct batch *batch = &pack->batch;
    struct draft draft = {batch->session, &batch->arena};
    bool read = read_line(&draft, text);
    /* Earlier lines go first: a name can mean only a stored job, and messages keep their order. */
    bool alone = batch->submit.n_jobs && (!read || depends_on_a_name(draft.spec->dependency));
    if (alone)
        send_earlier_lines(pack);
    if (pack->stopped)
        return;
    if (!read || !batch_add(batch, &draft, number)) {
        complain_of_draft(&draft, number);
        batch->any_refused = true;
        send_batch(pack);
    } else if (alone || batch->submit.n_jobs >= pack->jobs_per_call ||
               batch->size >= BYTES_PER_CALL) {
        send_batch(pack);
    }
}

static int submit_lines(struct session *session, char *text, size_t jobs_per_call)
{
    struct pack pack = {.jobs_per_call = jobs_per_call};
    batch_open(&pack.batch, session, session_flag(session, "LSB_PACK_SKIP_ERROR"));
    bool any_job = false;
    for (int number = 1; text && !pack.stopped; number++) {
        const char *line = text_trim(strsep(&text, "\n"));
        if (*line && *line != '#') {
            any_job = true;
            take_line(&pack, line, number);
        }
    }
    send_batch(&pack);
    if (!any_job)
        return complain("The pack holds no job. Job not submitted.");
    return pack.batch.any_refused ? LSF_FAILURE : 0;
}

int submit_pack(struct session *session, const char *path)
{
    int64_t jobs_per_call = JOBS_PER_CALL;
    text_to_integer(text_or(session_setting(session, "LSB_MAX_PACK_JOBS"), ""), 0, INT64_MAX,
                    &jobs_per_call);
    if (!jobs_per_call)
        return complain("Pack submission is disabled by LSB_MAX_PACK_JOBS. Job not submitted.");
    struct buffer content = {0};
    int code;
    if (!file_read(path, PACK_MAX_BYTES, &content)) {
        code = complain("Cannot read %s: %m. Job not submitted.", path);
    } else if (strlen(buffer_text(&content)) != content.size) {
        code = complain(
            "%s is not plain text; if it is UTF-16, save it as UTF-8. Job not submitted.", path);
    } else {
        struct bytes text = script_normalise(&session->arena, buffer_bytes(&content));
        buffer_free(&content);
        code = submit_lines(session, (char *)text.data, (size_t)MIN(jobs_per_call, JOBS_PER_CALL));
    }
    buffer_free(&content);
    return code;
}
