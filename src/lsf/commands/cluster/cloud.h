/* cloud.h - what commands show and do about borrowed hosts. Each returns the exit code. */
#pragma once

#include "lsf/commands/session.h"

int list_borrowed_hosts(struct session *session);
int administer_cloud(struct session *session, struct strings words); /* Those after "badmin rc". */
