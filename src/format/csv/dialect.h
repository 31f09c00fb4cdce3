/* The characters that give a CSV file its structure. */
#pragma once

#include "base/error.h"
#include "base/view.h"
#include "format/options.h"

#define MOST_DELIMITER_BYTES 16
#define NO_CHARACTER (-1)

struct dialect {
    char delimiter[MOST_DELIMITER_BYTES];
    size_t delimiter_size; /* 0: not known yet, or the file has one column */
    int quote;             /* ASCII, or NO_CHARACTER */
    int escape;
    bool is_spaced; /* one space after a delimiter belongs to it */
};

/* Failures are ERROR_CONFIG, and name the setting. */
bool dialect_of_options(const struct csv_options *options, struct dialect *dialect,
                        struct error *error);

/* False, with no change, if it is too long or holds a line end, the quote or the escape. */
bool dialect_set_delimiter(struct dialect *dialect, struct view delimiter);

/* If `text` starts with a line such as `sep=;`, obeys it and returns its size. Else 0. */
size_t dialect_read_sep_line(struct dialect *dialect, struct view text);
