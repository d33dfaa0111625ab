/* fidelity.c - how closely the replay of the current configuration matches what really happened. */
#include "base/units.h"
#include "sim/whatif/comparison.h"

#include <math.h>

/* The best first. The mean and the 95th percentile must both be within the factor. */
static const struct standard {
    enum likeness likeness;
    double factor;
    double within_tolerance;
    double coverage;
} standards[] = {
    {LIKENESS_CLOSE, 1.25, 0.75, 0.95},
    {LIKENESS_ROUGH, 2, 0, 0.8},
};

const char *likeness_name(enum likeness likeness)
{
    static const char *const names[LIKENESSES] = {"unknown", "poor", "rough", "close"};
    return names[likeness];
}

static bool agree(double real_s, double replayed_s, double factor)
{
    return fabs(real_s - replayed_s) <= TOLERANCE_S ||
           MAX(real_s, replayed_s) <= factor * MIN(real_s, replayed_s);
}

static enum likeness judge(const struct fidelity *fidelity)
{
    const struct figures *real = &fidelity->real;
    const struct figures *replayed = &fidelity->replayed;
    EACH (standard, standards, ARRAY_LEN(standards))
        if (agree(real->mean_wait_s, replayed->mean_wait_s, standard->factor) &&
            agree(real->p95_wait_s, replayed->p95_wait_s, standard->factor) &&
            fidelity->within_tolerance >= standard->within_tolerance &&
            fidelity->coverage >= standard->coverage)
            return standard->likeness;
    return LIKENESS_POOR;
}

static bool is_within_tolerance(int64_t real_ms, int64_t replayed_ms)
{
    return labs(real_ms - replayed_ms) <=
           MAX(TOLERANCE_S * SECOND_MS, real_ms * TOLERANCE_PERCENT / 100);
}

struct fidelity fidelity_measure(const struct study *study)
{
    const struct results *replay = &study->variants[SIDE_CURRENT].results;
    struct tally of_real = {0};
    struct tally of_replay = {0};
    size_t known = 0;
    size_t right = 0;
    for (size_t i = 0; i < study->trace.jobs.count; i++) {
        struct job_result real = study->real.jobs[i];
        struct job_result replayed = replay->jobs[i];
        known += real.finished;
        real.finished = replayed.finished = real.finished && replayed.finished;
        right += real.finished && is_within_tolerance(real.wait_ms, replayed.wait_ms);
        tally_add(&of_real, &study->trace.jobs.items[i], &real);
        tally_add(&of_replay, &study->trace.jobs.items[i], &replayed);
    }
    struct fidelity fidelity = {tally_conclude(&of_real, "real", &study->real),
                                tally_conclude(&of_replay, "replayed", replay)};
    fidelity.within_tolerance = (double)right / (double)MAX(fidelity.real.jobs, 1);
    fidelity.coverage = (double)fidelity.real.jobs / (double)MAX(known, 1);
    fidelity.likeness = known ? judge(&fidelity) : LIKENESS_UNKNOWN;
    return fidelity;
}
