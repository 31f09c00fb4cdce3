#include "record/shape.h"

#include <stdlib.h>

#include "base/limits.h"
#include "base/memory.h"

static const struct own_column {
    const char *name;
    enum column_type type;
    bool is_nullable;
} own_columns[ORIGIN_PATH] = {
    [ORIGIN_FILE_PATH] = {"file_path", COLUMN_STRING, false},
    [ORIGIN_FILE_NAME] = {"file_name", COLUMN_STRING, false},
    [ORIGIN_FILE_GENERATION] = {"file_generation", COLUMN_STRING, false},
    [ORIGIN_FILE_TIME] = {"file_last_modified", COLUMN_TIMESTAMP, false},
    [ORIGIN_ROW_NUMBER] = {"file_row", COLUMN_INTEGER, false},
    [ORIGIN_HASH] = {"record_hash", COLUMN_STRING, false},
    [ORIGIN_PROBLEM] = {"record_error", COLUMN_STRING, true},
    [ORIGIN_PAYLOAD] = {"payload", COLUMN_STRING, true},
    [ORIGIN_MESSAGE_ID] = {"pubsub_message_id", COLUMN_STRING, true},
    [ORIGIN_PUBLISH_TIME] = {"pubsub_publish_time", COLUMN_TIMESTAMP, true},
    [ORIGIN_ATTRIBUTES] = {"pubsub_attributes", COLUMN_STRING, true},
};

static struct shape_column *add_column(struct shape *shape, enum origin origin, char *name,
                                       enum column_type type, bool is_nullable)
{
    struct shape_column *column = &shape->columns[shape->stream.column_count];
    column->origin = origin;
    column->label = memory_format(",\"%s\":", name);
    column->label_size = strlen(column->label);
    stream_add_column(&shape->stream, name, type, is_nullable);
    return column;
}

static void add_own_columns(struct shape *shape)
{
    enum origin end = shape->options.has_envelope ? ORIGIN_PATH : ORIGIN_MESSAGE_ID;
    for (enum origin origin = 0; origin < end; origin++) {
        const struct own_column *own = &own_columns[origin];
        const char *prefix = origin < ORIGIN_PAYLOAD ? shape->options.metadata_prefix : "";
        add_column(shape, origin, memory_format("%s%s", prefix, own->name), own->type,
                   own->is_nullable);
    }
    shape->stream.replication_key = shape->stream.columns[ORIGIN_FILE_TIME].name;
}

static bool is_postgres_system_column(const char *name)
{
    static const char *const names[] = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return false;
}

static bool add_promoted_column(struct shape *shape, const char *name, const char *path,
                                struct error *error)
{
    if (stream_find_column(&shape->stream, name))
        return error_set(error, ERROR_CONFIG, "the tap has a column of that name; choose another");
    if (is_postgres_system_column(name))
        return error_set(error, ERROR_CONFIG,
                         "PostgreSQL keeps that name for a system column; choose another");
    struct shape_column *column =
        add_column(shape, ORIGIN_PATH, memory_copy_text(view_of(name)), COLUMN_STRING, true);
    if (!path_parse(view_of(path), &column->path, error))
        return error_prefix(error, "\"%.200s\"", path);
    column->slot = watch_add(&shape->watch, &column->path);
    shape->has_paths = true;
    return true;
}

static bool set_key(struct shape *shape, struct error *error)
{
    struct stream *stream = &shape->stream;
    json_t *place = json_pack("[s,s]", stream->columns[ORIGIN_FILE_PATH].name,
                              stream->columns[ORIGIN_ROW_NUMBER].name);
    const json_t *chosen = shape->options.primary_keys;
    bool is_valid = stream_set_key(stream, chosen ? chosen : place, error);
    json_decref(place);
    return is_valid || error_prefix(error, "primary_keys");
}

bool shape_init(struct shape *shape, const struct shape_options *options, struct error *error)
{
    size_t promoted_count = json_object_size(options->promoted_columns);
    *shape = (struct shape){
        .options = *options,
        .stream = {.name = memory_copy_text(view_of(options->table)), .is_selected = true},
        .columns = memory_new(ORIGIN_PATH + promoted_count, sizeof *shape->columns),
    };
    add_own_columns(shape);
    if (shape->stream.column_count + promoted_count > LIMIT_COLUMNS)
        return error_set(error, ERROR_CONFIG,
                         "promoted_columns: the stream would pass the limit of 10,000 columns; "
                         "promote fewer");
    const char *name;
    json_t *path;
    json_object_foreach(options->promoted_columns, name, path)
    {
        if (!add_promoted_column(shape, name, json_string_value(path), error))
            return error_prefix(error, "promoted_columns.%s", name);
    }
    return set_key(shape, error);
}

void shape_free(struct shape *shape)
{
    watch_free(&shape->watch);
    for (size_t i = 0; i < shape->stream.column_count; i++) {
        free(shape->columns[i].label);
        path_free(&shape->columns[i].path);
    }
    free(shape->columns);
    stream_free(&shape->stream);
}
