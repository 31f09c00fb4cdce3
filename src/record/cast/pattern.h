/* Reads dates and times by a pattern with strptime's directives. Unlike strptime it knows
 * fractions of a second, and takes no year of other than the digits asked for. */
#pragma once

#include <stdint.h>

#include "base/view.h"

enum clock_half {
    HALF_NONE,
    HALF_AM,
    HALF_PM,
};

/* As written, and not yet checked against the calendar. */
struct civil_time {
    int year, month, day, hour, minute, second, nanosecond;
    int day_of_year; /* from 1, in place of the month and day; else 0 */
    int offset;      /* seconds east of UTC */
    enum clock_half half;
};

#define PATTERN_DIRECTIVES "YymdejbBaAHIMSfpzZFT%"

/* Moves `text` past the match. On failure, both it and `time` may have changed. */
bool pattern_take(struct view *text, const char *pattern, struct civil_time *time);
