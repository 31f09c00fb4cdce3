/* The Singer catalog: what discovery says of a stream, and what the user's copy asks of it.
 * Failures are ERROR_CONFIG. */
#pragma once

#include "singer/stream.h"

/* A new element for the catalog's `streams`. */
json_t *catalog_entry(const struct stream *stream);

/* Checks the shape that catalog_apply relies on. */
bool catalog_check(const json_t *catalog, struct error *error);

/* The name of one of the catalog's streams; NULL past the last. */
const char *catalog_stream_name(const json_t *catalog, size_t position);

/* Takes over the selection, the key and the replication method. A stream that the catalog lacks
 * is not selected, but a column that it lacks is: catalogs are cached, and columns get added. */
bool catalog_apply(const json_t *catalog, struct stream *stream, struct error *error);
