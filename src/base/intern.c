#include "base/intern.h"

#include "base/hash.h"
#include "base/prefetch.h"

#include <utlist.h>

static uint64_t hash_of(struct bytes key)
{
    return hash_bytes(key.data, key.size);
}

static struct interned *find_among(const struct intern_table *table, struct interned *record,
                                   struct bytes key)
{
    prefetch(record, record ? table->record_size + key.size : 0);
    while (record &&
           (record->key.size != key.size || memcmp(record->key.data, key.data, key.size) != 0))
        record = record->same_hash;
    return record;
}

void *intern_find(const struct intern_table *table, struct bytes key)
{
    return find_among(table, map_get(&table->by_hash, hash_of(key)), key);
}

void *intern_take(struct intern_table *table, struct bytes key, size_t size)
{
    uint64_t hash = hash_of(key);
    struct interned *first = map_get(&table->by_hash, hash);
    struct interned *record = find_among(table, first, key);
    if (!record) {
        table->record_size = size;
        record = xcalloc(1, size + key.size + 1);
        record->key = (struct bytes){memcpy((char *)record + size, key.data, key.size), key.size};
        record->hash = hash;
        DL_APPEND(table->records, record);
        if (first)
            LL_APPEND_ELEM2(first, first, record, same_hash);
        else
            map_put(&table->by_hash, hash, record);
    }
    record->uses++;
    return record;
}

bool intern_drop(struct intern_table *table, struct interned *record)
{
    if (--record->uses)
        return false;
    struct interned *first = map_get(&table->by_hash, record->hash);
    map_remove(&table->by_hash, record->hash);
    LL_DELETE2(first, record, same_hash);
    if (first)
        map_put(&table->by_hash, record->hash, first);
    DL_DELETE(table->records, record);
    if (!table->records)
        map_free(&table->by_hash);
    return true;
}

const void *intern_key(const struct interned *record)
{
    return record->key.data;
}

void intern_clear(struct intern_table *table)
{
    struct interned *record;
    struct interned *following;
    DL_FOREACH_SAFE (table->records, record, following)
        free(record);
    map_free(&table->by_hash);
    table->records = NULL;
}

void key_add_text(struct buffer *key, const char *text)
{
    buffer_append(key, text ? text : "", text ? strlen(text) + 1 : 1);
}

void key_add_address(struct buffer *key, const void *address)
{
    buffer_append(key, &address, sizeof address);
}
