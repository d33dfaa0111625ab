/* watch.h - what the core keeps for programs that watch the cluster: their tokens, the latest
 * events of jobs, and use over time. */
#pragma once

#include "controller/core/internal.h"

/* tokens.c */

bool token_restore(struct core *core, const struct entity *entity);
void handle_grant_token(struct core *core, struct call *call);
void handle_revoke_tokens(struct core *core, struct call *call);
void handle_show_tokens(struct core *core, struct call *call);

/* The one that `text` proves, unless it has expired; or NULL. */
const Pb__Token *token_shown(const struct core *core, const char *text);
void tokens_revoke_of_host(struct core *core, const char *host);
void tokens_free(struct core *core);

/* news.c */

void news_add_event(struct core *core, const struct job_event *event);
void news_add_submission(struct core *core, const struct job *job, bool held);
void handle_read_news(struct core *core, struct call *call);

/* timeline.c */

/* Call whenever the slots of the queues may have changed. */
void timeline_note(struct core *core);
bool timeline_restore(struct core *core, const struct entity *entity);
void handle_read_use(struct core *core, struct call *call);
void timeline_free(struct core *core);

/* charts.c */

Pb__UseChart *chart_create(struct arena *arena, int64_t start_ms, int64_t step_ms, size_t steps);
Pb__UseLine *chart_line(struct arena *arena, Pb__UseChart *chart, const char *queue); /* Or new. */

/* Adds the steps of `part` that lie within `chart`. They may be no longer than its own. */
void chart_add(struct arena *arena, Pb__UseChart *chart, const Pb__UseChart *part);
bool chart_is_sound(const Pb__UseChart *chart);
