/* What comes before a document's content: a byte-order mark, blank lines, the declaration. */
#pragma once

#include "io/input.h"

/* Zeroed is valid. It must not move, since `converted` borrows `encoding`. */
struct xml_prolog {
    struct input *text; /* the rest of the document, in UTF-8 */
    struct input *converted;
    char encoding[48];
    uint64_t lines;   /* line breaks that were consumed */
    uint64_t columns; /* characters after the last of them */
};

/* With `is_utf8`, what the document says of its encoding is out of date. */
bool xml_prolog_read(struct xml_prolog *prolog, struct input *input, bool is_utf8,
                     struct error *error);

void xml_prolog_free(struct xml_prolog *prolog);

static inline bool xml_is_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}
