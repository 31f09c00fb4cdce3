#include "format/parquet/delta.h"

/* The first number is in the header. It stands as a miniblock of one, with no difference. */
bool deltas_open(struct deltas *deltas, struct view bytes)
{
    *deltas = (struct deltas){.rest = bytes, .packed = bytes.data};
    uint64_t block_size, miniblocks, count, first;
    if (bytes.size == 0)
        return true; /* a page of nulls */
    if (!take_varint(&deltas->rest, &block_size) || !take_varint(&deltas->rest, &miniblocks) ||
        !take_varint(&deltas->rest, &count) || !take_varint(&deltas->rest, &first))
        return false;
    if (block_size > INT32_MAX || count > INT32_MAX || miniblocks == 0 || miniblocks > block_size ||
        block_size % (8 * miniblocks))
        return false;
    deltas->miniblock_count = (uint32_t)miniblocks;
    deltas->miniblock_size = (uint32_t)(block_size / miniblocks);
    deltas->last = (uint64_t)unzigzag(first);
    deltas->left_in_miniblock = count > 0;
    deltas->left = (uint32_t)count - deltas->left_in_miniblock;
    return true;
}

static bool begin_block(struct deltas *deltas)
{
    uint64_t least;
    if (!take_varint(&deltas->rest, &least))
        return false;
    deltas->least_delta = (uint64_t)unzigzag(least);
    return take_bytes(&deltas->rest, deltas->miniblock_count, &deltas->widths);
}

bool deltas_begin_miniblock(struct deltas *deltas)
{
    if (deltas->left == 0 || (deltas->widths.size == 0 && !begin_block(deltas)))
        return false;
    deltas->width = (uint8_t)*deltas->widths.data;
    deltas->widths = view_after(deltas->widths, 1);
    uint32_t count = (uint32_t)size_min(deltas->miniblock_size, deltas->left);
    if (deltas->width > 64 || (uint64_t)count * deltas->width > (uint64_t)deltas->rest.size * 8)
        return false;
    deltas->packed = deltas->rest.data;
    deltas->bit = 0;
    deltas->left -= count;
    deltas->left_in_miniblock = count;
    size_t padded_size = (size_t)deltas->miniblock_size / 8 * deltas->width;
    deltas->rest = view_after(deltas->rest, size_min(padded_size, deltas->rest.size));
    return true;
}

bool deltas_find_end(struct deltas deltas, struct view *after)
{
    while (deltas.left) {
        if (!deltas_begin_miniblock(&deltas))
            return false;
    }
    *after = deltas.rest;
    return true;
}
