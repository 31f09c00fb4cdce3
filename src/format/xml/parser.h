/* Streams a document through expat, within the limits, fetching nothing and dropping no text. */
#pragma once

#include "io/input.h"

/* Names are as written, prefix included. Attributes are names and values in turn, then NULL. A
 * handler returns false, with the error set, to end the parse. All but `start` may be NULL. */
struct xml_handlers {
    bool (*start)(void *context, const char *name, const char **attributes, struct error *error);
    bool (*end)(void *context, const char *name, struct error *error);
    bool (*text)(void *context, struct view piece, struct error *error);
    void (*cdata)(void *context, bool is_inside);
};

/* Borrows the input until the last run. With `is_utf8`, a declared encoding is not obeyed. */
struct xml_parser *xml_parser_new(struct input *input, bool is_utf8,
                                  const struct xml_handlers *handlers, void *context);

/* Calls handlers until one pauses (STEP_ITEM) or the document has ended whole. */
enum step xml_parser_run(struct xml_parser *parser, struct error *error);

/* For an `end` handler. */
void xml_parser_pause(struct xml_parser *parser);

/* How many elements are open, counting the one that a handler is called for. */
size_t xml_parser_depth(const struct xml_parser *parser);

/* NULL is fine. */
void xml_parser_free(struct xml_parser *parser);

static inline const char *xml_local_name(const char *name)
{
    for (const char *at = name; *at; at++) {
        if (*at == ':')
            return at + 1;
    }
    return name;
}

/* The value of the attribute with that local name, or NULL. */
const char *xml_attribute(const char **attributes, const char *name);
