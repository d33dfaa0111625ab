#include "kube/why/why.h"

#include "base/os/loop.h"
#include "client/advice_json.h"
#include "workloads/syntax/trees.h"

#include <stdio.h>

#define READING_PATIENCE_MS (2 * MINUTE_MS)

struct question {
    struct event_base *loop;
    json_t *answer;
    int status;
    struct error problem;
};

static void on_answer(void *context, const struct reply *reply)
{
    struct question *question = context;
    question->status = reply->status;
    if (reply->problem)
        error_set(&question->problem, "%s", reply->problem);
    else
        question->answer = reply_decode(reply);
    event_base_loopbreak(question->loop);
}

static struct question ask(struct event_base *loop, struct api *api, const char *path)
{
    struct question question = {loop};
    api_send(api, &(struct call){CHANNEL_READS, .path = path, .answered = on_answer,
                                 .context = &question});
    event_base_dispatch(loop);
    return question;
}

void account_add(struct arena *arena, json_t *account, const char *list, const char *code,
                 const char *text)
{
    json_array_append_new(list_at(account, list), sentence_json(arena, code, text));
}

/* What the pod's own object says. */
static void add_recorded(struct arena *arena, json_t *account, const json_t *object)
{
    const char *node = field_string(object, "spec.nodeName");
    if (*node)
        account_add(arena, account, "reasons", "Scheduled",
                    arena_printf(arena, "It is bound to node %s.", node));
    if (*field_string(object, "status.message"))
        account_add(arena, account, "reasons", field_string(object, "status.reason"),
                    field_string(object, "status.message"));
    EACH_ITEM (condition, field(object, "status.conditions"))
        if (*field_string(condition.value, "message"))
            account_add(arena, account, "reasons", field_string(condition.value, "reason"),
                        field_string(condition.value, "message"));
}

static void give_up_reading(evutil_socket_t none, short what, void *scheduler)
{
    ((struct scheduler *)scheduler)->done = true;
}

static struct pod *pod_named(const struct cluster *cluster, struct object_name name)
{
    EACH (slot, cluster->pods.slots, cluster->pods.capacity) {
        struct pod *pod = slot->value;
        if (pod && text_equal(pod->spec.name, name.name) &&
            text_equal(pod->space->name, name.space))
            return pod;
    }
    return NULL;
}

/* Returns why the engine has nothing to say, or NULL. */
static const char *ask_engine(struct event_base *loop, struct api *api,
                              const struct kube_options *options, json_t *account,
                              struct arena *arena)
{
    struct scheduler *scheduler = scheduler_create(loop, api, options);
    struct event *timer = evtimer_new(loop, give_up_reading, scheduler);
    loop_set_timer(timer, READING_PATIENCE_MS);
    scheduler_run(scheduler);
    event_free(timer);
    struct pod *pod = scheduler->leading ? pod_named(scheduler->cluster, options->pod) : NULL;
    const char *hindrance = scheduler->leading ? "It has changed meanwhile. Ask again."
                                               : "Not all that the scheduler reads could be read.";
    if (pod && pod->group && (pod->state == POD_WAITING || pod->state == POD_PLACED)) {
        counsel_on_pod(scheduler->cluster, pod, account, arena);
        hindrance = NULL;
    }
    scheduler_halt(scheduler);
    api_destroy(api);
    scheduler_destroy(scheduler);
    return hindrance;
}

/* Why it is no use to read the whole cluster, or NULL. Empty if that needs no saying. */
static const char *find_hindrance(struct event_base *loop, struct api *api,
                                  const struct kube_options *options, const json_t *object,
                                  struct arena *arena)
{
    const char *scheduler = field_string(object, "spec.schedulerName");
    if (*field_string(object, "spec.nodeName"))
        return "";
    if (!strings_contain(options->scheduler_names, scheduler))
        return arena_printf(
            arena, "Its scheduler is %s. If Sluice serves that name, give --scheduler-names.",
            scheduler);
    struct question probe = ask(loop, api, "/api/v1/pods?limit=1");
    json_decref(probe.answer);
    return probe.status == HTTP_FORBIDDEN ? "Its place in line, and what would start it, need the "
                                            "right to read what the scheduler reads."
                                          : NULL;
}

static void print_account(const json_t *account)
{
    const char *queue = field_string(account, "queue");
    printf("Pod %s is %s%s%s:\n", field_string(account, "pod"), field_string(account, "state"),
           *queue ? " in queue " : "", queue);
    sentences_print(json_object_get(account, "reasons"), "");
    sentences_print(json_object_get(account, "prospects"), "Its prospects:\n");
    remedies_print(json_object_get(account, "remedies"));
}

bool why_pod(struct event_base *loop, struct api *api, const struct kube_options *options,
             struct error *err)
{
    struct arena arena = {0};
    const char *name = arena_printf(&arena, "%s/%s", options->pod.space, options->pod.name);
    struct question found =
        ask(loop, api, api_path(&arena, "v1", "pods", options->pod.space, options->pod.name));
    json_t *account = json_pack("{ss ss s[]}", "pod", name, "state",
                                field_string(found.answer, "status.phase"), "reasons");
    const char *hindrance =
        found.answer ? find_hindrance(loop, api, options, found.answer, &arena) : "";
    if (hindrance)
        api_destroy(api);
    else
        hindrance = ask_engine(loop, api, options, account, &arena);
    if (hindrance)
        add_recorded(&arena, account, found.answer);
    if (hindrance && *hindrance)
        account_add(&arena, account, "reasons", "Note", hindrance);
    bool answered = found.answer || FAIL(err, "cannot read pod %s: %s", name, found.problem.text);
    if (answered && options->as_json) {
        json_dumpf(account, stdout, JSON_INDENT(2));
        putchar('\n');
    } else if (answered) {
        print_account(account);
    }
    json_decref(account);
    json_decref(found.answer);
    arena_free(&arena);
    return answered;
}
