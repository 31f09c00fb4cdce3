/* A whole XML file: how it arrives must not change its rows, and each is JSON. */
#include "../support/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct view file = {(const char *)data, size};
    struct reading whole = {.most = 16 * KIB};
    struct reading cut = {.most = whole.most, .piece_size = 1 + size % 61};
    read_rows(&whole, "xml", file);
    read_rows(&cut, "xml", file);
    if (!readings_agree(&whole, &cut) ||
        (whole.error.kind != ERROR_NONE && !error_is_bad_content(&whole.error)))
        abort();
    for (struct view rest = buffer_view(&whole.text); rest.size;) {
        struct view line = view_between(rest.data, memchr(rest.data, '\n', rest.size));
        json_t *record =
            json_loadb(line.data, line.size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
        if (!record)
            abort();
        json_decref(record);
        rest = view_after(rest, line.size + 1);
    }
    reading_free(&whole);
    reading_free(&cut);
    return 0;
}
