/* Names with tokens in them: {date}, {date-1}, {date+7:%Y%m%d}, {datetime} and {parameter}. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "base/error.h"

struct token_values {
    int64_t wall;             /* the time zone's wall clock, counted as if it were UTC */
    int64_t instant;          /* for {datetime} */
    const json_t *parameters; /* an object of strings, or NULL */
};

/* What an expansion depended on. Zeroed is valid; expansions add to it. */
struct token_usage {
    int64_t period;     /* how often the name can change: DAY down to SECOND, or 0 for never */
    int farthest_days;  /* the largest offset, either way */
    json_t *parameters; /* if not NULL, an object that gets each parameter used */
};

/* Appends the name that `text` stands for. A parameter's value is copied as it is. Whether this
 * fails (ERROR_CONFIG) does not depend on the times. */
bool tokens_expand(struct buffer *out, const char *text, const struct token_values *values,
                   struct token_usage *usage, struct error *error);
