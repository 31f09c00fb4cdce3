/* Undoes the compression of a whole file, which is known by its first bytes and never by its
 * name: gzip, bzip2, xz or zstd, with any number of members, and up to LIMIT_COMPRESSION_LAYERS
 * inside one another. Checksums are verified. */
#pragma once

#include "io/input.h"

/* Borrows `stored`. NULL on failure. */
struct decompression *decompression_open(struct input *stored, struct error *error);

/* The plain bytes: `stored` itself if it is not compressed. */
struct input *decompression_input(struct decompression *decompression);

void decompression_free(struct decompression *decompression);
