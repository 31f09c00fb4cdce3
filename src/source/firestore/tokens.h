/* Takes the tokens of a JSON text one by one. A step that is false has met either a fault or the
 * end of the text, which may be only the part that has arrived. */
#pragma once

#include "base/buffer.h"
#include "json/stops.h"

struct json_tokens {
    struct view text; /* with a NUL after it */
    const char *stops;
    const char *at;
    bool has_failed; /* why tokens_next was false, if not for the closing bracket */
};

/* A string's source text, without its quotes. */
struct quoted {
    struct view text;
    bool is_escaped;
};

bool tokens_escaped_string(struct json_tokens *tokens, size_t stop, struct quoted *string);
bool tokens_number(struct json_tokens *tokens, struct view *number);
bool tokens_word(struct json_tokens *tokens, struct view word);
bool tokens_skip_value(struct json_tokens *tokens, unsigned depth);

/* Appends the text that the string stands for. */
void tokens_unquote(struct buffer *out, struct quoted string);

static inline char tokens_peek(struct json_tokens *tokens)
{
    const char *at = tokens->at;
    while ((unsigned char)*at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) {
        /* Half of an indented reply is runs of spaces. */
        uint64_t next = 1;
        if (++at + sizeof next <= tokens->text.data + tokens->text.size) {
            memcpy(&next, at, sizeof next);
            next = le64toh(next) ^ UINT64_C(0x2020202020202020);
        }
        at += next ? (size_t)__builtin_ctzll(next) / 8 : sizeof next;
    }
    tokens->at = at;
    return *at;
}

static inline bool tokens_take(struct json_tokens *tokens, char mark)
{
    bool is_there = tokens_peek(tokens) == mark;
    tokens->at += is_there;
    return is_there;
}

static inline bool tokens_string(struct json_tokens *tokens, struct quoted *string)
{
    if (!tokens_take(tokens, '"'))
        return false;
    size_t stop = stops_next(tokens->stops, (size_t)(tokens->at - tokens->text.data));
    const char *end = tokens->text.data + stop;
    if (*end != '"')
        return tokens_escaped_string(tokens, stop, string);
    *string = (struct quoted){view_between(tokens->at, end), false};
    tokens->at = end + 1;
    return true;
}

/* Moves to item number `count`, from 0, of an array, or with `name` of an object. */
static inline bool tokens_next(struct json_tokens *tokens, size_t count, struct quoted *name)
{
    bool is_open = count > 0 || tokens_take(tokens, name ? '{' : '[');
    if (is_open && tokens_take(tokens, name ? '}' : ']'))
        return false;
    if (is_open && (count == 0 || tokens_take(tokens, ',')) &&
        (!name || (tokens_string(tokens, name) && tokens_take(tokens, ':'))))
        return true;
    tokens->has_failed = true;
    return false;
}

#define quoted_is(string, literal) view_equals((string).text, VIEW(literal))
