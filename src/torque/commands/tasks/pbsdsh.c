/* pbsdsh.c - pbsdsh and pbs_tmrsh, which start tasks on the hosts of the job that they are part of.
 * What follows their own options belongs to the task, so they read those themselves. */
#include "client/tasks.h"
#include "torque/commands/commands.h"
#include "torque/syntax/values.h"
#include "wire/variables.h"

enum {
    EXIT_NOT_REACHED = 255
};

struct spawning {
    struct pbs_session *session;
    Pb__Attach job;
    struct strings cores; /* The host of each. */
    struct remote *remotes;
    size_t count;
};

/* Takes them from the front of `words`. `letters` are as for getopt(). */
static bool read_options(struct pbs_session *session, const char *letters, struct strings *words,
                         struct error *err)
{
    struct strings options = {words->items};
    while (options.count < words->count && *words->items[options.count] == '-') {
        const char *word = words->items[options.count++];
        if (text_equal(word, "--"))
            break;
        const char *known = NULL;
        while (*++word && (known = strchr(letters, *word)) && known[1] != ':')
            continue;
        options.count += *word && known && !word[1] && options.count < words->count;
    }
    *words = (struct strings){words->items + options.count, words->count - options.count};
    options.count -= options.count && text_equal(options.items[options.count - 1], "--");
    session->line = (struct pbs_line){0};
    return pbs_parse_line(&session->arena, letters, options, &session->line, err);
}

static int find_job(struct spawning *spawning)
{
    struct pbs_session *session = spawning->session;
    const char *name = session->command->name;
    const char *path = text_or(getenv(HOST_FILE_VARIABLE), "$" HOST_FILE_VARIABLE);
    if (!tasks_find_job(JOB_VARIABLE, INDEX_VARIABLE, &spawning->job))
        complain("%s: not executing under PBS", name);
    else if (!tasks_read_hosts(&session->arena, path, &spawning->cores))
        complain("%s: cannot read %s: %m", name, path);
    else
        return 0;
    return EXIT_FAILURE;
}

static void add_task(struct spawning *spawning, size_t core)
{
    struct arena *arena = &spawning->session->arena;
    ARENA_PUSH(arena, spawning->remotes, spawning->count,
               tasks_remote(arena, spawning->job, spawning->cores.items[core], (uint32_t)core + 1));
}

static int choose_host(struct spawning *spawning, const char *host)
{
    for (size_t core = 0; core < spawning->cores.count; core++) {
        if (pbs_host_matches(spawning->cores.items[core], host)) {
            add_task(spawning, core);
            return 0;
        }
    }
    complain("%s: %s is not one of the job's hosts", spawning->session->command->name, host);
    return EXIT_FAILURE;
}

static int choose_cores(struct spawning *spawning)
{
    const struct pbs_session *session = spawning->session;
    const char *copies = pbs_option(session, 'c');
    const char *only = pbs_option(session, 'n');
    const char *host = pbs_option(session, 'h');
    char **hosts = spawning->cores.items;
    int64_t first = 0;
    int64_t count = only ? 1 : (int64_t)spawning->cores.count;
    if (pbs_given(session, "cnh") > 1)
        return pbs_usage(session, "only one of -c, -n and -h may be given");
    if (host)
        return choose_host(spawning, host);
    if (copies && !text_to_integer(copies, 1, count, &count))
        return pbs_usage(session, "-c takes from 1 to %zu copies", spawning->cores.count);
    if (only && !text_to_integer(only, 0, (int64_t)spawning->cores.count - 1, &first))
        return pbs_usage(session, "-n takes a core from 0 to %zu", spawning->cores.count - 1);
    for (int64_t core = first; core < first + count; core++)
        if (core == first || !pbs_option(session, 'u') || !text_equal(hosts[core], hosts[core - 1]))
            add_task(spawning, (size_t)core);
    return 0;
}

static int attend(struct pbs_session *session, struct remote *remotes, size_t count,
                  bool gives_input)
{
    if (tasks_have_files(count))
        return remotes_attend(&(struct caller){session->client.home, &session->arena}, remotes,
                              count, gives_input);
    complain("%s: %zu tasks are more than ulimit -Hn allows", session->command->name, count);
    return EXIT_FAILURE;
}

static int outcome_of(struct pbs_session *session, const struct remote *remote)
{
    if (remote->refusal)
        pbs_refuse(session, remote->refusal, remote->attach.task->host);
    return remote->refusal ? EXIT_NOT_REACHED : remote->exit_code;
}

static int spawn_all(const struct spawning *spawning)
{
    struct pbs_session *session = spawning->session;
    size_t together = pbs_option(session, 's') ? 1 : spawning->count;
    int first_failure = 0;
    for (size_t done = 0; done < spawning->count; done += together) {
        int code = attend(session, spawning->remotes + done, together, false);
        if (code)
            return code;
        EACH (remote, spawning->remotes + done, together) {
            code = outcome_of(session, remote);
            if (code || pbs_option(session, 'v'))
                complain("pbsdsh: task %u exit status %d", remote->attach.task->number - 1, code);
            first_failure = first_failure ? first_failure : code;
        }
    }
    return first_failure;
}

static int run_pbsdsh(struct pbs_session *session)
{
    struct spawning spawning = {session};
    struct strings words = session->words;
    struct error err;
    if (!read_options(session, "c:n:h:eEosuv", &words, &err))
        return pbs_usage(session, "%s", err.text);
    if (!words.count)
        return pbs_usage(session, "no program is named");
    int code = find_job(&spawning);
    if (code)
        return code;
    spawning.job.task =
        tasks_describe(&session->arena, words, text_or(getenv("PBS_O_INITDIR"), getenv("HOME")));
    code = choose_cores(&spawning);
    return code ? code : spawn_all(&spawning);
}

/* Launchers pass options of ssh's, which mean nothing here. */
static int run_tmrsh(struct pbs_session *session)
{
    struct arena *arena = &session->arena;
    struct spawning spawning = {session};
    struct strings words = session->words;
    struct error err;
    if (!read_options(session, "nakqTxo:", &words, &err))
        return pbs_usage(session, "%s", err.text);
    if (words.count < 2)
        return pbs_usage(session, "it needs a host and a command");
    int code = find_job(&spawning);
    if (code)
        return code;
    char *line[] = {"/bin/sh", "-c",
                    strings_join(arena, (struct strings){words.items + 1, words.count - 1}, " ")};
    spawning.job.task = tasks_describe(arena, (struct strings){line, ARRAY_LEN(line)}, NULL);
    code = choose_host(&spawning, words.items[0]);
    code = code ? code : attend(session, spawning.remotes, 1, !pbs_option(session, 'n'));
    return code ? code : outcome_of(session, spawning.remotes);
}

const struct pbs_command pbsdsh_command = {
    "pbsdsh", NULL, "[-c copies | -n core | -h host] [-u] [-s] [-o] [-v] program [argument ...]",
    run_pbsdsh};

const struct pbs_command pbs_tmrsh_command = {"pbs_tmrsh", NULL, "[-n] host command [argument ...]",
                                              run_tmrsh};
