/* sequel.c - what follows an attempt: success, another try, or a hold. */
#include "lsf/runtime/rules.h"
#include "lsf/runtime/words.h"
#include "lsf/syntax/conduct.h"

enum {
    USUAL_TRIES = 5
};

static struct exit_codes codes_of(struct arena *arena, const char *text)
{
    struct exit_codes codes;
    struct error err;
    return lsf_parse_exit_codes(arena, text, &codes, &err) ? codes : (struct exit_codes){0};
}

static Pb__Sequel *new_sequel(struct arena *arena, Pb__Sequel__Kind kind, const char *why)
{
    Pb__Sequel *sequel = MESSAGE_NEW(arena, sequel);
    sequel->kind = kind;
    sequel->why = field_text(why);
    return sequel;
}

Pb__Sequel *lsf_sequel_of_exit(struct arena *arena, const Pb__Launch *launch,
                               const Pb__Rules *rules, int exit_code)
{
    struct exit_codes requeued = codes_of(arena, rules->usual->requeue_codes);
    if (!requeued.listed[exit_code]) {
        bool succeeded = exit_code && codes_of(arena, rules->success_codes).listed[exit_code];
        return succeeded ? new_sequel(arena, PB__SEQUEL__KIND__SUCCESS, NULL) : NULL;
    }
    Pb__Sequel *sequel = new_sequel(arena, PB__SEQUEL__KIND__REQUEUE,
                                    arena_printf(arena, "it exited with code %d", exit_code));
    sequel->holds = rules->max_requeues && launch->requeues >= rules->max_requeues;
    sequel->goes_last = rules->requeues_last;
    sequel->avoids_host = requeued.excluding[exit_code] &&
                          lsf_host_slots(arena, launch->holdings, launch->n_holdings).count == 1;
    return sequel;
}

/* 0: no limit. The controller sends another cluster's job home once it is held. */
static int64_t most_tries(const Pb__Launch *launch, const Pb__Rules *rules, int64_t usual)
{
    if (launch->job->origin)
        return rules->max_guest_retries ? rules->max_guest_retries : USUAL_TRIES;
    return rules->max_retries ? rules->max_retries : usual;
}

Pb__Sequel *lsf_sequel_of_preparation(struct arena *arena, const Pb__Launch *launch,
                                      const Pb__Rules *rules, int exit_code, const char *why)
{
    int64_t most = most_tries(launch, rules, 0);
    bool exhausted = most && launch->retries + 1 >= most;
    bool ends = rules->after_retries == PB__RULES__EXHAUSTION__END && !launch->job->origin;
    if (exit_code == LSF_EXIT_PRE_ABORT || (exhausted && ends))
        return NULL;
    Pb__Sequel *sequel = new_sequel(arena, PB__SEQUEL__KIND__RETRY, why);
    sequel->holds = exhausted;
    return sequel;
}

Pb__Sequel *lsf_sequel_of_container(struct arena *arena, const Pb__Launch *launch,
                                    const Pb__Rules *rules, const char *why)
{
    Pb__Sequel *sequel = new_sequel(arena, PB__SEQUEL__KIND__RETRY, why);
    sequel->of_container = true;
    sequel->holds = launch->retries + 1 >= most_tries(launch, rules, USUAL_TRIES);
    return sequel;
}

bool lsf_sequel_discards(const Pb__Sequel *sequel)
{
    return sequel && !sequel->holds &&
           (sequel->kind == PB__SEQUEL__KIND__REQUEUE || sequel->kind == PB__SEQUEL__KIND__RETRY);
}
