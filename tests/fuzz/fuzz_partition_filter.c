#include <stdlib.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "source/files/select/partition_filter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool selects(const char *text, const json_t *parameters, const char *name)
{
    struct token_values values = {.parameters = parameters};
    struct error error;
    struct partition_filter *filter =
        partition_filter_open(text, &values, &(struct token_usage){0}, &error);
    bool is_selected = false;
    bool ok = filter && partition_filter_test(filter, name, &is_selected, &error);
    partition_filter_free(filter);
    return ok && is_selected;
}

/* Whatever a parameter holds, it equals itself, as Hive escapes it, and nothing longer. */
static void check_parameter(const json_t *parameters, const char *value)
{
    struct buffer name = {0};
    buffer_append(&name, VIEW("k="));
    for (; *value; value++)
        buffer_format(&name, "%%%02X", (unsigned char)*value);
    buffer_append(&name, VIEW("/a"));
    if (!selects("@.k == '{p}' && @.k == \"{p}\"", parameters, buffer_text(&name)))
        abort();
    name.size -= 2;
    buffer_append(&name, VIEW("x/a"));
    if (selects("@.k == '{p}' || @.k == \"{p}\"", parameters, buffer_text(&name)))
        abort();
    buffer_free(&name);
}

/* Three lines: a filter, a name, and the value of the parameter p. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *copy = memory_copy_text((struct view){(const char *)data, size});
    bool is_text = utf8_is_valid(view_of(copy));
    char *value = copy;
    const char *text = strsep(&value, "\n");
    const char *name = strsep(&value, "\n");
    if (is_text && value) {
        json_t *parameters = json_pack("{ss}", "p", value);
        selects(text, parameters, name);
        if (strcmp(value, "__HIVE_DEFAULT_PARTITION__") != 0)
            check_parameter(parameters, value);
        json_decref(parameters);
    }
    free(copy);
    return 0;
}
