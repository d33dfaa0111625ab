/* reconfigure.c - reading the configuration, and putting it in force only if it loads. */
#include "base/os/clock.h"
#include "base/os/log.h"
#include "base/units.h"
#include "base/window.h"
#include "controller/accounting/accountant.h"
#include "lsf/config/publish.h"
#include "wire/convert.h"
#include "wire/home.h"

struct config_reading {
    struct errand errand;
    struct server *server;
    struct call *call;
    bool to_apply;
    struct lsf_config *config;
    struct torque_config *torque; /* Or NULL. */
    int minute;
    struct policy *policy; /* NULL if it cannot be applied. */
    const char *publication;
    struct error failure; /* Of anything but the files themselves. */
};

static void read_files(struct errand *errand, size_t thread)
{
    struct config_reading *reading = CONTAINER_OF(errand, struct config_reading, errand);
    const struct server_options *options = &reading->server->options;
    reading->config = lsf_config_read(options->config_path);
    reading->torque = torque_config_read(options->config_path);
    if (!reading->config->loads || (reading->torque && !reading->torque->loads))
        return;
    reading->minute = window_week_minute(clock_wall_ms());
    reading->policy = lsf_config_policy(reading->config, reading->minute);
    if (!reading->to_apply)
        return;
    reading->publication =
        lsf_publication(&reading->config->arena, reading->policy,
                        reading->torque ? reading->torque->client_settings : (struct settings){0});
    if (!lsf_publish(reading->publication, options->home, &reading->failure)) {
        policy_destroy(reading->policy);
        reading->policy = NULL;
    }
}

static void replace_policy(struct server *server, struct policy *policy, int minute)
{
    policy->torque = server->torque;
    if (server->core) {
        server_tell_time(server);
        core_configure(server->core, policy);
    }
    policy_destroy(server->policy);
    server->policy = policy;
    server->policy_minute = minute;
}

static void arm_minute_timer(struct server *server)
{
    if (server->config->conditions.count)
        loop_set_timer(server->minute_timer, MINUTE_MS - clock_wall_ms() % MINUTE_MS);
}

/* Works from the text that was read last, so an edit never takes effect by itself. */
static void on_minute(evutil_socket_t none, short what, void *context)
{
    struct server *server = context;
    int minute = window_week_minute(clock_wall_ms());
    if (lsf_config_differs(server->config, server->policy_minute, minute)) {
        log_line("a time window in the configuration opened or closed");
        replace_policy(server, lsf_config_policy(server->config, minute), minute);
        server_poke(server);
    }
    arm_minute_timer(server);
}

static void adopt(struct server *server, struct config_reading *reading)
{
    struct torque_config *earlier = server->torque;
    server->torque = reading->torque;
    replace_policy(server, reading->policy, reading->minute);
    reading->torque = earlier;
    reading->policy = NULL;
    lsf_config_destroy(server->config);
    server->config = reading->config;
    server->publication = reading->publication;
    reading->config = NULL;
    arm_minute_timer(server);
}

static void list_findings(struct findings findings, struct arena *arena, Pb__Reply *reply)
{
    EACH (finding, findings.items, findings.count) {
        if (finding->severity == SEVERITY_ERROR)
            MESSAGE_PUSH(arena, reply, errors, finding_text(arena, finding));
        else if (finding->severity == SEVERITY_WARNING)
            MESSAGE_PUSH(arena, reply, warnings, finding_text(arena, finding));
    }
}

static void discard(struct config_reading *reading)
{
    policy_destroy(reading->policy);
    lsf_config_destroy(reading->config);
    torque_config_destroy(reading->torque);
}

static void list_problems(const struct config_reading *reading, struct arena *arena,
                          Pb__Reply *reply)
{
    list_findings(reading->config->findings, arena, reply);
    if (reading->torque)
        list_findings(reading->torque->findings, arena, reply);
    if (*reading->failure.text)
        MESSAGE_PUSH(arena, reply, errors, arena_string(arena, reading->failure.text));
    if (reply->n_errors)
        reply->refusal = refusal_to_wire(arena, (struct refusal){REFUSED_CONFIGURATION});
}

static void warn_of_stranded_jobs(const struct engine *engine, struct arena *arena,
                                  Pb__Reply *reply)
{
    VEC_EACH (queue, engine->queues)
        if ((*queue)->removed && (*queue)->jobs)
            MESSAGE_PUSH(arena, reply, warnings,
                         arena_printf(arena,
                                      "warning: queue %s is no longer defined but still has jobs; "
                                      "those that wait will start only if it comes back",
                                      (*queue)->name));
}

static void put_in_force(struct server *server, struct config_reading *reading, struct arena *arena,
                         Pb__Reply *reply)
{
    const struct call *call = reading->call;
    log_line("reconfigured by %s", call->caller->user);
    struct strings changes = configuration_changes(arena, server->config, reading->config);
    configuration_add_maui_changes(arena, server->torque, reading->torque, &changes);
    adopt(server, reading);
    front_update(server, server->front.controllers);
    if (!server->stopping)
        accountant_wake(server->accountant);
    bool restarts = call->message->reconfigure->depth == PB__RECONFIGURE__DEPTH__RESTART;
    core_audit(server->core, call, restarts ? "mbdrestart" : "reconfig", changes);
    warn_of_stranded_jobs(server->core->engine, arena, reply);
    server->restart_wanted |= restarts;
}

/* The commands' files are written before the core is asked, and may have been written in part. */
static void withdraw_publication(const struct server *server)
{
    struct error err;
    if (!lsf_publish(server->publication, server->options.home, &err))
        log_line("%s", err.text);
}

static void conclude_reading(struct errand *errand)
{
    struct config_reading *reading = CONTAINER_OF(errand, struct config_reading, errand);
    struct server *server = reading->server;
    struct call *call = reading->call;
    struct arena arena = {0};
    Pb__Reply reply = PB__REPLY__INIT;
    bool sound =
        reading->policy &&
        (!server->core || core_check_policy(server->core, reading->policy, &reading->failure));
    list_problems(reading, &arena, &reply);
    if (sound && reading->to_apply)
        put_in_force(server, reading, &arena, &reply);
    else if (reading->publication)
        withdraw_publication(server);
    if (call_take_back(call))
        core_answer(server->core, call, &reply);
    arena_free(&arena);
    discard(reading);
    free(reading);
    server_poke(server);
}

void configuration_reload(struct server *server, struct call *call)
{
    struct config_reading *reading = xcalloc(1, sizeof *reading);
    *reading = (struct config_reading){{read_files, conclude_reading},
                                       server,
                                       call,
                                       .to_apply = call->message->reconfigure->depth !=
                                                   PB__RECONFIGURE__DEPTH__CHECK};
    workers_give(server->config_reader, &reading->errand);
}

bool configuration_load(struct server *server, struct error *err)
{
    struct config_reading reading = {.server = server, .to_apply = true};
    struct arena arena = {0};
    Pb__Reply problems = PB__REPLY__INIT;
    if (!server->config_reader) {
        server->config_reader = workers_create(server->loop, 1);
        server->minute_timer = evtimer_new(server->loop, on_minute, server);
    }
    read_files(&reading.errand, 0);
    list_problems(&reading, &arena, &problems);
    MESSAGE_EACH (warning, &problems, warnings)
        log_line("%s", *warning);
    bool loads = reading.policy;
    if (loads)
        adopt(server, &reading);
    else
        error_set(err, "%s", problems.n_errors ? problems.errors[0] : "bad configuration");
    discard(&reading);
    arena_free(&arena);
    return loads;
}

void configuration_close(struct server *server)
{
    workers_destroy(server->config_reader);
    event_free(server->minute_timer);
    lsf_config_destroy(server->config);
}
