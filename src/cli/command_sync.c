#include "cli/commands.h"

#include "cli/settings.h"

bool prepare_sync(struct tap *tap, const struct arguments *arguments, struct error *error)
{
    if (!firestore_open(tap, NULL, error) || !tap_load_catalog(tap, arguments->catalog, error) ||
        (!tap->state && !tap_load_state(tap, arguments->state, error)) ||
        !tap_open_store(tap, error))
        return false;

    /* Every setting and bookmark is checked before the first message. */
    for (struct table *table = tap->tables; table < tap->tables + tap->table_count; table++) {
        bool uses_state = table->shape.stream.is_selected && arguments->command != COMMAND_TEST;
        if (!tap_resume_table(tap, table, uses_state, error))
            return false;
    }
    for (size_t i = 0; i < tap->firestore.count; i++) {
        struct collection *collection = &tap->firestore.collections[i];
        if (collection->shape.stream.is_selected &&
            !firestore_resume(tap, collection, arguments->command != COMMAND_TEST, error))
            return false;
    }
    return true;
}

bool perform_sync(struct tap *tap, const struct sync_options *options, struct error *error)
{
    *error = (struct error){0};
    struct sync_options all = *options;
    all.collections = tap->firestore.collections;
    all.collection_count = tap->firestore.count;
    error->kind = sync_run(tap->store, tap->tables, tap->table_count, tap->state, &all);
    if (error->kind == ERROR_NONE)
        error->kind = tap->firestore.failure;
    return error->kind == ERROR_NONE;
}

bool command_sync(struct tap *tap, const struct arguments *arguments, struct error *error)
{
    struct sync_options options = settings_for_sync(tap->config);
    options.trial_rows = arguments->command == COMMAND_TEST ? 1 : 0;
    if (options.trial_rows)
        options.pipeline = (struct pipeline_options){.parallel_downloads = 1, .decode_threads = 1};
    return prepare_sync(tap, arguments, error) && perform_sync(tap, &options, error);
}
