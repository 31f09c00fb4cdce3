#include "row/row.h"

#include "base/base64.h"
#include "json/writer.h"

void row_write_value(struct buffer *out, enum value_kind kind, struct view value)
{
    switch (kind) {
    case VALUE_NULL:
        buffer_append(out, VIEW("null"));
        break;
    case VALUE_BOOLEAN:
    case VALUE_INTEGER:
    case VALUE_NUMBER:
    case VALUE_DECIMAL:
    case VALUE_JSON:
        buffer_append(out, value);
        break;
    case VALUE_BYTES:
        buffer_append_byte(out, '"');
        base64_append(out, value);
        buffer_append_byte(out, '"');
        break;
    default:
        json_write_string(out, value);
    }
}
