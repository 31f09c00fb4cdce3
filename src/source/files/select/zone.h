/* Time zones, by their names in the system's time zone database. NULL is UTC. */
#pragma once

#include <stdint.h>

#include "base/error.h"

bool zone_check(const char *zone, struct error *error);

/* How far a checked zone's wall clock is ahead of UTC at an instant. For a zone other than UTC
 * this sets TZ for a moment, so call it before any thread starts. */
int64_t zone_offset(const char *zone, int64_t instant);
