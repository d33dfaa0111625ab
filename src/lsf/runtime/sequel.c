/* sequel.c - what follows an attempt: success, another try, or a hold. */
#include "lsf/runtime/rules.h"
#include "lsf/runtime/words.h"
#include "lsf/syntax/conduct.h"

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

Pb__Sequel *lsf_sequel_of_preparation(struct arena *arena, const Pb__Launch *launch,
                                      const Pb__Rules *rules, int exit_code, const char *why)
{
    bool exhausted = rules->max_retries && launch->retries >= rules->max_retries - 1;
    if (exit_code == LSF_EXIT_PRE_ABORT ||
        (exhausted && rules->after_retries == PB__RULES__EXHAUSTION__END))
        return NULL;
    Pb__Sequel *sequel = new_sequel(arena, PB__SEQUEL__KIND__RETRY, why);
    sequel->holds = exhausted;
    return sequel;
}

Pb__Sequel *lsf_sequel_of_container(struct arena *arena, const Pb__Launch *launch,
                                    const Pb__Rules *rules, const char *why)
{
    enum {
        USUAL_TRIES = 5
    };
    Pb__Sequel *sequel = new_sequel(arena, PB__SEQUEL__KIND__RETRY, why);
    sequel->of_container = true;
    sequel->holds = launch->retries + 1 >= (rules->max_retries ? rules->max_retries : USUAL_TRIES);
    return sequel;
}

bool lsf_sequel_discards(const Pb__Sequel *sequel)
{
    return sequel && !sequel->holds &&
           (sequel->kind == PB__SEQUEL__KIND__REQUEUE || sequel->kind == PB__SEQUEL__KIND__RETRY);
}
