/* publish.h - the files that commands and other clients open, in each host's home. */
#pragma once

#include "base/error.h"
#include "model/policy.h"

/* All that those files say of the cluster, as one text that holds for any host. `others` are
 * for the commands of other families. */
const char *lsf_publication(struct arena *arena, const struct policy *policy,
                            struct settings others);

/* Writes lsf.conf, lsb.params, profile.lsf and cshrc.lsf, with this host's paths. A file that would
 * not change is left alone, so that a cluster starts on a full disk. */
bool lsf_publish(const char *publication, const char *home, struct error *err);

/* The folder of lsb.acct. */
const char *lsf_log_directory(struct arena *arena, const struct policy *policy, const char *home);

/* The value of a key, or NULL. */
const char *lsf_setting(struct settings settings, const char *key);

/* conf.c: the public keys of lsf.conf, each spelt as clients expect. */
struct settings conf_public_settings(struct arena *arena, const struct policy *policy);
