/* DELTA_BINARY_PACKED: integers as bit-packed differences. Functions are false on damage. */
#pragma once

#include "format/parquet/bits.h"

struct deltas {
    struct view rest;   /* after the miniblock at hand */
    struct view widths; /* of the block's miniblocks that are still to come */
    const char *packed;
    uint64_t bit;
    uint64_t last, least_delta; /* unsigned, since sums wrap */
    uint32_t left;              /* after the miniblock at hand */
    uint32_t left_in_miniblock;
    uint32_t miniblock_size, miniblock_count;
    uint8_t width;
};

bool deltas_open(struct deltas *deltas, struct view bytes);

/* What follows the last of the numbers. */
bool deltas_find_end(struct deltas deltas, struct view *after);

bool deltas_begin_miniblock(struct deltas *deltas);

static inline bool deltas_next(struct deltas *deltas, uint64_t *number)
{
    if (deltas->left_in_miniblock == 0 && !deltas_begin_miniblock(deltas))
        return false;
    unsigned low = deltas->width < 32 ? deltas->width : 32;
    uint64_t delta = load_bits(deltas->packed, deltas->bit, low);
    if (deltas->width > low)
        delta |= (uint64_t)load_bits(deltas->packed, deltas->bit + low, deltas->width - low) << low;
    deltas->bit += deltas->width;
    deltas->left_in_miniblock--;
    *number = deltas->last += deltas->least_delta + delta;
    return true;
}
