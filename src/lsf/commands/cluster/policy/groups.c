/* groups.c - bmgroup and bugroup. */
#include "base/vec.h"
#include "lsf/commands/cluster/policy/policy.h"

#include <stdio.h>

struct listing {
    struct arena *arena;
    Pb__GroupView *const *views;
    struct groups groups; /* In the same order. */
    bool expanded;
};

struct kind {
    const char *noun;
    const char *column;
    struct strings (*members)(const struct listing *listing, size_t which);
    bool of_units;
};

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* Where a host stands among a group's, which must be sorted. NULL if it is not there. */
static char **find_host(const Pb__GroupView *view, char *const *host)
{
    return view->n_hosts
               ? bsearch(host, view->hosts, view->n_hosts, sizeof *view->hosts, compare_names)
               : NULL;
}

static bool holds_all(const Pb__GroupView *view, const Pb__GroupView *inner)
{
    MESSAGE_EACH (host, inner, hosts)
        if (!find_host(view, host))
            return false;
    return true;
}

/* Clients expand no pattern and no exclusion, so all but whole subgroups is spelled out. */
static struct strings host_members(const struct listing *listing, size_t which)
{
    struct arena *arena = listing->arena;
    const Pb__GroupView *view = listing->views[which];
    struct members members = listing->groups.items[which].members;
    struct strings words = {0};
    bool *covered = arena_alloc(arena, view->n_hosts, sizeof *covered);
    sort_items(view->hosts, view->n_hosts, sizeof *view->hosts, compare_names);
    EACH (member, members.items, listing->expanded ? 0 : members.count) {
        const struct member_group *group = groups_find(&listing->groups, member->name);
        const Pb__GroupView *inner = group ? listing->views[group - listing->groups.items] : NULL;
        if (!inner || inner == view || member->excluded || !holds_all(view, inner))
            continue;
        strings_add(arena, &words, arena_printf(arena, "%s/", inner->name));
        MESSAGE_EACH (host, inner, hosts)
            covered[find_host(view, host) - view->hosts] = true;
    }
    MESSAGE_EACH (host, view, hosts)
        if (!covered[host - view->hosts])
            strings_add(arena, &words, *host);
    return words;
}

/* A group names only those before it, so one walk back finds all that lie beneath. */
static struct members leaves_of(const struct listing *listing, size_t which)
{
    struct arena *arena = listing->arena;
    bool *beneath = arena_alloc(arena, which + 1, sizeof *beneath);
    struct members leaves = {0};
    beneath[which] = true;
    for (size_t at = which + 1; at-- > 0;) {
        struct members members = listing->groups.items[at].members;
        EACH (member, members.items, beneath[at] ? members.count : 0) {
            const struct member_group *inner =
                groups_find(&(struct groups){listing->groups.items, at}, member->name);
            if (inner && !member->excluded)
                beneath[inner - listing->groups.items] = true;
            else
                ARENA_PUSH(arena, leaves.items, leaves.count, *member);
        }
    }
    return leaves;
}

static bool is_member(const struct listing *listing, size_t which, const char *user)
{
    struct subject subject = subject_create(
        listing->arena, user, system_groups_of(listing->arena, user), &listing->groups);
    return strings_contain(subject.groups, listing->groups.items[which].name);
}

/* An exclusion is still shown beside `all`, since nobody can list all users. */
static struct strings user_members(const struct listing *listing, size_t which)
{
    struct arena *arena = listing->arena;
    struct groups earlier = {listing->groups.items, which};
    if (!listing->expanded)
        return members_words(arena, listing->groups.items[which].members, earlier);
    struct members leaves = leaves_of(listing, which);
    struct strings all = members_words(arena, leaves, earlier);
    struct strings words = {0};
    for (size_t i = 0; i < leaves.count; i++) {
        const struct member *leaf = &leaves.items[i];
        bool shown = leaf->kind != MEMBER_NAME || is_member(listing, which, leaf->name);
        if (leaf->excluded)
            shown = !shown && strings_contain(all, "all");
        if (shown && !strings_contain(words, all.items[i]))
            strings_add(arena, &words, all.items[i]);
    }
    return words;
}

static void print_group(const struct listing *listing, const struct kind *kind, size_t which,
                        bool at_length)
{
    const Pb__GroupView *view = listing->views[which];
    const char *members =
        text_or(strings_join(listing->arena, kind->members(listing, which), " "), "-");
    if (!at_length && kind->of_units)
        printf("%-13s %-13s %s\n", view->name, view->level, members);
    else if (!at_length)
        printf("%-12s %s\n", view->name, members);
    if (!at_length)
        return;
    printf(kind->of_units ? "NAME:        %s\n" : "GROUP_NAME:  %s\n", view->name);
    if (*view->level)
        printf("TYPE:        %s\n", view->level);
    printf("%s:       %s\n", kind->column, members);
    MESSAGE_EACH (share, view, shares)
        printf("%s[%s, %s]", share == view->shares ? "SHARES:      " : " ", (*share)->key,
               (*share)->value);
    puts(view->n_shares ? "\n" : "");
}

/* A compute unit serves as a host group for whoever names it. */
static bool is_of_kind(const struct kind *kind, const Pb__GroupView *view, bool named)
{
    return *view->level ? kind->of_units || named : !kind->of_units;
}

static int list(struct session *session, const struct kind *kind, Pb__GroupView *const *views,
                size_t count)
{
    const struct command_line *line = &session->line;
    struct listing listing = {&session->arena, views,
                              groups_from_views(&session->arena, views, count),
                              option_given(line, "r")};
    size_t shown = 0;
    EACH (name, line->operands.items, line->operands.count) {
        const struct member_group *group = groups_find(&listing.groups, *name);
        if (!group || !is_of_kind(kind, views[group - listing.groups.items], true))
            return complain("%s: No such %s", *name,
                            kind->of_units ? kind->noun : "user/host group");
    }
    for (size_t i = 0; i < count; i++) {
        if (line->operands.count ? !strings_contain(line->operands, views[i]->name)
                                 : !is_of_kind(kind, views[i], false))
            continue;
        if (!shown++ && !option_given(line, "l"))
            printf("%s    %s\n", kind->of_units ? "NAME          TYPE      " : "GROUP_NAME",
                   kind->column);
        print_group(&listing, kind, i, option_given(line, "l"));
    }
    if (!shown)
        complain("No %s defined in the system", kind->noun);
    return 0;
}

static int run_bmgroup(struct session *session)
{
    static const struct kind hosts = {"host group", "HOSTS", host_members};
    static const struct kind units = {"compute unit", "HOSTS", host_members, true};
    const struct kind *kind = option_given(&session->line, "cu") ? &units : &hosts;
    const Pb__Cluster *cluster = session_describe(session, (Pb__Describe){.groups = true});
    return cluster ? list(session, kind, cluster->host_groups, cluster->n_host_groups)
                   : LSF_FAILURE;
}

static int run_bugroup(struct session *session)
{
    static const struct kind users = {"user group", "USERS", user_members};
    const Pb__Cluster *cluster = session_describe(session, (Pb__Describe){.groups = true});
    return cluster ? list(session, &users, cluster->user_groups, cluster->n_user_groups)
                   : LSF_FAILURE;
}

/* No name is ever cut, so -w changes nothing. */
const struct lsf_command bmgroup_command = {"bmgroup", OPTIONS("l r w cu", "cname"),
                                            "[-l] [-r] [-w] [-cu] [host_group ...]", run_bmgroup};
const struct lsf_command bugroup_command = {"bugroup", OPTIONS("l r w"),
                                            "[-l] [-r] [-w] [user_group ...]", run_bugroup};
