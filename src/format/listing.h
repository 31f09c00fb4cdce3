/* The format whose one row is an object's metadata. Its input is not the object, but these values
 * as text, each ending in a NUL; an empty one is null. */
#pragma once

#include "format/format.h"

enum listing_value {
    LISTING_SIZE,
    LISTING_CONTENT_TYPE,
    LISTING_CONTENT_ENCODING,
    LISTING_STORAGE_CLASS,
    LISTING_CRC32C,
    LISTING_MD5,
    LISTING_CREATED,
    LISTING_UPDATED,
    LISTING_METADATA,
    LISTING_VALUE_COUNT,
};

extern const struct format listing_format;
