/* turns.h - a queue in which users take turns, however much each of them has put in it.
 * One user's items keep their order. A zeroed queue is empty, and an emptied one holds no memory.
 */
#pragma once

#include "base/map.h"

/* Lives inside the item that waits. */
struct turn {
    struct user_line *line;
    size_t weight;
    struct turn *prev;
    struct turn *next;
};

struct turns {
    struct map lines_by_uid;
    struct user_line *lines; /* The first is served next. NULL if nothing waits. */
};

void turns_join(struct turns *turns, uint32_t uid, struct turn *turn);
void turns_leave(struct turns *turns, struct turn *turn);

/* Takes out the next item, and sends its user to the back. NULL if nothing waits. */
struct turn *turns_take(struct turns *turns);

/* Makes a waiting item heavier. Returns the weight of all that its user has waiting. */
size_t turn_add_weight(struct turn *turn, size_t weight);
