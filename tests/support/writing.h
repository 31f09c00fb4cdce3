/* For unit tests and fuzzers: compressed bytes, and Avro containers around given blocks. */
#pragma once

#define ZLIB_CONST
#include <bzlib.h>
#include <lzma.h>
#include <snappy-c.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#include "io/codec.h"

#define SYNC_MARKER VIEW("0123456789abcdef")

static inline size_t write_with_zlib(char *packed, size_t room, struct view plain, int window)
{
    z_stream stream = {.next_in = (const Bytef *)plain.data, .avail_in = (uInt)plain.size};
    stream.next_out = (Bytef *)packed;
    stream.avail_out = (uInt)room;
    deflateInit2(&stream, 6, Z_DEFLATED, window, 8, Z_DEFAULT_STRATEGY);
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    return stream.total_out;
}

static inline size_t write_with_zstd(char *packed, size_t room, struct view plain)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(context, packed, room, plain.data, plain.size);
    ZSTD_freeCCtx(context);
    return size;
}

static inline void write_compressed(struct buffer *out, enum codec codec, struct view plain)
{
    size_t size = plain.size * 2 + 1000;
    unsigned short_size = (unsigned)size;
    char *packed = buffer_reserve(out, size);
    if (codec == CODEC_NONE) {
        buffer_append(out, plain);
    } else if (codec == CODEC_DEFLATE || codec == CODEC_GZIP) {
        out->size += write_with_zlib(packed, size, plain, codec == CODEC_GZIP ? 31 : -15);
    } else if (codec == CODEC_SNAPPY) {
        snappy_compress(plain.data, plain.size, packed, &size);
        out->size += size;
    } else if (codec == CODEC_BZIP2) {
        BZ2_bzBuffToBuffCompress(packed, &short_size, (char *)plain.data, (unsigned)plain.size, 1,
                                 0, 0);
        out->size += short_size;
    } else if (codec == CODEC_XZ) {
        if (lzma_easy_buffer_encode(0, LZMA_CHECK_CRC64, NULL, (const uint8_t *)plain.data,
                                    plain.size, (uint8_t *)out->data, &out->size,
                                    out->size + size) != LZMA_OK)
            abort();
    } else {
        out->size += write_with_zstd(packed, size, plain);
    }
}

static inline void write_avro_long(struct buffer *out, int64_t number)
{
    uint64_t bits = (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0);
    for (; bits >= 0x80; bits >>= 7)
        buffer_append_byte(out, (char)(bits | 0x80));
    buffer_append_byte(out, (char)bits);
}

static inline void write_avro_bytes(struct buffer *out, struct view bytes)
{
    write_avro_long(out, (int64_t)bytes.size);
    buffer_append(out, bytes);
}

static inline void write_avro_header(struct buffer *out, struct view schema, enum codec codec)
{
    static const char *const names[] = {
        [CODEC_NONE] = "null",   [CODEC_DEFLATE] = "deflate", [CODEC_SNAPPY] = "snappy",
        [CODEC_BZIP2] = "bzip2", [CODEC_XZ] = "xz",           [CODEC_ZSTD] = "zstandard"};
    buffer_append(out, VIEW("Obj\x01\x04"));
    write_avro_bytes(out, VIEW("avro.schema"));
    write_avro_bytes(out, schema);
    write_avro_bytes(out, VIEW("avro.codec"));
    write_avro_bytes(out, view_of(names[codec]));
    write_avro_long(out, 0);
    buffer_append(out, SYNC_MARKER);
}

static inline void write_avro_block(struct buffer *out, enum codec codec, int64_t records,
                                    struct view plain)
{
    struct buffer stored = {0};
    write_compressed(&stored, codec, plain);
    uLong checksum = crc32(0, (const Bytef *)plain.data, (uInt)plain.size);
    for (int shift = 24; codec == CODEC_SNAPPY && shift >= 0; shift -= 8)
        buffer_append_byte(&stored, (char)(checksum >> shift));
    write_avro_long(out, records);
    write_avro_bytes(out, buffer_view(&stored));
    buffer_append(out, SYNC_MARKER);
    buffer_free(&stored);
}
