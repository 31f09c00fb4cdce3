#include "format/json/extent.h"

void extent_scan_init(struct extent_scan *scan, const struct cutter *cutter)
{
    const char kinds[] = {'{', '}', '[', ']', '\\', cutter->line_end};
    scan->text = cutter->text;
    scan->line_end = cutter->line_end;
    marks_init(&scan->structure, cutter->text, (struct view){kinds, sizeof kinds});
    marks_init(&scan->quotes, cutter->text, VIEW("\""));
}

static bool is_one_of(char byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

/* A number, or a word that is meant to be true, false or null. */
static enum extent_end find_word(struct view text, size_t *at)
{
    size_t end = *at;
    while (end < text.size && !json_is_blank(text.data[end]) &&
           !is_one_of(text.data[end], ",:\"[]{}"))
        end++;
    if (end == text.size)
        return EXTENT_OPEN;
    *at = end;
    return EXTENT_WHOLE;
}

/* A string that no bracket encloses. */
static enum extent_end find_string(const struct extent_scan *scan, size_t *at)
{
    for (; *at < scan->text.size; ++*at) {
        char byte = scan->text.data[*at];
        if (byte == scan->line_end)
            return EXTENT_BROKEN;
        if (byte == '"') {
            ++*at;
            return EXTENT_WHOLE;
        }
        if (byte == '\\' && *at + 1 == scan->text.size)
            break;
        *at += byte == '\\' && scan->text.data[*at + 1] != scan->line_end;
    }
    return EXTENT_OPEN;
}

/* Whether a line ends with a value and the next starts with one, with no comma between them. */
static bool lacks_comma(struct view text, size_t line_end, size_t next)
{
    while (line_end && json_is_blank(text.data[line_end - 1]))
        line_end--;
    return line_end && next < text.size && !is_one_of(text.data[line_end - 1], ",:[{") &&
           !is_one_of(text.data[next], ",:]}");
}

static enum extent_end find_closing(struct extent_scan *scan, struct extent *extent, size_t *at)
{
    const struct view text = scan->text;
    for (size_t next = *at;;) {
        size_t mark = marks_next(&scan->structure, next);
        extent->is_in_string ^= marks_count(&scan->quotes, next, mark) & 1;
        *at = mark;
        if (mark == text.size)
            return EXTENT_OPEN;
        char byte = text.data[mark];
        next = mark + 1;
        if (byte == scan->line_end) {
            next = json_skip_blanks(text, next);
            /* The limit keeps a run of cut lines from being walked again for each of them. */
            if (extent->is_in_string || extent->depth > LIMIT_NESTING ||
                lacks_comma(text, mark, next))
                return EXTENT_BROKEN;
            extent->has_line_end = true;
        } else if (byte == '\\') {
            if (next == text.size)
                return EXTENT_OPEN;
            next += text.data[next] != scan->line_end;
        } else if (extent->is_in_string) {
            continue;
        } else if (byte == '{' || byte == '[') {
            extent->depth++;
        } else if (--extent->depth == 0) {
            *at = next;
            return EXTENT_WHOLE;
        }
    }
}

enum extent_end extent_find(struct extent_scan *scan, struct extent *extent, size_t *at)
{
    if (extent->depth == 0 && !extent->is_in_string) {
        if (*at == scan->text.size)
            return EXTENT_OPEN;
        char first = scan->text.data[*at];
        if (first != '{' && first != '[' && first != '"')
            return find_word(scan->text, at);
        extent->is_in_string = first == '"';
        extent->depth = first != '"';
        ++*at;
    }
    return extent->depth ? find_closing(scan, extent, at) : find_string(scan, at);
}
