/* A run: each selected table and collection in turn, then the last STATE. */
#pragma once

#include "sync/collection.h"
#include "sync/pipeline.h"

struct sync_options {
    struct pipeline_options pipeline;
    int64_t max_run_time; /* 0 is no limit */
    struct batch_options batches;
    bool activates_versions;

    /* If not 0, this is a trial: so many rows of each table, and no STATE. */
    size_t trial_rows;
    struct receiver *receiver;   /* or NULL */
    struct file_hook *file_hook; /* or NULL */
    bool *has_sent_records;      /* or NULL; is set at the end */

    /* To read beside the tables. Those that are selected have been resumed. */
    struct collection *collections;
    size_t collection_count;
};

/* The tables have their plans; `state` gets their new bookmarks. Logs each failure as it happens,
 * and returns the kind of one: ERROR_CONFIG if any has that. */
enum error_kind sync_run(struct store *store, struct table *tables, size_t table_count,
                         json_t *state, const struct sync_options *options);
