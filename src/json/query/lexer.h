/* The words of a query: names, strings and numbers. Failures say where, with ERROR_CONFIG. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

struct lexer {
    struct view text;
    size_t at;
    struct buffer word; /* the name or string that was read last */
    struct error *error;
};

/* The next byte, or -1 at the end. */
static inline int lexer_peek(const struct lexer *lexer)
{
    return lexer->at < lexer->text.size ? (unsigned char)lexer->text.data[lexer->at] : -1;
}

static inline bool lexer_at_quote(const struct lexer *lexer)
{
    return lexer_peek(lexer) == '\'' || lexer_peek(lexer) == '"';
}

static inline bool lexer_at_number(const struct lexer *lexer)
{
    return lexer_peek(lexer) == '-' || (lexer_peek(lexer) >= '0' && lexer_peek(lexer) <= '9');
}

/* Moves past `symbol` if it comes next. */
bool lexer_take(struct lexer *lexer, const char *symbol);

/* The same, with blanks before and after it. Without the symbol, nothing is passed. */
bool lexer_take_spaced(struct lexer *lexer, const char *symbol);

void lexer_skip_blanks(struct lexer *lexer);

void lexer_write_error(struct lexer *lexer, const char *cause);
#define lexer_fail(lexer, cause) (lexer_write_error(lexer, cause), error_false())

/* Into `word`. Without a name there, this is false but sets no error. */
bool lexer_read_name(struct lexer *lexer);

/* Into `word`, without its quotes and escapes. */
bool lexer_read_string(struct lexer *lexer);

/* Into `word`, as JSON spells it. */
bool lexer_read_number(struct lexer *lexer);

bool lexer_read_index(struct lexer *lexer, int64_t *index);
