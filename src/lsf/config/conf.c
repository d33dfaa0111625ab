/* conf.c - lsf.conf, and what of it commands and other clients get to see. */
#include "base/units.h"
#include "lsf/config/cloud.h"
#include "lsf/config/common.h"
#include "lsf/config/conduct.h"
#include "lsf/config/publish.h"
#include "lsf/syntax/values.h"

#include <ctype.h>

static bool read_unit(struct builder *builder, const struct key *key, const struct entry *entry,
                      void *field, struct error *err)
{
    int64_t unit;
    if (!units_parse_size(arena_printf(builder->arena, "1%s", entry->value), 0, &unit) || !unit ||
        !isalpha((unsigned char)*entry->value))
        return FAIL(err, "expected KB, MB, GB, TB or PB, but found \"%s\"", entry->value);
    *(int64_t *)field = unit;
    return true;
}

/* These only check a value: it is the commands that act on it. */
static bool check_flag(struct builder *builder, const struct key *key, const struct entry *entry,
                       void *field, struct error *err)
{
    return read_flag(builder, key, entry, &(bool){false}, err);
}

static bool check_integer(struct builder *builder, const struct key *key, const struct entry *entry,
                          void *field, struct error *err)
{
    return read_integer(builder, key, entry, &(int64_t){0}, err);
}

static bool check_text(struct builder *builder, const struct key *key, const struct entry *entry,
                       void *field, struct error *err)
{
    return !strchr(entry->value, '"') || !strchr(entry->value, '\'') ||
           FAIL(err, "it may hold single or double quotes, but not both");
}

static bool check_absolute_path(struct builder *builder, const struct key *key,
                                const struct entry *entry, void *field, struct error *err)
{
    return *entry->value == '/' ||
           FAIL(err, "expected a path that begins with /, but found \"%s\"", entry->value);
}

static bool read_absolute_path(struct builder *builder, const struct key *key,
                               const struct entry *entry, void *field, struct error *err)
{
    return check_absolute_path(builder, key, entry, field, err) &&
           read_text(builder, key, entry, field, err);
}

#define FIELD(name) offsetof(struct builder, name)
#define PUBLIC .is_public = true

static const struct key keys[] = {
    {"LSF_UNIT_FOR_LIMITS", read_unit, FIELD(unit), .fallback = "MB", PUBLIC,
     .doc = "The unit of a size that has no suffix."},
    {"LSB_JOB_MEMLIMIT", read_flag, FIELD(policy.enforce_memory_limit), .fallback = "Y", PUBLIC,
     .doc = "Y: a job whose processes together pass its memory limit is killed."},
    {"LSB_MEMLIMIT_ENFORCE", read_flag, FIELD(enforce_memory_anyway),
     .doc = "Y: as LSB_JOB_MEMLIMIT=Y, whatever that says."},
    {"LSB_TIME_RESERVE_NUMJOBS", read_integer, FIELD(reserving_jobs), .min = 1,
     .doc = "How many jobs reserve at once in a queue with SLOT_RESERVE or RESOURCE_RESERVE."},
    {"LSB_GPU_REQ", read_gpus, FIELD(policy.default_gpus),
     .doc = "What a request for GPUs means by what it leaves open. Unset: num=1."},
    {"LSB_GPU_NEW_SYNTAX", .doc = "bsub -gpu and GPU_REQ always work."},
    {"LSF_GPU_AUTOCONFIG", .doc = "Hosts always report their GPUs."},
    {"LSB_BSUB_PARSE_SCRIPT", check_flag, .fallback = "Y", PUBLIC,
     .doc = "Y: bsub FILE reads the #BSUB lines of a file that has some."},
    {"LSB_STDOUT_DIRECT", check_flag, PUBLIC,
     .doc = "Y: output goes to its file as it is written, and the report comes last."},
    {"LSB_MAX_PACK_JOBS", check_integer, PUBLIC,
     .doc = "Most jobs of bsub -pack in one request, up to 2000. 0 turns -pack off."},
    {"LSB_PACK_SKIP_ERROR", check_flag, PUBLIC, .doc = "Y: bsub -pack goes on after a bad line."},
    {"LSB_SUBK_SHOW_EXEC_HOST", check_flag, PUBLIC, .doc = "Y: bsub -K says where the job starts."},
    {"LSB_BJOBS_FORMAT", check_text, PUBLIC, .doc = "The default for bjobs -o."},
    {"LSB_BJOBS_CONSISTENT_EXIT_CODE", check_flag, PUBLIC,
     .doc = "Y: bjobs exits 255 unless it lists an unfinished job."},
    {"LSB_SHORT_HOSTLIST", check_flag, PUBLIC,
     .doc = "1: bjobs writes 4*host, not the host 4 times."},
    {"LSB_NTRIES", check_integer, .min = 1, PUBLIC,
     .doc = "How often a command tries to reach the cluster. Unset: until it answers."},
    {"SLUICE_LSID_BANNER", check_text, PUBLIC,
     .doc = "Replaces the first line of lsid. Sluice's own."},
    {"LSF_SERVERDIR", read_absolute_path, FIELD(policy.duties.elim_directory), PUBLIC,
     .doc = "Where each host finds the site's programs: elim, esub, echkpnt and so on."},
    /* Not LSB_SHAREDIR, in which a site's old LSF may still be keeping its own logs. */
    {"SLUICE_SHAREDIR", check_absolute_path,
     .doc = "Holds CLUSTER/logdir/lsb.acct, and is published as LSB_SHAREDIR. Sluice's own."},
    {"SLUICE_LOAD_INTERVAL", read_integer, FIELD(policy.duties.load_interval_ms), .min = 1,
     .max = 15, .scale = SECOND_MS, .fallback = "15",
     .doc = "Seconds between a host's reports of its load. Sluice's own."},
    {"SLUICE_HEALTH_CHECK", read_absolute_path, FIELD(policy.duties.health_program),
     .doc = "A program that each host runs. While it fails, the host is closed. Sluice's own."},
    {"SLUICE_HEALTH_INTERVAL", read_integer, FIELD(policy.duties.health_interval_ms), .min = 1,
     .scale = SECOND_MS, .fallback = "60",
     .doc = "Seconds between runs of SLUICE_HEALTH_CHECK. Sluice's own."},
    /* clang-format off */
    CONDUCT_CONF_KEYS(FIELD(policy.conduct))
    CLOUD_CONF_KEYS(FIELD(policy.cloud))
    /* clang-format on */
    {"LSB_BJOBS_PENDREASON_LEVEL", check_integer, .max = 3, PUBLIC,
     .doc = "The level of detail, from 0 to 3, that bjobs -p gives."},
    {"LSB_BQUEUES_FORMAT", check_text, PUBLIC, .doc = "The default for bqueues -o."},
    {"LSB_BHOSTS_FORMAT", check_text, PUBLIC, .doc = "The default for bhosts -o."},
    {"LSF_LSLOAD_FORMAT", check_text, PUBLIC, .doc = "The default for lsload -o."},
    {"LSB_ESUB_METHOD", check_text, PUBLIC,
     .doc = "Filters, esub.NAME, that every bsub and bmod runs."},
    {"LSF_CONFDIR", check_text,
     .doc = "Where lsf.shared and lsf.cluster are, if not beside lsf.conf."},
    {"LSB_CONFDIR", check_text,
     .doc = "Where CLUSTER/configdir is, if not in lsbatch/ beside lsf.conf."},
};

static void begin_conf(struct builder *builder, void *draft)
{
    builder->shown = &builder->policy.client_settings;
}

static void finish_conf(struct builder *builder, void *draft, struct place place)
{
    builder->policy.enforce_memory_limit |= builder->enforce_memory_anyway;
}

/* Sites' files hold hundreds of keys for parts of LSF that Sluice does not have. */
const struct section_kind conf_section = {
    FILE_CONF,
    "lsf.conf",
    BODY_PAIRS,
    KEYS(keys),
    "LSB_MBD_PORT LSB_NCPU_ENFORCE LSB_SBD_PORT LSB_SHAREDIR LSF_AUTH LSF_LIM_PORT LSF_LOGDIR "
    "LSF_LOG_MASK LSF_MASTER_LIST LSF_RES_PORT LSF_SERVER_HOSTS LSF_STRICT_RESREQ "
    "LSF_STRIP_DOMAIN LSB_JOB_CPULIMIT LSB_RESOURCE_ENFORCE",
    .unsupported_prefixes = "LSF_ LSB_ EGO_ XLSF_ MQTT_ DAEMON_",
    .begin = begin_conf,
    .finish = finish_conf,
};

static const char *public_value(struct arena *arena, const struct policy *policy,
                                const struct key *key, const char *value)
{
    bool flag;
    if (key->offset == FIELD(policy.enforce_memory_limit))
        return policy->enforce_memory_limit ? "Y" : "N";
    if (key->read == check_flag && lsf_parse_flag(value, &flag))
        return flag ? "Y" : "N";
    if (key->read == read_unit)
        return arena_printf(arena, "%cB", toupper((unsigned char)*value));
    if (key->read == check_text)
        return arena_printf(arena, strchr(value, '"') ? "'%s'" : "\"%s\"", value);
    return value;
}

struct settings conf_public_settings(struct arena *arena, const struct policy *policy)
{
    struct settings shown = {0};
    EACH (setting, policy->client_settings.items, policy->client_settings.count) {
        const struct key *key = section_key(&conf_section, setting->key);
        if (key->is_public)
            settings_put(arena, &shown, key->name,
                         public_value(arena, policy, key, setting->value));
    }
    /* It belongs in lsb.params, but Nextflow looks here. */
    if (policy->reserve_per_task)
        settings_put(arena, &shown, "RESOURCE_RESERVE_PER_TASK", "Y");
    return shown;
}
