/* Compresses a stream to gzip, for speed rather than size. */
#pragma once

#include <isa-l/igzip_lib.h>

#include "base/error.h"
#include "base/view.h"

struct gzip_writer {
    bool (*write)(void *context, struct view bytes, struct error *error);
    void *context;

    struct isal_zstream stream;
    uint8_t memory[ISAL_DEF_LVL1_DEFAULT];
};

/* Begins a stream, whose compressed bytes go to `write`. There is nothing to free. */
void gzip_writer_begin(struct gzip_writer *writer,
                       bool (*write)(void *context, struct view bytes, struct error *error),
                       void *context);

/* Takes less than 4 GiB at a time. */
bool gzip_writer_add(struct gzip_writer *writer, struct view bytes, bool is_last,
                     struct error *error);
