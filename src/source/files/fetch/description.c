#include "source/files/fetch/description.h"

#include <endian.h>

#include "base/base64.h"
#include "base/timestamp.h"
#include "format/listing.h"

static void append_value(struct buffer *out, const struct object *object, enum listing_value value)
{
    static const enum object_detail details[LISTING_VALUE_COUNT] = {
        [LISTING_CONTENT_TYPE] = DETAIL_CONTENT_TYPE,
        [LISTING_CONTENT_ENCODING] = DETAIL_CONTENT_ENCODING,
        [LISTING_STORAGE_CLASS] = DETAIL_STORAGE_CLASS,
        [LISTING_MD5] = DETAIL_MD5,
        [LISTING_METADATA] = DETAIL_METADATA,
    };
    uint32_t crc32c = htobe32(object->crc32c);
    if (value == LISTING_SIZE)
        buffer_append_unsigned(out, object->size);
    else if (value == LISTING_CRC32C)
        base64_append(out, (struct view){(char *)&crc32c, object->has_crc32c ? sizeof crc32c : 0});
    else if (value == LISTING_CREATED || value == LISTING_UPDATED)
        timestamp_append(out, value == LISTING_CREATED ? object->created : object->updated);
    else if (object_detail(object, details[value]))
        buffer_append(out, view_of(object_detail(object, details[value])));
}

void description_write(struct buffer *out, const struct object *object)
{
    for (enum listing_value value = 0; value < LISTING_VALUE_COUNT; value++) {
        append_value(out, object, value);
        buffer_append_byte(out, '\0');
    }
}
