#include "wire/filters.h"

#include "model/members.h"

static bool passes(const char *filter, const char *value)
{
    return !*filter || text_equal(filter, value);
}

static bool matches(const char *pattern, const char *value)
{
    return !*pattern || text_glob(pattern, value);
}

bool filters_pass_spec(const Pb__List *list, const Pb__JobSpec *spec)
{
    return passes(list->project, spec->project) && passes(list->application, spec->application) &&
           passes(list->service_class, spec->service_class) &&
           passes(list->user_group, spec->user_group) &&
           passes(list->licence_project, spec->licence_project) &&
           passes(list->reservation, spec->reservation) &&
           (!*list->job_group || path_is_within(spec->job_group, list->job_group)) &&
           matches(list->description, spec->description) &&
           matches(list->name, text_or(spec->name, spec->command));
}

static bool has_word(const Pb__JobRecord *job, const char *word)
{
    const char *texts[] = {text_or(job->spec->name, job->spec->command), job->owner->user,
                           job->queue, job->spec->project};
    EACH (text, texts, ARRAY_LEN(texts))
        if (strcasestr(*text, word))
            return true;
    int64_t id;
    return text_to_integer(word, 1, INT64_MAX, &id) && (uint64_t)id == job->id;
}

bool filters_pass_search(struct strings words, const Pb__JobRecord *job)
{
    EACH (word, words.items, words.count)
        if (!has_word(job, *word))
            return false;
    return true;
}

struct strings filter_users(struct arena *arena, const char *filter)
{
    struct strings names = text_split(arena, filter, BLANKS);
    if (strpbrk(filter, BLANKS))
        strings_add(arena, &names, filter);
    return names;
}
