#include "controller/accounting/accountant.h"

#include "base/os/files.h"
#include "base/os/log.h"
#include "base/units.h"
#include "controller/accounting/accounts.h"
#include "controller/accounting/diary.h"
#include "lsf/config/publish.h"
#include "store/ends.h"
#include "torque/accounting/book.h"
#include "wire/home.h"

/* Ends are gathered for this long, so that they share a sync. */
#define PAUSE_MS SECOND_MS

struct accountant {
    struct server *server;
    struct event *timer;
    bool has_news;
    uint64_t settled;
    uint64_t dropped;
    struct error logged;
    char *diary_folder;
    bool keeps_diary; /* Once it does, its folder tells later controllers to go on. */

    struct {
        uint64_t first_number;
        uint64_t drop_up_to; /* 0: none. */
        bool has_ends;
        bool has_milestones;
        bool begins_diary;
    } round; /* The writer's, during a commit. */

    struct workers *thread;
    struct errand errand;
    bool busy; /* The rest is then that thread's. */
    struct arena memory;
    char *location;
    struct store *store; /* Or NULL. */
    struct posting posting;
    struct diary diary; /* It has no folder while none is kept. */
    bool posted;
    struct error failure;
};

static void post(struct errand *errand, size_t thread)
{
    struct accountant *accountant = CONTAINER_OF(errand, struct accountant, errand);
    struct error *err = &accountant->failure;
    if (!accountant->store)
        accountant->store = store_open(accountant->location, STORE_READ, err);
    accountant->posted =
        accountant->store && accounts_post(accountant->store, &accountant->posting, err);
    if (!accountant->diary.folder)
        accountant->diary.settled = accountant->posting.settled;
    else if (accountant->store)
        accountant->posted &= diary_post(accountant->store, &accountant->diary, err);
}

static void wake_within(struct accountant *accountant, int64_t delay_ms)
{
    if (!delay_ms || !evtimer_pending(accountant->timer, NULL))
        loop_set_timer(accountant->timer, delay_ms);
}

static void take_result(struct errand *errand)
{
    struct accountant *accountant = CONTAINER_OF(errand, struct accountant, errand);
    bool posted = accountant->posted;
    bool has_more = accountant->posting.has_more || accountant->diary.has_more;
    accountant->busy = false;
    accountant->settled = MIN(accountant->posting.settled, accountant->diary.settled);
    accountant->has_news |= !posted || has_more;
    if (!posted && !text_equal(accountant->failure.text, accountant->logged.text))
        log_line("%s; accounting records wait in the store", accountant->failure.text);
    if (posted && *accountant->logged.text)
        log_line("accounting records are being written again");
    accountant->logged = posted ? (struct error){0} : accountant->failure;
    if (accountant->has_news || accountant->settled > accountant->dropped)
        wake_within(accountant, posted && has_more ? 0 : PAUSE_MS);
}

static void brief_diary(struct accountant *accountant)
{
    const struct core *core = accountant->server->core;
    const struct policy *policy = core->engine->policy;
    struct diary *diary = &accountant->diary;
    diary->folder = accountant->diary_folder;
    diary->server_name = arena_string(&accountant->memory, site_server_name(&core->site, policy));
    diary->id_suffix = arena_string(&accountant->memory, site_suffix(&core->site, policy));
    diary->keep_days = object_number(core->site.server, "accounting_keep_days", 0);
}

static void set_out(struct accountant *accountant)
{
    const struct server *server = accountant->server;
    arena_free(&accountant->memory);
    accountant->posting.folder =
        lsf_log_directory(&accountant->memory, server->policy, server->options.home);
    accountant->posting.archiving = acct_log_archiving(server->policy);
    if (accountant->keeps_diary)
        brief_diary(accountant);
    accountant->has_news = false;
    accountant->busy = true;
    accountant->errand = (struct errand){post, take_result};
    workers_give(accountant->thread, &accountant->errand);
}

static void on_timer(evutil_socket_t none, short what, void *context)
{
    struct accountant *accountant = context;
    struct server *server = accountant->server;
    if (server->stopping || accountant->busy)
        return;
    if (accountant->has_news) {
        set_out(accountant);
    } else if (accountant->settled > accountant->dropped && !server->core->store_trouble) {
        /* No other commit has come by. Until they are dropped, only the files say that they are
         * written, and a standby may not see those. */
        server->core->round->must_write = true;
        server_poke_within(server, UNHURRIED_MS);
    }
}

struct accountant *accountant_create(struct server *server, const char *location)
{
    struct accountant *accountant = xcalloc(1, sizeof *accountant);
    accountant->server = server;
    accountant->location = xstrdup(location);
    accountant->diary_folder =
        xstrdup(home_path(&accountant->memory, server->options.home, BOOK_FOLDER));
    accountant->keeps_diary = file_is_directory(accountant->diary_folder);
    accountant->timer = evtimer_new(server->loop, on_timer, accountant);
    accountant->thread = workers_create(server->loop, 1);
    return accountant;
}

void accountant_wake(struct accountant *accountant)
{
    accountant->has_news = true;
    wake_within(accountant, 0);
}

static bool uses_torque(const struct core *core, const struct round *round)
{
    const struct pbs_site *site = &core->site;
    return round->has_job_from_qsub || site->server || site->queues.count || site->nodes.count ||
           core->engine->policy->torque;
}

/* Ends are numbered as events are, since that counter never goes back, not even in a restore. */
void accountant_prepare(struct accountant *accountant, struct round *round)
{
    struct counters *counters = &accountant->server->core->counters;
    bool drops = round_writes(round) && accountant->settled > accountant->dropped;
    accountant->round.first_number = counters->last_event + 1;
    accountant->round.drop_up_to = drops ? accountant->settled : 0;
    accountant->round.has_ends = false;
    accountant->round.begins_diary =
        !accountant->keeps_diary && uses_torque(accountant->server->core, round);
    accountant->keeps_diary |= accountant->round.begins_diary;
    accountant->round.has_milestones = accountant->keeps_diary;
    counters->last_event += accountant->keeps_diary ? round->jobs.count : 0;
    VEC_EACH (write, round->writes)
        counters->last_event +=
            write->is_end || (write->kind == WRITE_EVENT && accountant->keeps_diary);
    round->counters.last_event = counters->last_event;
}

void accountant_write(struct accountant *accountant, struct store *store, const struct round *round)
{
    uint64_t number = accountant->round.first_number;
    if (accountant->round.drop_up_to)
        store_drop_ends(store, accountant->round.drop_up_to);
    /* If this fails, so will the first posting, which says why. */
    if (accountant->round.begins_diary)
        file_make_directories(accountant->diary_folder, 0755, &(struct error){0});
    if (accountant->round.has_milestones)
        number = milestones_file(store, round, number);
    VEC_EACH (write, round->writes)
        if (write->is_end)
            store_add_end(store, &(struct end){number++, write->job, write->record});
    accountant->round.has_ends = number > accountant->round.first_number;
}

void accountant_note_commit(struct accountant *accountant)
{
    accountant->dropped = MAX(accountant->dropped, accountant->round.drop_up_to);
    accountant->has_news |= accountant->round.has_ends;
    if (accountant->has_news)
        wake_within(accountant, PAUSE_MS);
}

/* After an orderly stop the files may be taken away, and nothing is written twice. */
static void close_books(struct accountant *accountant)
{
    struct store *store = accountant->server->store;
    if (accountant->settled <= accountant->dropped)
        return;
    store_begin(store, STORE_WRITE);
    store_drop_ends(store, accountant->settled);
    store_end(store, &(struct error){0});
}

void accountant_destroy(struct accountant *accountant)
{
    if (!accountant)
        return;
    const struct server *server = accountant->server;
    bool is_orderly = server->core && server->stop == STOP_AS_ASKED;
    workers_destroy(accountant->thread);
    if (is_orderly && accountant->has_news) {
        accountant->thread = workers_create(server->loop, 1);
        set_out(accountant);
        workers_destroy(accountant->thread);
    }
    if (is_orderly)
        close_books(accountant);
    event_free(accountant->timer);
    store_close(accountant->store);
    arena_free(&accountant->memory);
    free(accountant->location);
    free(accountant->diary_folder);
    free(accountant);
}
