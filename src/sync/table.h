/* A table of the config: which files, read how, into which streams. */
#pragma once

#include "record/shape.h"
#include "source/files/plan.h"
#include "source/files/reading.h"

struct table_options {
    struct plan_options plan;
    struct shape_options shape;
    struct reading_options reading;
    bool skips_bad_files;
    bool has_file_log;
};

/* Zeroed but for `options`. Failures are ERROR_CONFIG, and the caller adds the table's name. */
struct table {
    struct table_options options;
    struct shape shape;
    struct stream file_log; /* without a name if the table has none */
    struct plan *plan;
};

/* Works out the streams. */
bool table_describe(struct table *table, struct error *error);

bool table_apply_catalog(struct table *table, const json_t *catalog, struct error *error);

/* Makes the plan, which starts from `bookmark` (NULL for none). */
bool table_resume(struct table *table, struct store *store, const json_t *bookmark,
                  struct error *error);

void table_free(struct table *table);

static inline const char *table_name(const struct table *table)
{
    return table->options.shape.table;
}
