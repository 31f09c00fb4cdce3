/* A store of any number of objects, made up as they are listed. Each has its number in its name
 * and was written `step` after the one before. They are listed in a scattered order. */
#pragma once

#include <stdio.h>

#include "base/timestamp.h"
#include "store/store.h"

#define MADE_UP_START (20480 * DAY)

struct made_up_store {
    struct store store;
    size_t first;
    size_t count;
    int64_t step;
    int64_t clock;
    int padding; /* so many more bytes in each name, up to 900 */
};

static bool made_up_list(struct store *store, struct listing *listing, struct error *error)
{
    const struct made_up_store *self = (const struct made_up_store *)store;
    const size_t prime = 15485863;
    listing->began = self->clock;
    for (size_t i = 0; i < self->count; i++) {
        size_t number = self->first + i * prime % self->count;
        char name[1024];
        snprintf(name, sizeof name, "cdc/2026-01-27T00:00:00+00:00_%09zu%*s.avro", number,
                 self->padding, "");
        int64_t time = MADE_UP_START + (int64_t)number * self->step;
        struct object object = {
            .name = name, .generation = 7, .size = 1, .created = time, .updated = time};
        if (view_starts_with(view_of(name), view_of(listing->prefix)) &&
            (!listing->start_offset || strcmp(name, listing->start_offset) >= 0) &&
            !listing->visit(listing->context, &object, error))
            return false;
    }
    return true;
}

/* Its clock stands a year after the first object. */
static struct made_up_store made_up_store(size_t count, int64_t step)
{
    return (struct made_up_store){.store = {.root = "gs://bucket/", .list = made_up_list},
                                  .count = count,
                                  .step = step,
                                  .clock = MADE_UP_START + 365 * DAY};
}
