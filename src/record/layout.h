/* What all the RECORD lines of one file share, worked out once. Any thread may read it. */
#pragma once

#include "record/envelope.h"
#include "record/shape.h"

/* A longer text key is replaced by its hash: PostgreSQL indexes at most 2,704 bytes. */
#define LONGEST_KEY_BYTES 2000

struct file_facts {
    const char *path;
    const char *name;
    int64_t generation;
    int64_t time;
    enum record_form form;
    const struct columns *columns; /* as the file declares them, or NULL */
};

struct layout {
    const struct shape *shape;
    enum record_form form;
    struct envelope envelope;
    struct buffer file_values[ORIGIN_ROW_NUMBER];
    struct buffer start; /* of the line, with the columns that the file decides */
    struct buffer end;
    size_t *row_columns; /* the others, in the order to write them */
    size_t row_column_count;
};

void layout_init(struct layout *layout, const struct shape *shape, const struct file_facts *file);

/* A zeroed layout is valid too. */
void layout_free(struct layout *layout);
