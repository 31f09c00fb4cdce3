/* What plan.c shares with review.c. */
#pragma once

#include "source/files/cursor/bookmark.h"
#include "source/files/select/survey.h"

struct plan {
    struct plan_options options; /* with the cursor decided */
    struct store *store;
    struct filter *filter;
    struct partition_filter *partition_filter;
    bool is_filter_dated;
    struct calendar calendar;
    struct bookmark bookmark;
    struct cursor cursor;
    json_t *replaced; /* the bookmark that RESET_EVERYTHING replaces, or NULL */
    bool was_reset;
    bool has_no_position;
};
