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
