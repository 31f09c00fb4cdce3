/* Brings a value to its column's type, exactly or not at all. */
#pragma once

#include "row/row.h"
#include "singer/stream.h"

/* How a column's values are written in the files. Zeroed, only common spellings are read. */
struct spelling {
    const char *format; /* of a date or timestamp */
    char decimal_separator;
};

/* Fails with ERROR_CONFIG. */
bool cast_check(enum column_type type, const struct spelling *spelling, struct error *error);

/* The spelling of a field that is_native, in a column whose text has `spelling`. */
struct spelling cast_native_spelling(const struct spelling *spelling, struct view text);

/* Appends the value's text, or nothing for a blank, which is null. Returns NULL, or why it does not
 * fit, as words that follow the value; `out` may then hold anything. Not for COLUMN_STRING. */
const char *cast_value(enum column_type type, const struct spelling *spelling, enum value_kind kind,
                       struct view text, struct buffer *out);

/* The type of a column that a file declares. */
static inline enum column_type cast_type_of(enum value_kind kind)
{
    static const enum column_type types[VALUE_LOCAL_TIMESTAMP + 1] = {
        [VALUE_BOOLEAN] = COLUMN_BOOLEAN, [VALUE_INTEGER] = COLUMN_INTEGER,
        [VALUE_NUMBER] = COLUMN_NUMBER,   [VALUE_DECIMAL] = COLUMN_DECIMAL,
        [VALUE_DATE] = COLUMN_DATE,       [VALUE_TIMESTAMP] = COLUMN_TIMESTAMP};
    return types[kind];
}
