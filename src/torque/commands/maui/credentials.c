/* credentials.c - diagnose -f, and its tables of users, groups, accounts, classes and QOS. */
#include "torque/commands/maui/maui.h"

#include <math.h>

/* How far from a plain target its use may be without a star. */
#define TARGET_SLACK_PERCENT 5

static const struct {
    enum credential_kind kind;
    const char *title;
    const char *noun;
} kinds[] = {
    {CREDENTIAL_USER, "USER", "user"},       {CREDENTIAL_GROUP, "GROUP", "group"},
    {CREDENTIAL_PROJECT, "ACCT", "account"}, {CREDENTIAL_SERVICE_CLASS, "QOS", "QOS"},
    {CREDENTIAL_QUEUE, "CLASS", "class"},
};

static int compare_accounts(const void *a, const void *b)
{
    return strcmp((*(Pb__AccountView *const *)a)->name, (*(Pb__AccountView *const *)b)->name);
}

static const Pb__Accounts *fetch_accounts(struct pbs_session *session)
{
    const Pb__Outlook *outlook = maui_survey(session, (Pb__Survey){.accounts = true}, NULL);
    if (!outlook)
        return NULL;
    Pb__Accounts *accounts = outlook->accounts;
    MESSAGE_EACH (account, accounts, items)
        text_flatten((*account)->name);
    sort_items(accounts->items, accounts->n_items, sizeof(Pb__AccountView *), compare_accounts);
    return accounts;
}

/* Jobs without an account are charged to the project "default". */
static bool is_of_kind(const Pb__AccountView *account, enum credential_kind kind)
{
    return account->kind == kind &&
           !(kind == CREDENTIAL_PROJECT && text_equal(account->name, "default"));
}

static const char *target_of(struct arena *arena, const Pb__AccountView *account)
{
    static const char signs[] = {[TARGET_BOTH_WAYS] = ' ',
                                 [TARGET_ONLY_RAISES] = '+',
                                 [TARGET_ONLY_LOWERS] = '-',
                                 [TARGET_BLOCKS] = '^'};
    return account->target_percent ? arena_printf(arena, "%.2f%c", account->target_percent,
                                                  signs[account->target_effect])
                                   : "-------";
}

static bool is_off_target(const Pb__AccountView *account)
{
    double excess = account->percent - account->target_percent;
    const bool by_effect[] = {[TARGET_BOTH_WAYS] = fabs(excess) > TARGET_SLACK_PERCENT,
                              [TARGET_ONLY_RAISES] = (excess < 0),
                              [TARGET_ONLY_LOWERS] = (excess > 0),
                              [TARGET_BLOCKS] = (excess > 0)};
    return account->target_percent && by_effect[account->target_effect];
}

static void print_share(struct arena *arena, const Pb__Accounts *accounts,
                        const Pb__AccountView *account)
{
    printf("%-14s %7.2f %7s",
           arena_printf(arena, "%s%s", account->name, is_off_target(account) ? "*" : ""),
           account->percent, target_of(arena, account));
    for (size_t i = 0; i < accounts->n_windows; i++) {
        if (accounts->windows[i] && account->windows[i])
            printf(" %7.2f", 100 * account->windows[i] / accounts->windows[i]);
        else if (accounts->windows[i])
            fputs(" -------", stdout);
    }
    putchar('\n');
}

static void print_windows(const Pb__Accounts *accounts)
{
    printf("%-14s %7s %7s", "FSInterval", "%   ", "Target");
    for (size_t i = 0; i < accounts->n_windows; i++)
        if (accounts->windows[i])
            printf(" %7zu", i);
    printf("\n%-14s %7s %7s", "FSWeight", "-------", "-------");
    double weight = 1;
    MESSAGE_EACH (seconds, accounts, windows) {
        if (*seconds)
            printf(" %7.4f", weight);
        weight *= accounts->decay;
    }
    printf("\n%-14s %7.2f %7s", "TotalUsage", 100.0, "-------");
    MESSAGE_EACH (seconds, accounts, windows)
        if (*seconds)
            printf(" %7.1f", *seconds * SECOND_MS / HOUR_MS);
    putchar('\n');
}

static void print_shares(struct arena *arena, const Pb__Accounts *accounts, size_t which)
{
    size_t rows = 0;
    MESSAGE_EACH (account, accounts, items) {
        if (!is_of_kind(*account, kinds[which].kind) ||
            !((*account)->percent || (*account)->target_percent))
            continue;
        if (!rows++)
            printf("\n%s\n-------------\n", kinds[which].title);
        print_share(arena, accounts, *account);
    }
}

int diagnose_shares(struct pbs_session *session, const char *only)
{
    bool is_known = !only;
    EACH (each, kinds, ARRAY_LEN(kinds))
        is_known |= only && text_equal_nocase(only, each->title);
    if (!is_known)
        return pbs_usage(session, "-f takes user, group, acct, class or qos");
    const Pb__Accounts *accounts = fetch_accounts(session);
    if (!accounts)
        return EXIT_FAILURE;
    puts("FairShare Information\n");
    if (!accounts->n_windows) {
        puts("FS Policy: [NONE]");
        return 0;
    }
    printf("Depth: %zu intervals   Interval Length: %s   Decay Rate: %.2f\n\n", accounts->n_windows,
           maui_duration(accounts->interval_ms).text, accounts->decay);
    printf("FS Policy: %s\nSystem FS Settings:  Target Usage: 0.00    Flags: 0\n\n",
           accounts->by_cpu_time      ? "UTILIZEDPS"
           : accounts->by_equivalents ? "DEDICATEDPES"
                                      : "DEDICATEDPS");
    print_windows(accounts);
    for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
        if (!only || text_equal_nocase(only, kinds[i].title))
            print_shares(&session->arena, accounts, i);
    return 0;
}

struct tally {
    struct interned interned;
    int64_t jobs[SECTIONS];
    int64_t active_slots;
};

static struct tally *tally_of(struct intern_table *tallies, const char *name)
{
    return intern_take(tallies, text_as_bytes(name), sizeof(struct tally));
}

static void count_jobs(const struct roll *roll, enum credential_kind kind,
                       struct intern_table *tallies)
{
    for (enum section section = 0; section < SECTIONS; section++) {
        VEC_EACH (listed, roll->sections[section]) {
            struct tally *tally = tally_of(tallies, listed->cohort->credentials[kind]);
            tally->jobs[section] += listed->entry->count;
            tally->active_slots += section == SECTION_ACTIVE ? listed->entry->slots : 0;
        }
    }
}

static void print_credential(struct arena *arena, const Pb__AccountView *account,
                             const struct tally *tally)
{
    printf("%-20s %8.0f %8s %7ld %7ld %7ld %7ld  %s\n", account->name, account->priority,
           target_of(arena, account), tally->jobs[SECTION_ACTIVE], tally->active_slots,
           tally->jobs[SECTION_IDLE], tally->jobs[SECTION_BLOCKED],
           text_or(pbs_plain(arena, account->limits), "[NONE]"));
}

int diagnose_credentials(struct pbs_session *session, enum credential_kind kind, const char *only)
{
    const Pb__Accounts *accounts = fetch_accounts(session);
    struct intern_table tallies = {0};
    struct roll roll = {0};
    size_t which = 0;
    size_t rows = 0;
    while (kinds[which].kind != kind)
        which++;
    if (!accounts || !roll_fetch(&roll, session, (Pb__Survey){.states = STATES_UNFINISHED})) {
        roll_free(&roll);
        return EXIT_FAILURE;
    }
    count_jobs(&roll, kind, &tallies);
    printf("Displaying %s information...\n%-20s %8s %8s %7s %7s %7s %7s  %s\n\n", kinds[which].noun,
           "Name", "Priority", "Target", "Active", "Procs", "Idle", "Blocked", "Limits");
    MESSAGE_EACH (account, accounts, items) {
        if (!is_of_kind(*account, kind) || (only && !text_equal(only, (*account)->name)))
            continue;
        print_credential(&session->arena, *account, tally_of(&tallies, (*account)->name));
        rows++;
    }
    intern_clear(&tallies);
    roll_free(&roll);
    return only && !rows ? maui_fail(session, "cannot locate %s '%s'", kinds[which].noun, only) : 0;
}
