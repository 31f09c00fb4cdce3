#include "target/encoder.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#include "base/base64.h"
#include "base/limits.h"
#include "base/memory.h"

#define STEP_BYTES (256 * KIB)

struct compressor {
    struct isal_zstream stream;
    uint8_t memory[ISAL_DEF_LVL1_DEFAULT];
    uint8_t out[64 * KIB];
};

struct encoder {
    struct spool *out;
    struct compressor *compressor;
    bool encodes_base64;
    struct buffer waiting; /* for base64, which takes three bytes at a time */
    struct buffer text;
};

struct encoder *encoder_new(bool compresses, bool encodes_base64, struct spool *out)
{
    struct encoder *encoder = memory_new(1, sizeof *encoder);
    *encoder = (struct encoder){.out = out, .encodes_base64 = encodes_base64};
    if (compresses) {
        struct compressor *compressor = encoder->compressor = memory_new(1, sizeof *compressor);
        isal_deflate_init(&compressor->stream);
        compressor->stream.gzip_flag = IGZIP_GZIP;
        compressor->stream.level = 1;
        compressor->stream.level_buf = compressor->memory;
        compressor->stream.level_buf_size = sizeof compressor->memory;
    }
    return encoder;
}

static bool emit(struct encoder *encoder, struct view bytes, bool is_last, struct error *error)
{
    if (!encoder->encodes_base64)
        return spool_append(encoder->out, bytes, error);
    struct buffer *waiting = &encoder->waiting;
    buffer_append(waiting, bytes);
    size_t left = is_last ? 0 : waiting->size % 3;
    encoder->text.size = 0;
    base64_append(&encoder->text, (struct view){waiting->data, waiting->size - left});
    if (left)
        memmove(waiting->data, waiting->data + waiting->size - left, left);
    waiting->size = left;
    return spool_append(encoder->out, buffer_view(&encoder->text), error);
}

static bool take(struct encoder *encoder, struct view bytes, bool is_last, struct error *error)
{
    struct compressor *compressor = encoder->compressor;
    if (!compressor)
        return emit(encoder, bytes, is_last, error);
    struct isal_zstream *stream = &compressor->stream;
    stream->next_in = (uint8_t *)bytes.data;
    stream->avail_in = (uint32_t)bytes.size;
    stream->end_of_stream = is_last;
    for (bool has_ended = false; is_last ? !has_ended : stream->avail_in > 0;) {
        stream->next_out = compressor->out;
        stream->avail_out = sizeof compressor->out;
        if (isal_deflate(stream) != COMP_OK)
            return error_set(error, ERROR_SYSTEM, "ISA-L cannot compress; set compression to none");
        has_ended = stream->internal_state.state == ZSTATE_END;
        struct view made = view_between((char *)compressor->out, (char *)stream->next_out);
        if (!emit(encoder, made, has_ended, error))
            return false;
    }
    return true;
}

bool encoder_add(void *encoder, struct view bytes, struct error *error)
{
    while (bytes.size) {
        struct view step = {bytes.data, size_min(bytes.size, STEP_BYTES)};
        if (!take(encoder, step, false, error))
            return false;
        bytes = view_after(bytes, step.size);
    }
    return true;
}

bool encoder_finish(struct encoder *encoder, struct error *error)
{
    return take(encoder, VIEW(""), true, error);
}

void encoder_free(struct encoder *encoder)
{
    free(encoder->compressor);
    buffer_free(&encoder->waiting);
    buffer_free(&encoder->text);
    free(encoder);
}
