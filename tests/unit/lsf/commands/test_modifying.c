/* What bmod's options do to a job that has terms already. */
#include "base/units.h"
#include "lsf/commands/submit/submit.h"
#include "testing.h"

/* The factor would otherwise scale the limit that the job then gets from its queue. */
static void resetting_the_cpu_limit_forgets_the_host_that_it_was_meant_for(void **state)
{
    Pb__JobSpec *spec = MESSAGE_NEW(scratch, job_spec);
    spec->conduct = MESSAGE_NEW(scratch, conduct);
    spec->conduct->cpu_limit_ms = MINUTE_MS;
    spec->conduct->cpu_limit_factor = 8;
    struct session session = {0};
    struct draft draft = {&session, scratch, spec, .modifies = true};
    struct option_use reset = {"cn", ""};
    assert_true(draft_apply_options(&draft, &(struct command_line){&reset, 1}));
    assert_int_equal(spec->conduct->cpu_limit_ms, 0);
    assert_true(spec->conduct->cpu_limit_factor == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(resetting_the_cpu_limit_forgets_the_host_that_it_was_meant_for),
    };
    return RUN_SUITE(tests);
}
