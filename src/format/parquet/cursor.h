/* A position in a data page. Each entry has two levels and, unless it is null, a value. */
#pragma once

#include "format/parquet/encodings.h"

#define DAMAGED_LEVELS "its levels are damaged"
#define DAMAGED_VALUES "its values are damaged"

/* Zeroed is valid. */
struct page_cursor {
    uint32_t entries_left;
    struct runs repetitions, definitions;
    struct encoded values;
};

/* `page` is inflated; in version 2 its levels have been moved to the end. */
bool page_cursor_open(struct page_cursor *cursor, const struct page_header *header,
                      struct view page, const struct leaf *leaf,
                      const struct dictionary *dictionary, struct error *error);

/* Moves to the start of a row, passing `rows` other starts. NULL, or what is damaged. */
const char *page_cursor_skip(struct page_cursor *cursor, const struct leaf *leaf, uint32_t rows);

void page_cursor_copy(struct page_cursor *copy, const struct page_cursor *original);
