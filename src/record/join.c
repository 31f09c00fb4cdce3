#include "record/join.h"

#include "base/memory.h"
#include "record/put.h"
#include "json/writer.h"

#define SHORT_BYTES 32

/* Not 0 if one of the eight bytes is a control character, a quote or a backslash. */
static inline uint64_t find_escapes(uint64_t word)
{
    const uint64_t ones = UINT64_MAX / 255;
    /* Flipping bit 1 keeps the control characters below a space, and makes a quote a space. */
    uint64_t below = (word ^ ones * 2) - ones * 0x21;
    uint64_t backslashes = (word ^ ones * '\\') - ones;
    return (below | backslashes) & ~word & ones * 0x80;
}

static inline bool is_short_and_plain(struct view text)
{
    uint64_t word = UINT64_MAX;
    if (text.size > SHORT_BYTES)
        return false;
    if (text.size < 4) {
        for (size_t i = 0; i < text.size; i++)
            word = word << 8 | (unsigned char)text.data[i];
        return !find_escapes(word);
    }
    if (text.size < 8) {
        uint32_t ends[2];
        memcpy(&ends[0], text.data, 4);
        memcpy(&ends[1], text.data + text.size - 4, 4);
        return !find_escapes((uint64_t)ends[0] << 32 | ends[1]);
    }
    uint64_t found = 0;
    for (size_t i = 0; i + 8 < text.size; i += 8) {
        memcpy(&word, text.data + i, 8);
        found |= find_escapes(word);
    }
    memcpy(&word, text.data + text.size - 8, 8);
    return !(found | find_escapes(word));
}

/* Returns where the value starts. */
static inline size_t write_member(struct buffer *json, struct view label, const struct field *field)
{
    size_t start = json->size + label.size;
    if (field->kind != VALUE_STRING || !is_short_and_plain(field->value)) {
        buffer_append(json, label);
        row_write_value(json, field->kind, field->value);
        return start;
    }
    char *to = put_bytes(buffer_reserve(json, label.size + SHORT_BYTES + 2), label);
    json->size = start + field->value.size + 2;
    *to = '"';
    *put_bytes(to + 1, field->value) = '"';
    return start;
}

struct view join_fields(struct record *record, const struct layout *layout, const struct row *row)
{
    struct buffer *json = &record->json;
    if (record->span_capacity < row->field_count) {
        record->span_capacity = 2 * row->field_count;
        record->spans = memory_resize(record->spans, record->span_capacity, sizeof *record->spans);
    }
    json->size = 0;
    for (size_t i = 0; i < row->field_count; i++) {
        const struct field *field = &row->fields[i];
        struct view label = i < layout->declared_count ? layout->labels[i] : VIEW("");
        if (i >= layout->declared_count)
            layout_write_label(json, field->name);
        else if (label.size == 0)
            continue;
        size_t start = write_member(json, label, field);
        record->spans[i] = (struct span){start, json->size - start};
    }
    /* The first label's comma gives way. */
    if (json->size == 0)
        buffer_append_byte(json, ',');
    json->data[0] = '{';
    buffer_append_byte(json, '}');
    record->has_spans = true;
    return buffer_view(json);
}
