/* METRIC lines in the log, under the Singer SDK's names. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* `increment` is what has come since the last such line. */
void metric_count(const char *name, const char *stream, uint64_t increment);

/* `duration` is in microseconds. */
void metric_time(const char *name, const char *stream, int64_t duration, bool has_succeeded);
