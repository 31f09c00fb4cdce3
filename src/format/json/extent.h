/* Finds where a JSON value ends by its brackets and quotes alone. Its grammar is checked later. */
#pragma once

#include "format/text/cutter.h"
#include "format/text/marks.h"

enum extent_end {
    EXTENT_WHOLE,
    EXTENT_OPEN,   /* the window ends first */
    EXTENT_BROKEN, /* a line ends inside a string, or the next one cannot go on with the value */
};

/* The way through one value. Zeroed, it stands before it. */
struct extent {
    size_t depth;
    bool is_in_string;
    bool has_line_end;
};

struct extent_scan {
    struct view text;
    char line_end;
    struct marks structure;
    struct marks quotes;
};

void extent_scan_init(struct extent_scan *scan, const struct cutter *cutter);

/* Moves `at` past the value that starts there, or to the line end that breaks it. After
 * EXTENT_OPEN, it can go on from `at` in the next window. */
enum extent_end extent_find(struct extent_scan *scan, struct extent *extent, size_t *at);

static inline bool json_is_blank(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static inline size_t json_skip_blanks(struct view text, size_t at)
{
    while (at < text.size && json_is_blank(text.data[at]))
        at++;
    return at;
}
