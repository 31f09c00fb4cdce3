/* Floats and decimals. */
#include "row/value.h"

#include <inttypes.h>
#include <math.h>

#include "row/value_shortest.h"

#define GROUP_DIGITS 9
#define GROUP_BASE 1000000000

/* A byte is worth less than 2.5 digits. */
#define MOST_GROUPS (LIMIT_DECIMAL_BYTES * 5 / 2 / GROUP_DIGITS + 2)

#define MOST_SMALL_SCALE 18

static void append_zeros(struct buffer *out, size_t count)
{
    memset(buffer_reserve(out, count), '0', count);
    out->size += count;
}

/* Writes digits / 10^scale with no exponent. */
static void append_scaled(struct buffer *out, struct view digits, int64_t scale)
{
    if (scale <= 0) {
        buffer_append(out, digits);
        append_zeros(out, view_equals(digits, VIEW("0")) ? 0 : (size_t)-scale);
    } else if ((size_t)scale < digits.size) {
        size_t whole = digits.size - (size_t)scale;
        buffer_append(out, (struct view){digits.data, whole});
        buffer_append_byte(out, '.');
        buffer_append(out, view_after(digits, whole));
    } else {
        buffer_append(out, VIEW("0."));
        append_zeros(out, (size_t)scale - digits.size);
        buffer_append(out, digits);
    }
}

/* The same for a magnitude of 64 bits and a scale up to MOST_SMALL_SCALE, written in place. */
static void append_small(struct buffer *out, bool is_negative, uint64_t magnitude, unsigned scale)
{
    size_t digits = 1;
    for (uint64_t bound = 10; digits <= MOST_SMALL_SCALE && magnitude >= bound; bound *= 10)
        digits++;
    size_t size = is_negative + size_max(digits, scale + 1) + (scale > 0);
    char *start = buffer_reserve(out, size);
    char *next = start + size;
    out->size += size;
    *start = '-';
    for (unsigned i = 0; i < scale; i++, magnitude /= 10)
        *--next = (char)('0' + magnitude % 10);
    if (scale)
        *--next = '.';
    for (; next > start + is_negative; magnitude /= 10)
        *--next = (char)('0' + magnitude % 10);
}

/* Most doubles in tables were typed with a few decimals. No two numbers of 15 digits or fewer read
 * as the same double, so one that reads back is the shortest. */
static bool append_short_double(struct buffer *out, double number)
{
    double magnitude = fabs(number);
    if (!(magnitude >= 1e-4 && magnitude < 1e11))
        return false;
    int64_t scaled = (int64_t)(magnitude * 1e4 + 0.25);
    if ((double)scaled / 1e4 != magnitude)
        return false;
    unsigned scale = 4;
    for (; scale > 1 && scaled % 10 == 0; scale--)
        scaled /= 10;
    append_small(out, number < 0, (uint64_t)scaled, scale);
    return true;
}

/* `text` is as in value_shortest.h, and is overwritten. */
static enum value_kind append_shortest(struct buffer *out, char *text, size_t size)
{
    const char *mark = text + size - (text[size - 4] == 'e' ? 4 : 5);
    int exponent = 0;
    for (const char *digit = mark + 2; digit < text + size; digit++)
        exponent = exponent * 10 + (*digit - '0');
    exponent = mark[1] == '-' ? -exponent : exponent;
    if (exponent < -4 || exponent >= 16) {
        buffer_append(out, (struct view){text, size});
        return VALUE_NUMBER;
    }
    if (text[0] == '-')
        buffer_append_byte(out, *text++);
    if (text[1] == '.') {
        text[1] = text[0];
        text++;
    }
    struct view digits = view_between(text, mark);
    int64_t scale = (int64_t)digits.size - 1 - exponent;
    append_scaled(out, digits, scale);
    if (scale <= 0)
        buffer_append(out, VIEW(".0"));
    return VALUE_NUMBER;
}

static enum value_kind append_not_finite(struct buffer *out, double number)
{
    buffer_append(out, view_of(isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity"));
    return VALUE_STRING;
}

enum value_kind value_append_double(struct buffer *out, double number)
{
    char text[SHORTEST_BYTES];
    if (append_short_double(out, number))
        return VALUE_NUMBER;
    return isfinite(number) ? append_shortest(out, text, shortest_double(text, number))
                            : append_not_finite(out, number);
}

enum value_kind value_append_float(struct buffer *out, float number)
{
    char text[SHORTEST_BYTES];
    return isfinite(number) ? append_shortest(out, text, shortest_float(text, number))
                            : append_not_finite(out, number);
}

/* A magnitude in base 10^9, least group first. */
struct magnitude {
    size_t count;
    uint32_t groups[MOST_GROUPS];
};

/* Shifts left by up to 32 bits, and adds. */
static void shift_and_add(struct magnitude *magnitude, unsigned bits, uint64_t carry)
{
    for (size_t i = 0; i < magnitude->count; i++) {
        carry += (uint64_t)magnitude->groups[i] << bits;
        magnitude->groups[i] = (uint32_t)(carry % GROUP_BASE);
        carry /= GROUP_BASE;
    }
    for (; carry; carry /= GROUP_BASE)
        magnitude->groups[magnitude->count++] = (uint32_t)(carry % GROUP_BASE);
}

/* A negative number's magnitude is its inverted bits plus one; `sign` is 0 or 0xff. */
static void read_magnitude(struct magnitude *magnitude, struct view bytes, unsigned char sign)
{
    magnitude->count = 1;
    magnitude->groups[0] = 0;
    while (bytes.size) {
        unsigned count = (unsigned)size_min(bytes.size, 4);
        uint32_t word = 0;
        for (unsigned i = 0; i < count; i++)
            word = word << 8 | (unsigned char)(bytes.data[i] ^ sign);
        shift_and_add(magnitude, 8 * count, word);
        bytes = view_after(bytes, count);
    }
    if (sign)
        shift_and_add(magnitude, 0, 1);
}

/* Writes backwards from `end`. */
static struct view write_magnitude(const struct magnitude *magnitude, char *end)
{
    char *first = end;
    for (size_t i = 0; i < magnitude->count; i++) {
        const char *goal = first - (i + 1 < magnitude->count ? GROUP_DIGITS : 1);
        for (uint32_t group = magnitude->groups[i]; group || first > goal; group /= 10)
            *--first = (char)('0' + group % 10);
    }
    return view_between(first, end);
}

/* False if it does not fit in 64 bits. */
static bool read_small(struct view unscaled, bool is_negative, uint64_t *magnitude)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < unscaled.size; i++) {
        if (bits >> 55)
            return false;
        bits = bits << 8 | (unsigned char)(is_negative ? ~unscaled.data[i] : unscaled.data[i]);
    }
    *magnitude = bits + is_negative;
    return true;
}

bool value_append_decimal(struct buffer *out, struct view unscaled, int64_t scale,
                          struct error *error)
{
    if (unscaled.size > LIMIT_DECIMAL_BYTES)
        return error_set(error, ERROR_LIMIT, "a decimal of %zu bytes is past the limit of %d",
                         unscaled.size, LIMIT_DECIMAL_BYTES);
    if (scale > LIMIT_DECIMAL_SCALE || scale < -LIMIT_DECIMAL_SCALE)
        return error_set(error, ERROR_LIMIT,
                         "a decimal's scale of %" PRId64 " is past the limit of %d", scale,
                         LIMIT_DECIMAL_SCALE);
    bool is_negative = unscaled.size && unscaled.data[0] & 0x80;
    uint64_t small;
    if (scale >= 0 && scale <= MOST_SMALL_SCALE && read_small(unscaled, is_negative, &small)) {
        append_small(out, is_negative, small, (unsigned)scale);
        return true;
    }
    struct magnitude magnitude;
    char digits[MOST_GROUPS * GROUP_DIGITS];
    read_magnitude(&magnitude, unscaled, is_negative ? 0xff : 0);
    if (is_negative)
        buffer_append_byte(out, '-');
    append_scaled(out, write_magnitude(&magnitude, digits + sizeof digits), scale);
    return true;
}
