#include "node/sense/sensors.h"

#include "base/os/clock.h"
#include "base/os/log.h"
#include "base/os/loop.h"
#include "base/units.h"
#include "model/resource.h"
#include "node/sense/elims.h"
#include "node/sense/health.h"
#include "node/sense/load.h"
#include "node/sense/probe.h"

#include <ctype.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

enum {
    FIRST_READING_PATIENCE_MS = 10000,
    PROBING_MS = 100, /* From asking the probes until reporting, with or without their answers. */
    MAX_DECLARED_GPUS = 256, /* Each has a path to every other, in every report. */
};

static const struct probe_kind *const probe_kinds[] = {&probe_of_topology, &probe_of_scratch,
                                                       &probe_of_logins, &probe_of_gpus};

struct sensors {
    struct declared declared;
    void (*report)(void *owner);
    void *owner;
    struct children *children;
    struct probe probes[ARRAY_LEN(probe_kinds)];
    size_t probe_count;
    struct load_meter meter;
    struct elims elims;
    struct health *health;
    int64_t interval_ms;
    int64_t reported_ms;
    struct event *second_timer;
    struct event *interval_timer;
    struct event *report_timer;
};

static char *machine_type(struct arena *arena)
{
    struct utsname system;
    return text_upper(arena, uname(&system) == 0 ? system.machine : "unknown");
}

static size_t position_of(const Pb__Attribute *gpus, uint32_t index)
{
    size_t position = 0;
    while (position < gpus->n_units && gpus->units[position]->index != index)
        position++;
    return position;
}

/* Devices 0 to `count` - 1, with the details of those that were found. */
static void declare_gpus(struct arena *arena, Pb__Attribute *gpus, uint32_t count)
{
    const Pb__Attribute found = *gpus;
    gpus->number = count;
    gpus->units = NULL;
    gpus->n_units = 0;
    for (uint32_t index = 0; index < count; index++) {
        size_t from = position_of(&found, index);
        Pb__Unit *unit = from < found.n_units ? found.units[from] : MESSAGE_NEW(arena, unit);
        const Pb__Unit known = *unit;
        unit->index = index;
        unit->paths = NULL;
        unit->n_paths = 0;
        for (uint32_t other = 0; other < count; other++) {
            size_t to = position_of(&found, other);
            Pb__Unit__Path path = to < known.n_paths ? known.paths[to] : PB__UNIT__PATH__SYSTEM;
            MESSAGE_PUSH(arena, unit, paths, other == index ? PB__UNIT__PATH__ITSELF : path);
        }
        MESSAGE_PUSH(arena, gpus, units, unit);
    }
}

static void apply_declared(const struct declared *declared, struct arena *arena, Pb__Load *load)
{
    double processors = load_entry(arena, load, RESOURCE_NAME(RESOURCE_CPUS))->number;
    Pb__Attribute *gpus = load_entry(arena, load, RESOURCE_NAME(RESOURCE_GPUS));
    load_entry(arena, load, RESOURCE_NAME(RESOURCE_SLOTS))->number =
        declared->slots >= 0 ? (double)declared->slots : processors;
    if (declared->memory_bytes >= 0) {
        Pb__Attribute *available = load_entry(arena, load, RESOURCE_NAME(RESOURCE_MEMORY_FREE));
        available->number = MIN(available->number, (double)declared->memory_bytes);
        load_entry(arena, load, RESOURCE_NAME(RESOURCE_MEMORY))->number =
            (double)declared->memory_bytes;
    }
    if (declared->gpus >= 0)
        declare_gpus(arena, gpus, (uint32_t)declared->gpus);
}

/* Each source overrides those before it. */
Pb__Load *sensors_read(struct sensors *sensors, struct arena *arena)
{
    Pb__Load *load = MESSAGE_NEW(arena, load);
    load_entry(arena, load, RESOURCE_NAME(RESOURCE_CPUS))->number = get_nprocs();
    load_entry(arena, load, RESOURCE_NAME(RESOURCE_CPU_FACTOR))->number = 1;
    load_entry(arena, load, RESOURCE_NAME(RESOURCE_HOST_TYPE))->text = machine_type(arena);
    load_entry(arena, load, RESOURCE_NAME(RESOURCE_HOST_MODEL))->text = machine_type(arena);
    EACH (probe, &sensors->probes[0], sensors->probe_count)
        probe_read(probe, arena, load);
    load_read(&sensors->meter, arena, load);
    apply_declared(&sensors->declared, arena, load);
    elims_read(&sensors->elims, arena, load);
    load->ailment = arena_string(arena, health_ailment(sensors->health));
    return load;
}

static void on_report_due(evutil_socket_t none, short what, void *context)
{
    struct sensors *sensors = context;
    sensors->reported_ms = clock_steady_ms();
    sensors->report(sensors->owner);
}

static void report_soon(struct sensors *sensors, int64_t delay_ms)
{
    if (!evtimer_pending(sensors->report_timer, NULL))
        loop_set_timer(sensors->report_timer,
                       MAX(delay_ms, sensors->reported_ms + SECOND_MS - clock_steady_ms()));
}

static void on_change(void *sensors)
{
    report_soon(sensors, 0);
}

static void on_second(evutil_socket_t none, short what, void *context)
{
    load_sample_queue(&((struct sensors *)context)->meter);
}

static void on_interval(evutil_socket_t none, short what, void *context)
{
    struct sensors *sensors = context;
    load_count(&sensors->meter, clock_steady_ms());
    EACH (probe, &sensors->probes[0], sensors->probe_count)
        probe_ask(probe);
    elims_refresh(&sensors->elims);
    report_soon(sensors, PROBING_MS);
}

static void take_first_readings(struct sensors *sensors)
{
    int64_t deadline_ms = clock_steady_ms() + FIRST_READING_PATIENCE_MS;
    EACH (kind, &probe_kinds[0], ARRAY_LEN(probe_kinds))
        if (*kind != &probe_of_gpus || sensors->declared.gpus != 0)
            sensors->probes[sensors->probe_count++] = (struct probe){*kind, sensors->children};
    EACH (probe, &sensors->probes[0], sensors->probe_count)
        probe_ask(probe);
    EACH (probe, &sensors->probes[0], sensors->probe_count)
        probe_await(probe, deadline_ms);
    load_begin(&sensors->meter, "/proc", clock_steady_ms());
}

struct sensors *sensors_open(struct event_base *loop, const char *host, struct declared declared,
                             void (*report)(void *owner), void *owner)
{
    if (declared.gpus > MAX_DECLARED_GPUS) {
        log_line("%ld GPUs are declared, but a host can have only %d", declared.gpus,
                 MAX_DECLARED_GPUS);
        declared.gpus = MAX_DECLARED_GPUS;
    }
    struct sensors *sensors = xcalloc(1, sizeof *sensors);
    *sensors = (struct sensors){declared, report, owner, children_open(loop)};
    sensors->elims.site = (struct elim_site){loop, sensors->children, host, on_change, sensors};
    sensors->health = health_open(loop, sensors->children, host, on_change, sensors);
    sensors->second_timer = event_new(loop, -1, EV_PERSIST, on_second, sensors);
    sensors->interval_timer = event_new(loop, -1, EV_PERSIST, on_interval, sensors);
    sensors->report_timer = evtimer_new(loop, on_report_due, sensors);
    take_first_readings(sensors);
    loop_set_timer(sensors->second_timer, SECOND_MS);
    return sensors;
}

void sensors_close(struct sensors *sensors)
{
    health_close(sensors->health);
    elims_free(&sensors->elims);
    EACH (probe, &sensors->probes[0], sensors->probe_count)
        probe_free(probe);
    children_close(sensors->children);
    event_free(sensors->second_timer);
    event_free(sensors->interval_timer);
    event_free(sensors->report_timer);
    free(sensors);
}

void sensors_configure(struct sensors *sensors, const Pb__HostSettings *settings)
{
    int64_t interval_ms = MAX(settings->load_interval_ms, SECOND_MS);
    if (interval_ms != sensors->interval_ms)
        loop_set_timer(sensors->interval_timer, interval_ms);
    sensors->interval_ms = interval_ms;
    elims_configure(&sensors->elims, settings);
    health_configure(sensors->health, settings->health_program, settings->health_interval_ms);
}
