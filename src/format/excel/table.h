/* A sheet as a table: where its header is, and how its rows become records. */
#pragma once

#include "format/excel/cells.h"
#include "format/format.h"
#include "format/header.h"

/* A reader starts with this, which is all that a decoder sees of it. */
struct sheet_table {
    struct header header;
    uint32_t first_column;
};

/* Takes the header, and the title above it, off the sheet's first `rows`, of which there is at
 * least one. `path` is for the log. */
bool sheet_table_init(struct sheet_table *table, struct view *rows, bool may_have_title,
                      const char *path, struct error *error);

struct decoder *excel_decoder_new(void);
void excel_decoder_free(struct decoder *opaque);
void excel_decode(struct decoder *opaque, const struct reader *reader, const struct chunk *chunk);
enum step excel_next(struct decoder *opaque, size_t allowance, struct row *row,
                     struct error *error);
