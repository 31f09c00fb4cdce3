#include <stdlib.h>

#include "base/memory.h"
#include "base/timestamp.h"
#include "base/utf8.h"
#include "source/files/select/tokens.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whether a name expands never depends on the time, and one with no date token never changes. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = memory_copy_text((struct view){(const char *)data, size});
    json_t *parameters = json_pack("{ssss}", "tenant", "{date}%Y", "dates", "");
    struct token_values early = {FIRST_DAY * DAY, FIRST_DAY * DAY, parameters};
    struct token_values late = {LAST_DAY * DAY, LAST_DAY * DAY, parameters};
    struct token_usage usage = {.parameters = json_object()};
    struct buffer first = {0}, second = {0};
    struct error error;
    bool ok = tokens_expand(&first, text, &early, &usage, &error);
    if (ok != tokens_expand(&second, text, &late, &usage, &error))
        abort();
    if (ok && !usage.period && !view_equals(buffer_view(&first), buffer_view(&second)))
        abort();
    if (ok && utf8_is_valid(view_of(text)) && !utf8_is_valid(buffer_view(&first)))
        abort();
    buffer_free(&first);
    buffer_free(&second);
    json_decref(usage.parameters);
    json_decref(parameters);
    free(text);
    return 0;
}
