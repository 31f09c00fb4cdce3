#include "format/parquet/cursor.h"

/* A level that can only be 0 is not stored. */
static bool take_levels(struct view *page, int64_t encoding, uint32_t most, uint32_t count,
                        struct runs *runs)
{
    unsigned width = runs_width(most);
    struct view bytes = VIEW("");
    if (width && encoding == ENCODING_BIT_PACKED) {
        bool is_whole = take_bytes(page, ((uint64_t)count * width + 7) / 8, &bytes);
        *runs = runs_of_bit_packed(bytes, width, count);
        return is_whole;
    }
    if (width && (encoding != ENCODING_RLE || !take_counted(page, &bytes)))
        return false;
    *runs = runs_of(bytes, width);
    return true;
}

bool page_cursor_open(struct page_cursor *cursor, const struct page_header *header,
                      struct view page, const struct leaf *leaf,
                      const struct dictionary *dictionary, struct error *error)
{
    cursor->entries_left = header->entries;
    if (header->type == PAGE_DATA_V2) {
        page.size -= (size_t)header->repetition_size + header->definition_size;
        struct view repetitions = {page.data + page.size, header->repetition_size};
        struct view definitions = {repetitions.data + repetitions.size, header->definition_size};
        cursor->repetitions = runs_of(repetitions, runs_width(leaf->repetition));
        cursor->definitions = runs_of(definitions, runs_width(leaf->definition));
    } else if (!take_levels(&page, header->repetition_encoding, leaf->repetition, header->entries,
                            &cursor->repetitions) ||
               !take_levels(&page, header->definition_encoding, leaf->definition, header->entries,
                            &cursor->definitions)) {
        return damaged(error, DAMAGED_LEVELS);
    }
    return encoded_open(&cursor->values, header->encoding, page, leaf, dictionary, error);
}

const char *page_cursor_skip(struct page_cursor *cursor, const struct leaf *leaf, uint32_t rows)
{
    struct passed entries, values;
    if (!runs_scan(&cursor->repetitions, 0, (struct passed){cursor->entries_left, rows},
                   &entries) ||
        !runs_scan(&cursor->definitions, leaf->definition,
                   (struct passed){entries.numbers, UINT32_MAX}, &values))
        return DAMAGED_LEVELS;
    cursor->entries_left -= entries.numbers;
    return encoded_skip(&cursor->values, values.matches) ? NULL : DAMAGED_VALUES;
}

void page_cursor_copy(struct page_cursor *copy, const struct page_cursor *original)
{
    copy->entries_left = original->entries_left;
    copy->repetitions = original->repetitions;
    copy->definitions = original->definitions;
    encoded_copy(&copy->values, &original->values);
}
