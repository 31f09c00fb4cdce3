#include "format/parquet/dictionary.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "format/parquet/logical.h"

static bool refuse(uint32_t count, struct error *error)
{
    return damaged(error, "the dictionary is damaged: it lacks some of its %" PRIu32 " values",
                   count);
}

bool dictionary_index(struct buffer *page, const struct leaf *leaf, uint32_t count,
                      struct error *error)
{
    size_t size = page->size;
    if (leaf->type == PHYSICAL_BOOLEAN)
        return damaged(error, "it is damaged: booleans cannot have a dictionary");
    if (count > size / (leaf->size ? leaf->size : 4))
        return refuse(count, error);
    if (leaf->size)
        return true;

    size_t index_start = (size + 3) / 4 * 4;
    page->size = index_start + 4 * ((size_t)count + 1);
    page->capacity = page->size + PAGE_PADDING;
    page->data = memory_resize(page->data, page->capacity, 1);
    memset(page->data + size, 0, page->capacity - size);
    uint32_t *starts = (uint32_t *)(page->data + index_start);
    struct view rest = {page->data, size}, entry;
    for (uint32_t i = 0; i < count; i++) {
        if (!take_counted(&rest, &entry))
            return refuse(count, error);
        starts[i + 1] = (uint32_t)(size - rest.size);
    }
    return true;
}

struct dictionary dictionary_of(struct view page, const struct leaf *leaf, uint32_t count)
{
    struct dictionary dictionary = {.data = page.data, .count = count, .size = leaf->size};
    if (leaf->size == 0)
        dictionary.starts = (const uint32_t *)(page.data + page.size) - count - 1;
    return dictionary;
}

/* An entry that has a fault stays as stored, so that the row which uses it finds the fault. */
void dictionary_render(struct dictionary *dictionary, const struct leaf *leaf)
{
    struct buffer *text = &dictionary->text;
    struct cell *cells = dictionary->cells = memory_new(dictionary->count, sizeof *cells);
    struct error ignored;
    for (uint32_t i = 0; i < dictionary->count; i++) {
        cells[i] = dictionary_stored(dictionary, i);
        struct view stored = {cells[i].data, cells[i].size};
        size_t start = text->size;
        if (leaf->meaning == MEANS_TEXT && utf8_is_valid(stored))
            cells[i].kind = VALUE_STRING;
        if (leaf->meaning >= MEANS_TEXT || start > (size_t)dictionary->count * RENDERED_ENTRY_BYTES)
            continue;
        enum value_kind kind = parquet_render(text, leaf, stored, &ignored);
        if (kind != VALUE_NULL)
            cells[i] = (struct cell){NULL, (uint32_t)(text->size - start), kind};
    }
    buffer_reserve(text, PAGE_PADDING);
    const char *next = text->data;
    for (uint32_t i = 0; i < dictionary->count; i++) {
        if (!cells[i].data) {
            cells[i].data = next;
            next += cells[i].size;
        }
    }
}

void dictionary_free(struct dictionary *dictionary)
{
    free(dictionary->cells);
    buffer_free(&dictionary->text);
}
