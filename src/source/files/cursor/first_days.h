/* For each set of parameter values, the first day that a date token opened. They are kept beside
 * the positions, since they must outlast a reset, a full refresh and a failed listing. */
#pragma once

#include <jansson.h>

#include "base/timestamp.h"

/* A wall time, or TIMESTAMP_NONE. The bookmark may be NULL or damaged. */
int64_t first_days_find(const json_t *bookmark, const json_t *parameters);

/* The bookmark's array, with `day` for these parameters unless it is TIMESTAMP_NONE. */
json_t *first_days_write(const json_t *bookmark, json_t *parameters, int64_t day);
