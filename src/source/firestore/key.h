/* A value of the cursor field, and the order in which Firestore returns documents. */
#pragma once

#include <jansson.h>

#include "source/firestore/values.h"

/* Zeroed is valid, and is below every value. */
struct key {
    bool is_set;
    int64_t time;
    long double number; /* holds any integer or double exactly */
    struct buffer text; /* of a number or a string */
};

enum key_fit {
    KEY_EXACT,
    KEY_CUT,     /* only the start of a string that is long or has a NUL */
    KEY_INVALID, /* the key is then unset */
};

/* From a time, digits or text. */
enum key_fit key_read(struct key *key, enum key_type type, struct view text);

void key_set_time(struct key *key, int64_t time);
void key_copy(struct key *to, const struct key *from);
int key_compare(enum key_type type, const struct key *a, const struct key *b);

/* Text, or null for a key that is unset. */
json_t *key_to_json(enum key_type type, const struct key *key);

/* As a Value for a query. For a key that is unset, the lowest of the type. */
void key_write_value(struct buffer *out, enum key_type type, const struct key *key);

void key_free(struct key *key);

/* The order of documents with equal values, by their paths. */
int document_paths_compare(struct view a, struct view b);
