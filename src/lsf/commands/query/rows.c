#include "lsf/commands/query/rows.h"

#include "lsf/accounting/effective.h"

char *row_id(const struct row *row)
{
    return lsf_element_id(row->arena, row->job->id, row->index);
}

struct host_slots row_hosts(const struct row *row)
{
    return lsf_host_slots(row->arena, row->element->holdings, row->element->n_holdings);
}

bool row_has_prospects(const struct row *row)
{
    return row->state == STATE_PENDING && row->view->n_prospects;
}

const char *row_effective_requirement(const struct row *row)
{
    return row->element->n_holdings ? effective_requirement(row->arena, row->job, row->element)
                                    : NULL;
}

struct strings row_asked_hosts(const struct row *row)
{
    struct strings hosts = {0};
    MESSAGE_EACH (host, row->spec->request, hosts)
        strings_add(row->arena, &hosts, (*host)->name);
    return hosts;
}

const Pb__Conduct *row_conduct(const struct row *row)
{
    static const Pb__Conduct plain = PB__CONDUCT__INIT;
    return row->spec->conduct ? row->spec->conduct : &plain;
}

const Pb__Conduct *row_terms(const struct row *row)
{
    const Pb__Remarks *remarks = row->status->remarks;
    return remarks && remarks->in_force ? remarks->in_force : row_conduct(row);
}

struct strings row_exceptions(const struct row *row)
{
    const Pb__Remarks *remarks = row->status->remarks;
    return remarks ? (struct strings){remarks->exceptions, remarks->n_exceptions}
                   : (struct strings){0};
}

const char *row_state_name(const struct row *row)
{
    if (!row->span->out_of_touch)
        return lsf_state_name(row->state);
    return row->element->ending == ENDING_NATURAL ? "UNKWN" : "ZOMBI";
}
