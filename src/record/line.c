#include "record/line.h"

#include <inttypes.h>

#include "base/base64.h"
#include "base/limits.h"
#include "base/utf8.h"
#include "json/escape.h"
#include "json/writer.h"

/* A column's value: VALUE_NULL, VALUE_STRING with no NUL in it, or VALUE_BYTES. */
struct cell {
    enum value_kind kind;
    struct view text;
};

static const struct cell null_cell = {VALUE_NULL, {"", 0}};

static struct cell text_cell(struct view text)
{
    return (struct cell){VALUE_STRING, text};
}

/* PostgreSQL cannot store a NUL. */
static struct cell without_nul(struct record *record, const char *column, struct view text)
{
    if (text.size == 0 || !memchr(text.data, '\0', text.size))
        return text_cell(text);
    record_add_problem(record, "%s: a NUL became U+FFFD", column);
    /* The text may be in this very buffer, so the copy goes after it, into room made first. */
    struct buffer *cell = &record->cell;
    bool is_in_cell = text.data == cell->data;
    size_t start = cell->size = is_in_cell ? text.size : 0;
    buffer_reserve(cell, 3 * text.size + 1);
    utf8_append_repaired(cell, is_in_cell ? buffer_view(cell) : text);
    return text_cell(view_after(buffer_view(cell), start));
}

static struct cell path_cell(struct record *record, const char *column, struct view value)
{
    if (!value.data || value.data[0] == 'n')
        return null_cell;
    if (value.data[0] != '"')
        return text_cell(value);
    struct view content = {value.data + 1, value.size - 2};
    if (!memchr(content.data, '\\', content.size))
        return text_cell(content);
    record->cell.size = 0;
    if (!json_unescape(&record->cell, content))
        record_add_problem(record, "%s: half a surrogate pair became U+FFFD", column);
    return without_nul(record, column, buffer_view(&record->cell));
}

static struct cell metadata_cell(struct record *record, const struct stream_column *column,
                                 const struct row *row, size_t position)
{
    if (position == ENVELOPE_ABSENT || row->fields[position].kind == VALUE_NULL)
        return null_cell;
    const struct field *field = &row->fields[position];
    if (column->type == COLUMN_TIMESTAMP && field->kind != VALUE_TIMESTAMP) {
        record_add_problem(record, "%s: %.*s is not a timestamp in the years 1 to 9999",
                           column->name, (int)size_min(field->value.size, 100), field->value.data);
        return null_cell;
    }
    if (field->kind == VALUE_STRING)
        return without_nul(record, column->name, field->value);
    return (struct cell){field->kind == VALUE_BYTES ? VALUE_BYTES : VALUE_STRING, field->value};
}

static struct cell cell_of(const struct layout *layout, size_t position, const struct row *row,
                           struct record *record)
{
    const struct shape_column *source = &layout->shape->columns[position];
    const struct stream_column *column = &layout->shape->stream.columns[position];
    const size_t *metadata = layout->envelope.positions;
    switch (source->origin) {
    case ORIGIN_PATH:
        return record->has_paths
                   ? path_cell(record, column->name, record->scanner.values[source->slot])
                   : null_cell;
    case ORIGIN_PAYLOAD:
        return (struct cell){record->payload_kind, record->payload};
    case ORIGIN_MESSAGE_ID:
        return metadata_cell(record, column, row, metadata[ENVELOPE_MESSAGE_ID]);
    case ORIGIN_PUBLISH_TIME:
        return metadata_cell(record, column, row, metadata[ENVELOPE_PUBLISH_TIME]);
    case ORIGIN_ATTRIBUTES:
        return metadata_cell(record, column, row, metadata[ENVELOPE_ATTRIBUTES]);
    case ORIGIN_PROBLEM:
        return record->problems.size ? text_cell(buffer_view(&record->problems)) : null_cell;
    default:
        return text_cell(buffer_view(&layout->file_values[source->origin]));
    }
}

static void write_hash(struct buffer *out, struct view prefix, const char hex[SHA256_HEX_BYTES])
{
    buffer_append(out, prefix);
    buffer_append(out, (struct view){hex, SHA256_HEX_BYTES});
    buffer_append_byte(out, '"');
}

/* Targets refuse a key that is null, empty or very long, and with it the whole load. */
static bool write_key(struct buffer *out, const struct stream_column *column, struct cell cell,
                      struct record *record, struct error *error)
{
    if (cell.kind == VALUE_BYTES) {
        record->cell.size = 0;
        base64_append(&record->cell, cell.text);
        cell = text_cell(buffer_view(&record->cell));
    }
    if (cell.kind == VALUE_NULL && column->type != COLUMN_STRING)
        return error_set(error, ERROR_DATA,
                         "the key %s is null; choose primary_keys that every record has",
                         column->name);
    if (cell.kind == VALUE_NULL || cell.text.size == 0) {
        write_hash(out, VIEW("\"sha256:"), record->hash);
        record_add_problem(record, "%s: the key is %s, so it is the record's hash", column->name,
                           cell.kind == VALUE_NULL ? "null" : "empty");
    } else if (cell.text.size > LONGEST_KEY_BYTES) {
        char hex[SHA256_HEX_BYTES];
        sha256_begin(&record->digest);
        sha256_add(&record->digest, cell.text);
        sha256_finish_hex(&record->digest, hex);
        write_hash(out, VIEW("\"sha256:"), hex);
        record_add_problem(record, "%s: the key is over 2,000 bytes, so it is its own hash",
                           column->name);
    } else {
        json_write_string(out, cell.text);
    }
    return true;
}

static bool refuse_long_line(struct error *error)
{
    return error_set(error, ERROR_LIMIT,
                     "its line would pass the limit of 32 MiB; deselect its largest column in the "
                     "catalog, or write smaller records");
}

static bool write_column(struct buffer *out, const struct layout *layout, size_t position,
                         const struct row *row, struct record *record, struct error *error)
{
    const struct shape_column *source = &layout->shape->columns[position];
    const struct stream_column *column = &layout->shape->stream.columns[position];
    buffer_append(out, (struct view){source->label, source->label_size});
    if (source->origin == ORIGIN_ROW_NUMBER) {
        buffer_append_unsigned(out, row->number);
        return true;
    }
    if (source->origin == ORIGIN_HASH) {
        write_hash(out, VIEW("\""), record->hash);
        return true;
    }
    struct cell cell = cell_of(layout, position, row, record);
    if (cell.text.size > LIMIT_LINE_BYTES)
        return refuse_long_line(error);
    if (column->is_key)
        return write_key(out, column, cell, record, error);
    if (cell.kind == VALUE_STRING)
        json_write_string(out, cell.text);
    else
        row_write_value(out, cell.kind, cell.text);
    return true;
}

static bool write_columns(struct buffer *out, const struct layout *layout, const struct row *row,
                          struct record *record, struct error *error)
{
    size_t most = out->size + LIMIT_LINE_BYTES - layout->end.size;
    buffer_append(out, buffer_view(&layout->start));
    for (size_t i = 0; i < layout->row_column_count; i++) {
        if (!write_column(out, layout, layout->row_columns[i], row, record, error))
            return false;
        if (out->size > most)
            return refuse_long_line(error);
    }
    buffer_append(out, buffer_view(&layout->end));
    return true;
}

bool line_write(struct buffer *out, const struct layout *layout, const struct row *row,
                struct record *record, struct error *error)
{
    size_t start = out->size;
    record_read(record, layout, row);
    bool is_written = write_columns(out, layout, row, record, error);
    if (is_written && record->problems.size == 0)
        return true;

    enum bad_record_policy policy = layout->shape->options.on_bad_record;
    if (is_written && policy == BAD_RECORD_FAIL)
        is_written = error_set(error, ERROR_DATA, "%s; set on_bad_record to keep or skip to go on",
                               buffer_text(&record->problems));
    if (!is_written || policy == BAD_RECORD_SKIP)
        out->size = start;
    return is_written || error_prefix(error, "row %" PRIu64, row->number);
}
