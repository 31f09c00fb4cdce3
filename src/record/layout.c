#include "record/layout.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/timestamp.h"
#include "singer/message.h"
#include "json/writer.h"

/* A key that is too long is a fault of each row, so it is left to them. */
static bool is_constant(const struct layout *layout, size_t position)
{
    return position < ORIGIN_ROW_NUMBER &&
           (!layout->shape->stream.columns[position].is_key ||
            layout->file_values[position].size <= LONGEST_KEY_BYTES);
}

void layout_init(struct layout *layout, const struct shape *shape, const struct file_facts *file)
{
    const struct stream *stream = &shape->stream;
    *layout = (struct layout){
        .shape = shape,
        .form = file->form,
        .envelope = envelope_of(shape->options.has_envelope ? file->columns : NULL),
        .row_columns = memory_new(stream->column_count, sizeof *layout->row_columns),
    };
    buffer_append(&layout->file_values[ORIGIN_FILE_PATH], view_of(file->path));
    buffer_append(&layout->file_values[ORIGIN_FILE_NAME], view_of(file->name));
    buffer_append_integer(&layout->file_values[ORIGIN_FILE_GENERATION], file->generation);
    timestamp_append(&layout->file_values[ORIGIN_FILE_TIME], file->time);

    /* The file's time is always selected, so every later column follows a comma. */
    message_start_record(&layout->start, stream);
    size_t without_comma = 1;
    for (size_t i = 0; i < stream->column_count; i++) {
        if (!stream->columns[i].is_selected || i == ORIGIN_PROBLEM)
            continue;
        if (is_constant(layout, i)) {
            buffer_append(&layout->start, view_of(shape->columns[i].label + without_comma));
            json_write_string(&layout->start, buffer_view(&layout->file_values[i]));
            without_comma = 0;
        } else {
            layout->row_columns[layout->row_column_count++] = i;
        }
    }
    /* Last, since any other column may add to it. */
    if (stream->columns[ORIGIN_PROBLEM].is_selected)
        layout->row_columns[layout->row_column_count++] = ORIGIN_PROBLEM;
    message_end_record(&layout->end, timestamp_now());
}

void layout_free(struct layout *layout)
{
    for (size_t i = 0; i < COUNT_OF(layout->file_values); i++)
        buffer_free(&layout->file_values[i]);
    buffer_free(&layout->start);
    buffer_free(&layout->end);
    free(layout->row_columns);
}
