#include "cli/commands.h"

#include "base/log.h"
#include "cli/document.h"
#include "cli/settings.h"
#include "singer/catalog.h"

static bool apply_catalog(struct tap *tap, const json_t *catalog, struct error *error)
{
    if (!catalog_check(catalog, error))
        return false;
    const char *name;
    for (size_t i = 0; (name = catalog_stream_name(catalog, i)); i++) {
        if (!tap_find_stream(tap, name))
            log_warning("the catalog's stream %s is not in the config, so it is not synced", name);
    }
    for (size_t i = 0; i < tap->table_count; i++) {
        if (!table_apply_catalog(&tap->tables[i], catalog, error))
            return false;
    }
    return true;
}

static bool load_catalog(struct tap *tap, const char *path, struct error *error)
{
    json_t *catalog;
    if (!document_load(DOCUMENT_CATALOG, path, &catalog, error))
        return false;
    bool is_applied = apply_catalog(tap, catalog, error);
    json_decref(catalog);
    return is_applied || error_prefix(error, "catalog %s", path);
}

bool command_sync(struct tap *tap, const struct arguments *arguments, struct error *error)
{
    struct sync_options options = settings_for_sync(tap->config);
    options.is_trial = arguments->command == COMMAND_TEST;
    if (options.is_trial)
        options.pipeline = (struct pipeline_options){.parallel_downloads = 1, .decode_threads = 1};
    if ((arguments->catalog && !load_catalog(tap, arguments->catalog, error)) ||
        !tap_load_state(tap, arguments->state, error) || !tap_open_store(tap, error))
        return false;

    /* Every setting and bookmark is checked before the first message. */
    for (struct table *table = tap->tables; table < tap->tables + tap->table_count; table++) {
        bool uses_state = table->shape.stream.is_selected && !options.is_trial;
        if (!tap_resume_table(tap, table, uses_state, error))
            return false;
    }
    *error = (struct error){0};
    error->kind = sync_run(tap->store, tap->tables, tap->table_count, tap->state, &options);
    return error->kind == ERROR_NONE;
}
