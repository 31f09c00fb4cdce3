/* A file format: a reader that cuts a file into chunks of whole records, on the coordinator, and
 * a decoder that turns a chunk into rows, on any thread. */
#pragma once

#include "base/limits.h"
#include "io/input.h"
#include "row/row.h"

/* A chunk ends at the first boundary past either of these. */
#define CHUNK_BYTES (256 * KIB)
#define CHUNK_ROWS 2048

struct format_options {
    /* Give a record that has top-level fields as `fields`, one for each declared column and in
     * their order, rather than as `json`. */
    bool wants_fields;
};

/* Reused from one split to the next; the caller empties `bytes`. */
struct chunk {
    struct buffer bytes; /* in a layout that is the format's own business */
    uint64_t first_row;  /* the number of its first record, from 1 */
    uint64_t position;   /* where it starts, for messages: a block or line number */
};

/* Each format defines its own, and casts. */
struct reader;
struct decoder;

/* Errors name the position in the file; the caller adds the file's name. Damage is ERROR_DATA,
 * and errors of the input pass through with their kind. */
struct format {
    const char *name;

    /* Reads the header of an input that is not empty. Only `open` and `split` use the input: the
     * reader outlives it, until the last chunk is decoded. NULL on failure. */
    struct reader *(*open)(struct input *input, const struct format_options *options,
                           struct error *error);

    /* The top-level fields that the file declares; NULL if its records have none. */
    const struct columns *(*columns)(const struct reader *reader);

    /* Where chunks end depends on the content alone, never on how the input was cut into pieces.
     * STEP_END means that the input was read to its end. */
    enum step (*split)(struct reader *reader, struct chunk *chunk, struct error *error);

    void (*close)(struct reader *reader);

    /* A decoder is scratch memory, reused for chunks of any file. */
    struct decoder *(*decoder_new)(void);
    void (*decoder_free)(struct decoder *decoder);

    /* Borrows both until the chunk's last row. Reads only those parts of the reader that `split`
     * leaves alone, since the two run at once. */
    void (*decode)(struct decoder *decoder, const struct reader *reader, const struct chunk *chunk);

    /* If the next row would take more than `allowance` bytes of scratch memory (an inflated block,
     * or rendered values), returns STEP_DEFERRED and can be asked again with SIZE_MAX. Memory past
     * a few MiB is given back by the time it returns STEP_END or STEP_FAILED. */
    enum step (*next)(struct decoder *decoder, size_t allowance, struct row *row,
                      struct error *error);
};

/* NULL if there is none of that name. */
const struct format *format_named(const char *name);
