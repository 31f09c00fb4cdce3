/* The same bytes as a compressed file, whole and in pieces, and as a block of each codec. */
#include "../support/reading.h"
#include "io/codec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void inflate_as_blocks(struct view stored)
{
    const size_t most = 4 * KIB;
    struct inflater inflater = {0};
    for (enum codec codec = CODEC_NONE; codec <= CODEC_ZSTD; codec++) {
        struct buffer out = {0};
        struct error error;
        enum step step = codec_inflate(&inflater, codec, stored, most, &out, &error);
        if (step == STEP_ITEM ? out.size > most
                              : step == STEP_FAILED && !error_is_bad_content(&error))
            abort();
        buffer_free(&out);
    }
    inflater_free(&inflater);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct view file = {(const char *)data, size};
    struct reading whole = {.most = MIB};
    struct reading cut = {.most = MIB, .piece_size = 1 + size % 13};
    read_plain(&whole, file);
    read_plain(&cut, file);
    if (!readings_agree(&whole, &cut))
        abort();
    reading_free(&whole);
    reading_free(&cut);
    inflate_as_blocks(file);
    return 0;
}
