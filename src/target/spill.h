/* Content that does not fit in memory. All batches share a few temporary files, since there can be
 * more batches than descriptors. A batch's pieces are chained on disk, so it costs the same memory
 * however many it has, and a file goes when no batch has a piece in it or before it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct spill_piece {
    int64_t descriptor;
    uint64_t offset;
    uint64_t size; /* 0 for no piece */
};

/* One batch's pieces. Zeroed is valid, and has none. */
struct spilled {
    struct spill_file *first_file;
    struct spill_piece last;
};

/* Zeroed is valid. */
struct spill {
    struct spill_file *oldest, *newest;
    uint64_t size;
};

/* Moves `bytes`, which are not empty, to the end of the batch's pieces, and frees them. */
bool spill_move(struct spill *spill, struct spilled *spilled, struct buffer *bytes,
                struct error *error);

/* Gives `take` the bytes in order, a little at a time. This alone runs on any thread. */
bool spill_read(const struct spilled *spilled,
                bool (*take)(void *context, struct view bytes, struct error *error), void *context,
                struct error *error);

void spill_release(struct spill *spill, struct spilled *spilled);
