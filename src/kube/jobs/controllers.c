#include "kube/jobs/controllers.h"

#include "base/os/clock.h"
#include "base/units.h"
#include "kube/state/records.h"

static const struct controller_class *const classes[] = {&job_controller, &cron_controller,
                                                         &cost_controller};

struct controllers {
    struct controller_terms terms;
    struct running {
        const struct controller_class *class;
        void *self;
    } running[ARRAY_LEN(classes)];
    size_t count;
};

struct controllers *controllers_start(struct controller_terms terms)
{
    struct controllers *controllers = xcalloc(1, sizeof *controllers);
    controllers->terms = terms;
    controllers->terms.outbox = outbox_create(terms.api, terms.wake, terms.context);
    EACH (class, classes, ARRAY_LEN(classes)) {
        void *self = (*class)->start(&controllers->terms);
        if (self)
            controllers->running[controllers->count++] = (struct running){*class, self};
    }
    return controllers;
}

void controllers_halt(struct controllers *controllers)
{
    EACH (each, controllers->running, controllers->count)
        each->class->halt(each->self);
}

void controllers_destroy(struct controllers *controllers)
{
    outbox_destroy(controllers->terms.outbox);
    EACH (each, controllers->running, controllers->count)
        each->class->destroy(each->self);
    free(controllers);
}

int64_t controllers_turn(struct controllers *controllers, bool binding)
{
    struct outbox *outbox = controllers->terms.outbox;
    int64_t wall_ms = NEVER_MS;
    EACH (each, controllers->running, controllers->count) {
        int64_t wanted_ms = each->class->turn(each->self);
        wall_ms = MIN(wall_ms, wanted_ms);
    }
    outbox_send(outbox, binding);
    if (wall_ms == NEVER_MS)
        return outbox_wake_ms(outbox);
    return MIN(outbox_wake_ms(outbox), clock_steady_ms() + wall_ms - clock_wall_ms());
}

void controllers_pods_listing(struct controllers *controllers)
{
    for (size_t i = 0; controllers && i < controllers->count; i++)
        if (controllers->running[i].class->pods_listing)
            controllers->running[i].class->pods_listing(controllers->running[i].self);
}

void controllers_pod_changed(struct controllers *controllers, const json_t *pod, bool deleted)
{
    for (size_t i = 0; controllers && i < controllers->count; i++)
        if (controllers->running[i].class->pod_changed)
            controllers->running[i].class->pod_changed(controllers->running[i].self, pod, deleted);
}

void controllers_pods_listed(struct controllers *controllers)
{
    for (size_t i = 0; controllers && i < controllers->count; i++)
        if (controllers->running[i].class->pods_listed)
            controllers->running[i].class->pods_listed(controllers->running[i].self);
}

const char *meta_text(const json_t *object, const char *key)
{
    return field_string(field(object, "metadata"), key);
}

void controller_tell(const struct controller_terms *terms, const char *version, const char *kind,
                     const json_t *object, struct notice notice)
{
    outbox_post_event(terms->outbox,
                      object_reference(version, kind, meta_text(object, "namespace"),
                                       meta_text(object, "name"), meta_text(object, "uid")),
                      notice.warns ? "Warning" : "Normal", notice.reason, notice.text);
}

json_t *deletion_of(const char *uid)
{
    return json_pack("{s:s, s:{s:s}}", "propagationPolicy", "Background", "preconditions", "uid",
                     uid);
}
