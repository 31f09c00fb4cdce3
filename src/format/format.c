#include "format/format.h"

#include "format/avro/avro.h"

static const struct format *const formats[] = {
    &avro_format,
};

const struct format *format_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcmp(formats[i]->name, name) == 0)
            return formats[i];
    }
    return NULL;
}
