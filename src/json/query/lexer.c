#include "json/query/lexer.h"

#include "base/utf8.h"
#include "json/escape.h"

#define LARGEST_INDEX ((INT64_C(1) << 53) - 1)

bool lexer_take(struct lexer *lexer, const char *symbol)
{
    bool matches = view_starts_with(view_after(lexer->text, lexer->at), view_of(symbol));
    lexer->at += matches ? strlen(symbol) : 0;
    return matches;
}

void lexer_skip_blanks(struct lexer *lexer)
{
    while (lexer_peek(lexer) > 0 && strchr(" \t\n\r", lexer_peek(lexer)))
        lexer->at++;
}

bool lexer_take_spaced(struct lexer *lexer, const char *symbol)
{
    size_t start = lexer->at;
    lexer_skip_blanks(lexer);
    if (!lexer_take(lexer, symbol)) {
        lexer->at = start;
        return false;
    }
    lexer_skip_blanks(lexer);
    return true;
}

void lexer_write_error(struct lexer *lexer, const char *cause)
{
    size_t character = 1;
    for (size_t i = 0; i < lexer->at; i++)
        character += (lexer->text.data[i] & 0xc0) != 0x80;
    error_write(lexer->error, ERROR_CONFIG, "at character %zu, %s", character, cause);
}

static bool is_digit(int byte)
{
    return byte >= '0' && byte <= '9';
}

/* The RFC has no "$" in names, but MongoDB's $oid and $date are common and unambiguous. */
static bool starts_name(int byte)
{
    return ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || byte == '_' || byte == '$' ||
           byte >= 0x80;
}

static void keep_word(struct lexer *lexer, size_t start)
{
    lexer->word.size = 0;
    buffer_append(&lexer->word, (struct view){lexer->text.data + start, lexer->at - start});
}

bool lexer_read_name(struct lexer *lexer)
{
    size_t start = lexer->at;
    if (!starts_name(lexer_peek(lexer)))
        return false;
    while (starts_name(lexer_peek(lexer)) || is_digit(lexer_peek(lexer)))
        lexer->at++;
    keep_word(lexer, start);
    return true;
}

static bool read_escape(struct lexer *lexer, int quote)
{
    struct view rest = view_after(lexer->text, lexer->at);
    uint32_t code_point = '\'';
    size_t size = view_starts_with(rest, VIEW("\\'")) ? 2 : json_read_escape(rest, &code_point);
    bool is_other_quote =
        size == 2 && (code_point == '"' || code_point == '\'') && code_point != (uint32_t)quote;
    if (size == 0 || is_other_quote || json_is_surrogate(code_point))
        return lexer_fail(lexer, "the escape is not valid; write a backslash as \\\\");
    utf8_append(&lexer->word, code_point);
    lexer->at += size;
    return true;
}

bool lexer_read_string(struct lexer *lexer)
{
    int quote = lexer_peek(lexer);
    lexer->at++;
    lexer->word.size = 0;
    for (int byte; (byte = lexer_peek(lexer)) != quote;) {
        if (byte < 0)
            return lexer_fail(lexer, "the quotes are not closed");
        if (byte < 0x20)
            return lexer_fail(lexer, "a control character must be written as an escape");
        if (byte != '\\')
            buffer_append_byte(&lexer->word, lexer->text.data[lexer->at++]);
        else if (!read_escape(lexer, quote))
            return false;
    }
    lexer->at++;
    return true;
}

static bool skip_digits(struct lexer *lexer)
{
    size_t start = lexer->at;
    while (is_digit(lexer_peek(lexer)))
        lexer->at++;
    return lexer->at > start || lexer_fail(lexer, "a digit must come next");
}

static bool skip_integer(struct lexer *lexer)
{
    lexer_take(lexer, "-");
    if (!lexer_take(lexer, "0"))
        return skip_digits(lexer);
    return !is_digit(lexer_peek(lexer)) || lexer_fail(lexer, "a number cannot have a leading zero");
}

bool lexer_read_number(struct lexer *lexer)
{
    size_t start = lexer->at;
    if (!skip_integer(lexer) || (lexer_take(lexer, ".") && !skip_digits(lexer)))
        return false;
    if (lexer_take(lexer, "e") || lexer_take(lexer, "E")) {
        if (!lexer_take(lexer, "+"))
            lexer_take(lexer, "-");
        if (!skip_digits(lexer))
            return false;
    }
    keep_word(lexer, start);
    return true;
}

bool lexer_read_index(struct lexer *lexer, int64_t *index)
{
    bool is_negative = lexer_peek(lexer) == '-';
    size_t first_digit = lexer->at + is_negative;
    if (!skip_integer(lexer))
        return false;
    *index = 0;
    for (size_t i = first_digit; i < lexer->at && *index <= LARGEST_INDEX; i++)
        *index = *index * 10 + (lexer->text.data[i] - '0');
    if (*index > LARGEST_INDEX || (is_negative && *index == 0))
        return lexer_fail(lexer, *index ? "the index is too large" : "an index cannot be -0");
    *index = is_negative ? -*index : *index;
    return true;
}
