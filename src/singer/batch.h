/* Writes records to local files of JSON lines, for BATCH messages to point at. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct batch_options {
    const char *root; /* a folder, perhaps after file://; NULL for no batches */
    const char *prefix;
    bool is_compressed;
    size_t most_rows;
};

/* Fails with ERROR_CONFIG, naming the setting. */
bool batch_check(const struct batch_options *options, struct error *error);

/* Borrows the options and the name. No file is made before the first record. */
struct batch *batch_new(const struct batch_options *options, const char *stream);

/* Removes a file that was not finished. NULL is fine. */
void batch_free(struct batch *batch);

/* Takes the records of RECORD lines, and appends a BATCH line to `messages` for each file that
 * they fill. After a failure, ERROR_SYSTEM, the batch can only be freed. */
bool batch_add(struct batch *batch, struct view lines, struct buffer *messages,
               struct error *error);

/* Finishes the open file, if there is one. */
bool batch_flush(struct batch *batch, struct buffer *messages, struct error *error);
