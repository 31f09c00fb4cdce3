/* Where objects are: a bucket, or a local folder that behaves like one. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "io/spool.h"

#define STORE_MOST_WORKERS 64

/* One version of an object. */
struct object {
    const char *name;   /* UTF-8, without the bucket */
    int64_t generation; /* only ever compared for equality; locally, mtime in nanoseconds */
    uint64_t size;      /* as stored */
    int64_t created;    /* timeFinalized, else timeCreated; locally, mtime */
    int64_t updated;
    uint32_t crc32c;
    bool has_crc32c;
    bool is_gzip_encoded; /* stored with Content-Encoding: gzip */
    bool is_unfinalized;  /* can still be appended to */
    bool has_details;     /* they follow the name's NUL, in order, each with a NUL of its own */
};

enum object_detail {
    DETAIL_CONTENT_TYPE,
    DETAIL_CONTENT_ENCODING,
    DETAIL_STORAGE_CLASS,
    DETAIL_MD5,      /* base64 */
    DETAIL_METADATA, /* compact JSON with sorted keys */
};

/* NULL where there is none: always, for a local file or one listed without `wants_details`. */
const char *object_detail(const struct object *object, enum object_detail detail);

/* How many bytes a copy of the object needs from `name` on. */
size_t object_text_size(const struct object *object);

struct listing {
    const char *prefix;       /* of the name, "" for all; it need not end at a slash */
    const char *start_offset; /* NULL, or the lowest name to list, itself included */

    /* Gets each object, folder markers too, in no promised order; the object is borrowed for the
     * call. Returning false, with the error set, ends the listing. */
    bool (*visit)(void *context, const struct object *object, struct error *error);
    void *context;

    /* Set before the first visit: a time, by the store's own clock, no later than the moment when
     * the listing began. TIMESTAMP_NONE if the store did not say. */
    int64_t began;
};

/* Part of an object, or all of it. */
struct range {
    uint64_t offset;
    size_t size; /* never 0, never past the object's end */
    const atomic_bool *cancelled;

    struct buffer bytes; /* the result; empty on the way in */

    /* The server would only send the whole object (perhaps inflated). At offset 0 that is in
     * `whole`, checked as far as it can be; at any other offset nothing was fetched. */
    bool was_ignored;
    struct spool whole;
};

/* A driver puts this first in its own struct. Errors name the object or the prefix. */
struct store {
    const char *root; /* gs://bucket/ or file:///folder/: an object's path is this and its name */
    bool is_local;
    bool wants_details; /* set by the caller, for the calls of `list` and `stat` that follow */

    /* These two run on the coordinator. Of a name that does not exist, `stat` says ERROR_GONE; it
     * lends the object until its next call, and sets `asked_at` as a listing sets `began`, even
     * then. */
    bool (*list)(struct store *store, struct listing *listing, struct error *error);
    bool (*stat)(struct store *store, const char *name, struct object *object, int64_t *asked_at,
                 struct error *error);

    /* Reads that very generation or says ERROR_GONE, with retries. A range that is the whole
     * object is checked against its CRC32C. Runs on any thread; `worker`, below
     * STORE_MOST_WORKERS, picks a connection that is kept and that no other thread is using. */
    bool (*read)(struct store *store, size_t worker, const struct object *object,
                 struct range *range, struct error *error);

    void (*close)(struct store *store);
};
