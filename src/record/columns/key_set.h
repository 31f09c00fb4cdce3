/* The keys of an object that is being written, so that none is written twice. Reused from object to
 * object by one thread. Zeroed is valid. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

struct key_set {
    struct key_slot *slots;
    size_t count, capacity;
    uint64_t round; /* a slot of an earlier one is empty */
};

/* Comes before each object. */
static inline void key_set_clear(struct key_set *keys)
{
    keys->round++;
    keys->count = 0;
}

/* Adds `name`. If it is taken, adds it with the first free one of #2, #3 and so on, and appends
 * that ending to `out`. */
void key_set_add(struct key_set *keys, struct view name, struct buffer *out);

void key_set_free(struct key_set *keys);
