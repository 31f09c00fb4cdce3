#include "cli/preview/shown.h"

#include <locale.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "json/escape.h"

#define ELLIPSIS VIEW("\xe2\x80\xa6")
#define NARROWEST_LINE 30
#define USUAL_LINE 80

/* Marks take no room, so a value of nothing else needs a limit of its own. */
#define MOST_BYTES ((size_t)8 * WIDEST_SHOWN)

/* Characters that reorder their neighbours or hide among them. The two joiners are spelling. */
static bool is_deceptive(uint32_t code_point)
{
    static const uint32_t ranges[][2] = {{0x061c, 0x061c}, {0x200b, 0x200b},  {0x200e, 0x200f},
                                         {0x2028, 0x202e}, {0x2060, 0x206f},  {0xfeff, 0xfeff},
                                         {0xfff9, 0xfffb}, {0xe0000, 0xe007f}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        if (code_point >= ranges[i][0] && code_point <= ranges[i][1])
            return true;
    }
    return false;
}

/* Below 0 for one that must not reach a terminal. */
static int width_of(uint32_t code_point)
{
    static locale_t unicode;
    if (code_point < 0xa0)
        return code_point >= 0x20 && code_point < 0x7f ? 1 : -1;
    if (is_deceptive(code_point))
        return -1;
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(unicode);
    int width = wcwidth((wchar_t)code_point);
    uselocale(before);
    return width;
}

static size_t append_escape(struct buffer *out, uint32_t code_point)
{
    size_t before = out->size;
    if (code_point == '\n' || code_point == '\r' || code_point == '\t')
        buffer_format(out, "\\%c", code_point == '\n' ? 'n' : code_point == '\r' ? 'r' : 't');
    else
        buffer_format(out, code_point > 0xffff ? "\\U%08x" : "\\u%04x", code_point);
    return out->size - before;
}

struct shown shown_of(struct view text)
{
    struct buffer out = {0};
    size_t width = 0;
    while (text.size && width <= WIDEST_SHOWN && out.size < MOST_BYTES) {
        uint32_t code_point = 0;
        size_t size = utf8_decode(text, &code_point);
        if (size == 0)
            code_point = UTF8_REPLACEMENT;
        int cells = width_of(code_point);
        if (cells >= 0)
            utf8_append(&out, code_point);
        width += cells >= 0 ? (size_t)cells : append_escape(&out, code_point);
        text = view_after(text, size_max(size, 1));
    }
    if (text.size)
        buffer_append(&out, ELLIPSIS);
    struct shown shown = {memory_copy_text(buffer_view(&out)), width + (text.size > 0)};
    buffer_free(&out);
    return shown;
}

struct shown shown_of_value(struct view json)
{
    if (json.data[0] != '"')
        return shown_of(json);
    struct view content = {json.data + 1, json.size - 2};
    if (content.size == 0 || view_equals(content, VIEW("null")) ||
        view_starts_with(content, VIEW(" ")) || view_ends_with(content, VIEW(" ")) ||
        view_starts_with(content, VIEW("\\\"")))
        return shown_of(json);
    struct buffer text = {0};
    json_unescape(&text, content);
    struct shown shown = shown_of(buffer_view(&text));
    buffer_free(&text);
    return shown;
}

static void append_spaces(struct buffer *line, size_t count)
{
    buffer_format(line, "%*s", (int)count, "");
}

static void append_cut(struct buffer *line, struct view text, size_t width)
{
    size_t used = 0;
    while (text.size) {
        uint32_t code_point = 0;
        size_t size = utf8_decode(text, &code_point);
        size_t cells = (size_t)abs(width_of(code_point));
        if (used + cells >= width)
            break;
        buffer_append(line, (struct view){text.data, size});
        text = view_after(text, size);
        used += cells;
    }
    buffer_append(line, ELLIPSIS);
    append_spaces(line, width - used - 1);
}

void shown_append(struct buffer *line, struct shown shown, size_t width, bool is_to_the_right)
{
    if (shown.width > width) {
        append_cut(line, view_of(shown.text), width);
        return;
    }
    append_spaces(line, is_to_the_right ? width - shown.width : 0);
    buffer_append(line, view_of(shown.text));
    append_spaces(line, is_to_the_right ? 0 : width - shown.width);
}

size_t shown_line_width(void)
{
    struct winsize size = {0};
    const char *columns = getenv("COLUMNS");
    long width = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
    if (width == 0 && columns)
        width = strtol(columns, NULL, 10);
    /* Shells seldom export COLUMNS, and a pager's terminal is still that of stderr. */
    if (width <= 0)
        width = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
    return width ? size_min(size_max((size_t)width, NARROWEST_LINE), WIDEST_SHOWN) : USUAL_LINE;
}
