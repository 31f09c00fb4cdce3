/* Text as a terminal shows it. Only the main thread calls these. */
#pragma once

#include "base/buffer.h"

/* The widest line, and so the most of a value that is kept. */
#define WIDEST_SHOWN 1000

struct shown {
    char *text;   /* with escapes in place of all that could steer a terminal */
    size_t width; /* in the terminal's cells */
};

/* The caller frees `text`. */
struct shown shown_of(struct view text);

/* The same for a JSON value. A string has its quotes only where it could be misread without. */
struct shown shown_of_value(struct view json);

/* Appends exactly `width` cells: padded, or cut with an ellipsis. */
void shown_append(struct buffer *line, struct shown shown, size_t width, bool is_to_the_right);

/* How many cells a line of stdout has. */
size_t shown_line_width(void);
