/* The text of typed values, the same for every format. Users store it, so it never changes. Each
 * function appends text with no quotes; one that returns a kind says what it wrote. */
#pragma once

#include "base/error.h"
#include "row/row.h"

/* A decimal's unscaled integer, whose digits take quadratic time, and its scale either way. */
#define LIMIT_DECIMAL_BYTES 4096
#define LIMIT_DECIMAL_SCALE 10000

#define UUID_BYTES 16
#define DURATION_BYTES 12

/* Each is its number of fraction digits. */
enum time_unit {
    UNIT_MILLISECONDS = 3,
    UNIT_MICROSECONDS = 6,
    UNIT_NANOSECONDS = 9,
};

/* The fewest digits that read back as the same number of that width, laid out as by Python's
 * repr: 1.0, 1e+16, 1e-05. NaN, Infinity and -Infinity are VALUE_STRING. */
enum value_kind value_append_double(struct buffer *out, double number);
enum value_kind value_append_float(struct buffer *out, float number);

/* `unscaled`, a big-endian two's complement integer, over 10^scale: exactly `scale` fraction
 * digits, and never an exponent. Fails only with ERROR_LIMIT. */
bool value_append_decimal(struct buffer *out, struct view unscaled, int64_t scale,
                          struct error *error);

/* Outside years 1 to 9999, or outside a day, these write the count as VALUE_INTEGER. */
enum value_kind value_append_date(struct buffer *out, int64_t day);
enum value_kind value_append_time(struct buffer *out, int64_t count, enum time_unit unit);
enum value_kind value_append_timestamp(struct buffer *out, int64_t count, enum time_unit unit);
enum value_kind value_append_local_timestamp(struct buffer *out, int64_t count,
                                             enum time_unit unit);

/* In lower case, with hyphens. */
void value_append_uuid(struct buffer *out, const char bytes[UUID_BYTES]);

/* Three little-endian unsigned integers, as {"months":1,"days":2,"milliseconds":3}. */
void value_append_duration(struct buffer *out, const char bytes[DURATION_BYTES]);
