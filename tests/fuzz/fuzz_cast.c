#include <stdlib.h>

#include "base/memory.h"
#include "record/cast/cast.h"
#include "json/scan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What is sent without quotes must be JSON, and all that is sent must read back as itself. */
static void check_result(enum column_type type, struct view result)
{
    struct scanner scanner = {0};
    bool is_quoted = type == COLUMN_DATE || type == COLUMN_TIMESTAMP;
    if (!is_quoted && !scanner_scan(&scanner, &(struct watch){0}, result))
        abort();
    scanner_free(&scanner);

    /* With its exponent spelled out, a number may be too long to read. */
    struct buffer again = {0};
    if (result.size <= 1000 &&
        (cast_value(type, &(struct spelling){0}, VALUE_STRING, result, &again) ||
         !view_equals(result, buffer_view(&again))))
        abort();
    buffer_free(&again);
}

/* The input is a format or a decimal separator, a newline and a value. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct view input = {(const char *)data, size};
    const char *newline = size ? memchr(data, '\n', size) : NULL;
    if (!newline)
        return 0;
    char *setting = memory_copy_text(view_between(input.data, newline));
    struct view value = view_between(newline + 1, input.data + size);
    struct spelling spelling = {0};
    if (*setting == '.' || *setting == ',')
        spelling.decimal_separator = *setting;
    else if (*setting)
        spelling.format = setting;

    struct buffer result = {0};
    struct error error;
    for (enum column_type type = COLUMN_INTEGER; type < COLUMN_TYPE_COUNT; type++) {
        result.size = 0;
        if (cast_check(type, &spelling, &error) &&
            !cast_value(type, &spelling, VALUE_STRING, value, &result) && result.size)
            check_result(type, buffer_view(&result));
    }
    buffer_free(&result);
    free(setting);
    return 0;
}
