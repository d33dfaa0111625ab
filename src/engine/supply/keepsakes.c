/* keepsakes.c - what jobs have left on a host, and others like them would find there. */
#include "engine/supply/supply.h"

/* The last place, if it has none. */
static size_t place_of(const struct host *host, uint64_t keepsake)
{
    size_t place = 0;
    while (place < HOST_KEEPSAKES - 1 && host->keepsakes[place] != keepsake)
        place++;
    return place;
}

bool host_has_keepsake(const struct host *host, uint64_t keepsake)
{
    return host->keepsakes[place_of(host, keepsake)] == keepsake;
}

void host_gain_keepsake(struct host *host, uint64_t keepsake)
{
    memmove(host->keepsakes + 1, host->keepsakes, place_of(host, keepsake) * sizeof keepsake);
    host->keepsakes[0] = keepsake;
}
