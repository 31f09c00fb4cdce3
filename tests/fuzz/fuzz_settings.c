/* The same text as an instant, a duration, a config, a catalog and a state. */
#include <stdlib.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/timestamp.h"
#include "cli/config_schema.h"
#include "cli/validate.h"
#include "singer/catalog.h"
#include "singer/state.h"
#include "sync/file_log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static json_t *schema;
    schema = schema ? schema : config_schema_load();
    log_set_level(LOG_ERROR);

    struct view text = {size ? (const char *)data : "", size};
    int64_t value;
    if (duration_parse(text, &value) && value < 0)
        abort();
    if (timestamp_parse(text, &value)) {
        struct timestamp_text written = timestamp_text(value);
        if (!timestamp_parse(view_of(written.text), &value))
            abort();
    }

    json_t *document = json_loadb(text.data, size, 0, NULL);
    if (!document)
        return 0;
    struct error error;
    json_decref(state_from_document(document, &error));
    if (catalog_check(document, &error)) {
        struct stream stream;
        file_log_describe(&stream, "t");
        catalog_apply(document, &stream, &error);
        stream_free(&stream);
    }
    if (json_is_object(document))
        validate(document, schema, &error);
    json_decref(document);
    return 0;
}
