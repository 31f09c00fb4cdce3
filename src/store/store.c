#include "store/store.h"

static const char *skip_texts(const char *text, unsigned count)
{
    while (count--)
        text += strlen(text) + 1;
    return text;
}

const char *object_detail(const struct object *object, enum object_detail detail)
{
    const char *text = object->has_details ? skip_texts(object->name, 1 + detail) : "";
    return *text ? text : NULL;
}

size_t object_text_size(const struct object *object)
{
    unsigned details = object->has_details ? DETAIL_METADATA + 1 : 0;
    return (size_t)(skip_texts(object->name, 1 + details) - object->name);
}

uint64_t upload_size(const struct upload *upload)
{
    return upload->spool ? upload->spool->size : upload->bytes.size;
}

bool upload_read(const struct upload *upload, uint64_t offset, size_t count, struct buffer *out,
                 struct error *error)
{
    if (upload->spool)
        return spool_read(upload->spool, offset, count, out, error);
    struct view rest = view_after(upload->bytes, size_min(offset, upload->bytes.size));
    buffer_append(out, (struct view){rest.data, size_min(count, rest.size)});
    return true;
}
