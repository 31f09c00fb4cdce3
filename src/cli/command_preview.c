#include "cli/commands.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/stop.h"
#include "cli/preview/grid.h"
#include "io/output.h"
#include "singer/message.h"
#include "sync/sync.h"
#include "json/escape.h"
#include "json/scan.h"

#define USUAL_ROWS 10

struct preview {
    struct receiver receiver;
    const struct stream *stream;
    struct scanner scanner;
    struct buffer name;
    struct view *values; /* of the record at hand, one for each of the stream's columns */
    struct grid grid;    /* the selected columns, in the stream's order until it is arranged */
};

static void take_stream(struct receiver *receiver, const struct stream *stream)
{
    struct preview *preview = (struct preview *)receiver;
    struct grid *grid = &preview->grid;
    preview->stream = stream;
    preview->values = memory_new(stream->column_count, sizeof *preview->values);
    for (size_t i = 0; i < stream->column_count; i++)
        grid->column_count += stream->columns[i].is_selected;
    grid->columns = memory_new(grid->column_count, sizeof *grid->columns);
}

/* By name, since a record's members do not come in the order of the columns. */
static void find_values(struct preview *preview, struct view record)
{
    const struct stream *stream = preview->stream;
    for (size_t i = 0; i < stream->column_count; i++)
        preview->values[i] = VIEW("null");
    scanner_scan(&preview->scanner, &(struct watch){0}, record);
    for (size_t i = 0; i < preview->scanner.member_count; i++) {
        const struct scanned_member *member = &preview->scanner.members[i];
        preview->name.size = 0;
        json_unescape(&preview->name, member->name);
        const struct stream_column *column =
            stream_find_column(stream, buffer_text(&preview->name));
        if (column)
            preview->values[column - stream->columns] = member->value;
    }
}

static void take_records(struct receiver *receiver, struct view lines)
{
    struct preview *preview = (struct preview *)receiver;
    struct grid *grid = &preview->grid;
    for (; lines.size; grid->row_count++) {
        find_values(preview, message_take_record(&lines));
        struct grid_column *column = grid->columns;
        for (size_t i = 0; i < preview->stream->column_count; i++) {
            if (!preview->stream->columns[i].is_selected)
                continue;
            column->cells = memory_extend(column->cells, grid->row_count, &column->cell_capacity,
                                          sizeof *column->cells);
            column->cells[grid->row_count] = shown_of_value(preview->values[i]);
            column++;
        }
    }
}

enum rank {
    RANK_DATA,
    RANK_PAYLOAD,
    RANK_PROBLEM,
    RANK_MESSAGE, /* from here on, bookkeeping */
    RANK_POSITION,
    RANK_OTHER,
    RANK_COUNT,
};

static bool has_value(const struct grid *grid, const struct grid_column *column)
{
    for (size_t row = 0; row < grid->row_count; row++) {
        if (strcmp(column->cells[row].text, "null") != 0)
            return true;
    }
    return false;
}

static enum rank rank_of(const struct shape *shape, enum origin origin, bool is_filled)
{
    if (origin >= ORIGIN_PATH)
        return RANK_DATA;
    if (origin == ORIGIN_PAYLOAD &&
        (is_filled || !(shape->options.has_columns || shape->options.has_partitions)))
        return RANK_PAYLOAD;
    if (origin == ORIGIN_PROBLEM && is_filled)
        return RANK_PROBLEM;
    if (origin >= ORIGIN_MESSAGE_ID && is_filled)
        return RANK_MESSAGE;
    return origin == ORIGIN_FILE_NAME || origin == ORIGIN_ROW_NUMBER ? RANK_POSITION : RANK_OTHER;
}

/* Names the columns, and puts the data before the tap's own. */
static void arrange(struct grid *grid, const struct shape *shape)
{
    const struct stream *stream = &shape->stream;
    struct grid_column *arranged = memory_new(stream->column_count, sizeof *arranged);
    size_t count = 0;
    for (enum rank rank = 0; rank < RANK_COUNT; rank++) {
        for (size_t i = 0, position = 0; i < stream->column_count; i++) {
            const struct stream_column *column = &stream->columns[i];
            if (!column->is_selected)
                continue;
            struct grid_column taken =
                grid->columns ? grid->columns[position++] : (struct grid_column){0};
            if (rank_of(shape, shape->columns[i].origin, has_value(grid, &taken)) != rank)
                continue;
            taken.name = shown_of(view_of(column->name));
            taken.type = shown_of(view_of(column_type_name(column->type)));
            taken.is_number = column->type >= COLUMN_INTEGER && column->type <= COLUMN_DECIMAL;
            taken.is_bookkeeping = rank >= RANK_MESSAGE;
            arranged[count++] = taken;
        }
    }
    free(grid->columns);
    grid->columns = arranged;
    grid->column_count = count;
}

static bool print_grid(struct grid *grid, const struct shape *shape, bool shows_every_row,
                       struct error *error)
{
    struct buffer text = {0};
    size_t width = shown_line_width();
    struct shown name = shown_of(view_of(shape->stream.name));
    shown_append(&text, name, size_min(name.width, width - strlen(": no rows")), false);
    buffer_append(&text, grid->row_count ? VIEW("\n") : VIEW(": no rows\n"));
    arrange(grid, shape);
    grid_write(&text, grid, width, shows_every_row);
    buffer_append_byte(&text, '\n');
    bool is_printed = output_write(buffer_view(&text), error);
    buffer_free(&text);
    free(name.text);
    return is_printed;
}

/* Of a table, or else of a collection. One that fails has been logged, and still shows the rows
 * before its fault. */
static bool preview_stream(struct tap *tap, struct table *table, struct collection *collection,
                           size_t rows, enum error_kind *failure, struct error *error)
{
    struct preview preview = {.receiver = {take_stream, take_records},
                              .scanner = {.lists_members = true}};
    struct sync_options options = {.pipeline = {.parallel_downloads = 1, .decode_threads = 1},
                                   .trial_rows = rows ? rows : USUAL_ROWS,
                                   .receiver = &preview.receiver,
                                   .collections = collection,
                                   .collection_count = collection != NULL};
    enum error_kind kind = sync_run(tap->store, table, table != NULL, tap->state, &options);
    if (kind != ERROR_NONE && *failure != ERROR_CONFIG)
        *failure = kind;
    bool is_printed =
        (kind != ERROR_NONE && preview.grid.row_count == 0) ||
        print_grid(&preview.grid, table ? &table->shape : &collection->shape, rows != 0, error);
    grid_free(&preview.grid);
    scanner_free(&preview.scanner);
    buffer_free(&preview.name);
    free(preview.values);
    return is_printed;
}

bool command_preview(struct tap *tap, const struct arguments *arguments, struct error *error)
{
    if (!firestore_open(tap, arguments->table, error) ||
        !tap_load_catalog(tap, arguments->catalog, error) || !tap_load_state(tap, NULL, error) ||
        !tap_open_store(tap, error))
        return false;
    size_t count = 0;
    bool is_known = false;
    for (struct table *table = tap->tables; table < tap->tables + tap->table_count; table++) {
        bool is_wanted = !arguments->table || strcmp(arguments->table, table_name(table)) == 0;
        is_known |= is_wanted;
        table->shape.stream.is_selected &= is_wanted;
        table->file_log.is_selected = false;
        count += table->shape.stream.is_selected;
        if (!tap_resume_table(tap, table, false, error))
            return false;
    }
    for (size_t i = 0; i < tap->firestore.count; i++) {
        struct collection *collection = &tap->firestore.collections[i];
        if (!firestore_wants(collection, arguments->table))
            continue;
        is_known = true;
        count += collection->shape.stream.is_selected;
        if (collection->shape.stream.is_selected &&
            !firestore_resume(tap, collection, false, error))
            return false;
    }
    if (arguments->table && !is_known)
        return tap_refuse_table(tap, arguments->table, error);
    if (count == 0 && arguments->catalog)
        return error_set(error, ERROR_CONFIG, "the catalog does not select %s; leave out --catalog",
                         arguments->table ? arguments->table : "any table");

    enum error_kind failure = tap->firestore.failure;
    for (size_t i = 0; i < tap->table_count && !stop_signal(); i++) {
        if (tap->tables[i].shape.stream.is_selected &&
            !preview_stream(tap, &tap->tables[i], NULL, arguments->rows, &failure, error))
            return false;
    }
    for (size_t i = 0; i < tap->firestore.count && !stop_signal(); i++) {
        struct collection *collection = &tap->firestore.collections[i];
        if (collection->database &&
            !preview_stream(tap, NULL, collection, arguments->rows, &failure, error))
            return false;
    }
    *error = (struct error){.kind = failure};
    return failure == ERROR_NONE;
}
