/* join.c - sluice invite, and sluice join.
 * A token is the cluster key's fingerprint, by which the host knows the controller, and then an
 * invitation's id and secret, by which the controller knows the host. */
#include "base/os/clock.h"
#include "base/os/files.h"
#include "base/os/random.h"
#include "base/units.h"
#include "cli/daemons.h"
#include "cli/invitations.h"
#include "model/members.h"
#include "wire/home.h"
#include "wire/ties.h"

#include <stdio.h>
#include <unistd.h>

static void print_invitation(struct arena *arena, const Pb__Invite *invite,
                             const Pb__Roster *roster)
{
    const Pb__Invitation *terms = invite->invitation;
    bool many = member_name_is_pattern(terms->hosts);
    fprintf(stderr, "Run this on %s%s before %s, and keep it secret:\n",
            many ? "each host that matches " : "", terms->hosts,
            units_format_time(arena, CLI_TIME, clock_wall_ms() + invite->life_ms));
    printf("sluice join %s %s%s%s%s%s\n", invitation_addresses(arena, roster), roster->cluster_key,
           terms->id, terms->secret, many ? "" : " --name ", many ? "" : terms->hosts);
    fflush(stdout);
    if (geteuid() != 0 && !terms->admin)
        fputs("Without --admin, administrators such as you cannot submit jobs from there.\n",
              stderr);
}

int run_invite(struct arena *arena, struct strings words)
{
    Pb__Invitation terms = PB__INVITATION__INIT;
    Pb__Invite invite = PB__INVITE__INIT;
    invite.invitation = &terms;
    terms.admin = take_flag(&words, "--admin");
    terms.login = take_flag(&words, "--login");
    terms.provider = field_text(take_value(&words, "--provider"));
    if (!invitation_take_life(&words, &invite.life_ms) || words.count > 1 ||
        (!words.count && !*terms.provider) || has_option(words))
        return EXIT_USAGE;
    terms.hosts = words.count ? words.items[0] : "*";
    terms.id = random_hexadecimal(arena, INVITATION_ID_DIGITS);
    terms.secret = random_hexadecimal(arena, INVITATION_SECRET_DIGITS);
    const Pb__Reply *reply =
        call_cluster(arena, (Pb__Call){.kind_case = PB__CALL__KIND_INVITE, .invite = &invite});
    if (reply)
        print_invitation(arena, &invite, reply->roster);
    return reply ? 0 : EXIT_TROUBLE;
}

static bool read_line(struct arena *arena, struct strings words, struct ties *ties,
                      struct error *err)
{
    struct invitation_line line;
    if (!invitation_read(arena, words.items[0], words.items[1],
                         INVITATION_ID_DIGITS + INVITATION_SECRET_DIGITS, &line, err))
        return false;
    *ties = (struct ties){line.key, line.addresses, .invitation = line.secret};
    return true;
}

static bool may_join(struct arena *arena, const char *home, const struct up_settings *before,
                     const struct ties *had, const struct ties *ties, struct error *err)
{
    bool controls = access(home_path(arena, home, HOME_STORE), F_OK) == 0 ||
                    (had->cluster_key && before->joined < 0);
    if (controls || (had->joined_by && !text_equal(had->cluster_key, ties->cluster_key)))
        return FAIL(err, "%s belongs to another cluster; remove it, or set SLUICE_HOME", home);
    return true;
}

/* A host that was a member stays one, under its old key. */
static void undo(struct arena *arena, const char *home, const struct up_settings *before,
                 const struct ties *had)
{
    struct error err;
    unlink(home_path(arena, home, HOME_NEXT_KEY));
    if (!had->joined_by) {
        unlink(home_path(arena, home, HOME_TIES));
        file_replace(home_path(arena, home, HOME_OPTIONS), settings_text(arena, before), 0644,
                     &err);
    } else if (ties_write(home, had, &err)) {
        cluster_bring_up(arena, home, before, &err);
    }
}

/* Those given come first, since a node keeps the first address whatever it learns later. */
static bool add_addresses(struct arena *arena, const char *home, struct ties ties,
                          struct strings given, struct error *err)
{
    struct strings known = ties.controllers;
    ties.controllers = (struct strings){0};
    strings_add_all(arena, &ties.controllers, given);
    EACH (address, known.items, known.count)
        if (!strings_contain(given, *address))
            strings_add(arena, &ties.controllers, *address);
    return ties.controllers.count == known.count || ties_write(home, &ties, err);
}

static bool join(struct arena *arena, const char *home, struct ties ties, struct strings options,
                 struct up_settings *settings, struct error *err)
{
    struct up_settings before;
    struct ties had;
    if (!cluster_open(arena, home, &before, err) || !ties_read(arena, home, &had, err) ||
        !may_join(arena, home, &before, &had, &ties, err))
        return false;
    *settings = before;
    settings->joined = 1;
    settings_apply(arena, options, settings, err);
    if (had.joined_by && text_starts(ties.invitation, had.joined_by))
        return add_addresses(arena, home, had, ties.controllers, err) &&
               cluster_change(arena, home, settings, err);
    ties.epoch = had.epoch;
    if (!daemons_stop(arena, home, err))
        return false;
    unlink(home_path(arena, home, HOME_NEXT_KEY));
    if (ties_write(home, &ties, err) && cluster_bring_up(arena, home, settings, err))
        return true;
    undo(arena, home, &before, &had);
    return false;
}

int run_join(struct arena *arena, struct strings words)
{
    const char *home = home_to_start(arena);
    struct up_settings settings = {0};
    struct ties ties;
    struct error err;
    if (words.count < 2)
        return EXIT_USAGE;
    struct strings options = {words.items + 2, words.count - 2};
    if (!read_line(arena, words, &ties, &err) || !settings_apply(arena, options, &settings, &err)) {
        trouble("%s", err.text);
        return EXIT_USAGE;
    }
    if (!join(arena, home, ties, options, &settings, &err))
        return trouble("%s", err.text);
    printf("%s has joined the cluster, and is up in %s.\n",
           settings_host_names(arena, &settings).items[0], home);
    return 0;
}
