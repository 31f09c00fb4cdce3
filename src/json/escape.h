/* The escapes of JSON strings. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

/* The size of the escape that `text` starts with, or 0 if it is none. A surrogate pair counts as
 * one escape; half of one gives that surrogate. */
size_t json_read_escape(struct view text, uint32_t *code_point);

static inline bool json_is_surrogate(uint32_t code_point)
{
    return code_point >= 0xd800 && code_point < 0xe000;
}

/* Appends the text of a valid string, given without its quotes. Returns false if half a surrogate
 * pair, which UTF-8 cannot hold, became U+FFFD. */
bool json_unescape(struct buffer *out, struct view content);
