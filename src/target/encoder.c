#include "target/encoder.h"

#include <stdlib.h>

#include "base/base64.h"
#include "base/limits.h"
#include "base/memory.h"
#include "io/gzip_writer.h"

#define STEP_BYTES (256 * KIB)

struct encoder {
    struct spool *out;
    struct gzip_writer *gzip; /* or NULL */
    bool encodes_base64;
    struct buffer waiting; /* for base64, which takes three bytes at a time */
    struct buffer text;
};

/* Leaves up to two bytes waiting, unless these are the last. */
static bool write_base64(struct encoder *encoder, bool is_last, struct error *error)
{
    struct buffer *waiting = &encoder->waiting;
    size_t left = is_last ? 0 : waiting->size % 3;
    encoder->text.size = 0;
    base64_append(&encoder->text, (struct view){waiting->data, waiting->size - left});
    if (left)
        memmove(waiting->data, waiting->data + waiting->size - left, left);
    waiting->size = left;
    return spool_append(encoder->out, buffer_view(&encoder->text), error);
}

/* Takes what has been compressed, or need not be. */
static bool write_bytes(void *context, struct view bytes, struct error *error)
{
    struct encoder *encoder = context;
    if (!encoder->encodes_base64)
        return spool_append(encoder->out, bytes, error);
    buffer_append(&encoder->waiting, bytes);
    return write_base64(encoder, false, error);
}

struct encoder *encoder_new(bool compresses, bool encodes_base64, struct spool *out)
{
    struct encoder *encoder = memory_new(1, sizeof *encoder);
    *encoder = (struct encoder){.out = out, .encodes_base64 = encodes_base64};
    if (compresses) {
        encoder->gzip = memory_new(1, sizeof *encoder->gzip);
        gzip_writer_begin(encoder->gzip, write_bytes, encoder);
    }
    return encoder;
}

bool encoder_add(void *context, struct view bytes, struct error *error)
{
    struct encoder *encoder = context;
    while (bytes.size) {
        struct view step = {bytes.data, size_min(bytes.size, STEP_BYTES)};
        if (encoder->gzip ? !gzip_writer_add(encoder->gzip, step, false, error)
                          : !write_bytes(encoder, step, error))
            return false;
        bytes = view_after(bytes, step.size);
    }
    return true;
}

bool encoder_finish(struct encoder *encoder, struct error *error)
{
    return (!encoder->gzip || gzip_writer_add(encoder->gzip, VIEW(""), true, error)) &&
           (encoder->waiting.size == 0 || write_base64(encoder, true, error));
}

void encoder_free(struct encoder *encoder)
{
    free(encoder->gzip);
    buffer_free(&encoder->waiting);
    buffer_free(&encoder->text);
    free(encoder);
}
