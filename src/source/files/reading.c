#include "source/files/reading.h"

#include "io/decompress.h"

/* The download's own errors have the name already. */
static bool name_the_file(const struct reading *reading, struct error *error)
{
    return error_is_bad_content(error) && error_prefix(error, "%s", reading->path);
}

bool reading_open(struct reading *reading, struct error *error)
{
    reading->decompression = decompression_open(downloads_open_next(reading->downloads), error);
    if (!reading->decompression)
        return name_the_file(reading, error);
    struct input *plain = decompression_input(reading->decompression);
    struct view start;
    if (!input_peek(plain, 1, &start, error))
        return name_the_file(reading, error);
    if (start.size == 0)
        return true;
    reading->reader = reading->format->open(plain, reading->options, error);
    return reading->reader || name_the_file(reading, error);
}

enum step reading_split(struct reading *reading, struct chunk *chunk, struct error *error)
{
    if (!reading->reader)
        return STEP_END;
    enum step step = reading->format->split(reading->reader, chunk, error);
    if (step == STEP_FAILED)
        name_the_file(reading, error);
    return step;
}

bool reading_finish(struct reading *reading, bool is_suspect, struct error *error)
{
    if (reading->decompression)
        decompression_free(reading->decompression);
    reading->decompression = NULL;
    return !is_suspect || downloads_verify(reading->downloads, error);
}

void reading_close(struct reading *reading)
{
    if (reading->reader)
        reading->format->close(reading->reader);
    reading->reader = NULL;
}
