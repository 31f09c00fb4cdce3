/* A whole Parquet file, footer first: what memory is allowed must not change its rows. */
#include "../support/parquet.h"
#include "format/parquet/spill.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes_input input = bytes_input_of((struct view){(const char *)data, size});
    struct reading ample = {.most = 4 * KIB};
    struct reading tight = {.most = 4 * KIB, .allowance = 1 + size % 97};
    read_parquet(&ample, input);
    read_parquet(&tight, input);
    if (!readings_agree(&ample, &tight) || page_budget_used() ||
        (ample.error.kind != ERROR_NONE && !error_is_bad_content(&ample.error)))
        abort();
    reading_free(&ample);
    reading_free(&tight);
    return 0;
}
