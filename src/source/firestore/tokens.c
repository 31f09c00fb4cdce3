#include "source/firestore/tokens.h"

#include "base/limits.h"
#include "json/escape.h"

bool tokens_escaped_string(struct json_tokens *tokens, size_t stop, struct quoted *string)
{
    while (tokens->text.data[stop] == '\\') {
        uint32_t code_point;
        size_t size = json_read_escape(view_after(tokens->text, stop), &code_point);
        if (size == 0)
            return false;
        stop = stops_next(tokens->stops, stop + size);
    }
    const char *end = tokens->text.data + stop;
    if (*end != '"')
        return false;
    *string = (struct quoted){view_between(tokens->at, end), true};
    tokens->at = end + 1;
    return true;
}

void tokens_unquote(struct buffer *out, struct quoted string)
{
    if (string.is_escaped)
        json_unescape(out, string.text);
    else
        buffer_append(out, string.text);
}

static bool take_digits(const char **at)
{
    const char *start = *at;
    while (**at >= '0' && **at <= '9')
        ++*at;
    return *at > start;
}

bool tokens_number(struct json_tokens *tokens, struct view *number)
{
    bool is_negative = tokens_peek(tokens) == '-';
    const char *at = tokens->at + is_negative;
    if (*at == '0')
        at++;
    else if (!take_digits(&at))
        return false;
    if (*at == '.') {
        at++;
        if (!take_digits(&at))
            return false;
    }
    if (*at == 'e' || *at == 'E') {
        at += 1 + (at[1] == '+' || at[1] == '-');
        if (!take_digits(&at))
            return false;
    }
    *number = view_between(tokens->at, at);
    tokens->at = at;
    return true;
}

bool tokens_word(struct json_tokens *tokens, struct view word)
{
    bool is_there =
        tokens_peek(tokens) == word.data[0] && strncmp(tokens->at, word.data, word.size) == 0;
    tokens->at += is_there ? word.size : 0;
    return is_there;
}

bool tokens_skip_value(struct json_tokens *tokens, unsigned depth)
{
    struct quoted string;
    char first = tokens_peek(tokens);
    if (first == '"')
        return tokens_string(tokens, &string);
    if (first != '{' && first != '[')
        return tokens_word(tokens, VIEW("null")) || tokens_word(tokens, VIEW("true")) ||
               tokens_word(tokens, VIEW("false")) || tokens_number(tokens, &string.text);
    for (size_t i = 0; tokens_next(tokens, i, first == '{' ? &string : NULL); i++) {
        if (depth >= LIMIT_NESTING / 2 || !tokens_skip_value(tokens, depth + 1))
            return false;
    }
    return !tokens->has_failed;
}
