/* Raw snappy data that arrives in pieces, which only the library's C++ interface takes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct snappy_pieces {
    size_t size; /* in all */
    void *context;
    const char *(*peek)(void *context, size_t *size); /* no bytes at the end */
    void (*consume)(void *context, size_t count);
};

/* `out` must have room for as many bytes as the data's start declares. */
bool snappy_pieces_inflate(struct snappy_pieces pieces, char *out);

#ifdef __cplusplus
}
#endif
