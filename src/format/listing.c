#include "format/listing.h"

#include <stdlib.h>

#include "base/memory.h"

#define COLUMN(name, kind)             \
    {                                  \
        {name, sizeof(name) - 1}, kind \
    }

static const struct column items[LISTING_VALUE_COUNT] = {
    [LISTING_SIZE] = COLUMN("size", VALUE_INTEGER),
    [LISTING_CONTENT_TYPE] = COLUMN("content_type", VALUE_STRING),
    [LISTING_CONTENT_ENCODING] = COLUMN("content_encoding", VALUE_STRING),
    [LISTING_STORAGE_CLASS] = COLUMN("storage_class", VALUE_STRING),
    [LISTING_CRC32C] = COLUMN("crc32c", VALUE_STRING),
    [LISTING_MD5] = COLUMN("md5", VALUE_STRING),
    [LISTING_CREATED] = COLUMN("created", VALUE_TIMESTAMP),
    [LISTING_UPDATED] = COLUMN("updated", VALUE_TIMESTAMP),
    [LISTING_METADATA] = COLUMN("metadata", VALUE_JSON),
};

struct listing_decoder {
    const char *values; /* until the row is given */
    struct field fields[LISTING_VALUE_COUNT];
};

/* The input is all that a reader needs. */
static struct reader *listing_open(struct input *input, const struct format_options *options,
                                   struct error *error)
{
    (void)options;
    (void)error;
    return (struct reader *)input;
}

static void listing_close(struct reader *reader)
{
    (void)reader;
}

static const struct columns *listing_columns(const struct reader *reader)
{
    static const struct columns columns = {items, LISTING_VALUE_COUNT};
    (void)reader;
    return &columns;
}

static enum step listing_split(struct reader *reader, struct chunk *chunk, struct error *error)
{
    if (!input_read((struct input *)reader, SIZE_MAX, &chunk->bytes, error))
        return STEP_FAILED;
    return chunk->bytes.size ? STEP_ITEM : STEP_END;
}

static struct decoder *listing_decoder_new(void)
{
    return memory_new(1, sizeof(struct listing_decoder));
}

static void listing_decoder_free(struct decoder *decoder)
{
    free(decoder);
}

static void listing_decode(struct decoder *decoder, const struct reader *reader,
                           const struct chunk *chunk)
{
    (void)reader;
    ((struct listing_decoder *)decoder)->values = chunk->bytes.data;
}

static enum step listing_next(struct decoder *decoder, size_t allowance, struct row *row,
                              struct error *error)
{
    (void)allowance;
    (void)error;
    struct listing_decoder *listing = (struct listing_decoder *)decoder;
    if (!listing->values)
        return STEP_END;
    for (size_t i = 0; i < LISTING_VALUE_COUNT; i++) {
        struct view value = view_of(listing->values);
        listing->fields[i] = (struct field){
            .name = items[i].name, .kind = value.size ? items[i].kind : VALUE_NULL, .value = value};
        listing->values += value.size + 1;
    }
    listing->values = NULL;
    *row = (struct row){.number = 1, .fields = listing->fields, .field_count = LISTING_VALUE_COUNT};
    return STEP_ITEM;
}

const struct format listing_format = {
    .name = "listing",
    .takes_every_file = true,
    .open = listing_open,
    .columns = listing_columns,
    .split = listing_split,
    .close = listing_close,
    .decoder_new = listing_decoder_new,
    .decoder_free = listing_decoder_free,
    .decode = listing_decode,
    .next = listing_next,
};
