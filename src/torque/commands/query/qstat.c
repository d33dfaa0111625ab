/* qstat.c - shows jobs, queues or the server. */
#include "torque/commands/query/qstat.h"

#include "base/units.h"
#include "torque/commands/commands.h"
#include "torque/syntax/values.h"

enum {
    WORD_BYTES = 8
};

const char *qstat_size(const struct pbs_session *session, struct arena *arena, const char *size)
{
    int64_t bytes;
    if (!size || !pbs_given(session, "GM") || !pbs_parse_size(size, &bytes))
        return size;
    int64_t unit = pbs_given(session, "G") ? GIB : WORD_BYTES * MIB;
    return arena_printf(arena, "%ld%s", bytes / unit + (bytes % unit > 0),
                        unit == GIB ? "gb" : "mw");
}

static int run(struct pbs_session *session)
{
    static const struct {
        char letter;
        const char *excluded;
    } conflicts[] = {
        {'Q', "BqaceilnrRstuxGM"},
        {'B', "qaceilnrRstuxGM"},
        {'q', "acefilnrRstux"},
        {'f', "ansRGM"},
        {'x', "ansRGM"},
        {'i', "r"},
        {'G', "M"},
    };
    EACH (conflict, conflicts, ARRAY_LEN(conflicts))
        EACH (option, session->line.options, session->line.option_count)
            if (strchr(conflict->excluded, option->letter) && pbs_option(session, conflict->letter))
                return pbs_usage(session, "conflicting options: -%c and -%c", conflict->letter,
                                 option->letter);
    if (!pbs_server(session, false))
        return EXIT_NO_SERVER;
    if (pbs_given(session, "B"))
        return qstat_server(session);
    return pbs_given(session, "Qq") ? qstat_queues(session) : qstat_jobs(session);
}

const struct pbs_command qstat_command = {
    "qstat",
    "1aBcefGilMnqQrRstu:x",
    "[-f [-1]|-x] [-c] [-e] [-l] [-t] [job|destination ...]\n"
    "       qstat [-a|-i|-r] [-u users] [-n [-1]] [-s] [-G|-M] [-R] [-c] [-t] [job|destination "
    "...]\n"
    "       qstat -Q [-f [-1]] [destination ...]\n"
    "       qstat -q [-G|-M] [destination ...]\n"
    "       qstat -B [-f [-1]] [server]",
    run,
};
