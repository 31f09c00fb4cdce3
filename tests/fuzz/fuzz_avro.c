/* A whole Avro file: how it arrives and what memory is allowed must not change its rows. */
#include "../support/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct view file = {(const char *)data, size};
    struct reading whole = {.most = 16 * KIB, .wants_fields = size % 2};
    struct reading cut = whole;
    cut.piece_size = 1 + size % 61;
    cut.allowance = 1 + size % 97;
    read_rows(&whole, "avro", file);
    read_rows(&cut, "avro", file);
    if (!readings_agree(&whole, &cut) ||
        (whole.error.kind != ERROR_NONE && !error_is_bad_content(&whole.error)))
        abort();
    reading_free(&whole);
    reading_free(&cut);
    return 0;
}
