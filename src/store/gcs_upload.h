/* What the two kinds of upload share. */
#pragma once

#include "base/guid.h"
#include "base/limits.h"
#include "store/gcs_internal.h"

/* What one request carries. Google takes only multiples of 256 KiB. */
#define UPLOAD_CHUNK_BYTES (8 * MIB)

struct transfer {
    struct gcs *gcs;
    size_t worker;
    struct upload *upload;
    struct retry retry;
    char mark[GUID_BYTES + 1];
    uint32_t crc32c;
    struct buffer crc32c_text;
    char *metadata;     /* JSON */
    int64_t expected;   /* the generation to replace, or 0 for none */
    struct buffer body; /* of the request under way */
    bool has_conflict;

    /* Of a resumable upload. The URL is as good as a token, so it is never shown. */
    struct buffer session;
    uint64_t kept;
    uint64_t most_kept; /* in any session */
    bool is_unsure;     /* of what the server kept */
};

/* Appends the URL that starts an upload of that `type`. */
void transfer_append_url(struct buffer *url, const struct transfer *transfer, const char *type);

/* Sends `body`. ATTEMPT_DONE means a reply, which `transfer_http` then holds. */
enum attempt transfer_send(struct transfer *transfer, const char *method, const char *url,
                           const char *headers, struct error *error);
struct http *transfer_http(const struct transfer *transfer);

/* Takes the reply that ends an upload, well or badly. */
enum attempt transfer_conclude(struct transfer *transfer, struct error *error);

/* Goes on with the session, or starts one. */
enum attempt transfer_resume(struct transfer *transfer, struct error *error);
