/* What a table's records look like: its stream, and where each column's value comes from. */
#pragma once

#include "singer/stream.h"
#include "json/watch.h"

enum body_format {
    BODY_JSON,
    BODY_TEXT,
    BODY_BASE64,
};

enum bad_record_policy {
    BAD_RECORD_KEEP,
    BAD_RECORD_SKIP,
    BAD_RECORD_FAIL,
};

/* Borrowed until shape_free. */
struct shape_options {
    const char *table;
    const char *metadata_prefix;
    bool has_envelope;
    enum body_format body_format;
    enum bad_record_policy on_bad_record;
    json_t *promoted_columns;   /* an object of JSONPaths */
    const json_t *primary_keys; /* an array of names, or NULL for the file's path and the row */
};

/* The first columns of a stream are these, in this order. */
enum origin {
    ORIGIN_FILE_PATH,
    ORIGIN_FILE_NAME,
    ORIGIN_FILE_GENERATION,
    ORIGIN_FILE_TIME,
    ORIGIN_ROW_NUMBER,
    ORIGIN_HASH,
    ORIGIN_PROBLEM,
    ORIGIN_PAYLOAD,
    ORIGIN_MESSAGE_ID, /* this and the next two only with the envelope */
    ORIGIN_PUBLISH_TIME,
    ORIGIN_ATTRIBUTES,
    ORIGIN_PATH, /* every promoted column */
};

struct shape_column {
    enum origin origin;
    char *label; /* `,"name":` */
    size_t label_size;
    struct path path;
    size_t slot; /* of the path in the watch */
};

struct shape {
    struct shape_options options;
    struct stream stream;
    struct shape_column *columns; /* one for each of the stream's */
    struct watch watch;
    bool has_paths;
};

/* Fails with ERROR_CONFIG, naming the setting. Call shape_free either way. */
bool shape_init(struct shape *shape, const struct shape_options *options, struct error *error);

void shape_free(struct shape *shape);
