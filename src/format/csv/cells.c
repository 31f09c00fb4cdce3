#include "format/csv/cells.h"

#include "format/header.h"

#define END_OF_TEXT (-2)

/* A cell while it is being found. */
struct cell {
    size_t start;
    size_t end;
    size_t stop; /* the delimiter or line end after it, or the end of the window */
    unsigned flags;
};

void cell_scan_init(struct cell_scan *scan, const struct dialect *dialect,
                    const struct cutter *cutter)
{
    char kinds[MARKS_KINDS] = {'\n', '\r'};
    size_t count = 2;
    if (dialect->delimiter_size)
        kinds[count++] = dialect->delimiter[0];
    if (dialect->quote != NO_CHARACTER)
        kinds[count++] = (char)dialect->quote;
    if (dialect->escape != NO_CHARACTER)
        kinds[count++] = (char)dialect->escape;
    marks_init(&scan->marks, cutter->text, (struct view){kinds, count});
    scan->dialect = *dialect;
    scan->is_last = cutter->is_last;
    scan->at = cutter->at;
}

static inline int byte_at(const struct cell_scan *scan, size_t at)
{
    return at < scan->marks.text.size ? (unsigned char)scan->marks.text.data[at] : END_OF_TEXT;
}

static inline bool is_delimiter(const struct cell_scan *scan, size_t at)
{
    const struct dialect *dialect = &scan->dialect;
    if (__builtin_expect(dialect->delimiter_size == 1, 1))
        return byte_at(scan, at) == (unsigned char)dialect->delimiter[0];
    return dialect->delimiter_size &&
           view_starts_with(view_after(scan->marks.text, at),
                            (struct view){dialect->delimiter, dialect->delimiter_size});
}

static inline bool ends_cell(const struct cell_scan *scan, size_t at)
{
    int byte = byte_at(scan, at);
    return is_delimiter(scan, at) || byte == '\n' || byte == '\r' || byte == END_OF_TEXT;
}

static inline size_t skip_spaces(const struct cell_scan *scan, size_t at)
{
    while (byte_at(scan, at) == ' ' && !is_delimiter(scan, at))
        at++;
    return at;
}

/* Goes to the end of a cell in which a quote is plain text. */
static inline void scan_plain(struct cell_scan *scan, size_t at, struct cell *cell)
{
    for (at = marks_next(&scan->marks, at); !ends_cell(scan, at);) {
        bool is_escape = byte_at(scan, at) == scan->dialect.escape;
        cell->flags |= is_escape ? CELL_ESCAPED : 0;
        at = marks_next(&scan->marks, at + 1 + is_escape);
    }
    cell->end = cell->stop = at;
}

static enum step refuse_quote(struct cell_scan *scan, size_t opening, struct error *error)
{
    scan->at = opening;
    error_write(error, ERROR_DATA,
                "a quote opens a cell and is not closed at the end of one; mend the file, or set "
                "csv.escape or csv.quote (\"\" if quotes are plain text)");
    return STEP_FAILED;
}

static inline enum step scan_quoted(struct cell_scan *scan, size_t opening, struct cell *cell,
                                    struct error *error)
{
    const int quote = scan->dialect.quote;
    unsigned flags = CELL_QUOTED;
    bool has_line_end = false;
    size_t at = opening + 1;
    for (;; at++) {
        at = marks_next(&scan->marks, at);
        int byte = byte_at(scan, at);
        if (byte == quote && byte_at(scan, at + 1) != quote)
            break;
        if (byte == END_OF_TEXT)
            return scan->is_last ? refuse_quote(scan, opening, error) : STEP_DEFERRED;
        if (byte == quote || byte == scan->dialect.escape) {
            flags |= CELL_ESCAPED;
            at++;
        }
        has_line_end |= byte == '\n' || byte == '\r';
    }
    size_t stop = skip_spaces(scan, at + 1);
    if (__builtin_expect(ends_cell(scan, stop), 1)) {
        *cell = (struct cell){opening + 1, at, stop, flags};
        return STEP_ITEM;
    }
    if (!scan->is_last && stop + MOST_DELIMITER_BYTES > scan->marks.text.size)
        return STEP_DEFERRED;
    /* Most likely the quote was never closed, and this one opens a cell of a later row. */
    if (has_line_end)
        return refuse_quote(scan, opening, error);
    scan_plain(scan, stop, cell);
    cell->flags = CELL_STRAY;
    return STEP_ITEM;
}

static inline enum step scan_cells(struct cell_scan *scan, struct buffer *spans,
                                   struct error *error)
{
    struct cell cell = {.start = scan->at};
    for (size_t count = 0;; count++) {
        size_t first = skip_spaces(scan, cell.start);
        if (byte_at(scan, first) == scan->dialect.quote) {
            enum step step = scan_quoted(scan, first, &cell, error);
            if (step != STEP_ITEM)
                return step;
        } else {
            scan_plain(scan, cell.start, &cell);
        }
        /* Spreadsheets can pad a row with more empty cells than the limit allows. */
        if (__builtin_expect(count < LIMIT_COLUMNS, 1)) {
            span_append(spans, cell.start, cell.end, cell.flags);
        } else if (cell.end > cell.start || cell.flags) {
            header_refuse_width(error);
            return STEP_FAILED;
        }
        if (!is_delimiter(scan, cell.stop))
            break;
        cell = (struct cell){.start = cell.stop + scan->dialect.delimiter_size};
        if (__builtin_expect(scan->dialect.is_spaced, 0))
            cell.start += byte_at(scan, cell.start) == ' ';
    }
    if (!scan->is_last && cell.stop + 1 >= scan->marks.text.size)
        return STEP_DEFERRED;
    bool is_pair = byte_at(scan, cell.stop) == '\r' && byte_at(scan, cell.stop + 1) == '\n';
    scan->at = size_min(cell.stop + 1 + is_pair, scan->marks.text.size);
    ((struct span *)(spans->data + spans->size))[-1].flags |= CELL_LAST;
    return STEP_ITEM;
}

enum step cell_scan_row(struct cell_scan *scan, struct buffer *spans, struct error *error)
{
    if (scan->at == scan->marks.text.size)
        return scan->is_last ? STEP_END : STEP_DEFERRED;
    size_t size_before = spans->size;
    enum step step = scan_cells(scan, spans, error);
    if (step != STEP_ITEM)
        spans->size = size_before;
    return step;
}

bool cells_are_blank(const struct span *cell, struct view text)
{
    for (;; cell++) {
        if (cell->flags & CELL_QUOTED)
            return false;
        for (size_t at = cell->start; at < cell->start + cell->size; at++) {
            if (text.data[at] != ' ' && text.data[at] != '\t')
                return false;
        }
        if (cell->flags & CELL_LAST)
            return true;
    }
}

struct view cell_unescape(const struct dialect *dialect, struct span cell, struct view text,
                          struct buffer *out)
{
    struct view written = span_text(cell, text);
    int quote = cell.flags & CELL_QUOTED ? dialect->quote : NO_CHARACTER;
    char *start = buffer_reserve(out, written.size);
    size_t size = 0;
    for (size_t i = 0; i < written.size; i++) {
        int byte = (unsigned char)written.data[i];
        i += (byte == quote || byte == dialect->escape) && i + 1 < written.size;
        start[size++] = written.data[i];
    }
    out->size += size;
    return (struct view){start, size};
}
