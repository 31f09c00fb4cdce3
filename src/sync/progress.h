/* Says how far a table has come: as a bar on a terminal, else in a log line now and then. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct progress_count {
    size_t files;
    uint64_t bytes; /* as stored */
    uint64_t rows;
};

struct progress {
    const char *table;
    struct progress_count total; /* its rows are not known */
    int64_t began, next_report;
    int width; /* of the terminal, or 0 */
    uint64_t rows_reported;
};

struct progress progress_begin(const char *table, struct progress_count total);

/* Cheap when no report is due. */
void progress_update(struct progress *progress, struct progress_count done);

void progress_end(struct progress *progress, struct progress_count done);
