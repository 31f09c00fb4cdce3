#include "io/decompress.h"

#include <stdlib.h>

#include "base/limits.h"
#include "base/memory.h"
#include "io/codec_stream.h"

#define PIECE_BYTES (256 * KIB)

struct layer {
    struct input input;
    struct codec_stream *stream;
    struct buffer piece;
};

struct decompression {
    struct input *plain;
    struct layer layers[LIMIT_COMPRESSION_LAYERS];
    size_t layer_count;
};

/* Pieces are always full, so what comes out before damage does not depend on how the stored
 * bytes arrived. */
static bool pull_layer(struct input *input, struct view *piece, struct error *error)
{
    struct layer *layer = (struct layer *)input;
    layer->piece.size = 0;
    if (!codec_stream_read(layer->stream, PIECE_BYTES, &layer->piece, error))
        return false;
    *piece = buffer_view(&layer->piece);
    return true;
}

static bool add_layers(struct decompression *decompression, struct error *error)
{
    for (;;) {
        struct view start;
        if (!input_peek(decompression->plain, CODEC_SIGNATURE_BYTES, &start, error))
            return false;
        enum codec codec = codec_of_signature(start);
        if (codec == CODEC_NONE)
            return true;
        if (decompression->layer_count == LIMIT_COMPRESSION_LAYERS)
            return error_set(error, ERROR_LIMIT,
                             "the file is past the limit of %d compression layers; store it "
                             "compressed once",
                             LIMIT_COMPRESSION_LAYERS);
        struct layer *layer = &decompression->layers[decompression->layer_count++];
        layer->input.pull = pull_layer;
        layer->stream = codec_stream_new(codec, decompression->plain);
        decompression->plain = &layer->input;
    }
}

struct decompression *decompression_open(struct input *stored, struct error *error)
{
    struct decompression *decompression = memory_new(1, sizeof *decompression);
    decompression->plain = stored;
    if (add_layers(decompression, error))
        return decompression;
    decompression_free(decompression);
    return NULL;
}

struct input *decompression_input(struct decompression *decompression)
{
    return decompression->plain;
}

void decompression_free(struct decompression *decompression)
{
    for (size_t i = 0; decompression && i < decompression->layer_count; i++) {
        struct layer *layer = &decompression->layers[i];
        codec_stream_free(layer->stream);
        buffer_free(&layer->piece);
        input_release(&layer->input);
    }
    free(decompression);
}
