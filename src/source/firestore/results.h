/* Turns the reply of a query into documents as its bytes arrive. It does no I/O. */
#pragma once

#include <jansson.h>

#include "source/firestore/document.h"

/* The documents of one query, or of several that each went on where the last one broke. */
struct results {
    const struct field_path *watched;
    struct view root;

    size_t count;
    struct buffer text; /* of all the documents */
    int64_t read_time;  /* the first that the server gave, or TIMESTAMP_NONE */

    /* Of the reply at hand. */
    bool is_closed;  /* its array has ended */
    json_t *failure; /* the error that stood in it, or NULL */

    struct stored_document *documents;
    size_t capacity;
    struct buffer pending, stops;
    size_t patience; /* what `pending` must hold before the next try */
    size_t element_count;
    struct conversion conversion;
};

/* Drops the documents. `results` is zeroed but for its first two members, or was used before. */
void results_clear(struct results *results);

void results_begin_reply(struct results *results);

/* False, with ERROR_LIMIT, when too many bytes have come that make no element. */
bool results_add(struct results *results, struct view bytes, struct error *error);

/* Takes the last whole documents. True if the reply was complete, and held no error. */
bool results_end_reply(struct results *results);

/* It lasts until the results change. */
struct document results_document(const struct results *results, size_t position);

void results_free(struct results *results);
