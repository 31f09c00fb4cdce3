/* Cloud Storage, through its JSON API. */
#pragma once

#include "google/options.h"
#include "store/store.h"

/* `bucket` is a bare name; the options are borrowed until `close`. Checks the credentials that are
 * at hand (ERROR_CONFIG) but makes no request. NULL on failure. */
struct store *gcs_store_open(const char *bucket, const struct google_options *options,
                             struct error *error);

/* The same with the read-write scope, and with `put`, `copy` and `remove`. */
struct store *gcs_store_open_to_write(const char *bucket, const struct google_options *options,
                                      struct error *error);

/* Appends the object at a gs:// credentials_path, read with the default credentials. */
bool gcs_read_stored_key(const struct google_options *options, struct buffer *out,
                         struct error *error);
