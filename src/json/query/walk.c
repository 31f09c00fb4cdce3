#include "json/query/walk.h"

#include "json/escape.h"
#include "json/stops.h"

static const char *skip_blanks(const char *at)
{
    while ((unsigned char)*at <= ' ')
        at++;
    return at;
}

struct view walk_begin(struct walk *walk, struct view text)
{
    text = view_between(skip_blanks(text.data), text.data + text.size);
    while ((unsigned char)text.data[text.size - 1] <= ' ')
        text.size--;
    walk->text = text;
    walk->work = 0;
    stops_map(&walk->stops, text);
    return text;
}

void walk_free(struct walk *walk)
{
    buffer_free(&walk->stops);
    buffer_free(&walk->texts[0]);
    buffer_free(&walk->texts[1]);
}

static const char *skip_string(const struct walk *walk, const char *quote)
{
    const char *text = walk->text.data;
    size_t at = stops_next(walk->stops.data, (size_t)(quote - text) + 1);
    while (text[at] == '\\')
        at = stops_next(walk->stops.data, at + 2);
    return text + at + 1;
}

/* Only ever inside an object or array, whose closing bracket ends every loop. */
static const char *skip_value(const struct walk *walk, const char *at)
{
    if (*at == '"')
        return skip_string(walk, at);
    if (*at != '{' && *at != '[') {
        while (*at > ' ' && *at != ',' && *at != '}' && *at != ']')
            at++;
        return at;
    }
    for (size_t depth = 0;;) {
        if (*at == '"') {
            at = skip_string(walk, at);
            continue;
        }
        char byte = *at++;
        depth += byte == '{' || byte == '[';
        if ((byte == '}' || byte == ']') && --depth == 0)
            return at;
    }
}

struct children walk_children(struct view value)
{
    bool is_container = value.data[0] == '{' || value.data[0] == '[';
    return (struct children){.next = is_container ? value.data + 1 : "]",
                             .is_object = value.data[0] == '{'};
}

bool walk_next(struct walk *walk, struct children *children)
{
    const char *at = skip_blanks(children->next);
    if (*at == '}' || *at == ']')
        return false;
    at = skip_blanks(at + (*at == ','));
    if (children->is_object) {
        const char *name_end = skip_string(walk, at);
        children->name = view_between(at, name_end);
        at = skip_blanks(skip_blanks(name_end) + 1);
    }
    const char *end = skip_value(walk, at);
    children->value = view_between(at, end);
    walk->work += (uint64_t)(end - children->next);
    children->next = end;
    return true;
}

size_t walk_count(struct walk *walk, struct view value)
{
    size_t count = 0;
    for (struct children children = walk_children(value); walk_next(walk, &children);)
        count++;
    return count;
}

struct view walk_member(struct walk *walk, struct view value, struct view name)
{
    struct view found = {0};
    struct children children = walk_children(value);
    while (children.is_object && walk_next(walk, &children)) {
        /* Escapes only ever make a name longer. */
        if (children.name.size >= name.size + 2 &&
            view_equals(walk_text(walk, children.name, 1), name))
            found = children.value;
    }
    return found;
}

struct view walk_text(struct walk *walk, struct view string, unsigned side)
{
    struct view content = {string.data + 1, string.size - 2};
    walk->work += string.size;
    if (!memchr(content.data, '\\', content.size))
        return content;
    walk->texts[side].size = 0;
    json_unescape(&walk->texts[side], content);
    return buffer_view(&walk->texts[side]);
}
