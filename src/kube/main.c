/* main.c - `sluice kube`: the engine as a scheduler for Kubernetes. */
#include "base/os/helper.h"
#include "base/os/loop.h"
#include "base/os/spawn.h"
#include "kube/admission/webhook.h"
#include "kube/crds.h"
#include "kube/health.h"
#include "kube/why/why.h"

#include <event2/http.h>
#include <stdio.h>

enum {
    EXIT_TROUBLE = 1,
    EXIT_USAGE = 2,
};

static int complain(const struct error *err, int code)
{
    fprintf(stderr, "sluice kube: %s\n", err->text);
    return code;
}

/* Destroys the api. */
static int schedule(struct event_base *loop, struct api *api, const struct kube_options *options)
{
    struct error err;
    struct scheduler *scheduler = scheduler_create(loop, api, options);
    struct evhttp *server = options->listen ? health_serve(scheduler, options->listen, &err) : NULL;
    int code = options->listen && !server ? complain(&err, EXIT_TROUBLE) : 0;
    struct webhook *webhook = NULL;
    if (!code && options->webhook && !(webhook = webhook_start(scheduler, &err)))
        code = complain(&err, EXIT_TROUBLE);
    if (!code)
        scheduler_run(scheduler);
    webhook_stop(webhook);
    if (server)
        evhttp_free(server);
    scheduler_halt(scheduler);
    api_destroy(api);
    scheduler_destroy(scheduler);
    return code;
}

static int work_on_cluster(const struct kube_options *options, struct credentials *credentials)
{
    struct event_base *loop = loop_create();
    struct api *api = api_create(loop, credentials);
    int code;
    if (options->install) {
        code = crds_install(loop, api) ? 0 : EXIT_TROUBLE;
        api_destroy(api);
    } else if (options->pod.name) {
        struct error err;
        code = why_pod(loop, api, options, &err) ? 0 : complain(&err, EXIT_TROUBLE);
    } else {
        code = schedule(loop, api, options);
    }
    loop_destroy(loop);
    return code;
}

static int run(const struct kube_options *options)
{
    struct credentials credentials;
    struct error err;
    if (options->crds && !options->install) {
        crds_print();
        return fflush(stdout) == 0 ? 0 : EXIT_TROUBLE;
    }
    int code = credentials_load(&credentials, options->kubeconfig, &err)
                   ? work_on_cluster(options, &credentials)
                   : complain(&err, EXIT_TROUBLE);
    credentials_free(&credentials);
    return code;
}

int main(int argc, char **argv)
{
    helper_answer_help(argc, argv, "sluice kube");
    spawn_deepen_allocator_cache(argv);
    struct kube_options options;
    struct error err;
    int code =
        kube_options_parse(argc, argv, &options, &err) ? run(&options) : complain(&err, EXIT_USAGE);
    arena_free(&options.memory);
    return code;
}
