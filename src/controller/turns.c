#include "controller/turns.h"

#include <utlist.h>

struct user_line {
    uint32_t uid;
    struct turn *waiting;
    size_t weight;
    struct user_line *prev;
    struct user_line *next;
};

void turns_join(struct turns *turns, uint32_t uid, struct turn *turn)
{
    struct user_line *line = map_get(&turns->lines_by_uid, uid);
    if (!line) {
        line = xcalloc(1, sizeof *line);
        line->uid = uid;
        map_put(&turns->lines_by_uid, uid, line);
        DL_APPEND(turns->lines, line);
    }
    *turn = (struct turn){line};
    DL_APPEND(line->waiting, turn);
}

void turns_leave(struct turns *turns, struct turn *turn)
{
    struct user_line *line = turn->line;
    line->weight -= turn->weight;
    DL_DELETE(line->waiting, turn);
    if (line->waiting)
        return;
    map_remove(&turns->lines_by_uid, line->uid);
    DL_DELETE(turns->lines, line);
    free(line);
    if (!turns->lines)
        map_free(&turns->lines_by_uid);
}

struct turn *turns_take(struct turns *turns)
{
    struct user_line *line = turns->lines;
    if (!line)
        return NULL;
    struct turn *turn = line->waiting;
    DL_DELETE(turns->lines, line);
    DL_APPEND(turns->lines, line);
    turns_leave(turns, turn);
    return turn;
}

size_t turn_add_weight(struct turn *turn, size_t weight)
{
    turn->weight += weight;
    turn->line->weight += weight;
    return turn->line->weight;
}
