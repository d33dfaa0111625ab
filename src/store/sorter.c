#include "store/sorter.h"

#include "store/copy.h"
#include "store/sql.h"

struct store *sorter_open(const char *path, struct error *err)
{
    struct store *sorter = store_create_backup(path, store_latest_format(), err);
    if (!sorter)
        return NULL;
    sql_run_script(sorter, "PRAGMA synchronous = OFF");
    store_begin(sorter, STORE_WRITE);
    sql_run_script(sorter, "CREATE TABLE sorted (a, b, c, d, content, UNIQUE (a, b, c, d))");
    return sorter;
}

bool sorter_add(struct store *sorter, const int64_t keys[SORT_KEYS], const char *text)
{
    EXECUTE(sorter, "INSERT OR IGNORE INTO sorted VALUES (?1, ?2, ?3, ?4, ?5)", NUMBER(keys[0]),
            NUMBER(keys[1]), NUMBER(keys[2]), NUMBER(keys[3]), TEXT(text));
    return QUERY_NUMBER(sorter, "SELECT changes()", NO_PARAMETERS);
}

void sorter_rewind(struct store *sorter)
{
    QUERY(sorter, "SELECT content FROM sorted ORDER BY a, b, c, d", NO_PARAMETERS);
}

char *sorter_next(struct store *sorter, struct arena *arena)
{
    return sql_next(sorter) ? (char *)sql_bytes(sorter, 0, arena).data : NULL;
}
