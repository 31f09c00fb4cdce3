/* Bytes that are written once and read back: in memory at first, then in a temporary file that
 * has no name, so that nothing outlives the process. A zeroed spool is valid and empty. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

struct spool {
    size_t memory_limit; /* the most to keep in memory; the caller sets it */
    uint64_t size;

    struct buffer memory;
    bool is_on_disk;
    int descriptor;
};

bool spool_append(struct spool *spool, struct view bytes, struct error *error);

/* Appends to `out` the `count` bytes at `offset`, or those that there are. */
bool spool_read(const struct spool *spool, uint64_t offset, size_t count, struct buffer *out,
                struct error *error);

/* Leaves it empty, with the same limit. */
void spool_free(struct spool *spool);
