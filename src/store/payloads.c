/* payloads.c - scripts and environments, stored once for each content, under its SHA-256. */
#include "store/sql.h"

#include <openssl/sha.h>

_Static_assert(sizeof(struct digest) == SHA256_DIGEST_LENGTH, "a digest is a SHA-256");

/* Those that this connection has stored lately, and need not send again. */
struct recent_payloads {
    struct digest by_first_byte[UCHAR_MAX + 1];
};

struct digest digest_of_bytes(struct bytes content)
{
    struct digest digest;
    INVARIANT(SHA256(content.data, content.size, digest.bytes));
    return digest;
}

bool digests_equal(const struct digest *a, const struct digest *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

bool digest_is_empty(const struct digest *digest)
{
    return digests_equal(digest, &(struct digest){0});
}

struct parameter sql_digest_parameter(const struct digest *digest)
{
    return BLOB(((struct bytes){digest, digest_is_empty(digest) ? 0 : sizeof *digest}));
}

struct digest sql_digest(struct store *store, int column)
{
    struct digest digest = {0};
    struct bytes stored = store->driver->bytes(store, column);
    if (stored.size)
        memcpy(&digest, stored.data, MIN(stored.size, sizeof digest));
    return digest;
}

void payloads_forget(struct store *store)
{
    free(store->recent_payloads);
    store->recent_payloads = NULL;
}

struct digest store_add_payload(struct store *store, struct bytes content)
{
    if (!content.size)
        return (struct digest){0};
    struct digest digest = digest_of_bytes(content);
    if (!store->recent_payloads)
        store->recent_payloads = xcalloc(1, sizeof *store->recent_payloads);
    struct digest *recent = &store->recent_payloads->by_first_byte[*digest.bytes];
    if (!digests_equal(recent, &digest))
        EXECUTE(store, "INSERT INTO contents VALUES (?1, ?2) ON CONFLICT (sha256) DO NOTHING",
                DIGEST(digest), BLOB(content));
    *recent = digest;
    return digest;
}

struct bytes store_read_payload(struct store *store, struct digest digest, struct arena *arena)
{
    if (digest_is_empty(&digest))
        return (struct bytes){0};
    QUERY(store, "SELECT content FROM contents WHERE sha256 = ?1", DIGEST(digest));
    struct records found = sql_records(store, arena);
    if (found.count)
        return found.items[0];
    /* An empty script in its place would run, and be reported as a success. */
    sql_fail(store, "a stored script or environment is missing");
    return (struct bytes){0};
}
