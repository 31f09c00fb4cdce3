/* The floor of the last_modified cursor: files at or below it are never looked at again. */
#pragma once

#include "base/timestamp.h"

/* A place in the order of (time, name). No file has the name "", so a mark with that name lies
 * just below every file of its time. */
struct mark {
    int64_t time;
    const char *name;
};

#define MARK_LOWEST ((struct mark){TIMESTAMP_NONE, ""})
#define MARK_HIGHEST ((struct mark){INT64_MAX, ""})

int mark_compare(struct mark a, struct mark b);

/* For a mark that owns its name: moves it to a copy of `to`. Zeroed is a valid start. */
void mark_assign(struct mark *owned, struct mark to);
void mark_free(struct mark *owned);

struct floor_limits {
    struct mark newest_read;   /* or MARK_LOWEST */
    size_t newest_ties;        /* how many remembered files have its time */
    struct mark oldest_unread; /* of those listed, or MARK_HIGHEST */
    int64_t listing_began;     /* by the store's clock, or TIMESTAMP_NONE */
    int64_t lookback;
};

/* The highest floor that is safe. It borrows its name from the arguments. */
struct mark floor_raise(struct mark floor, const struct floor_limits *limits);
