/* A table's first rows, laid out for a line of a given width. */
#pragma once

#include "cli/preview/shown.h"

struct grid_column {
    struct shown name;
    struct shown type;
    bool is_number;      /* stands to the right, and is not cut */
    bool is_bookkeeping; /* shown only if there is room; these come last */
    struct shown *cells; /* one for each row */
    size_t cell_capacity;
};

/* Zeroed is valid. */
struct grid {
    struct grid_column *columns;
    size_t column_count;
    size_t row_count;
};

/* If the columns do not fit side by side, they go below one another, with as many rows beside
 * them as fit; `shows_every_row` then repeats that for the further rows. */
void grid_write(struct buffer *out, const struct grid *grid, size_t line_width,
                bool shows_every_row);

void grid_free(struct grid *grid);
