/* JSONPath (RFC 9535) queries that select at most one value: names and indexes. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/view.h"

struct path_step {
    bool is_index;
    int64_t index; /* below 0, from the end */
    struct view name;
};

struct path {
    struct path_step *steps;
    size_t count;
    struct query *owner; /* of the steps, for a path from path_parse */
};

/* Failures are ERROR_CONFIG, and leave nothing to free. */
bool path_parse(struct view text, struct path *path, struct error *error);

void path_free(struct path *path);
