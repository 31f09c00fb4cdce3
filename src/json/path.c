#include "json/path.h"

#include <stdlib.h>

#include "base/limits.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "json/escape.h"

#define LARGEST_INDEX ((INT64_C(1) << 53) - 1)

struct parser {
    struct view text;
    size_t at;
    struct buffer names;
    struct error *error;
};

static int peek(const struct parser *parser)
{
    return parser->at < parser->text.size ? (unsigned char)parser->text.data[parser->at] : -1;
}

static bool take(struct parser *parser, int byte)
{
    bool matches = peek(parser) == byte;
    parser->at += matches;
    return matches;
}

static void skip_blanks(struct parser *parser)
{
    while (take(parser, ' ') || take(parser, '\t') || take(parser, '\n') || take(parser, '\r')) {
    }
}

static bool fail(struct parser *parser, const char *cause)
{
    return error_set(parser->error, ERROR_CONFIG, "at character %zu, %s", parser->at + 1, cause);
}

static bool fail_as_plural(struct parser *parser)
{
    return fail(parser, "the path could match many values; use only names and indexes, as in "
                        "$.items[0].id");
}

static bool is_digit(int byte)
{
    return byte >= '0' && byte <= '9';
}

/* The RFC has no "$" here, but MongoDB's $oid and $date are common and cannot mean anything else.
 */
static bool starts_name(int byte)
{
    return ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || byte == '_' || byte == '$' ||
           byte >= 0x80;
}

static bool parse_dotted_name(struct parser *parser)
{
    if (peek(parser) == '*' || peek(parser) == '.')
        return fail_as_plural(parser);
    if (!starts_name(peek(parser)))
        return fail(parser, "a name must follow the dot; write other names as ['2nd name'] and "
                            "indexes as [0]");
    for (; starts_name(peek(parser)) || is_digit(peek(parser)); parser->at++)
        buffer_append_byte(&parser->names, (char)peek(parser));
    return true;
}

static bool parse_escape(struct parser *parser, int quote)
{
    struct view rest = view_after(parser->text, parser->at);
    uint32_t code_point = '\'';
    size_t size = view_starts_with(rest, VIEW("\\'")) ? 2 : json_read_escape(rest, &code_point);
    bool is_other_quote =
        size == 2 && (code_point == '"' || code_point == '\'') && code_point != (uint32_t)quote;
    if (size == 0 || is_other_quote || json_is_surrogate(code_point))
        return fail(parser, "the escape is not valid; write a backslash as \\\\");
    utf8_append(&parser->names, code_point);
    parser->at += size;
    return true;
}

static bool parse_quoted_name(struct parser *parser)
{
    int quote = peek(parser);
    parser->at++;
    while (!take(parser, quote)) {
        int byte = peek(parser);
        if (byte < 0)
            return fail(parser, "the quoted name is not closed");
        if (byte < 0x20)
            return fail(parser, "a control character must be written as an escape");
        if (byte != '\\')
            buffer_append_byte(&parser->names, parser->text.data[parser->at++]);
        else if (!parse_escape(parser, quote))
            return false;
    }
    return true;
}

static bool parse_index(struct parser *parser, int64_t *index)
{
    bool is_negative = take(parser, '-');
    if (!is_digit(peek(parser)))
        return fail(parser, "an index or a quoted name must follow the bracket, as in [0] or "
                            "['name']");
    if (take(parser, '0'))
        return (!is_negative && !is_digit(peek(parser))) ||
               fail(parser, "an index cannot have a leading zero");
    for (; is_digit(peek(parser)); parser->at++) {
        *index = *index * 10 + (peek(parser) - '0');
        if (*index > LARGEST_INDEX)
            return fail(parser, "the index is too large");
    }
    *index = is_negative ? -*index : *index;
    return true;
}

static bool parse_brackets(struct parser *parser, struct path_step *step)
{
    skip_blanks(parser);
    int first = peek(parser);
    if (first == '*' || first == '?' || first == ':')
        return fail_as_plural(parser);
    step->is_index = first != '\'' && first != '"';
    if (!(step->is_index ? parse_index(parser, &step->index) : parse_quoted_name(parser)))
        return false;
    skip_blanks(parser);
    if (peek(parser) == ',' || peek(parser) == ':')
        return fail_as_plural(parser);
    return take(parser, ']') || fail(parser, "the bracket is not closed");
}

static bool parse_steps(struct parser *parser, struct path *path)
{
    size_t capacity = 0;
    if (!take(parser, '$'))
        return fail(parser, "a path must start with $, as in $.name");
    while (peek(parser) >= 0) {
        if (path->count == LIMIT_NESTING)
            return fail(parser, "the path is deeper than the limit of 512 levels");
        path->steps = memory_extend(path->steps, path->count, &capacity, sizeof *path->steps);
        struct path_step *step = &path->steps[path->count++];
        size_t name_start = parser->names.size;
        skip_blanks(parser);
        if (peek(parser) != '.' && peek(parser) != '[')
            return fail(parser, "a dot or a bracket must come next; write a name with other "
                                "characters as ['first-name']");
        if (!(take(parser, '.') ? parse_dotted_name(parser)
                                : take(parser, '[') && parse_brackets(parser, step)))
            return false;
        step->name.size = parser->names.size - name_start;
    }
    return true;
}

bool path_parse(struct view text, struct path *path, struct error *error)
{
    struct parser parser = {.text = text, .error = error};
    *path = (struct path){0};
    bool is_valid = parse_steps(&parser, path);
    const char *name = buffer_text(&parser.names);
    path->names = parser.names.data;
    for (size_t i = 0; i < path->count; name += path->steps[i++].name.size)
        path->steps[i].name.data = name;
    if (!is_valid)
        path_free(path);
    return is_valid;
}

void path_free(struct path *path)
{
    free(path->steps);
    free(path->names);
    *path = (struct path){0};
}
