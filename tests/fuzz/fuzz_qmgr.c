/* A script for qmgr, as far as a policy with the objects that it makes. */
#include "fuzz.h"
#include "torque/server/site.h"
#include "torque/syntax/directives.h"

/* One object of each kind takes all the changes, whatever they name. */
static void apply(struct arena *arena, const struct directive *directive, Pb__PbsObject *object)
{
    EACH (change, directive->changes, directive->verb < VERB_LIST ? directive->change_count : 0) {
        struct pairs attributes = PAIRS_OF(object, attributes);
        if (attributes_change(arena, directive->kind, *change, &attributes).code)
            continue;
        object->attributes = attributes.items;
        object->n_attributes = attributes.count;
        directive_quote(arena, (*change)->value);
    }
}

static void lay(const Pb__PbsObject *objects)
{
    const Pb__PbsObject *queue = &objects[PB__PBS_OBJECT__KIND__QUEUE];
    const Pb__PbsObject *node = &objects[PB__PBS_OBJECT__KIND__NODE];
    struct policy *policy = policy_derive(site_policy());
    site_lay(policy,
             &(struct pbs_site){&objects[PB__PBS_OBJECT__KIND__SERVER], {&queue, 1}, {&node, 1}});
    policy_destroy(policy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    Pb__PbsObject objects[PB__PBS_OBJECT__KIND__NODE + 1];
    bool has_active[ARRAY_LEN(objects)] = {false};
    for (size_t i = 0; i < ARRAY_LEN(objects); i++) {
        pb__pbs_object__init(&objects[i]);
        objects[i].kind = (Pb__PbsObject__Kind)i;
        objects[i].name = field_text("batch");
    }
    const char *script = arena_copy(&arena, data, size);
    int line = 1;
    for (const char *command; (command = directive_take(&arena, &script, &line));) {
        struct directive directive = {VERB_HELP};
        if (!*command ||
            !directive_parse(&arena, command, has_active, &directive, &(struct error){""}))
            continue;
        has_active[directive.kind] |= directive.verb == VERB_ACTIVE;
        apply(&arena, &directive, &objects[directive.kind]);
    }
    lay(objects);
    arena_free(&arena);
    return 0;
}
