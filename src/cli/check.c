/* check.c - sluice check: what becomes of every setting, and what is wrong with the policy. */
#include "cli/cli.h"
#include "cli/review.h"

#include <stdio.h>

static json_t *mistakes_as_json(struct arena *arena, struct mistakes mistakes)
{
    json_t *list = json_array();
    EACH (mistake, mistakes.items, mistakes.count)
        json_array_append_new(
            list,
            json_pack("{so si so ss so}", "file", json_text(arena, mistake->cited.file), "line",
                      mistake->cited.line, "key", json_text(arena, mistake->cited.key), "code",
                      mistake->code, "message", json_text(arena, mistake->message)));
    return list;
}

static void print_findings_json(struct arena *arena, struct findings findings,
                                struct mistakes mistakes, bool loads)
{
    json_t *settings = json_array();
    EACH (finding, findings.items, findings.count)
        json_array_append_new(
            settings,
            json_pack("{so si so ss so sb}", "file", json_text(arena, finding->place.file), "line",
                      finding->place.line, "key", json_text(arena, finding->key), "status",
                      status_name(finding->status), "message", json_text(arena, finding->message),
                      "fatal", finding->severity == SEVERITY_ERROR));
    print_json(json_pack("{sb so so}", "loads", loads, "settings", settings, "mistakes",
                         mistakes_as_json(arena, mistakes)));
}

static void print_mistake(struct arena *arena, const struct mistake *mistake)
{
    struct finding finding = {{mistake->cited.file, mistake->cited.line},
                              mistake->cited.key,
                              .severity = SEVERITY_WARNING,
                              .message = mistake->message};
    printf("%s [%s]\n", finding_text(arena, &finding), mistake->code);
}

static void print_summary(struct arena *arena, struct findings findings, struct mistakes mistakes,
                          bool loads)
{
    size_t counts[STATUS_INVALID + 1] = {0};
    EACH (finding, findings.items, findings.count) {
        counts[finding->status]++;
        if (finding->severity != SEVERITY_NONE || finding->status == STATUS_NO_EFFECT)
            puts(finding_text(arena, finding));
    }
    EACH (mistake, mistakes.items, mistakes.count)
        print_mistake(arena, mistake);
    struct strings parts = {0};
    for (enum setting_status status = 0; status <= STATUS_INVALID; status++)
        if (counts[status] || status == STATUS_ENFORCED)
            strings_add(arena, &parts,
                        arena_printf(arena, "%zu %s", counts[status], status_name(status)));
    printf("The configuration %s. Settings: %s.%s\n", loads ? "loads" : "does not load",
           strings_join(arena, parts, ", "),
           mistakes.count ? arena_printf(arena, " Policy mistakes: %zu.", mistakes.count) : "");
}

static bool is_load_index(const struct resource *resource)
{
    return resource->in_bytes || resource >= &builtin_resources[RESOURCE_LOAD_15S];
}

static void list_key(struct notebook notebook, const struct section_kind *kind,
                     const struct key *key)
{
    struct finding finding = {{lsf_file_names[kind->file]}, key->name, STATUS_UNSUPPORTED};
    if (key->is_foreign) {
        note(notebook, finding, "%s In section %s.", key->doc, kind->name);
        return;
    }
    finding.status = key_has_effect(key) ? STATUS_ENFORCED : STATUS_NO_EFFECT;
    note(notebook, finding, "%s%s%s%s", key->doc, key->fallback ? " Default: " : "",
         text_or(key->fallback, ""), key->fallback ? "." : "");
}

static void list_section(struct notebook notebook, const struct section_kind *kind)
{
    struct place place = {lsf_file_names[kind->file]};
    EACH (key, kind->keys, kind->key_count)
        list_key(notebook, kind, key);
    struct strings unsupported = text_split(notebook.arena, text_or(kind->unsupported, ""), BLANKS);
    EACH (name, unsupported.items, unsupported.count)
        note(notebook, (struct finding){place, *name, STATUS_UNSUPPORTED}, "In section %s.",
             kind->name);
    EACH (resource, builtin_resources, BUILTIN_RESOURCES)
        if (kind->takes_load_indices && is_load_index(resource))
            note(notebook, (struct finding){place, resource->name, STATUS_UNSUPPORTED},
                 "A load threshold, in section %s.", kind->name);
}

static int list_keys(struct arena *arena, bool json)
{
    struct findings keys = {0};
    EACH (kind, section_kinds, section_kind_count)
        list_section((struct notebook){arena, &keys}, *kind);
    maui_list_keys((struct notebook){arena, &keys});
    if (json) {
        print_findings_json(arena, keys, (struct mistakes){0}, true);
        return 0;
    }
    EACH (key, keys.items, keys.count)
        printf("%-18s %-31s %-11s %s\n", key->place.file, key->key, status_name(key->status),
               key->message);
    return 0;
}

static void keep_findings(struct notebook notebook, struct findings findings)
{
    EACH (each, findings.items, findings.count) {
        struct finding finding = *each;
        finding.place.file = arena_string(notebook.arena, finding.place.file);
        note(notebook, finding, "%s", finding.message);
    }
}

struct review_order {
    bool live; /* The files are meant for the running cluster. */
    bool saw_cluster;
    struct mistakes mistakes;
};

/* The policy is reviewed too, unless `review` is NULL. */
static bool examine(struct arena *arena, const char *path, struct findings *findings,
                    struct review_order *review)
{
    struct lsf_config *lsf = torque_config_claims(path) ? NULL : lsf_config_read(path);
    struct torque_config *torque = torque_config_read(path);
    bool loads = (!lsf || lsf->loads) && (!torque || torque->loads);
    if (lsf)
        keep_findings((struct notebook){arena, findings}, lsf->findings);
    if (torque)
        keep_findings((struct notebook){arena, findings}, torque->findings);
    if (loads && review) {
        struct circumstances known = circumstances_gather(arena, path, lsf, review->live);
        review->saw_cluster = known.host_count;
        review->mistakes = configuration_review(arena, known, lsf, torque);
    }
    lsf_config_destroy(lsf);
    torque_config_destroy(torque);
    return loads;
}

bool configuration_check(struct arena *arena, const char *path, struct findings *findings)
{
    return examine(arena, path, findings, NULL);
}

int run_check(struct arena *arena, struct strings words)
{
    bool json = take_flag(&words, "--json");
    if (take_flag(&words, "--keys"))
        return words.count ? EXIT_USAGE : list_keys(arena, json);
    struct review_order review = {.live = take_flag(&words, "--live")};
    if (words.count != 1 || text_starts(words.items[0], "--"))
        return EXIT_USAGE;
    struct findings findings = {0};
    bool loads = examine(arena, words.items[0], &findings, &review);
    if (loads && review.live && !review.saw_cluster) {
        fputs("sluice: --live needs a running cluster that has hosts\n", stderr);
        return EXIT_TROUBLE;
    }
    (json ? print_findings_json : print_summary)(arena, findings, review.mistakes, loads);
    return loads ? 0 : EXIT_TROUBLE;
}
