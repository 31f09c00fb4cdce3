/* Dates, times, UUIDs and durations. */
#include "row/value.h"

#include <endian.h>

#include "base/timestamp.h"

#define SECONDS_IN_DAY (DAY / SECOND)

struct seconds {
    int64_t whole;
    uint32_t fraction;
};

static inline struct seconds divide(int64_t count, int64_t in_second)
{
    int64_t rest = count % in_second;
    return (struct seconds){floor_divide(count, in_second),
                            (uint32_t)(rest < 0 ? rest + in_second : rest)};
}

/* A division by a constant is a multiplication. */
static struct seconds to_seconds(int64_t count, enum time_unit unit)
{
    return unit == UNIT_MICROSECONDS   ? divide(count, 1000000)
           : unit == UNIT_MILLISECONDS ? divide(count, 1000)
                                       : divide(count, 1000000000);
}

static enum value_kind append_count(struct buffer *out, int64_t count)
{
    buffer_append_integer(out, count);
    return VALUE_INTEGER;
}

enum value_kind value_append_date(struct buffer *out, int64_t day)
{
    if (day < FIRST_DAY || day > LAST_DAY)
        return append_count(out, day);
    timestamp_append_date(out, day);
    return VALUE_DATE;
}

enum value_kind value_append_time(struct buffer *out, int64_t count, enum time_unit unit)
{
    struct seconds seconds = to_seconds(count, unit);
    if (count < 0 || seconds.whole >= SECONDS_IN_DAY)
        return append_count(out, count);
    timestamp_append_clock(out, (uint32_t)seconds.whole, seconds.fraction, unit);
    return VALUE_TIME;
}

enum value_kind value_append_local_timestamp(struct buffer *out, int64_t count, enum time_unit unit)
{
    struct seconds seconds = to_seconds(count, unit);
    int64_t day = floor_divide(seconds.whole, SECONDS_IN_DAY);
    if (day < FIRST_DAY || day > LAST_DAY)
        return append_count(out, count);
    timestamp_append_date(out, day);
    buffer_append_byte(out, 'T');
    timestamp_append_clock(out, (uint32_t)(seconds.whole - day * SECONDS_IN_DAY), seconds.fraction,
                           unit);
    return VALUE_LOCAL_TIMESTAMP;
}

enum value_kind value_append_timestamp(struct buffer *out, int64_t count, enum time_unit unit)
{
    if (value_append_local_timestamp(out, count, unit) == VALUE_INTEGER)
        return VALUE_INTEGER;
    buffer_append_byte(out, 'Z');
    return VALUE_TIMESTAMP;
}

void value_append_uuid(struct buffer *out, const char bytes[UUID_BYTES])
{
    static const char hex[] = "0123456789abcdef";
    for (size_t i = 0; i < UUID_BYTES; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            buffer_append_byte(out, '-');
        buffer_append_byte(out, hex[(unsigned char)bytes[i] >> 4]);
        buffer_append_byte(out, hex[bytes[i] & 15]);
    }
}

void value_append_duration(struct buffer *out, const char bytes[DURATION_BYTES])
{
    static const char *const keys[] = {"{\"months\":", ",\"days\":", ",\"milliseconds\":"};
    uint32_t parts[COUNT_OF(keys)];
    memcpy(parts, bytes, sizeof parts);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        buffer_append(out, view_of(keys[i]));
        buffer_append_unsigned(out, le32toh(parts[i]));
    }
    buffer_append_byte(out, '}');
}
