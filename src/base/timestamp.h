/* Instants, in microseconds since 1970 UTC, and durations in microseconds. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

#define MILLISECOND INT64_C(1000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* Before every instant: stands for "none". */
#define TIMESTAMP_NONE INT64_MIN

/* Years 1 to 9999, in days since 1970: all that ISO 8601 and databases agree on. */
#define FIRST_DAY (-719162)
#define LAST_DAY 2932896

int64_t timestamp_now(void);

/* For measuring: never steps, and has no meaning as a date. */
int64_t timestamp_monotonic(void);

/* Reads RFC 3339 (also with a space for the T), or a date, which means midnight UTC. Digits
 * past the microsecond are dropped. */
bool timestamp_parse(struct view text, int64_t *instant);

/* As 2026-01-02T03:04:05.000006Z. An instant outside years 1 to 9999 is moved to their edge. */
void timestamp_append(struct buffer *out, int64_t instant);

/* The same, for a message: `timestamp_text(instant).text` lasts to the end of the statement. */
struct timestamp_text {
    char text[32];
};
struct timestamp_text timestamp_text(int64_t instant);

/* As 2026-01-02, for a day from FIRST_DAY to LAST_DAY. */
void timestamp_append_date(struct buffer *out, int64_t day);

/* As 03:04:05, then a point and `digits` digits of `fraction` unless `digits` is 0. */
void timestamp_append_clock(struct buffer *out, uint32_t second_of_day, uint32_t fraction,
                            unsigned digits);

/* Reads 90s, 36h45m, 7d and the like (units: d, h, m, s, ms), or 0, up to 1,000 years. */
bool duration_parse(struct view text, int64_t *duration);

/* Division that rounds down, so that instants before 1970 fall in the right day. */
static inline int64_t floor_divide(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}
