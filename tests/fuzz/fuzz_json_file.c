/* Any bytes as a JSON file or as lines, and as the rest of one with a window's end among them. */
#include "../support/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct text_case cases[] = {
        {.format = "json", .head = VIEW("{}\n")},
        {.format = "json", .head = VIEW("[{},\n")},
        {.format = "json", .head = VIEW("{\n"), .options.json.records_path = "$.a[1].b"},
        {.format = "lines", .head = VIEW("a\n")},
    };
    struct view text = {(const char *)data, size};
    const struct text_case *test = &cases[size % COUNT_OF(cases)];
    /* Filling a window is slow, so few sizes do it. Values off the path are checked less at a
     * window's end, so their damage may differ. */
    bool has_edge = size % 31 == 7 && !test->options.json.records_path;
    if (!text_agrees(test, text) || (has_edge && !text_agrees_at(test, text, 0, data[0] % size)))
        abort();
    return 0;
}
