/* priorities.c - diagnose -p: the terms of each idle job's priority, as the engine added them up.
 */
#include "torque/commands/maui/maui.h"

#include <math.h>

static const char *const component_names[COMPONENTS] = {
    [COMPONENT_CREDENTIALS] = "Cred", [COMPONENT_FAIR_SHARE] = "FS", [COMPONENT_SERVICE] = "Serv",
    [COMPONENT_RESOURCES] = "Res",    [COMPONENT_TARGETS] = "Targ",  [COMPONENT_WORK] = "Work",
};

static const char *factor_name(enum factor factor)
{
    static const char *const of_credentials[CREDENTIAL_KINDS] = {
        [CREDENTIAL_USER] = "User",     [CREDENTIAL_GROUP] = "Group",
        [CREDENTIAL_PROJECT] = "Accnt", [CREDENTIAL_SERVICE_CLASS] = "QOS",
        [CREDENTIAL_QUEUE] = "Class",   [CREDENTIAL_APPLICATION] = "App",
    };
    static const char *const names[FACTORS] = {
        [FACTOR_SHARE_PRIORITY] = "Share",   [FACTOR_WAIT_MINUTES] = "QTime",
        [FACTOR_EXPANSION] = "XFctr",        [FACTOR_BYPASSES] = "Bypas",
        [FACTOR_ABOVE_SOFT_LIMIT] = "SPVio", [FACTOR_HOSTS] = "Node",
        [FACTOR_EQUIVALENTS] = "PE",         [FACTOR_SLOTS] = "Proc",
        [FACTOR_MEMORY_MB] = "Mem",          [FACTOR_SWAP_MB] = "Swap",
        [FACTOR_SCRATCH_MB] = "Disk",        [FACTOR_SLOT_SECONDS] = "PS",
        [FACTOR_LIMIT_SECONDS] = "WTime",    [FACTOR_USER_SLOTS] = "UProc",
        [FACTOR_USER_JOBS] = "UJob",         [FACTOR_TARGET_WAIT] = "QTime",
        [FACTOR_TARGET_EXPANSION] = "XFctr", [FACTOR_JOB_PRIORITY] = "Job",
        [FACTOR_QUEUE_PRIORITY] = "Queue",
    };
    return factor < FACTOR_SHARE_PRIORITY ? of_credentials[factor % CREDENTIAL_KINDS]
                                          : text_or(names[factor], "");
}

/* A number for each column. */
struct figures {
    double components[COMPONENTS];
    double factors[FACTORS];
};

struct table {
    const char *only;
    struct figures weights; /* Of the first job that has each. A column without one is not shown. */
    struct figures sums;    /* Of the sizes of all contributions. */
    double total;
    size_t rows;
};

static bool is_shown(const struct table *table, const struct line *line)
{
    return !table->only || text_equal(table->only, line->name);
}

static void add_up(const struct line *line)
{
    struct table *table = line->context;
    double weights[COMPONENTS] = {0};
    if (!is_shown(table, line))
        return;
    table->rows++;
    MESSAGE_EACH (term, line->entry->terms, components) {
        double *weight = &table->weights.components[(*term)->number];
        weights[(*term)->number] = (*term)->weight;
        *weight = *weight ? *weight : (*term)->weight;
        table->sums.components[(*term)->number] += fabs((*term)->weighted);
        table->total += fabs((*term)->weighted);
    }
    MESSAGE_EACH (term, line->entry->terms, factors) {
        double *weight = &table->weights.factors[(*term)->number];
        *weight = *weight ? *weight : (*term)->weight;
        table->sums.factors[(*term)->number] +=
            fabs((*term)->weighted * weights[component_of((*term)->number)]);
    }
}

enum style {
    STYLE_NAMES,
    STYLE_WEIGHTS,
    STYLE_VALUES,
};

static void print_cell(enum style style, const char *name, double number)
{
    char text[400];
    snprintf(text, sizeof text, style == STYLE_WEIGHTS ? "%g" : "%.1f", number);
    printf(style == STYLE_WEIGHTS ? "%5s" : "%5.5s", style == STYLE_NAMES ? name : text);
}

static void print_columns(const struct table *table, enum style style,
                          const struct figures *figures)
{
    for (enum component which = 0; which < COMPONENTS; which++) {
        size_t cells = 0;
        for (enum factor factor = first_factors[which]; factor < first_factors[which + 1];
             factor++) {
            if (!table->weights.components[which] || !table->weights.factors[factor])
                continue;
            if (!cells) {
                putchar(' ');
                print_cell(style, component_names[which], figures->components[which]);
            }
            putchar(cells++ ? ':' : '(');
            print_cell(style, factor_name(factor), figures->factors[factor]);
        }
        fputs(cells ? ")" : "", stdout);
    }
    putchar('\n');
}

static void to_percent(double *numbers, size_t count, double total)
{
    EACH (number, numbers, count)
        *number = total ? 100 * fabs(*number) / total : 0;
}

static void print_job(const struct line *line)
{
    const Pb__Entry *entry = line->entry;
    struct figures figures = {0};
    double sum = 0;
    double size = 0;
    if (!is_shown(line->context, line))
        return;
    MESSAGE_EACH (term, entry->terms, components) {
        figures.components[(*term)->number] = (*term)->weighted;
        sum += (*term)->weighted;
        size += fabs((*term)->weighted);
    }
    MESSAGE_EACH (term, entry->terms, factors)
        figures.factors[(*term)->number] =
            (*term)->number < FACTOR_USAGE_OF ? (*term)->value : (*term)->weighted;
    to_percent(figures.components, COMPONENTS, size);
    printf("%-20s %10.0f%c ", line->name, entry->terms->n_components ? sum : entry->priority,
           entry->system_priority > 0 || entry->added_priority ? '*' : ' ');
    print_columns(line->context, STYLE_VALUES, &figures);
}

static void print_table(const struct roll *roll, struct table *table)
{
    printf("%-20s %10s* ", "Job", "PRIORITY");
    print_columns(table, STYLE_NAMES, &table->weights);
    printf("%20s %10s  ", "Weights", "--------");
    print_columns(table, STYLE_WEIGHTS, &table->weights);
    putchar('\n');
    roll_visit(roll, SECTION_IDLE, print_job, table);
    to_percent(table->sums.components, COMPONENTS, table->total);
    to_percent(table->sums.factors, FACTORS, table->total);
    printf("\n%-20s %10s  ", "Percent Contribution", "--------");
    print_columns(table, STYLE_VALUES, &table->sums);
    puts("\n* indicates system prio set on job\n");
}

int diagnose_priorities(struct pbs_session *session, const char *only)
{
    struct table table = {only};
    struct roll roll;
    bool fetched = roll_fetch(&roll, session,
                              (Pb__Survey){.states = STATE_BIT(STATE_PENDING), .with_terms = true});
    if (fetched) {
        puts("diagnosing job priority information (partition: ALL)\n");
        roll_visit(&roll, SECTION_IDLE, add_up, &table);
        if (table.rows)
            print_table(&roll, &table);
        else
            puts("no idle jobs in queue");
    }
    roll_free(&roll);
    return !fetched;
}
