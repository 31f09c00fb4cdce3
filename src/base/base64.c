#include "base/base64.h"

#include <limits.h>
#include <openssl/evp.h>

void base64_append(struct buffer *out, struct view bytes)
{
    /* OpenSSL counts in int; a multiple of three leaves no padding between pieces. */
    const size_t most = (size_t)3 << 20;
    while (bytes.size) {
        size_t size = size_min(bytes.size, most);
        char *text = buffer_reserve(out, (size + 2) / 3 * 4 + 1);
        out->size += (size_t)EVP_EncodeBlock((unsigned char *)text,
                                             (const unsigned char *)bytes.data, (int)size);
        bytes = view_after(bytes, size);
    }
}

bool base64_decode(struct buffer *out, struct view text)
{
    if (text.size == 0)
        return true;
    if (text.size % 4 || text.size > INT_MAX)
        return false;
    /* OpenSSL takes "=" anywhere as zero bits, and counts the padding as bytes. */
    size_t padding = view_ends_with(text, VIEW("==")) ? 2 : view_ends_with(text, VIEW("="));
    if (memchr(text.data, '=', text.size - padding))
        return false;
    size_t padded_size = text.size / 4 * 3;
    int size = EVP_DecodeBlock((unsigned char *)buffer_reserve(out, padded_size),
                               (const unsigned char *)text.data, (int)text.size);
    if (size != (int)padded_size)
        return false;
    out->size += padded_size - padding;
    return true;
}
