/* A map of the bytes at which a JSON string stops being plain text: quotes, backslashes and
 * control characters. With it the scanner crosses a string in one step. */
#pragma once

#include <endian.h>
#include <stdint.h>

#include "base/buffer.h"

/* Replaces `map` with a bit for each byte of `text`. Every bit past the end is a stop too. */
void stops_map(struct buffer *map, struct view text);

/* The bits from `offset` on: at least 57 of the map's, and then zeros. */
static inline uint64_t stops_from(const char *map, size_t offset)
{
    uint64_t bits;
    memcpy(&bits, map + offset / 8, sizeof bits);
    return le64toh(bits) >> offset % 8;
}

/* The first stop at or after `offset`, which is at most the size of the text. */
static inline size_t stops_next(const char *map, size_t offset)
{
    for (;; offset += 56) {
        uint64_t bits = stops_from(map, offset);
        if (__builtin_expect(bits != 0, 1))
            return offset + (unsigned)__builtin_ctzll(bits);
    }
}
