#include "cli/commands.h"

#include "cli/settings.h"

bool prepare_sync(struct tap *tap, const struct arguments *arguments, struct error *error)
{
    if (!tap_load_catalog(tap, arguments->catalog, error) ||
        (!tap->state && !tap_load_state(tap, arguments->state, error)) ||
        !tap_open_store(tap, error))
        return false;

    /* Every setting and bookmark is checked before the first message. */
    for (struct table *table = tap->tables; table < tap->tables + tap->table_count; table++) {
        bool uses_state = table->shape.stream.is_selected && arguments->command != COMMAND_TEST;
        if (!tap_resume_table(tap, table, uses_state, error))
            return false;
    }
    return true;
}

bool perform_sync(struct tap *tap, const struct sync_options *options, struct error *error)
{
    *error = (struct error){0};
    error->kind = sync_run(tap->store, tap->tables, tap->table_count, tap->state, options);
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
