/* gzip, bzip2, xz and zstd as streams: any number of members, with or without zeros after each. */
#pragma once

#include "io/codec.h"
#include "io/input.h"

/* The most that codec_of_signature looks at. */
#define CODEC_SIGNATURE_BYTES 10

/* Which of the four `start` is the start of, or CODEC_NONE. */
enum codec codec_of_signature(struct view start);

/* Borrows `stored`. */
struct codec_stream *codec_stream_new(enum codec codec, struct input *stored);

/* Appends `count` plain bytes to `out`, or fewer once the stream has ended whole. */
bool codec_stream_read(struct codec_stream *stream, size_t count, struct buffer *out,
                       struct error *error);

void codec_stream_free(struct codec_stream *stream);
