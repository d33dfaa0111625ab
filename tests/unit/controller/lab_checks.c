/* lab_checks.c - that no host is given more than it has, by two accounts that owe nothing to the
 * engine: what is stored, and what the nodes have been told. */
#include "controller/lab.h"

static int64_t slots_on(Pb__Holding *const *holdings, size_t count, const char *host)
{
    int64_t slots = 0;
    EACH (holding, holdings, count)
        if (text_equal((*holding)->host, host) && text_equal((*holding)->resource, "slots"))
            slots += (*holding)->amount;
    return slots;
}

static void note_write(struct lab *lab, const struct job_write *write, struct arena *arena)
{
    int64_t *slots = lab->stored_slots[write->job - 1][write->number];
    const Pb__Element *element = MESSAGE_UNPACK(arena, element, write->record);
    bool runs = write->kind == WRITE_ELEMENT && element->state == STATE_RUNNING;
    for (size_t i = 0; i < LAB_NODES; i++)
        slots[i] = runs ? slots_on(element->holdings, element->n_holdings, lab->nodes[i].name) : 0;
}

void lab_check_commit(struct lab *lab, const struct round *round)
{
    struct arena arena = {0};
    VEC_EACH (write, round->writes)
        if (write->kind == WRITE_ELEMENT || write->kind == WRITE_NO_ELEMENT)
            note_write(lab, write, &arena);
    arena_free(&arena);
    for (size_t host = 0; host < LAB_NODES && round->writes.count; host++) {
        int64_t slots = 0;
        for (size_t job = 0; job < LAB_JOBS; job++)
            for (size_t position = 0; position < LAB_ELEMENTS; position++)
                slots += lab->stored_slots[job][position][host];
        if (slots > LAB_SLOTS)
            fail_msg("over-committed: the store has %ld slots running on h%zu", slots, host);
    }
}

void lab_check_node(const struct lab_node *node)
{
    int64_t slots = 0;
    VEC_EACH (each, node->attempts) {
        const struct lab_attempt *attempt = *each;
        if (attempt->locked && attempt->status.phase < PB__PHASE__FINISHED &&
            attempt->told == WISH_RUN)
            slots += slots_on(attempt->launch->holdings, attempt->launch->n_holdings, node->name);
    }
    if (slots > LAB_SLOTS)
        fail_msg("over-committed: %s has been told to run %ld slots", node->name, slots);
}
