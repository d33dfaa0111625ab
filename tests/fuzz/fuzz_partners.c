/* What a paired cluster says, on lines that begin with "far", and what becomes of its jobs on our
 * hosts. The line "call" has this cluster call it. Other lines are the stage's, or the rig's. */
#include "controller/core/partners/partners.h"
#include "fuzz.h"
#include "stage.h"

#define SECRET "0123456789abcdef0123456789abcdef"
#define KEY SECRET SECRET

enum {
    FIRST_LINK = 10
};

static void be_called(struct rig *rig, uint64_t link)
{
    Pb__Knock knock = PB__KNOCK__INIT;
    knock.host = field_text("far");
    knock.cluster = field_text(rig->policy->cluster_name);
    knock.invitation = field_text(SECRET);
    if (!partner_find(rig->core, "far"))
        rig_take_line(rig, "root pairing { partner { name far secret " SECRET " } life_ms 60000 }");
    core_admit(rig->core, link, KEY, &knock, rig->arena);
}

static void call(struct rig *rig, uint64_t link)
{
    rig_take_line(rig, "root pairing { action 1 partner { name far secret " SECRET " key " KEY
                       " addresses far:7870 } }");
    struct partner *partner = partner_find(rig->core, "far");
    if (partner && *partner->terms->own_key)
        core_open_partner_link(rig->core, partner, link);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct stage stage;
    struct rig *rig = &stage.rig;
    struct strings lines = stage_open(&stage, &arena, "", arena_copy(&arena, data, size));
    uint64_t link = FIRST_LINK;
    EACH (line, lines.items, lines.count) {
        bool is_theirs = text_starts(*line, "far ");
        if (is_theirs && !core_has_link(rig->core, link))
            be_called(rig, ++link);
        if (is_theirs)
            rig_say_words(rig, link, *line + strlen("far "));
        else if (text_equal(*line, "call"))
            call(rig, ++link);
        else if (!stage_direct(&stage, *line))
            rig_take_line(rig, *line);
    }
    stage_close(&stage);
    arena_free(&arena);
    return 0;
}
