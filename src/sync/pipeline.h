/* The coordinator: it reads each file of a table's plan, splits it into chunks for the decode pool,
 * and commits what the pool hands back.
 *
 *     plan -> [fetch pool] -> decompress -> split -> [decode pool] -> commit -> stdout
 */
#pragma once

#include "sync/commit.h"

struct pipeline_options {
    size_t parallel_downloads;
    size_t decode_threads; /* the coordinator is one of them */
};

/* Goes on until every file is committed or the commit is over. */
void pipeline_run(struct store *store, const struct pipeline_options *options,
                  struct commit *commit);
