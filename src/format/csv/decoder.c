/* Turns the cells of a chunk into fields. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "format/csv/reader.h"

/* "column_10000_10000" */
#define MOST_SURPLUS_NAME_BYTES 24

struct csv_decoder {
    const struct csv_reader *reader;
    struct cutting cutting;
    bool is_checked;
    struct buffer fields;
    struct buffer unescaped;
    struct buffer surplus_names;
    char problem[160];
};

size_t csv_refuse_encoding(struct view text, struct error *error)
{
    size_t at = 0;
    uint32_t code_point;
    for (size_t width; (width = utf8_decode(view_after(text, at), &code_point));)
        at += width;
    error_write(error, ERROR_DATA,
                "byte 0x%02X is not UTF-8; set encoding to that of the file, such as windows-1252",
                (unsigned char)text.data[at]);
    return at;
}

struct decoder *csv_decoder_new(void)
{
    return memory_new(1, sizeof(struct csv_decoder));
}

void csv_decoder_free(struct decoder *opaque)
{
    struct csv_decoder *decoder = (struct csv_decoder *)opaque;
    buffer_free(&decoder->fields);
    buffer_free(&decoder->unescaped);
    buffer_free(&decoder->surplus_names);
    free(decoder);
}

void csv_decode(struct decoder *opaque, const struct reader *reader, const struct chunk *chunk)
{
    struct csv_decoder *decoder = (struct csv_decoder *)opaque;
    decoder->reader = (const struct csv_reader *)reader;
    decoder->cutting = cutting_of(&decoder->reader->cutter, chunk);
    decoder->is_checked = false;
}

static bool check_encoding(struct cutting *cutting, struct error *error)
{
    if (utf8_is_valid(cutting->text))
        return true;
    uint64_t line = cutting_line(cutting, csv_refuse_encoding(cutting->text, error));
    return error_prefix(error, "line %" PRIu64, line);
}

static bool is_listed(const json_t *texts, struct view text)
{
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const json_t *item = json_array_get(texts, i);
        if (view_equals(text, (struct view){json_string_value(item), json_string_length(item)}))
            return true;
    }
    return false;
}

static void read_cell(struct csv_decoder *decoder, struct span cell, struct field *field)
{
    const struct csv_reader *reader = decoder->reader;
    struct view text = decoder->cutting.text;
    bool is_null = !(cell.flags & CELL_QUOTED) &&
                   (cell.size == 0 || is_listed(reader->null_values, span_text(cell, text)));
    field->kind = is_null ? VALUE_NULL : VALUE_STRING;
    field->value =
        is_null ? VIEW("") : cell_text(&reader->dialect, cell, text, &decoder->unescaped);
}

/* Returns the number of fields. Surplus cells that are null make none. */
static size_t read_cells(struct csv_decoder *decoder, size_t count, struct field *fields)
{
    const struct header *header = &decoder->reader->header;
    const struct columns columns = header->columns;
    const struct span *cells = decoder->cutting.next;
    const struct view text = decoder->cutting.text;
    const bool has_null_values = decoder->reader->null_values != NULL;
    for (size_t i = 0; i < columns.count; i++) {
        struct span cell = i < count ? cells[i] : (struct span){0};
        fields[i].name = columns.items[i].name;
        fields[i].kind = VALUE_STRING;
        fields[i].is_native = false;
        fields[i].value = span_text(cell, text);
        fields[i].encoded = (struct view){0};
        /* Most cells are simply their text. */
        if (cell.size == 0 || cell.flags & CELL_ESCAPED || has_null_values)
            read_cell(decoder, cell, &fields[i]);
    }
    if (count <= columns.count)
        return columns.count;

    struct field *field = fields + columns.count;
    struct buffer *names = &decoder->surplus_names;
    names->size = 0;
    buffer_reserve(names, (count - columns.count + 1) * MOST_SURPLUS_NAME_BYTES);
    for (size_t i = columns.count; i < count; i++) {
        *field = (struct field){0};
        read_cell(decoder, cells[i], field);
        if (field->kind == VALUE_NULL)
            continue;
        size_t start = names->size;
        header_name_surplus(header, i, names);
        field++->name = view_after(buffer_view(names), start);
    }
    return (size_t)(field - fields);
}

static const char *describe_stray(struct csv_decoder *decoder)
{
    const struct span *cells = decoder->cutting.next;
    size_t index = 0;
    while (!(cells[index].flags & CELL_STRAY))
        index++;
    snprintf(decoder->problem, sizeof decoder->problem,
             "line %" PRIu64 ": cell %zu goes on after its closing quote, so it is kept as "
             "written (see csv.escape and csv.quote)",
             cutting_line(&decoder->cutting, cells[index].start), index + 1);
    return decoder->problem;
}

enum step csv_next(struct decoder *opaque, size_t allowance, struct row *row, struct error *error)
{
    struct csv_decoder *decoder = (struct csv_decoder *)opaque;
    struct cutting *cutting = &decoder->cutting;
    if (cutting->next == cutting->end) {
        buffer_recycle(&decoder->unescaped, MIB);
        return STEP_END;
    }
    if (!decoder->is_checked && !check_encoding(cutting, error))
        return STEP_FAILED;
    decoder->is_checked = true;

    const struct span *cells = cutting->next;
    size_t count = 0;
    unsigned flags = 0;
    while (!(flags & CELL_LAST))
        flags |= cells[count++].flags;
    size_t size = cells[count - 1].start + cells[count - 1].size - cells[0].start;
    if (size > allowance)
        return STEP_DEFERRED;

    /* Fields point into the scratch memory, which must not move under them. */
    decoder->unescaped.size = 0;
    if (flags & CELL_ESCAPED)
        buffer_reserve(&decoder->unescaped, size);
    size_t most = size_max(count, decoder->reader->header.columns.count);
    struct field *fields = (struct field *)buffer_reserve(&decoder->fields, most * sizeof *fields);
    *row = (struct row){.number = cutting->row++,
                        .fields = fields,
                        .field_count = read_cells(decoder, count, fields),
                        .problem = flags & CELL_STRAY ? describe_stray(decoder) : NULL};
    cutting->next += count;
    return STEP_ITEM;
}
