#include "sim/traces/labels.h"

#include "base/text.h"

const struct label *labels_find(const struct labels *labels, const char *text)
{
    return intern_find(&labels->by_text, text_as_bytes(text));
}

const struct label *labels_add(struct labels *labels, const char *text)
{
    struct label *label = intern_take(&labels->by_text, text_as_bytes(text), sizeof *label);
    if (label->interned.uses == 1) {
        label->text = intern_key(&label->interned);
        label->index = labels->all.count;
        VEC_PUSH(labels->all, label);
    }
    return label;
}

void labels_free(struct labels *labels)
{
    intern_clear(&labels->by_text);
    VEC_FREE(labels->all);
}
