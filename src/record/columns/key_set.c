#include "record/columns/key_set.h"

#include <stdlib.h>

#include "base/memory.h"

#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

/* The hash stands for the key: two that share one cost a needless number, and lose nothing. */
struct key_slot {
    uint64_t hash;
    uint64_t round;
    uint64_t last_number;
};

static uint64_t hash_on(uint64_t hash, struct view text)
{
    for (size_t i = 0; i < text.size; i++)
        hash = (hash ^ (uint8_t)text.data[i]) * FNV_PRIME;
    return hash;
}

static struct key_slot *slot_for(const struct key_set *keys, uint64_t hash)
{
    for (size_t at = hash ^ (hash >> 32);; at++) {
        struct key_slot *slot = &keys->slots[at & (keys->capacity - 1)];
        if (slot->round != keys->round || slot->hash == hash)
            return slot;
    }
}

static void grow(struct key_set *keys)
{
    struct key_set old = *keys;
    keys->capacity = size_max(2 * old.capacity, 16);
    keys->slots = memory_new(keys->capacity, sizeof *keys->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].round == old.round)
            *slot_for(keys, old.slots[i].hash) = old.slots[i];
    }
    free(old.slots);
}

void key_set_add(struct key_set *keys, struct view name, struct buffer *out)
{
    if (2 * keys->count >= keys->capacity)
        grow(keys);
    size_t start = out->size;
    uint64_t hash = hash_on(FNV_BASIS, name);
    struct key_slot *first = slot_for(keys, hash), *slot = first;
    while (slot->round == keys->round) {
        out->size = start;
        buffer_append_byte(out, '#');
        buffer_append_unsigned(out, ++first->last_number);
        hash = hash_on(first->hash, view_after(buffer_view(out), start));
        slot = slot_for(keys, hash);
    }
    *slot = (struct key_slot){hash, keys->round, 1};
    keys->count++;
}

void key_set_free(struct key_set *keys)
{
    free(keys->slots);
    *keys = (struct key_set){0};
}
