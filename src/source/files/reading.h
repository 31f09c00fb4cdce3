/* One file on its way from stored bytes to chunks. Only the coordinator calls it. */
#pragma once

#include "format/format.h"
#include "source/files/downloads.h"

/* Zeroed but for the first four. Errors name the file. */
struct reading {
    struct downloads *downloads;
    const struct format *format;
    const struct format_options *options;
    const char *path;

    struct reader *reader; /* NULL for an empty file, which has no chunks */
    struct decompression *decompression;
};

/* Opens the next of the downloads, and reads its header. */
bool reading_open(struct reading *reading, struct error *error);

enum step reading_split(struct reading *reading, struct chunk *chunk, struct error *error);

/* Lets go of the download; the reader stays, for the decoders. If the content seems damaged
 * (`is_suspect`), this first finds out whether it came as stored, and fails if it did not. */
bool reading_finish(struct reading *reading, bool is_suspect, struct error *error);

/* Once every chunk is decoded or dropped. */
void reading_close(struct reading *reading);
