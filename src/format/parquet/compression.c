#include "format/parquet/compression.h"

#include <brotli/decode.h>
#include <inttypes.h>
#include <lz4.h>

#include "format/parquet/bits.h"

#define LZO 3

static bool inflate_brotli(struct view stored, char *out, size_t size)
{
    size_t written = size;
    return BrotliDecoderDecompress(stored.size, (const uint8_t *)stored.data, &written,
                                   (uint8_t *)out) == BROTLI_DECODER_RESULT_SUCCESS &&
           written == size;
}

static bool inflate_lz4(struct view stored, char *out, size_t size)
{
    return LZ4_decompress_safe(stored.data, out, (int)stored.size, (int)size) == (int)size;
}

static bool take_big_endian(struct view *rest, size_t *number)
{
    struct view bytes;
    if (!take_bytes(rest, 4, &bytes))
        return false;
    *number = __builtin_bswap32(load_32(bytes.data));
    return true;
}

/* Each of Hadoop's frames is its plain size, then blocks that follow their stored sizes. */
static bool inflate_hadoop_lz4(struct view stored, char *out, size_t size)
{
    size_t in_frame = 0;
    while (stored.size) {
        size_t block_size;
        struct view block;
        if ((in_frame == 0 && !take_big_endian(&stored, &in_frame)) || in_frame > size ||
            !take_big_endian(&stored, &block_size) || !take_bytes(&stored, block_size, &block))
            return false;
        int written = LZ4_decompress_safe(block.data, out, (int)block.size, (int)in_frame);
        if (written < 0)
            return false;
        out += written;
        size -= (size_t)written;
        in_frame -= (size_t)written;
    }
    return size == 0;
}

/* Writers disagreed on what this codec is, and nothing in the file tells which they meant. */
static bool inflate_either_lz4(struct view stored, char *out, size_t size)
{
    return inflate_hadoop_lz4(stored, out, size) || inflate_lz4(stored, out, size);
}

static const struct page_codec {
    const char *name;
    size_t most_growth; /* of the format's densest element */
    enum codec common;
    bool (*inflate)(struct view stored, char *out, size_t size); /* if it is none of those */
} codecs[] = {
    [UNCOMPRESSED] = {"uncompressed", 1, CODEC_NONE, NULL},
    [1] = {"snappy", 22, CODEC_SNAPPY, NULL},
    [2] = {"gzip", 1032, CODEC_GZIP, NULL},
    [4] = {"brotli", LIMIT_BLOCK_BYTES, CODEC_NONE, inflate_brotli},
    [5] = {"LZ4", 255, CODEC_NONE, inflate_either_lz4},
    [6] = {"zstd", 32 * KIB, CODEC_ZSTD, NULL},
    [7] = {"LZ4", 255, CODEC_NONE, inflate_lz4},
};

bool parquet_check_codec(int64_t codec, size_t stored_size, size_t size, struct error *error)
{
    if (codec == LZO)
        return damaged(error, "the LZO codec is not supported; write it with snappy or zstd");
    if ((uint64_t)codec >= COUNT_OF(codecs))
        return damaged(error,
                       "the footer is damaged, or its codec (number %" PRId64
                       ") is not supported; write it with snappy or zstd",
                       codec);
    if (codec == UNCOMPRESSED ? size == stored_size
                              : size / codecs[codec].most_growth <= stored_size)
        return true;
    return damaged(error, "its header is damaged: %zu bytes of %s data cannot hold %zu",
                   stored_size, codecs[codec].name, size);
}

static bool check_size(const struct page_codec *used, enum step step, const struct buffer *out,
                       size_t size, struct error *error)
{
    if (step == STEP_FAILED)
        return false;
    return (step == STEP_ITEM && out->size == size) ||
           damaged(error, "the %s data is damaged (it is not of its declared size)", used->name);
}

bool parquet_inflate(struct inflater *inflater, int64_t codec, struct view stored, size_t size,
                     struct buffer *out, struct error *error)
{
    const struct page_codec *used = &codecs[codec];
    if (size == 0)
        return true; /* which writers store as nothing, or as an empty stream */
    if (used->inflate) {
        out->size = size;
        return used->inflate(stored, out->data, size) ||
               damaged(error, "the %s data is damaged", used->name);
    }
    enum step step = codec_inflate(inflater, used->common, stored, size, out, error);
    return check_size(used, step, out, size, error);
}

bool parquet_inflates_input(int64_t codec)
{
    return !codecs[codec].inflate;
}

bool parquet_inflate_input(int64_t codec, struct input *stored, size_t stored_size, size_t size,
                           struct buffer *out, struct error *error)
{
    const struct page_codec *used = &codecs[codec];
    enum step step = codec_inflate_input(used->common, stored, stored_size, size, out, error);
    return check_size(used, step, out, size, error);
}
