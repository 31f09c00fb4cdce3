#include "format/excel/table.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/memory.h"

/* A longer run of empty rows says no more than this one. */
#define MOST_GAP_ROWS 1000

static uint32_t first_filled_column(struct view rows)
{
    uint32_t first = UINT32_MAX;
    for (struct sheet_row row; cells_next_row(&rows, &row);) {
        for (struct cell cell; cells_next(&row.cells, &cell) && cell.column < first;) {
            if (header_trim(cell.text).size)
                first = cell.column;
        }
    }
    return first;
}

static struct outline outline_of(struct view cells, uint32_t first_column)
{
    struct outline outline = {0};
    for (struct cell cell; cells_next(&cells, &cell);) {
        if (cell.column >= first_column)
            outline_add(&outline, cell.column - first_column, cell.text);
    }
    return outline;
}

static void pass_title(struct view *rows, const char *path)
{
    uint32_t first_column = first_filled_column(*rows);
    struct outline *outlines = NULL;
    size_t count = 0, capacity = 0;
    uint64_t previous = 0;
    struct view rest = *rows;
    for (struct sheet_row row; cells_next_row(&rest, &row); previous = row.number) {
        size_t added = row.number > previous ? size_min(row.number - previous, MOST_GAP_ROWS) : 1;
        while (added--)
            outlines = memory_extend(outlines, count++, &capacity, sizeof *outlines);
        outlines[count - 1] = outline_of(row.cells, first_column);
    }
    size_t header = header_find(outlines, count);
    header_note_title(outlines, count, header, path, "excel.skip_rows");
    header_note_doubt(outlines, count, header, path, "excel.skip_rows");
    header_note_values(outlines, count, header, path, "excel.skip_rows", "put names above it");
    for (size_t i = 0; i < header && i < count; i++) {
        struct sheet_row title;
        if (outlines[i].filled)
            cells_next_row(rows, &title);
    }
    free(outlines);
}

/* Headings that span columns leave blanks, above a row that names them all. */
static void warn_of_two_rows(struct view rows, const char *path)
{
    struct sheet_row upper, lower;
    if (!cells_next_row(&rows, &upper) || !cells_next_row(&rows, &lower))
        return;
    uint32_t first_column = first_filled_column(rows);
    struct outline above = outline_of(upper.cells, first_column);
    struct outline below = outline_of(lower.cells, first_column);
    if (below.filled == below.width && above.filled + 1 < below.filled)
        log_warning("%s: the header, row %" PRIu64 ", leaves columns unnamed; if the names are in "
                    "row %" PRIu64 ", set excel.skip_rows to %" PRIu64,
                    path, upper.number, lower.number, lower.number - 1);
}

bool sheet_table_init(struct sheet_table *table, struct view *rows, bool may_have_title,
                      const char *path, struct error *error)
{
    if (may_have_title) {
        pass_title(rows, path);
        warn_of_two_rows(*rows, path);
    }
    table->first_column = first_filled_column(*rows);
    struct sheet_row row = {0};
    cells_next_row(rows, &row);
    struct view *names = NULL;
    size_t count = 0, capacity = 0;
    for (struct cell cell; cells_next(&row.cells, &cell);) {
        if (header_trim(cell.text).size == 0)
            continue;
        do
            names = memory_extend(names, count++, &capacity, sizeof *names);
        while (count <= cell.column - table->first_column);
        names[count - 1] = cell.text;
    }
    bool is_named = header_init(&table->header, names, count, error);
    free(names);
    return is_named;
}
