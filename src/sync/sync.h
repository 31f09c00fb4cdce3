/* A run: each selected table in turn, then the last STATE. */
#pragma once

#include "sync/pipeline.h"

struct sync_options {
    struct pipeline_options pipeline;
    int64_t max_run_time; /* 0 is no limit */
    bool is_trial;        /* one row of each table, and no STATE */
};

/* The tables have their plans; `state` gets their new bookmarks. Logs each failure as it happens,
 * and returns the kind of the last one. */
enum error_kind sync_run(struct store *store, struct table *tables, size_t table_count,
                         json_t *state, const struct sync_options *options);
