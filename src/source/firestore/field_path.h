/* The place of a field in a document. Zeroed is valid, and names none. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct field_path {
    struct buffer *names; /* from the top down */
    size_t count, capacity;
    struct buffer spelled; /* as a query wants it */
};

/* Dots part the names. A name may be in backticks, and must be if it has a dot or starts with one
 * of those. Fails with ERROR_CONFIG; free the path either way. */
bool field_path_parse(struct field_path *path, const char *text, struct error *error);

void field_path_free(struct field_path *path);
