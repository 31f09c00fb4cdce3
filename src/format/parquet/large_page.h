/* DuckDB writes pages of 100 MB. Such a page is inflated as it is read, so that memory does not
 * hold it both stored and plain. */
#pragma once

#include "format/parquet/metadata.h"

/* Whether that is possible and worth it. */
bool is_large_page(const struct page_header *header, int64_t codec);

/* Reads the bytes at `offset` into `out`, which is empty and has room: values, then any levels. */
bool large_page_inflate(const struct page_header *header, int64_t codec, struct random_input *file,
                        uint64_t offset, struct buffer *out, struct error *error);
