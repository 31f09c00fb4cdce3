#include "format/parquet/large_page.h"

#include <isa-l/crc.h>

#include "base/limits.h"
#include "format/parquet/compression.h"

#define LEAST_STORED_BYTES (4 * MIB)
#define PIECE_BYTES (256 * KIB)

struct stored {
    struct input input;
    struct random_input *file;
    uint64_t offset, end;
    uint32_t checksum;
    struct buffer piece;
};

static bool pull(struct input *input, struct view *piece, struct error *error)
{
    struct stored *stored = (struct stored *)input;
    size_t count = size_min(stored->end - stored->offset, PIECE_BYTES);
    stored->piece.size = 0;
    if (count && !stored->file->read(stored->file, stored->offset, count, &stored->piece, error))
        return false;
    *piece = buffer_view(&stored->piece);
    stored->offset += count;
    stored->checksum = crc32_gzip_refl(stored->checksum, (const unsigned char *)piece->data, count);
    return true;
}

bool is_large_page(const struct page_header *header, int64_t codec)
{
    size_t levels = page_levels_size(header);
    return header->stored_size - levels >= LEAST_STORED_BYTES && header->plain_size > levels &&
           parquet_inflates_input(codec);
}

bool large_page_inflate(const struct page_header *header, int64_t codec, struct random_input *file,
                        uint64_t offset, struct buffer *out, struct error *error)
{
    struct stored stored = {
        .input = {.pull = pull},
        .file = file,
        .offset = offset,
        .end = offset + header->stored_size,
    };
    size_t levels_size = page_levels_size(header);
    struct buffer levels = {0};
    bool is_read = input_read(&stored.input, levels_size, &levels, error) &&
                   parquet_inflate_input(codec, &stored.input, header->stored_size - levels_size,
                                         header->plain_size - levels_size, out, error) &&
                   page_check_checksum(header, stored.checksum, error);
    if (is_read)
        buffer_append(out, buffer_view(&levels));
    buffer_free(&levels);
    buffer_free(&stored.piece);
    input_release(&stored.input);
    return is_read;
}
