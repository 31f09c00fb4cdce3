#include "io/codec.h"

#include <isa-l/igzip_lib.h>
#include <snappy-c.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/limits.h"
#include "base/memory.h"
#include "io/codec_stream.h"
#include "io/snappy_pieces.h"

/* Snappy's densest element copies 64 bytes for 3. */
#define SNAPPY_MOST_GROWTH 22
#define SNAPPY_LENGTH_BYTES 5

/* Fills at most `room` bytes of `out`, which has them; STEP_DEFERRED if they are too few. */
typedef enum step attempt_function(struct inflater *inflater, struct view stored, size_t room,
                                   struct buffer *out, struct error *error);

/* Bytes after the last deflate block are ordinary: Python's writers leave part of a checksum. */
static enum step attempt_deflate(struct inflater *inflater, struct view stored, size_t room,
                                 struct buffer *out, struct error *error)
{
    if (!inflater->deflate)
        inflater->deflate = memory_new(1, sizeof *inflater->deflate);
    struct inflate_state *state = inflater->deflate;
    isal_inflate_init(state);
    state->next_in = (uint8_t *)stored.data;
    state->avail_in = (uint32_t)stored.size;
    state->next_out = (uint8_t *)out->data;
    state->avail_out = (uint32_t)room;
    int result = isal_inflate_stateless(state);
    if (result == ISAL_DECOMP_OK) {
        out->size = room - state->avail_out;
        return STEP_ITEM;
    }
    if (result == ISAL_OUT_OVERFLOW)
        return STEP_DEFERRED;
    error_write(error, ERROR_DATA, "the deflate data is damaged");
    return STEP_FAILED;
}

/* In one call, zstd needs no window, whatever the frame's header asks for. */
static enum step attempt_zstd(struct inflater *inflater, struct view stored, size_t room,
                              struct buffer *out, struct error *error)
{
    if (!inflater->zstd)
        inflater->zstd = memory_require(ZSTD_createDCtx());
    size_t size = ZSTD_decompressDCtx(inflater->zstd, out->data, room, stored.data, stored.size);
    if (!ZSTD_isError(size)) {
        out->size = size;
        return STEP_ITEM;
    }
    if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall)
        return STEP_DEFERRED;
    error_write(error, ERROR_DATA, "the zstd data is damaged (%s)", ZSTD_getErrorName(size));
    return STEP_FAILED;
}

/* The room grows fourfold, so failed attempts cost little more than the last one. It starts from
 * the block alone, never from what `out` held before, so damage gives the same error anywhere. */
static enum step inflate_by_attempts(attempt_function *attempt, struct inflater *inflater,
                                     struct view stored, size_t most, struct buffer *out,
                                     struct error *error)
{
    for (size_t room = size_max(stored.size * 8, MIB);; room *= 4) {
        room = size_min(room, most);
        if (out->capacity <= room) {
            buffer_free(out);
            buffer_reserve(out, room);
        }
        enum step step = attempt(inflater, stored, room, out, error);
        if (step != STEP_DEFERRED || room == most)
            return step;
    }
}

static enum step refuse_snappy(struct error *error)
{
    error_write(error, ERROR_DATA, "the snappy data is damaged");
    return STEP_FAILED;
}

/* Makes `out` as large as the data's start declares. */
static enum step size_for_snappy(struct view start, size_t stored_size, size_t most,
                                 struct buffer *out, struct error *error)
{
    size_t size;
    if (snappy_uncompressed_length(start.data, start.size, &size) != SNAPPY_OK ||
        size / SNAPPY_MOST_GROWTH > stored_size)
        return refuse_snappy(error);
    if (size > most)
        return STEP_DEFERRED;
    buffer_reserve(out, size);
    out->size = size;
    return STEP_ITEM;
}

static enum step inflate_snappy(struct view stored, size_t most, struct buffer *out,
                                struct error *error)
{
    enum step step = size_for_snappy(stored, stored.size, most, out, error);
    if (step == STEP_ITEM &&
        snappy_uncompress(stored.data, stored.size, out->data, &out->size) != SNAPPY_OK)
        return refuse_snappy(error);
    return step;
}

struct snappy_input {
    struct input *stored;
    struct error *error;
    bool has_failed;
};

static const char *peek_snappy(void *context, size_t *size)
{
    struct snappy_input *input = context;
    struct view bytes = {0};
    input->has_failed = input->has_failed || !input_peek(input->stored, 1, &bytes, input->error);
    *size = bytes.size;
    return bytes.data;
}

static void consume_snappy(void *context, size_t count)
{
    input_consume(((struct snappy_input *)context)->stored, count);
}

static enum step inflate_snappy_input(struct input *stored, size_t stored_size, size_t most,
                                      struct buffer *out, struct error *error)
{
    struct view start;
    if (!input_peek(stored, SNAPPY_LENGTH_BYTES, &start, error))
        return STEP_FAILED;
    enum step step = size_for_snappy(start, stored_size, most, out, error);
    if (step != STEP_ITEM)
        return step;
    struct snappy_input input = {.stored = stored, .error = error};
    struct snappy_pieces pieces = {stored_size, &input, peek_snappy, consume_snappy};
    bool is_whole = snappy_pieces_inflate(pieces, out->data);
    if (input.has_failed)
        return STEP_FAILED;
    return is_whole ? STEP_ITEM : refuse_snappy(error);
}

static enum step inflate_stream(enum codec codec, struct input *stored, size_t most,
                                struct buffer *out, struct error *error)
{
    struct codec_stream *stream = codec_stream_new(codec, stored);
    enum step step = STEP_DEFERRED;
    while (step == STEP_DEFERRED && out->size <= most) {
        size_t before = out->size;
        size_t count = size_min(most - before, 64 * KIB) + 1;
        if (!codec_stream_read(stream, count, out, error))
            step = STEP_FAILED;
        else if (out->size - before < count)
            step = STEP_ITEM;
    }
    codec_stream_free(stream);
    return step;
}

enum step codec_inflate_input(enum codec codec, struct input *stored, size_t stored_size,
                              size_t most, struct buffer *out, struct error *error)
{
    out->size = 0;
    switch (codec) {
    case CODEC_NONE:
        if (stored_size > most)
            return STEP_DEFERRED;
        return input_read(stored, stored_size, out, error) ? STEP_ITEM : STEP_FAILED;
    case CODEC_SNAPPY:
        return inflate_snappy_input(stored, stored_size, most, out, error);
    default:
        return inflate_stream(codec, stored, most, out, error);
    }
}

enum step codec_inflate(struct inflater *inflater, enum codec codec, struct view stored,
                        size_t most, struct buffer *out, struct error *error)
{
    out->size = 0;
    switch (codec) {
    case CODEC_DEFLATE:
        return inflate_by_attempts(attempt_deflate, inflater, stored, most, out, error);
    case CODEC_ZSTD:
        return inflate_by_attempts(attempt_zstd, inflater, stored, most, out, error);
    case CODEC_SNAPPY:
        return inflate_snappy(stored, most, out, error);
    default: {
        struct input input = input_of_bytes(stored);
        enum step step = codec_inflate_input(codec, &input, stored.size, most, out, error);
        input_release(&input);
        return step;
    }
    }
}

void inflater_free(struct inflater *inflater)
{
    free(inflater->deflate);
    ZSTD_freeDCtx(inflater->zstd);
    *inflater = (struct inflater){0};
}
