#include "sync/table.h"

#include "base/log.h"
#include "singer/catalog.h"
#include "sync/file_log.h"

bool table_describe(struct table *table, struct error *error)
{
    if (!shape_init(&table->shape, &table->options.shape, error) ||
        !reading_check(&table->options.reading, error))
        return false;
    table->shape.stream.is_full_table = table->options.plan.cursor == CURSOR_NONE;
    if (table->options.has_file_log)
        file_log_describe(&table->file_log, table_name(table));
    return true;
}

bool table_apply_catalog(struct table *table, const json_t *catalog, struct error *error)
{
    struct stream *log = &table->file_log;
    if (!catalog_apply(catalog, &table->shape.stream, error) ||
        (log->name && !catalog_apply(catalog, log, error)))
        return false;
    if (log->is_selected && !table->shape.stream.is_selected)
        log_warning("%s: no rows, since it tells of the files read for %s, which is not selected",
                    log->name, table_name(table));
    return !log->is_selected || file_log_check_key(log, error);
}

bool table_resume(struct table *table, struct store *store, const json_t *bookmark,
                  struct error *error)
{
    struct plan_options *options = &table->options.plan;
    options->replication_key = table->shape.stream.replication_key;
    options->is_full_refresh = table->shape.stream.is_full_table;
    table->plan = plan_open(options, store, bookmark, error);
    return table->plan != NULL;
}

void table_free(struct table *table)
{
    if (table->plan)
        plan_free(table->plan);
    shape_free(&table->shape);
    stream_free(&table->file_log);
}
