/* Appends short pieces, of which a row has many, faster than a call to memcpy does. */
#pragma once

#include "base/buffer.h"

/* Two moves that overlap cover any size from `width` to twice that. */
static inline void put_ends(char *to, struct view bytes, size_t width)
{
    memcpy(to, bytes.data, width);
    memcpy(to + bytes.size - width, bytes.data + bytes.size - width, width);
}

static inline __attribute__((always_inline)) char *put_bytes(char *to, struct view bytes)
{
    if (bytes.size >= 8 && bytes.size <= 16)
        put_ends(to, bytes, 8);
    else if (bytes.size >= 4 && bytes.size < 8)
        put_ends(to, bytes, 4);
    else if (bytes.size > 16 && bytes.size <= 32)
        put_ends(to, bytes, 16);
    else if (bytes.size)
        memcpy(to, bytes.data, bytes.size);
    return to + bytes.size;
}

static inline __attribute__((always_inline)) void put_pair(struct buffer *out, struct view first,
                                                           struct view second)
{
    size_t size = first.size + second.size;
    char *to = buffer_reserve(out, size);
    out->size += size;
    put_bytes(put_bytes(to, first), second);
}
