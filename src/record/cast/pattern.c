#include "record/cast/pattern.h"

#include "record/cast/take.h"

static bool take_number(struct view *text, size_t least, size_t most, int *number)
{
    size_t count = 0;
    for (*number = 0; count < most && has_digit_at(*text, count); count++)
        *number = *number * 10 + (text->data[count] - '0');
    *text = view_after(*text, count);
    return count >= least;
}

/* Digits past the nanosecond must be zeros, since they would be lost. */
static bool take_fraction(struct view *text, int *nanosecond)
{
    struct view digits = take_digits(text);
    *nanosecond = 0;
    for (size_t i = 0; i < 9; i++)
        *nanosecond = *nanosecond * 10 + (i < digits.size ? digits.data[i] - '0' : 0);
    for (size_t i = 9; i < digits.size; i++) {
        if (digits.data[i] != '0')
            return false;
    }
    return digits.size > 0;
}

/* An English name, whole or as its first three letters. Returns its number from 1, or 0. */
static int take_name(struct view *text, const char *const *names, int count)
{
    for (int i = 0; i < count; i++) {
        if (take_word(text, view_of(names[i])) || take_word(text, (struct view){names[i], 3}))
            return i + 1;
    }
    return 0;
}

static bool take_month(struct view *text, int *month)
{
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    *month = take_name(text, names, COUNT_OF(names));
    if (*month == 9)
        take_word(text, VIEW("t"));
    return *month > 0;
}

static bool take_weekday(struct view *text)
{
    static const char *const names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday"};
    return take_name(text, names, COUNT_OF(names)) > 0;
}

/* Other names of zones, such as CST and IST, stand for several. */
static bool take_zone(struct view *text, int *offset)
{
    if (take_word(text, VIEW("z")))
        return true;
    bool is_named = take_word(text, VIEW("utc")) || take_word(text, VIEW("gmt"));
    bool is_west = take_byte(text, '-');
    if (!is_west && !take_byte(text, '+'))
        return is_named;
    int hours, minutes = 0;
    if (!take_number(text, 2, 2, &hours) ||
        ((take_byte(text, ':') || has_digit_at(*text, 0)) && !take_number(text, 2, 2, &minutes)))
        return false;
    *offset = (hours * 60 + minutes) * (is_west ? -60 : 60);
    return hours < 24 && minutes < 60;
}

static bool take_second(struct view *text, const char *rest, struct civil_time *time)
{
    if (!take_number(text, 2, 2, &time->second))
        return false;
    bool has_own_fraction = *rest == '.' || *rest == ',';
    if (has_own_fraction || !has_digit_at(*text, 1) ||
        !(take_byte(text, '.') || take_byte(text, ',')))
        return true;
    return take_fraction(text, &time->nanosecond);
}

static bool take_half(struct view *text, enum clock_half *half)
{
    if (take_word(text, VIEW("am")))
        *half = HALF_AM;
    else if (take_word(text, VIEW("pm")))
        *half = HALF_PM;
    else
        return false;
    return true;
}

/* `least` is the fewest digits of a number that has at most two. */
static bool take_directive(struct view *text, const char *directive, size_t least,
                           struct civil_time *time)
{
    switch (*directive) {
    case 'Y':
        return take_number(text, 4, 4, &time->year);
    case 'y':
        if (!take_number(text, 2, 2, &time->year))
            return false;
        time->year += time->year < 69 ? 2000 : 1900;
        return true;
    case 'm':
        return take_number(text, least, 2, &time->month);
    case 'd':
    case 'e':
        return take_number(text, least, 2, &time->day);
    case 'j':
        return take_number(text, 3, 3, &time->day_of_year) && time->day_of_year > 0;
    case 'b':
    case 'B':
        return take_month(text, &time->month);
    case 'a':
    case 'A':
        return take_weekday(text);
    case 'H':
    case 'I':
        return take_number(text, least, 2, &time->hour);
    case 'M':
        return take_number(text, 2, 2, &time->minute);
    case 'S':
        return take_second(text, directive + 1, time);
    case 'f':
        return take_fraction(text, &time->nanosecond);
    case 'p':
        return take_half(text, &time->half);
    case 'z':
    case 'Z':
        return take_zone(text, &time->offset);
    case 'F':
        return pattern_take(text, "%Y-%m-%d", time);
    case 'T':
        return pattern_take(text, "%H:%M:%S", time);
    default:
        return take_byte(text, '%');
    }
}

static bool is_number_directive(const char *pattern)
{
    return pattern[0] == '%' && pattern[1] && strchr("YymdejHIMS", pattern[1]);
}

bool pattern_take(struct view *text, const char *pattern, struct civil_time *time)
{
    for (const char *before = ""; *pattern; pattern++) {
        const char *at = pattern;
        if (*at == '%') {
            /* Numbers with nothing between them can only be told apart at their full width. */
            bool is_packed = is_number_directive(before) || is_number_directive(at + 2);
            if (!take_directive(text, ++pattern, is_packed ? 2 : 1, time))
                return false;
        } else if (*at == ' ' ? !take_blanks(text) && *before != ' ' : !take_byte(text, *at)) {
            return false;
        }
        before = at;
    }
    return true;
}
