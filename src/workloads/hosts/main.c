/* main.c - sluice-submit, the program behind `sluice submit` and inside the jobs that it makes. */
#include "base/os/helper.h"
#include "workloads/hosts/hosts.h"

static int play_part(struct arena *arena, struct strings words)
{
    const char *part = words.count == 1 ? words.items[0] : "";
    if (text_equal(part, PART_RUN))
        return runner_main(arena);
    if (text_equal(part, PART_REPLICA))
        return replica_main(arena);
    return text_equal(part, PART_PROBE) ? probe_main() : submit_main(arena, words);
}

int main(int argc, char **argv)
{
    helper_answer_help(argc, argv, "sluice submit");
    struct arena arena = {0};
    int code = play_part(&arena, (struct strings){argv + 1, (size_t)argc - 1});
    arena_free(&arena);
    return code;
}
