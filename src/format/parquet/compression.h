/* The codecs of pages, by their numbers in parquet.thrift. */
#pragma once

#include "io/codec.h"

#define UNCOMPRESSED 0

/* Checks that the codec is supported, and that it could make `size` bytes of `stored_size`. */
bool parquet_check_codec(int64_t codec, size_t stored_size, size_t size, struct error *error);

/* Fills `out`, which is empty and has room, with exactly `size` bytes. */
bool parquet_inflate(struct inflater *inflater, int64_t codec, struct view stored, size_t size,
                     struct buffer *out, struct error *error);

/* The same from `stored_size` bytes that need not be in memory at once, for these codecs. */
bool parquet_inflates_input(int64_t codec);
bool parquet_inflate_input(int64_t codec, struct input *stored, size_t stored_size, size_t size,
                           struct buffer *out, struct error *error);
