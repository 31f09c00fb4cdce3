/* What the parts of the Cloud Storage driver share. */
#pragma once

#include "google/client.h"
#include "store/store.h"

struct gcs {
    struct store store;
    struct google_client client;
    char *root;
    char *bucket;
    char *endpoint;          /* with no slash at its end */
    struct buffer described; /* the name and details that `stat` lends */

    /* Each is made at its first use. */
    struct http *coordinator;
    struct http *workers[STORE_MOST_WORKERS];
};

struct http *gcs_connection(const struct gcs *gcs, struct http **slot);

/* Appends the URL of an object, or with NULL of the bucket's objects, up to where more parameters
 * can follow. `route` is "" or "/download". */
void gcs_append_url(struct buffer *url, const struct gcs *gcs, const char *route, const char *name);

/* Adds the remedy to the refusal that google_send described. */
enum attempt gcs_explain_refusal(const struct gcs *gcs, const struct http *http,
                                 struct error *error);

/* Asks, on a worker's connection, whether that generation exists. False if there is no answer. */
bool gcs_is_still_there(struct gcs *gcs, struct http *http, const struct object *object,
                        const atomic_bool *cancelled, bool *is_there, struct error *error);

bool gcs_list(struct store *store, struct listing *listing, struct error *error);
bool gcs_stat(struct store *store, const char *name, struct object *object, int64_t *asked_at,
              struct error *error);
bool gcs_read(struct store *store, size_t worker, const struct object *object, struct range *range,
              struct error *error);
