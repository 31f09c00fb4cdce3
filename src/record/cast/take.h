/* Steps of a parser: each moves `text` past what it takes, and leaves it alone otherwise. */
#pragma once

#include <strings.h>

#include "base/view.h"

static inline bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool has_digit_at(struct view text, size_t offset)
{
    return offset < text.size && is_digit(text.data[offset]);
}

static inline bool take_byte(struct view *text, char byte)
{
    if (text->size == 0 || text->data[0] != byte)
        return false;
    *text = view_after(*text, 1);
    return true;
}

/* In any letter case. */
static inline bool take_word(struct view *text, struct view word)
{
    if (text->size < word.size || strncasecmp(text->data, word.data, word.size) != 0)
        return false;
    *text = view_after(*text, word.size);
    return true;
}

static inline bool take_blanks(struct view *text)
{
    size_t count = 0;
    while (count < text->size && is_blank(text->data[count]))
        count++;
    *text = view_after(*text, count);
    return count > 0;
}

static inline struct view take_digits(struct view *text)
{
    struct view digits = {text->data, 0};
    while (has_digit_at(*text, digits.size))
        digits.size++;
    *text = view_after(*text, digits.size);
    return digits;
}
