#include "torque/commands/query/sheet.h"

#include "torque/words.h"

#include <ctype.h>
#include <stdio.h>

enum {
    FOLD_COLUMN = 78,
    TAB_COLUMNS = 8,
};

void sheet_add(struct arena *arena, struct pairs *sheet, const char *name, const char *value)
{
    if (!value || !*value)
        return;
    Pb__Pair *pair = MESSAGE_NEW(arena, pair);
    pair->name = field_text(name);
    pair->value = field_text(value);
    ARENA_PUSH(arena, sheet->items, sheet->count, pair);
}

static bool continues_character(char byte)
{
    enum {
        TOP_BITS = 0xC0,
        CONTINUATION = 0x80,
    };
    return ((unsigned char)byte & TOP_BITS) == CONTINUATION;
}

/* After a comma if the next item would not fit, and within an item that is longer than a line. */
static void print_folded(const char *value, size_t column)
{
    for (const char *at = value; *at; at++, column++) {
        bool begins_item = at > value && at[-1] == ',';
        if (begins_item ? column + strcspn(at, ",") > FOLD_COLUMN
                        : column > FOLD_COLUMN && *at != ',' && !continues_character(*at)) {
            fputs("\n\t", stdout);
            column = TAB_COLUMNS;
        }
        putchar_unlocked(*at);
    }
}

void sheet_print(struct arena *arena, struct pairs sheet, const char *indent, bool folds)
{
    EACH (pair, sheet.items, sheet.count) {
        const char *value = pbs_plain(arena, (*pair)->value);
        int column = printf("%s%s = ", indent, pbs_plain(arena, (*pair)->name));
        if (folds)
            print_folded(value, (size_t)MAX(column, 0));
        else
            fputs(value, stdout);
        putchar('\n');
    }
}

/* A site may give a resource a name that XML would not take. */
static void print_tag(const char *opening, const char *name, size_t length)
{
    fputs(opening, stdout);
    if (!isalpha((unsigned char)*name))
        putchar('_');
    EACH (byte, name, length)
        putchar_unlocked(isalnum((unsigned char)*byte) ? *byte : '_');
    putchar('>');
}

static void print_leaf(struct arena *arena, const char *name, const char *value)
{
    print_tag("<", name, strlen(name));
    for (const char *at = text_flatten(text_to_utf8(arena, value)); *at; at++) {
        /* U+FFFE and U+FFFF are UTF-8, but not XML. */
        bool is_barred = at[0] == '\xEF' && at[1] == '\xBF' && (at[2] == '\xBE' || at[2] == '\xBF');
        const char *entity = *at == '<'   ? "&lt;"
                             : *at == '>' ? "&gt;"
                             : *at == '&' ? "&amp;"
                                          : NULL;
        if (entity)
            fputs(entity, stdout);
        else
            putchar_unlocked(is_barred ? '?' : *at);
        at += is_barred ? 2 : 0;
    }
    print_tag("</", name, strlen(name));
}

void sheet_print_xml(struct arena *arena, struct pairs sheet, const char *element)
{
    printf("<%s>", element);
    for (size_t i = 0; i < sheet.count;) {
        const char *name = sheet.items[i]->name;
        size_t length = strcspn(name, ".");
        if (!name[length]) {
            print_leaf(arena, name, sheet.items[i++]->value);
            continue;
        }
        print_tag("<", name, length);
        for (; i < sheet.count && strncmp(sheet.items[i]->name, name, length + 1) == 0; i++)
            print_leaf(arena, sheet.items[i]->name + length + 1, sheet.items[i]->value);
        print_tag("</", name, length);
    }
    printf("</%s>", element);
}
