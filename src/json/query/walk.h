/* Moves through a JSON text that is known to be valid, without building anything. A value is a
 * view of its source text. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

/* Zeroed is valid. */
struct walk {
    struct view text;
    struct buffer stops;
    uint64_t work; /* bytes passed so far */
    struct buffer texts[2];
};

/* The members of an object or the elements of an array; any other value has none. */
struct children {
    struct view name; /* as a JSON string; without data in an array */
    struct view value;

    const char *next;
    bool is_object;
};

/* Returns the root value. */
struct view walk_begin(struct walk *walk, struct view text);

void walk_free(struct walk *walk);

struct children walk_children(struct view value);
bool walk_next(struct walk *walk, struct children *children);
size_t walk_count(struct walk *walk, struct view value);

/* A view without data if there is none. Of members with one name, the last counts. */
struct view walk_member(struct walk *walk, struct view value, struct view name);

/* A JSON string's text, which lasts until the next call with the same `side`, 0 or 1. */
struct view walk_text(struct walk *walk, struct view string, unsigned side);
