#include "singer/metric.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "base/timestamp.h"

/* A stream's name is short and needs no escapes. */
#define POINT_BYTES 512

void metric_count(const char *name, const char *stream, uint64_t increment)
{
    char point[POINT_BYTES];
    snprintf(point, sizeof point,
             "{\"type\":\"counter\",\"metric\":\"%s\",\"value\":%" PRIu64
             ",\"tags\":{\"stream\":\"%s\"}}",
             name, increment, stream);
    log_metric(point);
}

void metric_time(const char *name, const char *stream, int64_t duration, bool has_succeeded)
{
    char point[POINT_BYTES];
    snprintf(point, sizeof point,
             "{\"type\":\"timer\",\"metric\":\"%s\",\"value\":%.6f,\"tags\":{\"stream\":\"%s\","
             "\"status\":\"%s\"}}",
             name, (double)duration / SECOND, stream, has_succeeded ? "succeeded" : "failed");
    log_metric(point);
}
