/* assets.c - the files that are built into the program. */
#include "web/web.h"

#define ASSET(symbol, name, path)                                                                  \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" path "\"\n" #symbol                    \
            "_end:\n.popsection");                                                                 \
    extern const char(symbol)[], symbol##_end[];
#include <assets.inc>
#undef ASSET

static const struct asset assets[] = {
#define ASSET(symbol, name, path) {name, symbol, symbol##_end},
#include <assets.inc>
};

const struct asset *asset_named(const char *name)
{
    EACH (asset, assets, ARRAY_LEN(assets))
        if (text_equal(asset->name, name))
            return asset;
    return NULL;
}

const char *asset_type(const struct asset *asset)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < ARRAY_LEN(types); i++)
        if (text_ends(asset->name, types[i][0]))
            return types[i][1];
    return "application/json";
}
