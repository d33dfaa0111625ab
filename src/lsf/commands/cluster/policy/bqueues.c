/* bqueues.c - queues, as a table or at length. */
#include "base/units.h"
#include "lsf/commands/cluster/hosts.h"
#include "lsf/commands/cluster/policy/policy.h"
#include "lsf/commands/query/details.h"
#include "lsf/runtime/words.h"
#include "lsf/syntax/values.h"

#include <stdio.h>

/* From STATUS to RUN, which both layouts have. */
static void print_counts(struct arena *arena, const Pb__QueueView *queue, bool spelled_out)
{
    const int64_t *slots = queue->slots;
    printf("%-14s %4s %4s %4s %4s %5ld %5ld %5ld", queue_status(arena, queue, spelled_out),
           lsf_slot_limit_text(arena, queue->slot_limit),
           lsf_slot_limit_text(arena, queue->user_slot_limit), queue_processor_limit(arena, queue),
           lsf_slot_limit_text(arena, queue->host_slot_limit), sum_over(slots, STATES_UNFINISHED),
           sum_over(slots, STATES_WAITING), slots[STATE_RUNNING]);
}

static void print_row(struct arena *arena, const Pb__QueueView *queue, bool wide)
{
    printf(wide ? "%-15s %3ld  " : "%-15.15s %3ld  ", queue->name, queue->priority);
    print_counts(arena, queue, false);
    printf(" %5ld", sum_over(queue->slots, STATES_PAUSED));
    if (wide)
        printf(" %5ld %5ld", queue->reserved_slots, queue->waiting_jobs);
    putchar('\n');
}

static void print_limits(struct session *session, const Pb__QueueView *queue, bool usual,
                         const char *host)
{
    struct buffer blocks = {0};
    const char *tasks =
        text_or(queue_setting(queue, "TASKLIMIT"), queue_setting(queue, "PROCLIMIT"));
    for (enum usage_limit which = 0; which < USAGE_LIMITS; which++) {
        struct queue_limit limit = queue_limit(session, queue, which);
        buffer_puts(&blocks, usage_limit_block(&session->arena, which,
                                               usual ? limit.usual : limit.ceiling, host));
    }
    if (tasks && !usual)
        buffer_printf(&blocks, "\n TASKLIMIT\n %s\n", tasks);
    if (blocks.size)
        printf("\n%s LIMITS:%s", usual ? "DEFAULT" : "MAXIMUM", blocks.data);
    buffer_free(&blocks);
}

static void print_setting(const Pb__QueueView *queue, const char *key)
{
    if (queue_setting(queue, key))
        printf("%s:  %s\n", key, queue_setting(queue, key));
}

static void print_other_settings(struct arena *arena, const Pb__QueueView *queue)
{
    struct strings shown = text_split(
        arena,
        "QUEUE_NAME DESCRIPTION PRIORITY NICE QJOB_LIMIT UJOB_LIMIT PJOB_LIMIT HJOB_LIMIT "
        "JOB_ACCEPT_INTERVAL TASKLIMIT PROCLIMIT FAIRSHARE USERS HOSTS RES_REQ PREEMPTION "
        "PREEMPT_GRACE",
        " ");
    EACH (kind, limit_kinds, USAGE_LIMITS)
        strings_add(arena, &shown, kind->key);
    MESSAGE_EACH (setting, queue, settings)
        if (!strings_contain(shown, (*setting)->key))
            print_setting(queue, (*setting)->key);
}

/* Of USER_SHARES[[ann, 2] [default, 1]], what the outer brackets hold. */
static void print_user_shares(const Pb__QueueView *queue)
{
    const char *value = text_or(queue_setting(queue, "FAIRSHARE"), "");
    const char *first = strchr(value, '[');
    const char *last = strrchr(value, ']');
    if (first && last > first)
        printf("USER_SHARES:  %.*s\n", (int)(last - first - 1), first + 1);
}

static void print_names(struct arena *arena, const char *label, struct strings names)
{
    if (names.count)
        printf("%s:  %s\n", label, strings_join(arena, names, " "));
}

static void print_policies(struct arena *arena, const Pb__QueueView *queue)
{
    static const char *const names[] = {
        [PB__QUEUE_VIEW__TRAIT__FAIR_SHARE] = "FAIRSHARE",
        [PB__QUEUE_VIEW__TRAIT__DOMINANT_SHARE] = "DRF",
        [PB__QUEUE_VIEW__TRAIT__FORMULA] = "APS_PRIORITY",
        [PB__QUEUE_VIEW__TRAIT__ADAPTIVE] = "ADAPTIVE",
        [PB__QUEUE_VIEW__TRAIT__STRICT] = "STRICT_ORDER",
        [PB__QUEUE_VIEW__TRAIT__RESERVES] = "RESERVE",
        [PB__QUEUE_VIEW__TRAIT__BACKFILLS] = "BACKFILL",
        [PB__QUEUE_VIEW__TRAIT__EXCLUSIVE] = "EXCLUSIVE",
        [PB__QUEUE_VIEW__TRAIT__RECLAIMS] = "RECLAIM",
    };
    struct strings policies = {0};
    MESSAGE_EACH (trait, queue, traits)
        if ((size_t)*trait < ARRAY_LEN(names))
            strings_add(arena, &policies, names[*trait]);
    const char *interactive = text_or(queue_setting(queue, "INTERACTIVE"), "");
    bool takes_them = true;
    if (text_equal_nocase(interactive, "ONLY"))
        strings_add(arena, &policies, "ONLY_INTERACTIVE");
    else if (lsf_parse_flag(interactive, &takes_them) && !takes_them)
        strings_add(arena, &policies, "NO_INTERACTIVE");
    if (!policies.count)
        return;
    printf("SCHEDULING POLICIES:  %s\n", strings_join(arena, policies, "  "));
    print_user_shares(queue);
    putchar('\n');
}

static void print_shares(const Pb__QueueView *queue)
{
    if (!queue->n_shares)
        return;
    printf("SHARE_INFO_FOR: %s/\n"
           " USER/GROUP   SHARES  PRIORITY  STARTED  RESERVED  CPU_TIME  RUN_TIME\n",
           queue->name);
    MESSAGE_EACH (each, queue, shares) {
        const Pb__ShareView *share = *each;
        printf("%-12s %7ld %9.3f %8ld %9ld %9.1f %9.0f\n", share->path, share->shares,
               share->priority, share->started_slots, share->reserved_slots,
               share->cpu_hours * HOUR_MS / SECOND_MS, share->run_hours * HOUR_MS / SECOND_MS);
    }
    putchar('\n');
}

static void print_users(struct arena *arena, const Pb__Cluster *cluster, const Pb__QueueView *queue)
{
    struct groups groups = groups_from_views(arena, cluster->user_groups, cluster->n_user_groups);
    struct members members = {0};
    struct error err;
    if (lsf_parse_members(arena, text_or(queue_setting(queue, "USERS"), "all"), &members, &err))
        printf("USERS: %s\n", strings_join(arena, members_words(arena, members, groups), " "));
}

static void print_details(struct session *session, const Pb__Cluster *cluster,
                          const Pb__QueueView *queue)
{
    struct arena *arena = &session->arena;
    printf("\nQUEUE: %s\n  -- %s%s\n\n", queue->name,
           text_or(queue->description, "No description provided."),
           queue->is_default ? "  This is the default queue." : "");
    printf("PARAMETERS/STATISTICS\n"
           "PRIO NICE STATUS          MAX JL/U JL/P JL/H NJOBS  PEND   RUN SSUSP USUSP  RSV\n"
           "%3ld %4ld  ",
           queue->priority, queue->nice);
    print_counts(arena, queue, true);
    printf(" %5ld %5ld %4ld\nInterval for a host to accept two jobs is %ld seconds\n",
           queue->slots[STATE_SUSPENDED], queue->slots[STATE_STOPPED], queue->reserved_slots,
           queue->accept_interval_ms / SECOND_MS);
    print_limits(session, queue, true, cluster->controller_host);
    print_limits(session, queue, false, cluster->controller_host);
    puts("\nSCHEDULING PARAMETERS");
    print_thresholds(arena, queue->thresholds, queue->n_thresholds);
    putchar('\n');
    print_policies(arena, queue);
    print_shares(queue);
    print_users(arena, cluster, queue);
    printf("HOSTS:  %s\n", queue_hosts(arena, cluster, queue));
    print_setting(queue, "RES_REQ");
    print_setting(queue, "PREEMPTION");
    print_names(arena, "MAY PREEMPT", (struct strings){queue->preempts, queue->n_preempts});
    print_names(arena, "MAY BE PREEMPTED BY",
                (struct strings){queue->preempted_by, queue->n_preempted_by});
    if (queue->n_preempted_by)
        print_setting(queue, "PREEMPT_GRACE");
    print_other_settings(arena, queue);
    const char *comment = text_or(queue->closed->comment, queue->inactive->comment);
    if (*comment)
        printf("\nADMIN ACTION COMMENT: \"%s\"\n", comment);
}

/* A group stands for a user who is in it, and `all` for one whom nothing names. */
static Pb__Identity *identity_named(struct arena *arena, const char *name)
{
    if (!name)
        return NULL;
    Pb__Identity *identity = MESSAGE_NEW(arena, identity);
    struct strings groups = system_groups_of(arena, name);
    identity->user = field_text(name);
    identity->groups = groups.items;
    identity->n_groups = groups.count;
    return identity;
}

/* Leaves those that the operands name. With -m or -u, one that is missing may only not match. */
static bool choose_queues(struct session *session, Pb__Cluster *cluster)
{
    const struct command_line *line = &session->line;
    bool filtered = option_given(line, "m") || option_given(line, "u");
    struct strings names = line->operands;
    struct strings known = {0};
    size_t kept = 0;
    MESSAGE_EACH (queue, cluster, queues) {
        strings_add(&session->arena, &known, (*queue)->name);
        if (!names.count || strings_contain(names, (*queue)->name))
            cluster->queues[kept++] = *queue;
    }
    cluster->n_queues = kept;
    EACH (name, names.items, names.count)
        if (!strings_contain(known, *name))
            return !complain("%s: No such queue%s", *name,
                             filtered ? " for that user or host" : "");
    return kept || !filtered || !complain("No queue is open to that user or host");
}

static void print_queues(struct session *session, const Pb__Cluster *cluster, bool at_length)
{
    bool wide = option_given(&session->line, "w");
    if (!at_length && !option_given(&session->line, "noheader"))
        printf(
            "QUEUE_NAME      PRIO STATUS          MAX JL/U JL/P JL/H NJOBS  PEND   RUN  SUSP%s\n",
            wide ? "   RSV PJOBS" : "");
    MESSAGE_EACH (queue, cluster, queues) {
        fputs(at_length && queue != cluster->queues ? "\n" DETAILS_SEPARATOR : "", stdout);
        if (at_length)
            print_details(session, cluster, *queue);
        else
            print_row(&session->arena, *queue, wide);
    }
}

static int run(struct session *session)
{
    const struct command_line *line = &session->line;
    bool at_length = option_given(line, "l") || option_given(line, "r");
    struct queue_style style = {session};
    struct format format = queue_format(&style);
    char *host = field_text(option_value(line, "m"));
    if (!format_choose(session, "LSB_BQUEUES_FORMAT", "l r", &format) ||
        !host_filter_resolve(session, &host))
        return LSF_FAILURE;
    Pb__Cluster *cluster = session_describe(
        session,
        (Pb__Describe){.queues = true,
                       .shares = at_length,
                       .waiting_jobs = option_given(line, "w"),
                       .groups = at_length || format.column_count,
                       .for_user = identity_named(&session->arena, option_value(line, "u")),
                       .for_host = host});
    if (!cluster || !choose_queues(session, cluster))
        return LSF_FAILURE;
    style.cluster = cluster;
    if (format.column_count)
        format_print(session, &format, "bqueues", "QUEUES", (void **)cluster->queues,
                     cluster->n_queues);
    else
        print_queues(session, cluster, at_length);
    return 0;
}

/* -r asks for every level of the share tree, which -l shows too. Counts are always of the slots
 * allocated, as -alloc asks. */
const struct lsf_command bqueues_command = {
    "bqueues", OPTIONS("w l r m: u: o: json alloc noheader"),
    "[-w | -l | -r | " FORMAT_USAGE "] [-m host | -m all] [-u user | -u all]\n"
    "               [-noheader] [queue ...]",
    run};
