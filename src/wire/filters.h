/* filters.h - those of a listing's filters that need nothing but what a job asked for. */
#pragma once

#include "base/text.h"
#include "wire/codec.h"

bool filters_pass_spec(const Pb__List *list, const Pb__JobSpec *spec);

/* The names in a filter of users. One may itself hold a blank, so the whole counts as a name too.
 */
struct strings filter_users(struct arena *arena, const char *filter);

/* As List.search, which has been split into words. */
bool filters_pass_search(struct strings words, const Pb__JobRecord *job);
