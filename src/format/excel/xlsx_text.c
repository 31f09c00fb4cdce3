/* Strings as xlsx spells them. */
#include <ctype.h>
#include <stdlib.h>

#include "base/limits.h"
#include "format/excel/values.h"
#include "format/excel/xlsx.h"
#include "format/xml/prolog.h"

#define ESCAPE_BYTES (sizeof "_x000D_" - 1)

void rich_text_start(struct rich_text *rich, const char *local_name, const char **attributes)
{
    if (strcmp(local_name, "rPh") == 0) {
        rich->is_phonetic = true;
    } else if (strcmp(local_name, "t") == 0 && !rich->is_phonetic) {
        const char *space = xml_attribute(attributes, "space");
        rich->keeps_spaces = space && strcmp(space, "preserve") == 0;
        rich->is_in_run = true;
        rich->run = rich->text.size;
    }
}

/* As in Excel, white space at the ends of a run counts only where the file says so. */
void rich_text_end(struct rich_text *rich, const char *local_name)
{
    struct buffer *text = &rich->text;
    if (strcmp(local_name, "rPh") == 0)
        rich->is_phonetic = false;
    bool is_trimmed = rich->is_in_run && !rich->keeps_spaces && text->size > rich->run;
    rich->is_in_run = false;
    if (!is_trimmed)
        return;
    size_t start = rich->run;
    while (text->size > start && xml_is_space(text->data[text->size - 1]))
        text->size--;
    while (start < text->size && xml_is_space(text->data[start]))
        start++;
    memmove(text->data + rich->run, text->data + start, text->size - start);
    text->size -= start - rich->run;
}

bool xlsx_append_text(struct buffer *text, struct view piece, struct error *error)
{
    if (text->size + piece.size > LIMIT_LINE_BYTES)
        return error_set(error, ERROR_LIMIT, "a cell is past the limit of %zu MiB for a row",
                         LIMIT_LINE_BYTES / MIB);
    buffer_append(text, piece);
    return true;
}

static bool starts_with_escape(struct view text)
{
    if (text.size < ESCAPE_BYTES || text.data[1] != 'x' || text.data[ESCAPE_BYTES - 1] != '_')
        return false;
    for (size_t i = 2; i < ESCAPE_BYTES - 1; i++) {
        if (!isxdigit((unsigned char)text.data[i]))
            return false;
    }
    return true;
}

void xlsx_append_unescaped(struct buffer *out, struct view text)
{
    uint32_t high = 0;
    while (text.size) {
        size_t size = ESCAPE_BYTES;
        if (text.data[0] == '_' && starts_with_escape(text)) {
            excel_append_utf16(out, (uint32_t)strtoul(text.data + 2, NULL, 16), &high);
        } else {
            const char *next = memchr(text.data + 1, '_', text.size - 1);
            size = next ? (size_t)(next - text.data) : text.size;
            buffer_append(out, (struct view){text.data, size});
            high = 0;
        }
        text = view_after(text, size);
    }
}

bool xlsx_parse_count(const char *text, uint32_t *count)
{
    if (!text)
        return false;
    while (xml_is_space(*text))
        text++;
    const char *start = text;
    uint64_t value = 0;
    for (; *text >= '0' && *text <= '9' && value <= UINT32_MAX; text++)
        value = value * 10 + (uint64_t)(*text - '0');
    if (text == start || value > UINT32_MAX)
        return false;
    while (xml_is_space(*text))
        text++;
    *count = (uint32_t)value;
    return *text == '\0';
}
