/* Turns a chunk into rows. The functions are those of struct format. */
#pragma once

#include "format/format.h"

struct decoder *parquet_decoder_new(void);
void parquet_decoder_free(struct decoder *decoder);

/* A reader starts with its struct schema, and a chunk shares a struct slices. */
void parquet_decode(struct decoder *decoder, const struct reader *reader,
                    const struct chunk *chunk);

enum step parquet_next(struct decoder *decoder, size_t allowance, struct row *row,
                       struct error *error);
