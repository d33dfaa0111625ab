/* pair.c - sluice pair, and sluice unpair.
 * A token is the inviting cluster's key's fingerprint, and then the invitation's secret. */
#include "base/os/clock.h"
#include "base/os/random.h"
#include "base/units.h"
#include "cli/invitations.h"
#include "wire/ties.h"

#include <stdio.h>

enum {
    PATIENCE_MS = 15000,
    POLL_MS = 50,
};

static const Pb__Reply *send_order(struct arena *arena, Pb__Pairing order, Pb__Partner *partner)
{
    order.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pb__pairing__descriptor);
    order.partner = partner;
    return call_cluster(arena, (Pb__Call){.kind_case = PB__CALL__KIND_PAIRING, .pairing = &order});
}

static const Pb__Partnerships *fetch_partners(struct arena *arena)
{
    const Pb__Reply *reply = call_cluster(
        arena, (Pb__Call){.kind_case = PB__CALL__KIND_SHOW_PARTNERS, .show_partners = true});
    return reply ? reply->partnerships : NULL;
}

static int list(struct arena *arena)
{
    const Pb__Partnerships *all = fetch_partners(arena);
    if (!all)
        return EXIT_TROUBLE;
    printf("%-20s %-8s %6s %9s  %-16s  %s\n", "CLUSTER", "LINK", "SENT", "RECEIVED", "KEY", "NOTE");
    MESSAGE_EACH (each, all, partners) {
        const Pb__PartnerView *partner = *each;
        const char *state = *partner->key ? "down" : "invited";
        puts(
            text_trim(arena_printf(arena, "%-20s %-8s %6lu %9lu  %-16.16s  %s", partner->name,
                                   partner->linked ? "ok" : state, partner->sent, partner->received,
                                   text_or(partner->key, "-"), partner->trouble)));
    }
    return 0;
}

static int invite(struct arena *arena, char *name, int64_t life_ms)
{
    Pb__Partner partner = PB__PARTNER__INIT;
    partner.name = name;
    partner.secret = random_hexadecimal(arena, INVITATION_SECRET_DIGITS);
    const Pb__Partnerships *own = fetch_partners(arena);
    if (!own)
        return EXIT_TROUBLE;
    if (!host_name_is_valid(own->cluster))
        return trouble("to pair, this cluster needs a name of letters, digits, dots and dashes");
    const Pb__Reply *reply = send_order(
        arena, (Pb__Pairing){.action = PB__PAIRING__ACTION__INVITE, .life_ms = life_ms}, &partner);
    if (!reply)
        return EXIT_TROUBLE;
    fprintf(stderr, "Have an administrator of %s run this before %s, and keep it secret:\n", name,
            units_format_time(arena, CLI_TIME, clock_wall_ms() + life_ms));
    printf("sluice pair %s %s %s%s\n", own->cluster, invitation_addresses(arena, reply->roster),
           reply->roster->cluster_key, partner.secret);
    return 0;
}

/* Returns why there is no link, or NULL once there is one. */
static const char *await_link(struct arena *arena, const char *name)
{
    int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS;
    for (;; clock_sleep_ms(POLL_MS)) {
        const Pb__Partnerships *all = fetch_partners(arena);
        const Pb__PartnerView *view = NULL;
        EACH (partner, all ? all->partners : NULL, all ? all->n_partners : 0)
            view = text_equal((*partner)->name, name) ? *partner : view;
        if (!view)
            return "the pairing has gone";
        if (view->linked || view->rejected || clock_steady_ms() > deadline_ms)
            return view->linked ? NULL : view->trouble;
    }
}

static int take_up(struct arena *arena, struct strings words)
{
    struct invitation_line line;
    struct error err;
    if (!invitation_read(arena, words.items[1], words.items[2], INVITATION_SECRET_DIGITS, &line,
                         &err))
        return trouble("%s", err.text);
    Pb__Partner partner = PB__PARTNER__INIT;
    partner.name = words.items[0];
    partner.key = field_text(line.key);
    partner.secret = field_text(line.secret);
    partner.addresses = line.addresses.items;
    partner.n_addresses = line.addresses.count;
    if (!send_order(arena, (Pb__Pairing){.action = PB__PAIRING__ACTION__ACCEPT}, &partner))
        return EXIT_TROUBLE;
    const char *failure = await_link(arena, partner.name);
    if (failure) {
        send_order(arena, (Pb__Pairing){.action = PB__PAIRING__ACTION__END}, &partner);
        return trouble("cannot pair with %s: %s", partner.name, failure);
    }
    printf("Paired with %s.\n", partner.name);
    return 0;
}

int run_pair(struct arena *arena, struct strings words)
{
    int64_t life_ms;
    size_t given = words.count;
    if (!invitation_take_life(&words, &life_ms) || has_option(words))
        return EXIT_USAGE;
    if (words.count == 1)
        return invite(arena, words.items[0], life_ms);
    if (words.count != given || (words.count && words.count != 3))
        return EXIT_USAGE;
    return words.count ? take_up(arena, words) : list(arena);
}

int run_unpair(struct arena *arena, struct strings words)
{
    Pb__Pairing order = {.action = PB__PAIRING__ACTION__END, .force = take_flag(&words, "--force")};
    Pb__Partner partner = PB__PARTNER__INIT;
    if (words.count != 1 || has_option(words))
        return EXIT_USAGE;
    partner.name = words.items[0];
    if (!send_order(arena, order, &partner))
        return EXIT_TROUBLE;
    printf("No longer paired with %s.\n", partner.name);
    return 0;
}
