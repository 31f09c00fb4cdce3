/* Fetches a list of objects ahead of their reader, as ranges on a pool of threads, and hands them
 * over in order as streams. Only the coordinator calls it. */
#pragma once

#include "io/input.h"
#include "store/store.h"

/* Borrows the store and the objects. `parallel` is 1 to STORE_MOST_WORKERS. */
struct downloads *downloads_start(struct store *store, const struct object *objects, size_t count,
                                  size_t parallel);

/* Cancels what is still under way. */
void downloads_free(struct downloads *downloads);

/* Drops what is left of the current object and gives the next one's bytes, which are checked
 * against its CRC32C before the last of them are given. Its errors name the object. */
struct input *downloads_open_next(struct downloads *downloads);

/* Fetches as much more of the current object as it takes to know that the bytes given so far were
 * the stored ones. False if they were not, or if fetching has failed at any point. */
bool downloads_verify(struct downloads *downloads, struct error *error);
