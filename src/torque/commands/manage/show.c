#include "torque/commands/manage/show.h"

#include "torque/commands/query/report.h"
#include "torque/commands/query/sheet.h"
#include "torque/server/attributes.h"

#include <stdio.h>
#include <strings.h>

static struct pairs chosen_attributes(struct arena *arena, struct pairs all,
                                      const struct directive *directive)
{
    struct pairs chosen = {0};
    EACH (pair, all.items, all.count) {
        const char *name = (*pair)->name;
        bool wanted = !directive->change_count;
        EACH (change, directive->changes, directive->change_count) {
            size_t length = strlen((*change)->name);
            wanted |= strncasecmp(name, (*change)->name, length) == 0 &&
                      (!name[length] || name[length] == '.');
        }
        if (wanted)
            ARENA_PUSH(arena, chosen.items, chosen.count, *pair);
    }
    return chosen;
}

void object_list_out(struct pbs_session *session, const Pb__PbsObject *object,
                     const struct directive *directive)
{
    static const char *const titles[] = {"Server", "Queue", "Node"};
    struct pairs all;
    object_report(session, object, &all);
    printf("%s %s\n", titles[object->kind], text_or(object->name, session->server->name));
    sheet_print(&session->arena, chosen_attributes(&session->arena, all, directive), "\t", false);
    putchar('\n');
}

static void print_settings(struct arena *arena, const Pb__PbsObject *object,
                           const struct directive *directive)
{
    struct pairs attributes =
        chosen_attributes(arena, attributes_in_order(arena, object), directive);
    EACH (each, attributes.items, attributes.count) {
        Pb__Pair *pair = *each;
        struct strings values = attribute_is_list(attribute_named(object->kind, pair->name))
                                    ? text_split(arena, pair->value, ",")
                                    : (struct strings){&pair->value, 1};
        for (size_t i = 0; i < values.count; i++)
            printf("set %s %s%s%s %s= %s\n", object_noun(object->kind), object->name,
                   *object->name ? " " : "", pair->name, i ? "+" : "",
                   directive_quote(arena, values.items[i]));
    }
}

static void print_one(struct arena *arena, const Pb__PbsObject *object,
                      const struct directive *directive)
{
    const char *noun = object_noun(object->kind);
    if (object->from_file && object->kind == PB__PBS_OBJECT__KIND__QUEUE) {
        printf("#\n# Queue %s was not made with qmgr\n#\n", object->name);
        return;
    }
    printf("#\n# Create and define %s %s\n#\ncreate %s %s\n", noun, object->name, noun,
           object->name);
    print_settings(arena, object, directive);
}

void object_print_out(struct pbs_session *session, const Pb__PbsObject *object,
                      const struct directive *directive)
{
    if (object->kind != PB__PBS_OBJECT__KIND__SERVER) {
        print_one(&session->arena, object, directive);
        return;
    }
    if (!directive->change_count) {
        puts("#\n# Create queues and set their attributes.\n#");
        MESSAGE_EACH (queue, session->server, queues)
            print_one(&session->arena, *queue, directive);
    }
    puts("#\n# Set server attributes.\n#");
    print_settings(&session->arena, object, directive);
}
