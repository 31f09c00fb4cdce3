/* Shortcuts for short ASCII text, which is most of the strings in a record. They take a word at a
 * time and may look past the text, as far as `end`. False means only: take the general way. */
#pragma once

#include <endian.h>

#include "base/buffer.h"

#define PLAIN_TEXT_MOST_BYTES 64
#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static inline bool plain_text_fits(struct view text, const char *end)
{
    return text.size <= PLAIN_TEXT_MOST_BYTES && (size_t)(end - text.data) - text.size >= 8;
}

/* The top bit of each of the first `count` bytes of a little-endian word. */
static inline uint64_t plain_text_top_bits(size_t count)
{
    return count >= 8 ? EACH_BYTE(0x80) : EACH_BYTE(0x80) >> (64 - 8 * count);
}

static inline bool plain_text_is_ascii(struct view text, const char *end)
{
    if (!plain_text_fits(text, end))
        return false;
    uint64_t found = 0;
    for (size_t i = 0; i < text.size; i += 8) {
        uint64_t word;
        memcpy(&word, text.data + i, 8);
        found |= le64toh(word) & plain_text_top_bits(text.size - i);
    }
    return !found;
}

/* Appends ASCII that needs no escapes, in quotes. */
static inline bool plain_text_quote(struct buffer *out, struct view text, const char *end)
{
    if (!plain_text_fits(text, end))
        return false;
    char *quoted = buffer_reserve(out, PLAIN_TEXT_MOST_BYTES + 2);
    uint64_t found = 0;
    for (size_t i = 0; i < text.size; i += 8) {
        uint64_t word;
        memcpy(&word, text.data + i, 8);
        memcpy(quoted + 1 + i, &word, 8);
        word = le64toh(word);
        /* Each subtraction sets the top bit of the first byte that is below what it takes. */
        uint64_t marks = word | (word - EACH_BYTE(' ')) | ((word ^ EACH_BYTE('"')) - EACH_BYTE(1)) |
                         ((word ^ EACH_BYTE('\\')) - EACH_BYTE(1));
        found |= marks & plain_text_top_bits(text.size - i);
    }
    if (found)
        return false;
    quoted[0] = quoted[text.size + 1] = '"';
    out->size += text.size + 2;
    return true;
}
