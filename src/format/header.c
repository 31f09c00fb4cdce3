#include "format/header.h"

#include <stdlib.h>

#include "base/limits.h"
#include "base/log.h"
#include "base/memory.h"

/* More filled rows than this are a table of their own, and are never passed over. */
#define MOST_TITLE_ROWS 20
#define NO_BREAK_SPACE VIEW("\xc2\xa0")

static bool is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

struct view header_trim(struct view cell)
{
    while (cell.size && (is_space(cell.data[0]) || view_starts_with(cell, NO_BREAK_SPACE)))
        cell = view_after(cell, is_space(cell.data[0]) ? 1 : NO_BREAK_SPACE.size);
    while (cell.size &&
           (is_space(cell.data[cell.size - 1]) || view_ends_with(cell, NO_BREAK_SPACE)))
        cell.size -= is_space(cell.data[cell.size - 1]) ? 1 : NO_BREAK_SPACE.size;
    return cell;
}

void outline_add(struct outline *outline, size_t index, struct view text)
{
    outline->cells = index + 1;
    if (header_trim(text).size) {
        outline->filled++;
        outline->width = index + 1;
    }
}

/* Whether most rows are wider than `width`, so that one stray cell does not make a table. */
static bool is_wider_table(const struct outline *rows, size_t count, size_t width,
                           bool counts_empty_cells)
{
    size_t filled = 0, wider = 0;
    for (size_t i = 0; i < count; i++) {
        filled += rows[i].filled > 0;
        wider += rows[i].filled && (counts_empty_cells ? rows[i].cells : rows[i].width) > width;
    }
    return 2 * wider > filled;
}

static bool is_under_title(const struct outline *rows, size_t count, size_t header)
{
    size_t title_rows = 0, widest = 0;
    bool has_gap = false;
    for (size_t i = header; i--;) {
        const struct outline *row = &rows[i];
        has_gap |= row->filled == 0;
        if (row->filled == 0)
            continue;
        /* A centred title may stand as far to the right as the table reaches. */
        bool is_narrower = row->width < rows[header].width || row->filled + 1 < rows[header].filled;
        if (!is_narrower || (row->filled > 1 && !has_gap) || ++title_rows > MOST_TITLE_ROWS)
            return false;
        widest = size_max(widest, row->filled);
    }
    if (rows[header].filled <= widest)
        return false;
    bool is_set_apart = rows[header - 1].filled == 0;
    return (is_set_apart && title_rows == 1 && widest == 1) ||
           is_wider_table(rows + header, count - header, widest, is_set_apart || title_rows == 1);
}

size_t header_find(const struct outline *rows, size_t count)
{
    size_t header = 0;
    while (header < count && rows[header].filled == 0)
        header++;
    for (size_t i = header + 1; i < count; i++) {
        if (rows[i].filled && is_under_title(rows, count, i))
            header = i;
    }
    return header;
}

void header_note_title(const struct outline *rows, size_t header, const char *path,
                       const char *setting)
{
    for (size_t i = 0; i < header; i++) {
        if (rows[i].filled) {
            log_info("%s: the header is row %zu, and the title above it is passed over; if that is "
                     "wrong, set %s",
                     path, header + 1, setting);
            return;
        }
    }
}

static json_t *find_name(const struct header *header, struct view name)
{
    return json_object_getn(header->names, name.data, name.size);
}

/* Gives the name that ends `out`, from `start` on, a suffix if it is taken. Returns that suffix. */
static json_int_t make_unique(const struct header *header, struct buffer *out, size_t start)
{
    size_t end = out->size;
    const json_t *taken = find_name(header, view_after(buffer_view(out), start));
    json_int_t suffix = taken ? json_integer_value(taken) - 1 : 0;
    while (taken) {
        out->size = end;
        buffer_append_byte(out, '_');
        buffer_append_integer(out, ++suffix);
        taken = find_name(header, view_after(buffer_view(out), start));
    }
    return suffix;
}

static void append_numbered(struct buffer *out, size_t index)
{
    buffer_append(out, VIEW("column_"));
    buffer_append_unsigned(out, index + 1);
}

void header_name_surplus(const struct header *header, size_t index, struct buffer *out)
{
    size_t start = out->size;
    append_numbered(out, index);
    make_unique(header, out, start);
}

static struct column claim(struct header *header, struct view name)
{
    json_object_setn_new_nocheck(header->names, name.data, name.size, json_integer(2));
    return (struct column){{memory_copy_text(name), name.size}, VALUE_STRING};
}

bool header_refuse_width(struct error *error)
{
    return error_set(error, ERROR_LIMIT, "the row is past the limit of %d columns", LIMIT_COLUMNS);
}

bool header_init(struct header *header, const struct view *cells, size_t count, struct error *error)
{
    *header = (struct header){0};
    if (count > LIMIT_COLUMNS)
        return header_refuse_width(error);
    struct column *columns = memory_new(count + 1, sizeof *columns);
    *header = (struct header){{columns, count}, json_object()};

    /* The file's own names come first, so that a made-up one never takes their place. */
    for (size_t i = 0; i < count; i++) {
        struct view name = header_trim(cells[i]);
        if (name.size && !find_name(header, name))
            columns[i] = claim(header, name);
    }
    struct buffer name = {0};
    for (size_t i = 0; i < count; i++) {
        if (columns[i].name.data)
            continue;
        name.size = 0;
        buffer_append(&name, header_trim(cells[i]));
        if (name.size == 0)
            append_numbered(&name, i);
        json_t *next_suffix = find_name(header, buffer_view(&name));
        json_integer_set(next_suffix, make_unique(header, &name, 0) + 1);
        columns[i] = claim(header, buffer_view(&name));
    }
    buffer_free(&name);
    return true;
}

void header_free(struct header *header)
{
    for (size_t i = 0; i < header->columns.count; i++)
        free((char *)header->columns.items[i].name.data);
    free((struct column *)header->columns.items);
    json_decref(header->names);
    *header = (struct header){0};
}
