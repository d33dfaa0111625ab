/* container.h - the values of CONTAINER and EXEC_DRIVER, and the names of images. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "wire/codec.h"

#define LSF_IMAGE_VARIABLE "LSB_CONTAINER_IMAGE"

/* "runtime[image(name) options(words) starter(user)]". The last is an older way to give
 * EXEC_DRIVER's user. After a failure `rules` is as it was. */
bool lsf_parse_container(struct arena *arena, const char *text, Pb__Rules *rules,
                         struct error *err);

struct lsf_driver {
    const char *user;        /* Or NULL. */
    struct strings programs; /* Which of starter, controller and monitor it names. */
};

/* "context[user(name)] starter[path] controller[path] monitor[path]", or any of those. */
bool lsf_parse_driver(struct arena *arena, const char *text, struct lsf_driver *driver,
                      struct error *err);

/* The image of a job whose LSB_CONTAINER_IMAGE is `chosen`, which may be NULL. No runtime can take
 * the result for an option, or for more than one word. NULL on failure. */
const char *lsf_container_image(const Pb__Container *container, const char *chosen,
                                struct error *err);
