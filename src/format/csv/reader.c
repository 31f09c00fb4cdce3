/* Opens a file and cuts it into chunks of whole rows, with the spans of their cells. */
#include "format/csv/reader.h"

#include <stdlib.h>

#include "base/memory.h"
#include "format/csv/csv.h"

static bool csv_check(const struct format_options *options, struct error *error)
{
    struct dialect dialect;
    return dialect_of_options(&options->csv, &dialect, error);
}

static void csv_close(struct reader *opaque)
{
    header_free(&((struct csv_reader *)opaque)->header);
    free(opaque);
}

static struct reader *csv_open(struct input *input, const struct format_options *options,
                               struct error *error)
{
    struct csv_reader *reader = memory_new(1, sizeof *reader);
    reader->cutter.input = input;
    reader->cutter.advice = "look there for a quote that is not closed, or set csv.quote";
    reader->cutter.may_have_end_mark = true;
    reader->null_values = options->csv.null_values;
    if (csv_read_start(reader, options, error))
        return (struct reader *)reader;
    csv_close((struct reader *)reader);
    return NULL;
}

static const struct columns *csv_columns(const struct reader *opaque)
{
    const struct columns *columns = &((const struct csv_reader *)opaque)->header.columns;
    return columns->count ? columns : NULL;
}

static bool cut_rows(struct cutter *cutter, struct error *error)
{
    struct buffer *spans = cutter->spans;
    struct cell_scan scan;
    cell_scan_init(&scan, &((struct csv_reader *)cutter)->dialect, cutter);
    while (cutter_has_room(cutter)) {
        size_t first = spans->size;
        enum step step = cell_scan_row(&scan, spans, error);
        if (step != STEP_ITEM)
            return step != STEP_FAILED || cutter_blame(cutter, scan.at, error);
        cutter->at = scan.at;
        if (cells_are_blank((const struct span *)(spans->data + first), cutter->text))
            spans->size = first;
        else
            cutter->chunk_rows++;
    }
    return true;
}

static enum step csv_split(struct reader *reader, struct chunk *chunk, struct error *error)
{
    return cutter_split((struct cutter *)reader, chunk, cut_rows, error);
}

const struct format csv_format = {
    .name = "csv",
    .extensions = (const char *const[]){"csv", "tsv", NULL},
    .is_text = true,
    .check = csv_check,
    .open = csv_open,
    .columns = csv_columns,
    .split = csv_split,
    .close = csv_close,
    .decoder_new = csv_decoder_new,
    .decoder_free = csv_decoder_free,
    .decode = csv_decode,
    .next = csv_next,
};
