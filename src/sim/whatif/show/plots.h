/* plots.h - the pictures of a study. Their size does not depend on the number of jobs. */
#pragma once

#include "sim/whatif/show/document.h"

void plots_put(struct buffer *out, struct study *study, const struct comparison *comparison,
               enum picture picture);
