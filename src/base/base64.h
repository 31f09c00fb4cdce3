/* Base64 in the standard alphabet, with padding. */
#pragma once

#include "base/buffer.h"

void base64_append(struct buffer *out, struct view bytes);

/* Appends the bytes that `text` stands for. False, with nothing appended, if it is not base64. */
bool base64_decode(struct buffer *out, struct view text);
