/* Firestore's typed values as plain JSON. Users store that text, so it never changes. */
#pragma once

#include "source/firestore/field_path.h"
#include "source/firestore/tokens.h"

/* The types that a cursor can follow, and then the rest. */
enum key_type {
    KEY_TIMESTAMP,
    KEY_NUMBER,
    KEY_STRING,
    KEY_OTHER,
    KEY_MISSING,
};

/* As cursor_field_type spells them. */
extern const char *const key_type_names[KEY_OTHER];

struct conversion {
    struct json_tokens tokens;
    struct buffer *out;
    struct view root; /* of the database's names, with its last slash */
    const struct field_path *watched;

    /* The watched field, if it was met. */
    enum key_type key_type;
    struct view key_source; /* its Value, as sent */
    struct buffer key;      /* its plain JSON */

    struct buffer unquoted;
};

/* Takes a document's `fields` and appends an object. */
bool convert_fields(struct conversion *conversion);

/* Takes a time and appends it, without quotes and with six fraction digits or more. */
bool convert_time(struct conversion *conversion);
